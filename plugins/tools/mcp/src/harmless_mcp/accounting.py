"""What became of each server, and each key, that was written for another program."""

from collections.abc import Iterator
from pathlib import Path

from harmless_assets import Foreign
from harmless_hookspecs import Harness

from .definitions import SHARED_FILE, Definition, find_definitions, in_use
from .policy import read_policy

_STATUSES = {
    "untrusted": "it starts after `harmless trust`",
    "disabled": "its entry switches it off",
}


async def account(harness: Harness) -> list[Foreign]:
    unread: dict[Path, str] = {}
    policy = read_policy(harness)
    definitions = policy.applied(harness, await find_definitions(harness, unread.__setitem__))
    rows = [Foreign(p, "", False, why) for p, why in unread.items() if p.name == SHARED_FILE]
    used = in_use(definitions)
    rows += [row for one in definitions if one.foreign_key for row in _rows(one, used)]
    for listing in policy.listings:
        if listing.file.path.name == ".claude.json" and (listing.names or not listing.readable):
            key = f"projects.{listing.key}"
            rows.append(Foreign(listing.file.path, key, True, "those servers do not start"))
    why = "no other MCP servers start; to use its own, give it to --mcp-config"
    return rows + [Foreign(path, "", True, why) for path in policy.exclusive]


def _rows(one: Definition, used: dict[str, Definition]) -> Iterator[Foreign]:
    path, key = Path(one.source), one.foreign_key
    if one.status:
        yield Foreign(path, key, False, one.problem or _STATUSES[one.status])
    elif used.get(one.name) is not one:
        yield Foreign(path, key, False, "a stronger entry has its name; see `harmless mcp list`")
    else:
        yield Foreign(path, key, True, "an MCP server")
        for unused in one.entry.unused:
            yield Foreign(path, f"{key}.{unused}", False, "Harmless has no such choice")
