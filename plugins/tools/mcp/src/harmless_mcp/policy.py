"""Claude Code's lists of the servers that may start. They hold unasked, and before any trust."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import msgspec

from harmless_assets import (
    SettingsFile,
    claude_home,
    claude_settings,
    read_foreign_file,
    repository,
)
from harmless_hookspecs import ConfigError, Harness, Value, printable, replace
from harmless_plumbing import common_git_folder

from .definitions import SHARED_FILE, Definition, McpSettings, entries_of
from .entries import Entry, parse_entry
from .names import server_name
from .variables import expand, known_variables, withheld_variables

_REJECTED, _DISABLED = "disabledMcpjsonServers", "disabledMcpServers"
_DENIED, _ALLOWED = "deniedMcpServers", "allowedMcpServers"
_STATUSES = {_REJECTED: "rejected", _DISABLED: "disabled", _DENIED: "barred"}
_SYSTEM = (Path("/etc/claude-code"), Path("/Library/Application Support/ClaudeCode"))
_LARGEST_STATE = 100_000_000
_ADDRESS = re.compile(r"(?:([^/]*?)://)?([^/?#]*?)\.?(?::(\d+|\*))?([/?#].*)?", re.DOTALL)
_USUAL_PORTS = {"http": 80, "https": 443}


class _Match(Value, frozen=True, rename="camel"):
    server_name: str | None = None
    server_command: list[str] | None = None
    server_url: str | None = None

    def fits(self, entry: Entry, variables: Mapping[str, str]) -> bool:
        if self.server_command is not None:
            words = [expand(word, variables) for word in self.server_command]
            return entry.type == "stdio" and words == [entry.command, *entry.args]
        pattern = expand(self.server_url or "", variables)
        return entry.type != "stdio" and fits_url(pattern, entry.url)


class Listing(Value, frozen=True):
    """One list in one file."""

    file: SettingsFile
    key: str
    names: set[str] = set()
    targets: list[_Match] = []
    """The commands and URLs."""
    readable: bool = True
    """Otherwise it might name any server."""

    @property
    def reason(self) -> str:
        place = f"{self.key} in {self.file.path}"
        if not self.readable:
            return f"{place} cannot be read, and might bar it. Mend the file."
        return f"It is not among {place}." if self.key == _ALLOWED else f"It is in {place}."


class Policy(Value, frozen=True):
    project: Path
    listings: list[Listing]
    exclusive: dict[Path, list[Entry]]
    """By `managed-mcp.json`, the only servers that it lets start."""

    def applied(self, harness: Harness, definitions: Sequence[Definition]) -> list[Definition]:
        if not (self.listings or self.exclusive):
            return list(definitions)
        variables, judged = known_variables(harness), []
        sent = variables | withheld_variables(harness)
        for one in definitions:
            given = variables if one.own or one.entry.type == "stdio" else sent
            entry = one.entry if one.literal else _expanded(one.entry, given)
            bars = self._bars(one, entry, variables)
            if one.status in ("", "untrusted") and (bar := next(bars, None)):
                status, why = bar
                if status == "barred" and not one.status:
                    harness.warn(printable(f"The MCP server {one.name} does not start. {why}"))
                # Or an untrusted entry would switch off the user's own of that name.
                one = replace(one, status="rejected" if one.status else status, problem=why)
            judged.append(one)
        return judged

    def _bars(
        self, one: Definition, entry: Entry, variables: Mapping[str, str]
    ) -> Iterator[tuple[str, str]]:
        """An untrusted one, which cannot start, is only looked up by name: there may be many."""
        shared = one.source == str(self.project / SHARED_FILE)
        for listing in self.listings:
            if listing.key == _ALLOWED or (listing.key == _REJECTED and not shared):
                continue
            targets = () if one.status else listing.targets
            if not listing.readable:
                yield "barred", listing.reason
            elif one.name in listing.names or any(
                match.fits(entry, variables) for match in targets
            ):
                yield _STATUSES[listing.key], listing.reason
        if one.status:
            return
        # The lists add up, but a stranger's cannot widen the user's.
        allowing = [listing for listing in self.listings if listing.key == _ALLOWED]
        for lists in ([listing for listing in allowing if listing.file.trusted], allowing):
            if lists and not _is_allowed(lists, one.name, entry):
                yield "barred", lists[-1].reason
        for path, entries in self.exclusive.items():
            if one.entry not in entries:
                yield "barred", f"Only the servers in {path} may. Give that file to --mcp-config."


def read_policy(harness: Harness) -> Policy:
    listings: list[Listing] = []
    for file in claude_settings(harness, harness.settings(McpSettings).settings_json):
        data = _settings(file)
        if file.path.parent in _SYSTEM and data.get("allowManagedMcpServersOnly") is True:
            listings = [listing for listing in listings if listing.key != _ALLOWED]
        listings += _listings(file, data, (_REJECTED, _DENIED, _ALLOWED))
    managed = (read_foreign_file(harness, f / "managed-mcp.json", project=False) for f in _SYSTEM)
    exclusive = {file.path: list(_managed_entries(file)) for file in managed if file}
    return Policy(harness.project, [*listings, *_choices(harness)], exclusive)


def fits_url(pattern: str, url: str) -> bool:
    """Part by part, so that a * in the host cannot reach into the path. No path means any."""
    try:
        parts = urlsplit(url)
        port, usual = parts.port, _USUAL_PORTS.get(parts.scheme)
    except ValueError:
        return False
    if not (wanted := _ADDRESS.fullmatch(pattern)):
        return False
    scheme, host, ports, path = wanted.groups()
    rest = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    return (
        _fits((scheme or "*").lower(), parts.scheme)
        and _fits(host.lower().strip("[]"), (parts.hostname or "").rstrip("."))
        and _fits(ports or ("*" if host.endswith("*") else str(usual)), str(port or usual))
        and _fits(path or "*", rest)
    )


def _fits(pattern: str, text: str) -> bool:
    return fnmatchcase(text, re.sub(r"[?[]", r"[\g<0>]", pattern))


def _is_allowed(lists: list[Listing], name: str, entry: Entry) -> bool:
    """Anyone can pick a name, so names count only if no command, or no URL, is listed."""
    field = "server_command" if entry.type == "stdio" else "server_url"
    if exact := [m for listing in lists for m in listing.targets if getattr(m, field) is not None]:
        return any(match.fits(entry, os.environ) for match in exact)
    return any(name in listing.names for listing in lists)


def _expanded(entry: Entry, variables: Mapping[str, str]) -> Entry:
    url, command, *args = (expand(t, variables) for t in (entry.url, entry.command, *entry.args))
    return replace(entry, url=url, command=command, args=args)


def _settings(file: SettingsFile) -> dict[str, Any]:
    """In a broken file, each list that its text mentions stands as one that cannot be read."""
    try:
        data = file.foreign_json()
    except ConfigError:
        return {key: False for key in (_REJECTED, _DENIED, _ALLOWED) if key in file.text}
    return data if isinstance(data, dict) else {}


def _listings(file: SettingsFile, data: Mapping[str, Any], keys: Sequence[str]) -> list[Listing]:
    present = (key for key in keys if data.get(key) is not None)
    return [_listing(replace(file, text=""), key, data[key]) for key in present]


def _listing(file: SettingsFile, key: str, written: Any) -> Listing:
    names, targets = set(), []
    for item in written if isinstance(written, list) else [written]:
        match = _Match()
        with suppress(msgspec.ValidationError, UnicodeError):
            match = _Match(item) if isinstance(item, str) else msgspec.convert(item, _Match)
        if match.server_command is not None or match.server_url is not None:
            targets.append(match)
        elif match.server_name is not None:
            names.add(server_name(match.server_name))
        elif key != _ALLOWED or not isinstance(written, list):
            return Listing(file, key, readable=False)
    return Listing(file, key, names, targets)


def _managed_entries(file: SettingsFile) -> Iterator[Entry]:
    with suppress(ConfigError):
        for written in entries_of(file.foreign_json(), file.path).values():
            with suppress(ValueError):
                yield parse_entry(written)


class _State(Value, frozen=True):
    projects: dict[str, msgspec.Raw] = {}


def _choices(harness: Harness) -> list[Listing]:
    """What the user switched off in Claude Code's own menus. Its other records are not parsed."""
    folder = claude_home() if os.environ.get("CLAUDE_CONFIG_DIR") else claude_home().parent
    file = SettingsFile(folder / ".claude.json", "", True)
    if not (harness.has_project and os.path.isfile(file.path)):
        return []
    try:
        with file.path.open("rb") as stream:
            data = stream.read(_LARGEST_STATE).removeprefix(b"\xef\xbb\xbf")
        if b"disabledMcp" not in data:
            return []
        projects = msgspec.json.decode(data, type=_State).projects
        records = [msgspec.json.decode(projects[k]) for k in _folders(harness) if k in projects]
    except OSError as error:
        harness.warn(
            f"{file.path} may switch MCP servers off, and cannot be read: {error.strerror}."
        )
        return []
    except (msgspec.DecodeError, ValueError, RecursionError):
        named = (
            k for k in (_REJECTED, _DISABLED) if re.search(rb'%s"\s*:\s*\[\s*"' % k.encode(), data)
        )
        records = [dict.fromkeys(named, False)]
    chosen = (record for record in records if isinstance(record, dict))
    return [one for record in chosen for one in _listings(file, record, (_REJECTED, _DISABLED))]


def _folders(harness: Harness) -> list[str]:
    """Claude Code knows a project by the top of its repository, and a worktree by the main one."""
    top = repository(harness.project)
    shared = common_git_folder(top) if os.path.isfile(top / ".git") else None
    return list(dict.fromkeys(map(str, [harness.project, top, shared.parent if shared else top])))
