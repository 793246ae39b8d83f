"""`memory`, `remember` and `forget`, in a shell and in a session."""

import re
from collections.abc import Sequence

import click

from harmless_core import ListingGroup
from harmless_hookspecs import (
    CommandContext,
    HarmlessError,
    MemoryNote,
    MemoryScope,
    Question,
    printable,
)
from harmless_plumbing import Shown, Verb, stacked

from .notebook import Notebook, describe

_scope = stacked(
    click.option(
        "--scope", type=click.Choice(["workspace", "global"]), help="Only this scope, not both."
    ),
    click.option(
        "-g", "--global", "scope", flag_value="global", help="The same as --scope global."
    ),
)
_tags = click.option("--tag", "tags", multiple=True, help="A tag. May be repeated.")
_global = click.option("-g", "--global", "everywhere", is_flag=True, help="In global memory.")
_LEADING_OPTIONS = r"""(?:(?:-g|--global|--t(?:ag|opic)[ =]\s*(?:"[^"]*"|[^\s"]+))(?:\s+|$))*"""


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("text", nargs=-1, required=True)
@_global
@_tags
@click.option("--topic", default="", help="The topic that a dream files it under.")
def _note(text: tuple[str, ...], everywhere: bool, tags: tuple[str], topic: str) -> MemoryNote:
    """Save a note for later sessions. Options go before the text."""
    return MemoryNote("", " ".join(text), tags, topic, "global" if everywhere else "workspace")


# It declares no parameters, so that in a session the quotes and backslashes of the text survive.
@click.command(
    context_settings={
        "allow_extra_args": True,
        "ignore_unknown_options": True,
        "allow_interspersed_args": False,
    },
    options_metavar="[--global] [--tag TAG]... [--topic NAME] TEXT",
)
@click.pass_context
async def remember(parsed: click.Context) -> None:
    """Save a note for later sessions."""
    context: CommandContext = parsed.obj
    words = parsed.args
    if context.typed and (options := re.match(_LEADING_OPTIONS, context.typed)):
        words = [word.replace('"', "") for word in re.findall(r'(?:"[^"]*"|\S)+', options[0])]
        words += ["--", context.typed[options.end() :]]
    note = _note.invoke(_note.make_context(parsed.info_name, words))
    saved = await (await Notebook.of(context.harness)).remember(note)
    context.print(f"Remembered {describe(saved)}")


@click.command(cls=Verb)
@_global
@click.option("-y", "--yes", is_flag=True, help="Do not ask before forgetting all.")
async def forget(context: CommandContext, key: str, everywhere: bool, yes: bool) -> None:
    """Delete a note or a topic from memory by its KEY, or `all` of this workspace's."""
    notebook = await Notebook.of(context.harness)
    only: MemoryScope | None = "global" if everywhere else None
    if key.lower() == "all":
        scope = notebook.scopes(only)[0]
        question = Question(f"Delete all {scope} memory for good?", person_only=True)
        if not yes:
            await context.confirm(question, "Nothing was forgotten.")
        found = await notebook.store.forget(scope, None)
        context.print(f"Forgot all {scope} memory." if found else f"There is no {scope} memory.")
        return
    scope, _ = await notebook.find(key, only)
    if not await notebook.store.forget(scope, key.strip()):
        raise HarmlessError(f"{key!r} is not a note or a topic. See `harmless memory list`.")
    context.print(printable(f"Forgot {key} from {scope} memory."))


@click.group(cls=ListingGroup)
def memory() -> None:
    """List, search and tidy the notes that outlive sessions."""


@memory.command("list", cls=Verb)
@_scope
async def list_notes(context: CommandContext, scope: MemoryScope | None) -> Shown:
    """List the topics, and the notes that are in none yet."""
    notes = await (await Notebook.of(context.harness)).notes(scope)
    none = context.harness.hint("Memory is empty. Add to it with `harmless remember TEXT`.")
    return _shown(notes, none)


@memory.command(cls=Verb)
@_tags
@_scope
@click.option("-n", "--limit", type=click.IntRange(1, 100_000), default=10, help="By default, 10.")
async def search(
    context: CommandContext,
    words: tuple[str, ...],
    tags: tuple[str, ...],
    scope: MemoryScope | None,
    limit: int,
) -> Shown:
    """Find notes by words or tags, best first."""
    found = await (await Notebook.of(context.harness)).search(" ".join(words), tags, scope, limit)
    return _shown(found, "No note matches.")


@memory.command(cls=Verb)
@_scope
async def show(context: CommandContext, key: str, scope: MemoryScope | None) -> Shown:
    """Print a note or a topic."""
    scope, text = await (await Notebook.of(context.harness)).find(key, scope)
    data = {"key": key, "scope": scope, "text": text}
    return Shown(data, text.strip())


@memory.command(cls=Verb)
@_scope
async def dream(context: CommandContext, scope: MemoryScope | None) -> Shown:
    """Fold the inbox into topics. No model is used."""
    notebook = await Notebook.of(context.harness)
    folded = {each: await notebook.store.dream(each) for each in notebook.scopes(scope)}
    counts = ", ".join(f"{count:,} {each}" for each, count in folded.items())
    return Shown(folded, f"Notes folded into topics: {counts}.")


@memory.command(cls=Verb)
@_scope
async def resurface(context: CommandContext, scope: MemoryScope | None) -> Shown:
    """Bring up an old note, another each time."""
    note = await (await Notebook.of(context.harness)).resurface(scope)
    return _shown([note] if note else [], "No note is old enough.")


def _shown(notes: Sequence[MemoryNote], empty: str) -> Shown:
    return Shown(notes, "\n".join(map(describe, notes)) or empty)
