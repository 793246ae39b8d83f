"""The `[mcp]` table, and the files and plugins that name servers."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta

from harmless_assets import SettingsFile, read_settings_file
from harmless_hookspecs import ConfigError, Harness, Record, Value, hookspec, printable, replace
from harmless_plumbing import inline_or_named

from .entries import Entry, parse_entry
from .names import server_name

USER_FILE = "mcp.json"
LOCAL_FOLDER = "mcp-local"
SHARED_FILE = ".mcp.json"
PROJECT_FILES = (SHARED_FILE, ".harmless/mcp.json")
"""Weakest first."""
_GIVEN = Path("--mcp-config")
_MISSED = re.compile(r"auth|required|omit_tools_from|oauth\..*")
"""The unused keys whose absence a user would notice."""

Offer = tuple[str, dict[str, Any], Path] | tuple[str, dict[str, Any], Path, bool]


class McpSettings(Record, frozen=True):
    start_timeout: Annotated[float, Meta(gt=0)] = 30
    call_timeout: Annotated[float, Meta(gt=0)] = 300
    first_wait: Annotated[float, Meta(ge=0)] = 5
    client_metadata_url: Annotated[str, Meta(pattern="^(https://[^/]+/.+)?$")] = ""
    given: tuple[str, ...] = ()
    """The JSON that `--mcp-config` gives."""
    strict: bool = False
    settings_json: str = ""
    """What `--settings` gives."""


@hookspec
def register_mcp_servers(harness: Harness) -> Iterable[Offer] | None:
    """Give each server's name, its entry and the file that it is from, the weakest first.

    They count as trusted. An entry of the same name in the user's or the project's files wins,
    unless a fourth item is True. Those from a `.toml` file are read as Codex reads them.
    """


class Definition(Value, frozen=True):
    name: str
    source: str
    """Its file, or whoever gave it to a session."""
    entry: Entry = Entry()
    """As written, with its variables not filled in."""
    status: str = ""
    """Why it is not used: "untrusted", "rejected", "disabled", "barred" or "invalid"."""
    problem: str = ""
    literal: bool = False
    foreign_key: str = ""
    """Where it stands in its file, if that was written for another program."""
    program: str = ""
    """Whose it is, if a plugin offered it: "codex" or "claude"."""
    own: bool = False
    """It is in a file that only Harmless reads."""


async def find_definitions(
    harness: Harness, on_unread: Callable[[Path, str], object] | None = None
) -> list[Definition]:
    """Every entry, the weakest first. `on_unread` is told of each file that cannot be used."""
    settings = harness.settings(McpSettings)
    given = [one for text in settings.given for one in _read(harness, _given_file(text))]
    if settings.strict:
        return given
    answers = await harness.hooks.collect("register_mcp_servers", harness=harness)
    weak, strong = _offered(harness, [offer for answer in answers for offer in answer])
    files = [(folder / USER_FILE, False) for folder in harness.config_dirs]
    if harness.has_project:
        files += [(harness.project / name, True) for name in PROJECT_FILES]

    def read(path: Path, project: bool) -> list[Definition]:
        try:
            file = read_settings_file(harness, path, project=project)
            return _read(harness, file) if file else []
        except ConfigError as error:
            if on_unread:
                on_unread(path, str(error))
            harness.warn(f"No MCP server is read from one file. {error}")
            return []

    ours = [one for path, project in files for one in read(path, project)]
    local = read(local_file(harness), False) if harness.has_project else []
    return [*weak, *ours, *strong, *local, *given]


def local_file(harness: Harness) -> Path:
    """The user's own servers for this project alone."""
    return harness.config_dir / LOCAL_FOLDER / f"{harness.project_key}.json"


def checked_config(value: str) -> str:
    """A script that names its servers must not go on without one."""
    file = _given_file(inline_or_named(value))
    for name, written in entries_of(file.foreign_json(), file.path).items():
        try:
            parse_entry(written)
        except ValueError as error:
            raise ConfigError(f"the server {name!r}: {error}") from None
    return file.text


def _given_file(text: str) -> SettingsFile:
    return SettingsFile(_GIVEN, text, True)


def in_use(definitions: Sequence[Definition]) -> dict[str, Definition]:
    """An entry replaces a weaker one, unless it is a project's that the user has not accepted.

    One that is switched off in another program takes away only that program's.
    """
    named: dict[str, list[Definition]] = {}
    for one in definitions:
        if one.program and one.entry.disabled:
            named[one.name] = [old for old in named.get(one.name, ()) if old.program != one.program]
        elif one.status not in ("untrusted", "rejected"):
            named.setdefault(one.name, []).append(one)
    return {name: found[-1] for name, found in named.items() if found and not found[-1].status}


def tell_of_unused(harness: Harness, name: str, keys: Iterable[str]) -> None:
    if listed := ", ".join(keys):
        harness.warn(printable(f"Harmless does not use {listed} of the MCP server {name!r}."))


def entries_of(data: Any, path: Path) -> dict[str, Any]:
    """The servers in a file's JSON, which may leave out the `mcpServers` wrapper."""
    entries = data.get("mcpServers", data) if isinstance(data, dict) else None
    if not isinstance(entries, dict):
        raise ConfigError(f'{path} must look like {{"mcpServers": {{"NAME": {{...}}}}}}.')
    return entries


def _offered(harness: Harness, offers: list[Offer]) -> tuple[list[Definition], list[Definition]]:
    """Those that rank below our files, and those above."""
    ranks: tuple[list[Definition], list[Definition]] = [], []
    layered: dict[str, Any] = {}
    for name, written, file, *outranks in offers:
        if file.suffix == ".toml":
            written = layered[name] = _laid_over(layered.get(name), written)
        table = "mcp_servers" if file.suffix == ".toml" else "mcpServers"
        is_local = any(outranks) and file.name == ".claude.json"
        key = f"{'projects.' * is_local}{table}.{name}"
        one = _define(harness, name, written, file, key)
        program = "codex" if file.suffix == ".toml" else "claude"
        ranks[any(outranks)].append(replace(one, program=program))
    return ranks


def _laid_over(below: Any, above: Any) -> Any:
    """Codex merges its files key by key, so a project's may only add a limit to a user's server."""
    if not (isinstance(below, dict) and isinstance(above, dict)):
        return above
    return below | {key: _laid_over(below.get(key), value) for key, value in above.items()}


def _read(harness: Harness, file: SettingsFile) -> list[Definition]:
    found: dict[str, Definition] = {}
    for name, written in entries_of(file.foreign_json(), file.path).items():
        key = f"mcpServers.{name}" if file.path.name == SHARED_FILE else ""
        one = _define(harness, name, written, file.path, key, trusted=file.trusted)
        if found.setdefault(one.name, one) is not one and file.trusted:
            harness.warn(
                f"The MCP server {name!r} in {file.path} is left out: another there is also "
                f"known as {one.name}. Rename one."
            )
    return list(found.values())


def _define(
    harness: Harness, name: str, written: Any, file: Path, key: str, *, trusted: bool = True
) -> Definition:
    codex, known = file.suffix == ".toml", (server_name(name), str(file))
    try:
        entry = parse_entry(written, codex=codex)
    except ValueError as error:
        if trusted:
            harness.warn(printable(f"The MCP server {name!r} in {file} is left out: {error}"))
        status = "invalid" if trusted else "untrusted"
        return Definition(*known, status=status, problem=str(error), foreign_key=key)
    status = "untrusted" if not trusted else "disabled" if entry.disabled else ""
    given = file == _GIVEN
    if not status:
        tell_of_unused(harness, name, (k for k in entry.unused if given or _MISSED.fullmatch(k)))
    return Definition(*known, entry, status, literal=codex, foreign_key=key, own=not (key or given))
