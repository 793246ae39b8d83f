"""What Claude Code writes for itself: `claude mcp add`'s servers, and its memory."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from harmless_assets import claude_home, repository
from harmless_hookspecs import Harness, Value
from harmless_plumbing import common_git_folder, git_text

from .claude_env import shown_address
from .found import UNTRUSTED, Found, Layer
from .walls import absolute

T = TypeVar("T")

MEMORY_INDEX = "MEMORY.md"
_LARGEST = 100_000_000
_LONGEST_SLUG = 200
_NO_MEMORY = "CLAUDE_CODE_DISABLE_AUTO_MEMORY"
_PACKAGE = r"[\w@./][\w@./-]*"


class _Servers(Value, frozen=True, rename="camel"):
    mcp_servers: dict[str, Any] | None = None


class _State(_Servers, frozen=True):
    projects: dict[str, _Servers] = {}


def read_record(
    found: Found, layer: Layer, kind: type[T], guards: Collection[str] = ()
) -> T | None:
    if layer.path not in found.records:
        found.records[layer.path] = None
        try:
            if not layer.path.is_file():
                return None
            if layer.path.stat().st_size > _LARGEST:
                raise ValueError("it is over 100 MB")
            data = layer.path.read_text("utf-8-sig") or "{}"
            found.records[layer.path] = msgspec.json.decode(data, type=kind)
        except (OSError, ValueError, RecursionError, msgspec.DecodeError) as error:
            found.lose(layer, "", f"it cannot be read: {error!s:.200}", guards)
    record: T | None = found.records[layer.path]
    return record


def project_keys(harness: Harness) -> list[str]:
    """The folders under which it may know this project, the widest first."""
    if not harness.has_project:
        return []
    top = repository(harness.project)
    shared = common_git_folder(top) if os.path.isfile(top / ".git") else None
    # Git names each of a repository's worktrees in it, and a stranger's pointer is not named.
    is_worktree = shared and any(
        os.path.realpath(git_text(pointer)) == str(top / ".git")
        for pointer in shared.glob("worktrees/*/gitdir")
    )
    main = [shared.parent] if shared and is_worktree else []
    return list(dict.fromkeys(map(str, (*main, top, harness.project))))


def read_servers(found: Found) -> None:
    folder = claude_home() if os.environ.get("CLAUDE_CONFIG_DIR") else claude_home().parent
    layer = found.personal("claude", folder / ".claude.json")
    if not (state := read_record(found, layer, _State)):
        return
    _add_servers(found, layer, "mcpServers", state.mcp_servers or {})
    for key in project_keys(found.harness):
        servers = state.projects.get(key, _Servers()).mcp_servers or {}
        _add_servers(found, layer, "projects.mcpServers", servers, strongest=True)
    found.skip(layer, "the other keys", "they are Claude Code's own records")


def _add_servers(
    found: Found, layer: Layer, table: str, servers: dict[str, Any], *, strongest: bool = False
) -> None:
    for name, definition in servers.items():
        if found.take(layer, f"{table}.{name}", server_text(definition)):
            found.servers.append((name, definition, layer.path, strongest))


def server_text(definition: object) -> str:
    fields = definition if isinstance(definition, dict) else {}
    words = given if isinstance(given := fields.get("args"), list) else []
    # A package or a script. What follows an option, or is an address, may be a secret.
    first = next((str(word) for word in words if word not in ("-y", "--yes")), "")
    program = f"{fields.get('command', '')} {first if re.fullmatch(_PACKAGE, first) else ''}"
    target = shown_address(str(fields["url"])) if fields.get("url") else program.strip()
    return f"an MCP server: {target:.80}"


def read_memory(found: Found, layers: Sequence[Layer]) -> None:
    if not (keys := project_keys(found.harness)):
        return
    slug, projects = re.sub(r"[^A-Za-z0-9]", "-", keys[0]), claude_home() / "projects"
    folder, is_on = projects / slug / "memory", True
    if len(slug) > _LONGEST_SLUG:  # It adds a hash of its own.
        alike = list(projects.glob(f"{slug[:_LONGEST_SLUG]}-*/memory"))
        folder = alike[0] if len(alike) == 1 else projects
    for layer in layers:
        on = found.read(layer, "autoMemoryEnabled", bool)
        if on and not layer.trusted:
            found.skip(layer, "autoMemoryEnabled", UNTRUSTED)
        elif on is not None:
            is_on = on
            found.hold(layer, "autoMemoryEnabled", "whether its memory is sent")
        if layer.personal and (moved := found.read(layer, "autoMemoryDirectory", str)):
            folder = Path(absolute(moved, claude_home()))
            found.hold(layer, "autoMemoryDirectory", "where its memory is")
    index = found.personal("claude", folder / MEMORY_INDEX)
    if not os.path.isfile(index.path):
        return
    tables = [os.environ, *(layer.data.get("env") for layer in layers)]
    said = (str(table.get(_NO_MEMORY)) for table in tables if isinstance(table, Mapping))
    if not is_on or any(word.lower() in ("1", "true") for word in said):
        found.skip(index, "", "its memory is switched off")
    elif found.take(index, "", "its memory of this project"):
        found.memory = folder
