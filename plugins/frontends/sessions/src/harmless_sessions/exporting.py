"""`session show`, `session export` and `export`."""

import os
from pathlib import Path

import click

from harmless_core import write_private
from harmless_hookspecs import CommandContext, HarmlessError, Question, counted, printable, to_json
from harmless_plumbing import Shown, Verb

from .finding import in_frontend
from .reading import as_data, as_events, as_markdown, as_text, read_masked
from .words import short_id

_SUFFIXES = {"markdown": ".md", "json": ".json", "events": ".jsonl"}
_KINDS = {suffix: kind for kind, suffix in _SUFFIXES.items()}

format_option = click.option(
    "--format",
    "kind",
    type=click.Choice(list(_SUFFIXES), case_sensitive=False),
    help="The default follows the file's ending (.md, .json, .jsonl), and is otherwise markdown.",
)
force_option = click.option("--force", is_flag=True, help="Replace the file without asking.")


@click.command(cls=Verb)
@click.argument("reference", required=False, metavar="[SESSION]")
async def show(context: CommandContext, reference: str | None) -> Shown:
    """Show a session's transcript, with its turns numbered."""
    stored = await read_masked(context, reference)
    return Shown(as_data(stored), as_text(stored))


@click.command("export")
@click.argument("reference", required=False, metavar="[SESSION]")
@click.option("-o", "--output", "file", metavar="FILE", help="Write here. - prints it.")
@format_option
@click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
@force_option
@click.pass_obj
async def export_session(
    context: CommandContext,
    reference: str | None,
    file: str | None,
    kind: str | None,
    as_json: bool,
    force: bool,
) -> None:
    """Export a session as Markdown, JSON or its event log."""
    await _export(context, reference, file, "json" if as_json else kind, force)


@click.command(cls=Verb)
@format_option
@force_option
async def export(context: CommandContext, file: str | None, kind: str | None, force: bool) -> None:
    """Write this session to a file."""
    await _export(context, context.require_session().id, file, kind, force)


async def _export(
    context: CommandContext, reference: str | None, file: str | None, kind: str | None, force: bool
) -> None:
    stored = await read_masked(context, reference)
    kind = kind or _KINDS.get(Path(file or "").suffix.lower(), "markdown")
    if kind == "events":
        text = as_events(context.harness, stored)
    else:
        text = to_json(as_data(stored), indent=2) if kind == "json" else as_markdown(stored)
    if file == "-" or not (file or in_frontend(context)):
        context.print(text)
        return
    path = _resolve(context, file or f"session-{short_id(stored.summary.id)}{_SUFFIXES[kind]}")
    shown = printable(str(path))
    try:
        if path.is_file() and not force:
            answer = await context.ask(Question(f"Replace {shown}?", person_only=True))
            if not answer.accepted:
                raise HarmlessError(f"{shown} exists and was kept. Name another, or add --force.")
        write_private(path, f"{text}\n".encode())
    except OSError as error:
        raise HarmlessError(f"{shown} cannot be written: {error.strerror}. Name another.") from None
    context.print(f"Exported {counted(stored.summary.turns, 'turn')} to {shown}")


def _resolve(context: CommandContext, file: str) -> Path:
    if context.session and context.harness.has_project:
        return context.session.resolve(file)
    return Path(os.path.expanduser(file)).absolute()
