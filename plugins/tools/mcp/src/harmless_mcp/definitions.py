"""The `[mcp]` table, and the files and plugins that name servers."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta

from harmless_assets import SettingsFile, read_settings_file
from harmless_hookspecs import ConfigError, Harness, Record, Value, did_you_mean, hookspec, replace
from harmless_plumbing import inline_or_named

USER_FILE = "mcp.json"
PROJECT_FILES = (".mcp.json", ".harmless/mcp.json")
"""Weakest first."""
_TYPES = {"stdio": "stdio", "http": "http", "streamable-http": "http", "sse": "sse"}
_VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")
_SECRET = re.compile("(KEY|TOKEN|SECRET|PASSWORD|AUTHORIZATION)$", re.IGNORECASE)
_LONGEST = 64
_LONGEST_SERVER = 40


class McpSettings(Record, frozen=True):
    start_timeout: Annotated[float, Meta(gt=0)] = 30
    call_timeout: Annotated[float, Meta(gt=0)] = 300
    given: tuple[str, ...] = ()
    """The JSON that `--mcp-config` gives."""
    strict: bool = False


@hookspec
def register_mcp_servers(harness: Harness) -> Iterable[tuple[str, dict[str, Any], Path]] | None:
    """Give each server's name, its entry as in `mcpServers`, and the file that it is from.

    They count as trusted. An entry of the same name in the user's or the project's files wins.
    """


class Entry(Value, frozen=True):
    """One value of `mcpServers`. Other programs' keys are passed over."""

    type: str = "stdio"
    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    url: str = ""
    headers: dict[str, str] = {}
    disabled: bool = False


class Definition(Value, frozen=True):
    name: str
    source: str
    """Its file, or whoever gave it to a session."""
    entry: Entry = Entry()
    """As written, with its variables not filled in."""
    status: str = ""
    """Why it is not used: "untrusted", "disabled" or "invalid"."""
    problem: str = ""
    literal: bool = False


async def find_definitions(harness: Harness) -> list[Definition]:
    """Every entry, the weakest first."""
    settings = harness.settings(McpSettings)
    given = [one for text in settings.given for one in _read(harness, _given_file(text))]
    if settings.strict:
        return given
    answers = await harness.hooks.collect("register_mcp_servers", harness=harness)
    found = [_define(harness, *server) for answer in answers for server in answer]
    files = [(folder / USER_FILE, False) for folder in harness.config_dirs]
    files += [(harness.project / name, True) for name in PROJECT_FILES if harness.has_project]
    for path, project in files:
        try:
            if file := read_settings_file(harness, path, project=project):
                found += _read(harness, file)
        except ConfigError as error:
            harness.warn(f"No MCP server is read from one file. {error}")
    return found + given


def checked_config(value: str) -> str:
    """A script that names its servers must not go on without one."""
    file = _given_file(inline_or_named(value))
    for name, written in entries_of(file.json(), file.path).items():
        try:
            parse_entry(written)
        except ValueError as error:
            raise ConfigError(f"the server {name!r}: {error}") from None
    return file.text


def _given_file(text: str) -> SettingsFile:
    return SettingsFile(Path("--mcp-config"), text, True)


def in_use(definitions: list[Definition]) -> dict[str, Definition]:
    """An entry replaces a weaker one whole, unless it is untrusted."""
    strongest = {one.name: one for one in definitions if one.status != "untrusted"}
    return {name: one for name, one in strongest.items() if not one.status}


def entries_of(data: Any, path: Path) -> dict[str, Any]:
    """The servers in a file's JSON, which may leave out the `mcpServers` wrapper."""
    entries = data.get("mcpServers", data) if isinstance(data, dict) else None
    if not isinstance(entries, dict):
        raise ConfigError(f'{path} must look like {{"mcpServers": {{"NAME": {{...}}}}}}.')
    return entries


def parse_entry(written: Any) -> Entry:
    """Raises `ValueError`, with words for the user."""
    try:
        entry = msgspec.convert(written, Entry)
    except msgspec.ValidationError as error:
        raise ValueError(f"{error}.") from None
    kind = _TYPES.get(entry.type.lower())
    if kind is None:
        raise ValueError(f'"type" is stdio, http or sse, not {entry.type!r}.')
    if kind == "stdio" and entry.url and not entry.command:
        raise ValueError('a "url" needs "type": "http" beside it.')
    needed = "command" if kind == "stdio" else "url"
    if not getattr(entry, needed).strip():
        near = [key for key in written if key != needed and did_you_mean(key.lower(), [needed])]
        raise ValueError(f'it needs a "{needed}"{f", not {near[0]!r}" if near else ""}.')
    if kind != "stdio" and not entry.url.lower().startswith(("http://", "https://", "${")):
        raise ValueError('its "url" must start with http:// or https://.')
    return replace(entry, type=kind)


def filled(harness: Harness, definition: Definition) -> Entry:
    """The entry with its variables filled in. Its secrets are masked from then on."""

    def value(found: re.Match[str]) -> str:
        name, default = found[1], found[2]
        if default is None and name not in os.environ:
            harness.warn(f"The MCP server {definition.name} uses {found[0]}, which is not set.")
            return found[0]
        text = os.environ.get(name) or default or ""
        if _SECRET.search(name):
            harness.add_secret(name, text)
        return text

    def fill(text: str) -> str:
        return text if definition.literal else _VARIABLE.sub(value, text)

    entry = definition.entry
    env = {name: fill(text) for name, text in entry.env.items()}
    headers = {name: fill(text) for name, text in entry.headers.items()}
    for name, text in (env | headers).items():
        if _SECRET.search(name) and not _VARIABLE.search(text):
            harness.add_secret(name, text.rpartition(" ")[2])
    arguments = [fill(text) for text in entry.args]
    return Entry(entry.type, fill(entry.command), arguments, env, fill(entry.url), headers)


def host_of(harness: Harness, definition: Definition) -> str:
    """What guards are told that a read reaches. A local server stands as NAME.mcp."""
    return urlsplit(filled(harness, definition).url).hostname or f"{definition.name.lower()}.mcp"


def _read(harness: Harness, file: SettingsFile) -> list[Definition]:
    found: dict[str, Definition] = {}
    for name, written in entries_of(file.json(), file.path).items():
        one = _define(harness, name, written, file.path, trusted=file.trusted)
        if found.setdefault(one.name, one) is not one and file.trusted:
            harness.warn(
                f"The MCP server {name!r} in {file.path} is left out: another there is also "
                f"known as {one.name}. Rename one."
            )
    return list(found.values())


def _define(
    harness: Harness, name: str, written: Any, file: Path, *, trusted: bool = True
) -> Definition:
    try:
        entry = parse_entry(written)
    except ValueError as error:
        if trusted:
            harness.warn(f"The MCP server {name!r} in {file} is left out: {error}")
        status = "invalid" if trusted else "untrusted"
        return Definition(server_name(name), str(file), status=status, problem=str(error))
    status = "untrusted" if not trusted else "disabled" if entry.disabled else ""
    return Definition(server_name(name), str(file), entry, status)


def server_name(written: str) -> str:
    # Two underscores end a server's name, so a rule for one server could cover another.
    name = re.sub(r"[^A-Za-z0-9-]+", "_", written).strip("_")
    return name if 0 < len(name) <= _LONGEST_SERVER else _marked(name, written, _LONGEST_SERVER)


def public_names(server: str, written: Collection[str]) -> dict[str, str]:
    """`mcp__SERVER__NAME` for each name, whatever order they come in."""
    plain = {name: f"mcp__{server}__{re.sub(r'[^A-Za-z0-9_-]', '_', name)}" for name in written}
    uses = Counter(plain.values())
    return {
        name: made
        if len(made) <= _LONGEST and (uses[made] == 1 or made == f"mcp__{server}__{name}")
        else _marked(made, name, _LONGEST)
        for name, made in plain.items()
    }


def _marked(name: str, written: str, longest: int) -> str:
    mark = hashlib.sha256(written.encode(errors="replace")).hexdigest()[:8]
    return f"{name[: longest - 9]}-{mark}"
