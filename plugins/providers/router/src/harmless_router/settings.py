"""The `[router]` table."""

from typing import Annotated

from msgspec import Meta

from harmless_hookspecs import TIERS, ConfigError, Effort, Harness, Record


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
