"""`/index` and `/map`."""

import asyncio
import time

import click

from harmless_hookspecs import CommandContext, HarmlessError, Session, counted
from harmless_plumbing import Shown, Verb

from . import records
from .indexing import Index
from .records import FEWEST_TOKENS, MOST_TOKENS
from .views import view

_ACTIONS = click.Choice(("refresh", "status", "clear"), case_sensitive=False)


@click.command(cls=Verb)
@click.argument("action", type=_ACTIONS, default="refresh")
async def index(context: CommandContext, action: str) -> Shown:
    """Build or refresh the index behind `map`, show its status, or clear it."""
    context.require_project()
    session = await context.ensure_session()
    run = {"refresh": _refresh, "status": _status, "clear": _clear}[action]
    return await run(session)


@click.command("map", cls=Verb)
@click.option("--path", default="", help="Only this folder or file.")
@click.option("--tokens", type=click.IntRange(FEWEST_TOKENS, MOST_TOKENS), help="The most to show.")
async def map_command(
    context: CommandContext, query: tuple[str, ...], path: str, tokens: int | None
) -> Shown:
    """Map the project's files, symbols and headings, or rank them for QUERY."""
    context.require_project()
    session = await context.ensure_session()
    shown = await view(session, " ".join(query), path, tokens)
    return Shown(shown, shown.text)


async def _refresh(session: Session) -> Shown:
    start = time.monotonic()
    made = await Index(session).refresh()
    seconds = time.monotonic() - start
    symbols = sum(len(entry.symbols) for entry in made.files.values())
    data = {
        "files": len(made.files),
        "symbols": symbols,
        "read": made.read,
        "skipped": dict(made.skipped),
        "seconds": round(seconds, 3),
        "unfinished": made.unfinished or None,
    }
    sizes = f"{counted(len(made.files), 'file')} and {counted(symbols, 'symbol')}"
    skipped = ", ".join(f"{count:,} {reason}" for reason, count in made.skipped.most_common())
    lines = (
        f"Indexed {sizes} in {seconds:.1f} s; {made.read:,} new or changed.",
        skipped and f"Skipped: {skipped}.",
        made.unfinished,
    )
    return Shown(data, filter(None, lines))


async def _status(session: Session) -> Shown:
    path = records.cache_path(session)
    stored = await asyncio.to_thread(records.load, path)
    entries = [entry for entry in (stored or {}).values() if not entry.skipped]
    symbols = sum(len(entry.symbols) for entry in entries)
    data = {"built": stored is not None, "path": path, "files": len(entries), "symbols": symbols}
    if stored is None:
        return Shown(data, "There is no usable index. `harmless index` builds one.")
    sizes = f"{counted(len(entries), 'file')} and {counted(symbols, 'symbol')}"
    return Shown(data, f"{sizes}, in {path}")


async def _clear(session: Session) -> Shown:
    paths = list(records.project_folder(session).glob("*.json"))
    try:
        for path in paths:
            path.unlink(missing_ok=True)
    except OSError as error:
        raise HarmlessError(f"{error.filename} cannot be removed: {error.strerror}.") from None
    text = "The index is cleared." if paths else "There is no index."
    return Shown({"cleared": bool(paths)}, text)
