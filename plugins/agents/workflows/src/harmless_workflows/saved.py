"""Finding, reading and checking the scripts that are saved as `NAME.hw`."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from msgspec import Meta

import harmless_subagents
from harmless_assets import AssetError, asset_sources, files_of, parse_document, read_disk_text
from harmless_hookspecs import (
    ConfigError,
    HarmlessError,
    Harness,
    Record,
    Session,
    Value,
    did_you_mean,
    printable,
    replace,
)

from .checking import Program, check
from .syntax import LONGEST_SCRIPT, NAME

_LONGEST_DESCRIPTION = 200


class WorkflowSettings(Record, frozen=True):
    max_agents: Annotated[int, Meta(ge=1, le=100)] = 8


class Saved(Value, frozen=True):
    name: str
    description: str
    path: str
    error: str | None = None


async def find_saved(harness: Harness) -> dict[str, Saved]:
    """By name in lower case. A closer file wins even if it is broken, so no other runs for it."""
    found = {}
    for source in await asset_sources(harness, "workflows"):
        for path, _ in files_of(source, harness.warn):
            fields = {}
            with suppress(ConfigError, AssetError):  # Reported when it is listed or run.
                fields = parse_document(read_script(path)).fields
            name = str(fields.get("name") or Path(path).stem)
            if not NAME.fullmatch(name):
                advice = "Name it with up to 64 letters, digits, - and _."
                harness.warn(printable(f"The workflow {path} is skipped. {advice}"))
                continue
            description = " ".join(str(fields.get("description", "")).split())
            bundle = source.folder.bundle
            for each in (name, f"{bundle}:{name}") if bundle else (name,):
                found[each.lower()] = Saved(each, description[:_LONGEST_DESCRIPTION], path)
    return dict(sorted(found.items()))


async def saved_script(harness: Harness, name: str) -> tuple[str, str]:
    """Its text and its path."""
    known = await find_saved(harness)
    if not (saved := known.get(name.lower().removesuffix(".hw"))):
        hint = did_you_mean(name, known) or (
            f" There are: {', '.join(known)}."
            if known
            else " Save one as .harmless/workflows/NAME.hw."
        )
        raise ConfigError(f"There is no workflow {name[:80]!r}.{hint}")
    return read_script(saved.path), saved.path


def read_script(path: str | Path) -> str:
    try:
        # Enough past the limit for the checker to see that it is too long.
        return read_disk_text(path, LONGEST_SCRIPT + 1)[0]
    except AssetError as error:
        raise ConfigError(printable(f"{path}: {error}.")) from None


async def check_script(session: Session, text: str, origin: str) -> Program:
    agents = await harmless_subagents.find_agents(session)
    return check(text, origin, agents, session.harness.settings(WorkflowSettings).max_agents)


async def with_errors(session: Session, saved: Iterable[Saved]) -> list[Saved]:
    entries = []
    for entry in saved:
        try:
            await check_script(session, read_script(entry.path), entry.path)
        except HarmlessError as error:
            entries.append(replace(entry, error=str(error)))
        else:
            entries.append(entry)
    return entries
