"""What the other programs' files come to here, with an account of each key."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import msgspec
from msgspec import Struct

from harmless_assets import Foreign, ForeignRule, Hook, OutsideBundle
from harmless_hookspecs import Credential, Harness, Record, Value

if TYPE_CHECKING:
    from typing_extensions import TypeForm

T = TypeVar("T")

Program = Literal["claude", "codex"]
PROGRAMS: dict[Program, str] = {"claude": "Claude Code", "codex": "Codex"}
CHANGES = ("Bash", "Edit", "WebFetch")
"""What asks when a restriction of any kind may have been lost."""
RULES_ROOM = 2_000_000
"""Characters for all of Codex's rules files, and for the rules that they come to."""
UNTRUSTED = "the project is not trusted with it; run `harmless trust`"


class SwitchingSettings(Record, frozen=True):
    claude: bool | None = None
    """Whether to use the personal set-up. Unset, the user has not been asked."""
    codex: bool | None = None
    profile: str = ""
    """Codex's, which `--profile` sets."""


class Layer(Value, frozen=True):
    """One of their files."""

    program: Program
    path: Path
    data: dict[str, Any] = {}
    personal: bool = True
    trusted: bool = True
    withheld: str = ""
    """Why only its restrictions count."""


class Variables(Struct):
    everywhere: dict[str, str] = {}
    for_commands: dict[str, str] = {}
    kept_only: list[list[str]] = []
    """Lists of globs. A command inherits a variable only if it matches one of each."""
    dropped: list[str] = []


class Found(Struct):
    harness: Harness
    profile: str = ""
    """The one of Codex's that the user has asked for."""
    by_profile: dict[str, str] = {}
    """The model and the effort that it chooses."""
    records: dict[Path, Any] = {}
    """Files that have been read."""
    settings: dict[str, dict[str, Any]] = {}
    """By origin."""
    rules: list[ForeignRule] = []
    rules_room: int = RULES_ROOM
    starts_in_plan: bool = False
    servers: list[tuple[str, Any, Path, bool]] = []
    bundles: dict[str, OutsideBundle] = {}
    instructions: list[Path] = []
    texts: dict[str, str] = {}
    """Instructions that stand in a settings file, by where."""
    memory: Path | None = None
    status_lines: list[Hook] = []
    variables: Variables = msgspec.field(default_factory=Variables)
    credentials: dict[str, Credential] = {}
    to_trust: list[Path] = []
    offers: dict[Program, list[Foreign]] = {}
    """What is personal, and so needs the user's consent."""
    ledger: list[Foreign] = []
    notices: list[str] = []

    def personal(self, program: Program, path: Path, data: dict[str, Any] | None = None) -> Layer:
        agreed = getattr(self.harness.settings(SwitchingSettings), program)
        why = "you have not agreed yet" if agreed is None else "you said no"
        withheld = "" if agreed else f"{why}; see `harmless switching`"
        return Layer(program, path, data or {}, withheld=withheld)

    def take(self, layer: Layer, key: str, what: str) -> bool:
        """Whether to use something that is more than a restriction."""
        if layer.personal:
            self.offers.setdefault(layer.program, []).append(Foreign(layer.path, key, True, what))
        self.ledger.append(Foreign(layer.path, key, not layer.withheld, layer.withheld or what))
        return not layer.withheld

    def hold(self, layer: Layer, key: str, what: str) -> None:
        self.ledger.append(Foreign(layer.path, key, True, what))

    def skip(self, layer: Layer, key: str, why: str, *, tell: bool = False) -> None:
        self.ledger.append(Foreign(layer.path, key, False, why))
        if tell:
            self.notices.append(f"{place(layer, key)} is not used: {why.rstrip('.')}.")

    def lose(self, layer: Layer, key: str, why: str, asked: Collection[str]) -> None:
        """Pass over what cannot be read, and ask about what it might have covered."""
        for text in asked:
            self.rules.append(ForeignRule("ask", text, f"in place of {place(layer, key)}"))
        outcome = f". Until it is mended you are asked about {', '.join(asked)}" * bool(asked)
        self.skip(layer, key, why.rstrip(".") + outcome, tell=True)

    def read(
        self, layer: Layer, key: str, kind: "TypeForm[T]", guards: Collection[str] = ()
    ) -> T | None:
        """The value of a dotted key. `guards` are rules for what it may restrict."""
        value: Any = layer.data
        for part in key.split("."):
            value = value.get(part) if isinstance(value, dict) else None
        return None if value is None else self.checked(layer, key, value, kind, guards)

    def checked(
        self, layer: Layer, key: str, value: Any, kind: "TypeForm[T]", guards: Collection[str] = ()
    ) -> T | None:
        try:
            converted: T = msgspec.convert(value, kind)
        except (msgspec.ValidationError, UnicodeError) as error:
            self.lose(layer, key, f"{error!s:.200}", guards)
            return None
        return converted

    def set(self, layer: Layer, key: str, value: Any) -> None:
        self.settings.setdefault(str(layer.path), {})[key] = value

    def disable_skill(self, layer: Layer, key: str, name: str) -> None:
        if not layer.trusted:  # It could be one of the user's that guards.
            self.rule(
                "deny", f"Skill({Path(name.removesuffix('/SKILL.md')).name})", place(layer, key)
            )
        elif name.isprintable():
            earlier = self.settings.get(str(layer.path), {}).get("skills.disabled", [])
            self.set(layer, "skills.disabled", [*earlier, name])
        self.hold(layer, key, "those skills are off")

    def rule(self, action: Literal["deny", "ask", "allow"], text: str, origin: str) -> None:
        self.rules.append(ForeignRule(action, text, origin))

    def account_for_the_rest(self, layer: Layer, reasons: Mapping[str, str]) -> None:
        """Name each key that nothing has been said of. A reason may be for a whole table."""
        said = {row.key for row in self.ledger if row.path == layer.path}
        above = {key[:at] for key in said for at, mark in enumerate(key) if mark == "."}
        waiting = list(layer.data.items())
        for key, value in waiting:
            if key in above and isinstance(value, dict) and key not in said:
                waiting += [(f"{key}.{inner}", item) for inner, item in value.items()]
            elif key not in said and key != "$schema" and value not in ({}, []):
                why = reasons.get(key) or reasons.get(key.partition(".")[0])
                self.skip(layer, key, why or "Harmless does not know this key")


def place(layer: Layer, key: str) -> str:
    return f"{layer.path}: {key:.100}" if key else str(layer.path)
