"""`harmless context` and `/context`."""

from asyncio import to_thread
from pathlib import Path

import click

from harmless_core import ListingGroup
from harmless_hookspecs import CommandContext, Value, columns, counted, printable
from harmless_plumbing import Shown, Verb

from . import composing
from .giving import GIVEN, give
from .manifest import SITUATIONS, Pack, PackError, pack_names


class Listed(Value, frozen=True):
    name: str
    files: list[str] = []
    situations: list[str] = []
    problem: str | None = None


@click.group(
    "context",
    cls=ListingGroup,
    default=["alone"],
    epilog="With no command, it runs /budget in a session, and `list` in a shell.",
)
def context_group() -> None:
    """Show what fills the model's window, or use the project's context packs."""


@context_group.command(cls=Verb, hidden=True)
async def alone(context: CommandContext, as_json: bool) -> int:
    """What `context` does with no command."""
    session = None if context.in_shell else context.session
    code = await session.run_command("/budget" + " --json" * as_json) if session else None
    return (await _packs(context)).show(context, as_json) if code is None else code


@context_group.command("list", cls=Verb)
async def list_packs(context: CommandContext) -> Shown:
    """List the packs, and what is wrong with any."""
    return await _packs(context)


async def _packs(context: CommandContext) -> Shown:
    project = _project(context)
    packs = await to_thread(lambda: [_listed(project, name) for name in pack_names(project)])
    text = columns([(pack.name, _summary(pack)) for pack in packs])
    nothing = "There are no packs. Write packs/NAME/PACK.md; see `harmless help packs`."
    return Shown(packs, text or nothing)


@context_group.command(cls=Verb)
async def show(context: CommandContext, name: str) -> Shown:
    """Print a pack's manifest."""
    pack = await to_thread(Pack, _project(context), name)
    situations = pack.manifest.situations
    data = {
        "name": name,
        "path": pack.shown,
        "files": [entry.file for entry in pack.manifest.files],
        "situations": {key: list(map(str, entries)) for key, entries in situations.items()},
    }
    return Shown(data, pack.text.strip())


@context_group.command(cls=Verb)
@click.argument("ref", nargs=-1, required=True)
async def get(context: CommandContext, ref: tuple[str, ...]) -> Shown:
    """Print PACK, PACK/FILE or PACK/FILE#HEADING."""
    excerpt = await to_thread(composing.get, _project(context), " ".join(ref))
    return Shown(excerpt, excerpt.text)


@context_group.command(cls=Verb)
@click.argument("situation", type=click.Choice(SITUATIONS, case_sensitive=False))
@click.option("--budget", type=click.IntRange(min=1), help="Say how far over these tokens it is.")
async def profile(context: CommandContext, name: str, situation: str, budget: int | None) -> Shown:
    """Compose a situation's pieces and count their tokens."""
    made = await to_thread(composing.profile, _project(context), name, situation, budget)
    lines = [f"{piece.tokens:>7,}  {piece.ref}" for piece in made.pieces]
    total = f"{made.tokens:>7,}  tokens in all"
    if budget:
        total += f", {f'{made.over:,} over' if made.over else 'within'} the budget of {budget:,}"
    return Shown(made, "\n".join([made.text, "", *lines, total]))


@context_group.command(cls=Verb)
async def use(context: CommandContext, name: str) -> None:
    """Give the model a pack, now and after each compaction."""
    session = context.require_session()
    context.print(printable(await give(session, name)))
    session.refresh()


@context_group.command(cls=Verb)
def drop(context: CommandContext) -> None:
    """Take the session's pack away."""
    session = context.require_session()
    had = session.state(GIVEN).get()
    session.state(GIVEN).set(None)
    session.refresh()
    context.print(printable(f"Dropped the pack {had.name}." if had else "There was no pack."))


def _project(context: CommandContext) -> Path:
    context.require_project()
    return context.session.cwd if context.session else context.harness.project


def _listed(project: Path, name: str) -> Listed:
    try:
        manifest = Pack(project, name).manifest
    except PackError as error:
        return Listed(name, problem=str(error))
    return Listed(name, [entry.file for entry in manifest.files], list(manifest.situations))


def _summary(pack: Listed) -> str:
    files = counted(len(pack.files), "file")
    return pack.problem or f"{files}; {', '.join(pack.situations) or 'no situations'}"
