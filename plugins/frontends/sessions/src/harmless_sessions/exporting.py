"""Showing and exporting a session as plain text, Markdown, JSON, ATIF or its log, masked."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import click
import msgspec

from harmless_atif import as_atif
from harmless_core import write_private
from harmless_hookspecs import (
    CommandContext,
    HarmlessError,
    Harness,
    Message,
    Question,
    Reply,
    StoredSession,
    ToolCall,
    ToolResult,
    UserMessage,
    counted,
    each_text,
    one_line,
    printable,
    replace,
    to_json,
)
from harmless_plumbing import Shown, Verb, fenced

from .finding import find, in_frontend
from .words import place, short_id, title_of

_SUFFIXES = {"markdown": ".md", "json": ".json", "events": ".jsonl", "atif": ".atif.json"}

format_option = click.option(
    "--format",
    "kind",
    type=click.Choice(list(_SUFFIXES), case_sensitive=False),
    help="The default follows the file's ending (.json, .jsonl, .atif.json), or is markdown.",
)
force_option = click.option("--force", is_flag=True, help="Replace the file without asking.")
_FORMAT_VERSION = 1
_LINE = 100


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
    """Export a session as Markdown, JSON, its event log or an ATIF trajectory."""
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
    endings = (k for k, end in reversed(_SUFFIXES.items()) if (file or "").lower().endswith(end))
    kind = kind or next(endings, "markdown")
    if file == "-" or not (file or in_frontend(context)):
        context.print(_rendered(context.harness, stored, kind, None))
        return
    path = _resolve(context, file or f"session-{short_id(stored.summary.id)}{_SUFFIXES[kind]}")
    shown = printable(str(path))
    try:
        if path.is_file() and not force:
            answer = await context.ask(Question(f"Replace {shown}?", person_only=True))
            if not answer.accepted:
                raise HarmlessError(f"{shown} exists and was kept. Name another, or add --force.")
        write_private(path, f"{_rendered(context.harness, stored, kind, path)}\n".encode())
    except OSError as error:
        raise HarmlessError(f"{shown} cannot be written: {error.strerror}. Name another.") from None
    context.print(f"Exported {counted(stored.summary.turns, 'turn')} to {shown}")


def _rendered(harness: Harness, stored: StoredSession, kind: str, path: Path | None) -> str:
    if kind == "atif":
        return as_atif(stored.folder, harness.scrub, path)
    if kind == "events":
        return as_events(harness, stored)
    return to_json(as_data(stored), indent=2) if kind == "json" else as_markdown(stored)


def _resolve(context: CommandContext, file: str) -> Path:
    if context.session and context.harness.has_project:
        return context.session.resolve(file)
    return Path(os.path.expanduser(file)).absolute()


async def learn_secrets(harness: Harness) -> None:
    await harness.connections()
    await harness.hooks.strict.collect("learn_secrets", harness=harness, opening=False)


async def read_masked(context: CommandContext, reference: str | None) -> StoredSession:
    """With no key, and none of the vendors' own data, which means nothing to anyone else."""
    harness = context.harness
    await learn_secrets(harness)
    stored = find(context, reference)

    def mask(value: Any, kind: Any) -> Any:
        return msgspec.convert(
            each_text(msgspec.to_builtins(value), harness.scrub, keys=True), kind
        )

    messages = [replace(m, payload=None) if isinstance(m, Reply) else m for m in stored.transcript]
    return replace(
        stored,
        summary=mask(stored.summary, type(stored.summary)),
        transcript=mask(messages, tuple[Message, ...]),
        turns=tuple(replace(turn, prompt=harness.scrub(turn.prompt)) for turn in stored.turns),
    )


def speaker(message: Message) -> str:
    if isinstance(message, ToolResult):
        return one_line(message.name, 64)
    return one_line(message.source, 64) if isinstance(message, UserMessage) else "assistant"


def call_line(call: ToolCall) -> str:
    return " ".join([call.name, *(f"{name}={value}" for name, value in call.arguments.items())])


def as_text(stored: StoredSession) -> str:
    """Prompts and replies in full, and a line for each call."""
    numbers = {turn.start: number for number, turn in enumerate(stored.turns, 1)}
    lines = [title_of(stored.summary), *(f"{name}: {value}" for name, value in _facts(stored))]
    for index, message in enumerate(stored.transcript):
        if index in numbers:
            lines += ["", f"Turn {numbers[index]}"]
        if isinstance(message, UserMessage):
            source = "" if message.source == "user" else f"({speaker(message)}) "
            text = source + message.text + _images(message, " ")
            lines += [f"> {line}" for line in text.splitlines()]
        elif isinstance(message, Reply):
            lines += [message.text] if message.text else []
            lines += [f"  - {one_line(call_line(call), _LINE)}" for call in message.calls]
        elif isinstance(message, ToolResult) and message.is_error:
            lines.append(f"    {one_line(message.text, _LINE)}")
    return printable("\n".join(lines))


def as_markdown(stored: StoredSession) -> str:
    """All that anyone wrote is fenced, so a viewer runs and fetches nothing."""
    facts = "\n".join(f"- {name}: {_escaped(value)}" for name, value in _facts(stored))
    blocks = [f"# {_escaped(title_of(stored.summary))}", facts]
    for message in stored.transcript:
        blocks += _blocks(message)
    return "\n\n".join(blocks)


def as_data(stored: StoredSession) -> dict[str, Any]:
    return {
        "version": _FORMAT_VERSION,
        "session": stored.summary,
        "turns": stored.turns,
        "messages": stored.transcript,
        "spending": stored.spending,
    }


def as_events(harness: Harness, stored: StoredSession) -> str:
    """The log's intact records."""
    lines = []
    for line in (stored.folder / "messages.jsonl").read_bytes().splitlines():
        with suppress(ValueError, RecursionError):
            lines.append(to_json(each_text(json.loads(line), harness.scrub, keys=True)))
    return "\n".join(lines)


def _facts(stored: StoredSession) -> list[tuple[str, str]]:
    summary = stored.summary
    facts = {
        "Session": summary.id,
        "Project": place(summary),
        "Model": one_line(summary.model or ""),
        "Started": summary.created_at,
        "Length": counted(summary.turns, "turn"),
    }
    return [(name, value) for name, value in facts.items() if value]


def _blocks(message: Message) -> Iterator[str]:
    if isinstance(message, ToolResult):
        kind = "Error from" if message.is_error else "Result of"
        yield f"### {kind} {_escaped(speaker(message))}"
    else:
        yield f"## {_escaped(speaker(message).capitalize())}"
    if message.text:
        yield _fenced(message.text, "markdown" if isinstance(message, Reply) else "text")
    if isinstance(message, Reply):
        for call in message.calls:
            yield f"### Call to {_escaped(one_line(call.name))}"
            arguments = json.dumps(call.arguments, indent=2, ensure_ascii=False)
            yield _fenced(call.malformed or arguments, "json")
    elif isinstance(message, UserMessage | ToolResult) and message.images:
        yield _images(message)


def _images(message: UserMessage | ToolResult, gap: str = "") -> str:
    return f"{gap}({counted(len(message.images), 'image')})" if message.images else ""


def _fenced(text: str, language: str) -> str:
    return fenced(printable(text).rstrip(), language)


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>&#~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
