"""`harmless context` and `/context`."""

from asyncio import to_thread
from pathlib import Path

import click

from harmless_core import ListingGroup
from harmless_hookspecs import CommandContext, Value, counted, printable
from harmless_plumbing import json_option

from . import composing
from .manifest import SITUATIONS, PackError
from .store import Pack, pack_names


class Listed(Value, frozen=True):
    name: str
    files: list[str] = []
    situations: list[str] = []
    problem: str | None = None


@click.group("context", cls=ListingGroup)
def context_group() -> None:
    """Read the project's context packs."""


@context_group.command("list")
@json_option
@click.pass_obj
async def list_packs(context: CommandContext, as_json: bool) -> None:
    """List the packs, and what is wrong with any."""
    project = _project(context)
    packs = await to_thread(lambda: [_listed(project, name) for name in pack_names(project)])
    width = max((len(pack.name) for pack in packs), default=0)
    lines = [f"{pack.name:<{width}}  {_summary(pack)}" for pack in packs]
    nothing = "There are no packs. Write packs/NAME/PACK.md; see `harmless help packs`."
    context.show(packs, printable("\n".join(lines)) or nothing, as_json=as_json)


@context_group.command()
@click.argument("name")
@json_option
@click.pass_obj
async def show(context: CommandContext, name: str, as_json: bool) -> None:
    """Print a pack's manifest."""
    pack = await to_thread(Pack, _project(context), name)
    situations = pack.manifest.situations
    data = {
        "name": name,
        "path": pack.shown,
        "files": [entry.file for entry in pack.manifest.files],
        "situations": {key: list(map(str, entries)) for key, entries in situations.items()},
    }
    context.show(data, printable(pack.text.strip()), as_json=as_json)


@context_group.command()
@click.argument("ref", nargs=-1, required=True)
@json_option
@click.pass_obj
async def get(context: CommandContext, ref: tuple[str, ...], as_json: bool) -> None:
    """Print PACK, PACK/FILE or PACK/FILE#HEADING."""
    excerpt = await to_thread(composing.get, _project(context), " ".join(ref))
    context.show(excerpt, printable(excerpt.text), as_json=as_json)


@context_group.command()
@click.argument("name")
@click.argument("situation", type=click.Choice(SITUATIONS, case_sensitive=False))
@click.option("--budget", type=click.IntRange(min=1), help="Say how far over these tokens it is.")
@json_option
@click.pass_obj
async def profile(
    context: CommandContext, name: str, situation: str, budget: int | None, as_json: bool
) -> None:
    """Compose a situation's pieces and count their tokens."""
    made = await to_thread(composing.profile, _project(context), name, situation, budget)
    lines = [f"{piece.tokens:>7,}  {piece.ref}" for piece in made.pieces]
    total = f"{made.tokens:>7,}  tokens in all"
    if budget:
        total += f", {f'{made.over:,} over' if made.over else 'within'} the budget of {budget:,}"
    context.show(made, printable("\n".join([made.text, "", *lines, total])), as_json=as_json)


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
