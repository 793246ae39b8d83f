"""How a server is started, and Claude Code's way to write that down."""

from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from harmless_hookspecs import Value


class Spec(Value, frozen=True):
    command: tuple[str, ...]
    languages: dict[str, str]
    """The protocol's language id, by the end of a file's name in lower case."""
    env: dict[str, str] = {}
    options: Any = None
    settings: Any = None
    folder: str = ""
    timeout: float | None = None
    follows_edits: bool = True

    def language_of(self, path: Path) -> str | None:
        endings = [end for end in self.languages if path.name.lower().endswith(end)]
        return self.languages[max(endings, key=len)] if endings else None

    def section(self, name: str | None) -> Any:
        """The part of `settings` that a server asks for, such as "python.analysis"."""
        found = self.settings
        if isinstance(found, dict) and name in found:
            return found[name]
        for key in name.split(".") if name else ():
            found = found.get(key) if isinstance(found, dict) else None
        return found


class _Entry(Value, frozen=True, rename="camel"):
    command: Annotated[str, Meta(min_length=1)]
    extension_to_language: Annotated[dict[str, str], Meta(min_length=1)]
    args: list[str] = []
    transport: str = "stdio"
    env: dict[str, str] = {}
    initialization_options: Any = None
    settings: Any = None
    workspace_folder: str = ""
    startup_timeout: Annotated[float, Meta(gt=0, le=3_600_000)] | None = None
    diagnostics: bool = True


def ending(extension: str) -> str:
    return f".{extension.lstrip('.').lower()}"


def parse_spec(written: dict[str, Any]) -> Spec:
    """Raises `ValueError`, with words for the user."""
    given = msgspec.convert(written, dict[str, Any])
    entry = msgspec.convert({k: v for k, v in given.items() if v is not None}, _Entry)
    return Spec(
        (entry.command, *entry.args),
        {ending(key): name for key, name in entry.extension_to_language.items()},
        entry.env,
        entry.initialization_options,
        entry.settings,
        entry.workspace_folder,
        entry.startup_timeout and entry.startup_timeout / 1000,
        entry.diagnostics,
    )


def unused_keys(written: dict[str, Any]) -> list[str]:
    unused = [key for key in written if key not in _Entry.__struct_encode_fields__]
    return unused + ["transport"] * (written.get("transport") not in (None, "stdio"))
