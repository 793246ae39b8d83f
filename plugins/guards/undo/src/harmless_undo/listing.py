"""`checkpoints`, in a shell and in a session."""

import asyncio

import click
from msgspec.structs import asdict

from harmless_hookspecs import CommandContext, printable
from harmless_plumbing import json_option

from .command import root_of, scope_of
from .history import find, listed, settled
from .settings import ENABLED
from .showing import Summary, headline, lines, name_of, patch, summarise
from .store import Store

_FILES_IN_A_LIST = 5


@click.command()
@click.argument("what", required=False, metavar="[TURN|on|off]")
@click.option("--project", is_flag=True, help="In a session, list other sessions' turns too.")
@json_option
@click.pass_obj
async def checkpoints(
    context: CommandContext, what: str | None, project: bool, as_json: bool
) -> None:
    """List the turns that changed files, show the diff of one, or turn checkpoints on or off."""
    if what is None:
        await _list(context, project, as_json)
    elif what.lower() in ("on", "off"):
        _switch(context, what.lower(), as_json)
    else:
        await _show(context, what, as_json)


async def _list(context: CommandContext, project: bool, as_json: bool) -> None:
    store, root, scope = Store(context.harness), root_of(context), scope_of(context, project)

    def read() -> list[Summary]:
        with settled(store):
            found = listed(store, scope)
            return [summarise(each, root, running=store.is_running(each.name)) for each in found]

    summaries = await asyncio.to_thread(read) if store.folder.exists() else []
    text = [_describe(summary, _FILES_IN_A_LIST) for summary in summaries]
    text = text or [f"No turn of this {'session' if scope else 'project'} has changed a file."]
    chosen = context.session.state(ENABLED).get() if context.session else None
    if not (store.settings.enabled if chosen is None else chosen):
        text.append("Checkpoints are off. `checkpoints on` turns them on.")
    context.show(summaries, "\n".join(text), as_json=as_json)


async def _show(context: CommandContext, turn: str, as_json: bool) -> None:
    store, root = Store(context.harness), root_of(context)

    def read() -> tuple[Summary, str]:
        with settled(store) as contents:
            checkpoint = find(store, turn)
            patches = (patch(contents, it, name_of(it.path, root)) for it in checkpoint.changes)
            summary = summarise(checkpoint, root, running=store.is_running(checkpoint.name))
            return summary, "\n".join(filter(None, patches))

    summary, diff = await asyncio.to_thread(read)
    diff = context.harness.scrub(diff)
    text = f"{_describe(summary, None)}\n\n{printable(diff)}".rstrip("\n")
    context.show(asdict(summary) | {"diff": diff}, text, as_json=as_json)


def _switch(context: CommandContext, word: str, as_json: bool) -> None:
    if context.session:
        context.session.state(ENABLED).set(word == "on")
        text = f"Checkpoints are {word} for this session."
    else:
        path = context.harness.save_setting("undo.enabled", word == "on")
        text = f"Checkpoints are {word} for all projects, as saved in {path}."
    context.show({"enabled": word == "on"}, text, as_json=as_json)


def _describe(summary: Summary, most: int | None) -> str:
    state = "" if summary.state == "saved" else f"  [{summary.state}]"
    gaps = (f"  not saved: {printable(gap)}" for gap in summary.gaps)
    return "\n".join([headline(summary) + state, *lines(summary.files, most=most), *gaps])
