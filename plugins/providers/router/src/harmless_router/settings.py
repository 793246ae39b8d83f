"""The `[router]` table, and what the router keeps on a session."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from harmless_hookspecs import (
    TIERS,
    ConfigError,
    Effort,
    Harness,
    Record,
    Session,
    StateKey,
    Tier,
    Value,
)


class Tiers(Record, frozen=True):
    fast: str | None = None
    balanced: str | None = None
    reasoning: str | None = None


class Efforts(Record, frozen=True):
    fast: Effort | None = None
    balanced: Effort | None = None
    reasoning: Effort | None = None


class RouterSettings(Record, frozen=True):
    tiers: Tiers = Tiers()
    efforts: Efforts = Efforts()
    roles: dict[str, str] = {}
    auto: bool = False
    escalate: bool = False
    allow_connections: tuple[str, ...] = ()
    keep_cache_tokens: Annotated[int, Meta(ge=0)] = 20_000
    timeout: Annotated[float, Meta(gt=0)] = 20

    def reference(self, name: str) -> str | None:
        """The model that a tier or a role names, if it names one."""
        name = name.strip().lower()
        if name not in TIERS:
            target = next((v for k, v in self.roles.items() if k.lower() == name), "").strip()
            if (name := target.lower()) not in TIERS:
                return target or None
        return (getattr(self.tiers, name) or "").strip() or None


def settings_of(harness: Harness) -> RouterSettings:
    """Other plugins call the router even when it is disabled, and then nothing is routed."""
    try:
        return harness.settings(RouterSettings)
    except ConfigError:
        return RouterSettings()


def routes(harness: Harness) -> dict[str, str]:
    """What the settings name, by key, such as {"router.tiers.fast": "ollama/qwen3"}."""
    settings = settings_of(harness)
    named = {f"router.tiers.{tier}": settings.reference(tier) for tier in TIERS}
    for role, target in settings.roles.items():
        if target.strip().lower() not in TIERS:
            named[f"router.roles.{role}"] = target.strip()
    return {key: reference for key, reference in named.items() if reference}


class ModelAndEffort(Value, frozen=True):
    """What a session runs on."""

    model: str
    effort: Effort | None = None

    def __str__(self) -> str:
        return f"{self.model} at {self.effort} effort" if self.effort else self.model


class Move(Value, frozen=True):
    tier: Tier
    origin: ModelAndEffort
    """What the user had, before the router first moved the session."""


class Progress(Struct):
    awaits_prompt: bool = False
    """A turn has begun, so the next message is its task and not steering."""
    switching: bool = False
    """The router itself is changing the model."""
    fallback: tuple[ModelAndEffort, Move | None] | None = None
    """Where to return to, until the new model has answered once."""


MOVE = StateKey[Move | None]("router.move", Move | None, lambda: None, "session", inherited=True)
HELD = StateKey[bool | None]("router.held", bool | None, lambda: None, "session", inherited=True)
BAD_CALLS = StateKey[str]("router.fumble", str, str)
PROGRESS = StateKey[Progress]("router.progress", Any, Progress, "process")


def is_held(session: Session) -> bool:
    """Whether the user chose the model, which the router then leaves alone."""
    held = session.state(HELD).get()
    return session.harness.source_of("model") == "flag" if held is None else held
