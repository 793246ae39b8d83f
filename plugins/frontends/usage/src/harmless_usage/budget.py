"""`/budget`: whose the next prompt's tokens are."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

import click

from harmless_hookspecs import CommandContext, Message, Note, PromptPart, Reply, Session, Value
from harmless_plumbing import Shown, Verb, last_reply

from .watch import Break, estimate, estimate_messages, pieces, watch_of

_HEADINGS = {
    "plugin": "Plugins",
    "server": "MCP servers",
    "file": "Instruction files",
    "conversation": "Conversation",
}
Group = Literal["plugin", "server", "file", "conversation"]
Payer = tuple[Group, str]

_PLAUSIBLE = (0.5, 4.0)
"""Further than this from the estimate, a server is counting something else."""


def table(rows: Sequence[Sequence[str]], *, left: int = 1) -> str:
    """The first `left` columns are words. The others are figures, which line up on the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    aligned = (
        [(cell.ljust if i < left else cell.rjust)(widths[i]) for i, cell in enumerate(row)]
        for row in rows
    )
    return "\n".join("  ".join(cells).rstrip() for cells in aligned)


class Charge(Value, frozen=True):
    group: Group
    name: str
    tokens: int


class Budget(Value, frozen=True):
    model: str
    window: int | None
    tokens: int
    calibrated: bool
    charges: list[Charge]
    cache_breaks: tuple[Break, ...]


@click.command(cls=Verb)
async def budget(context: CommandContext) -> Shown:
    """Show what fills the next prompt, and what broke the cache."""
    session = await context.ensure_session()
    found = await _measure(session)
    return Shown(found, "\n\n".join(_paragraphs(found)))


async def _measure(session: Session) -> Budget:
    model, (found, calibrated) = await session.model(), await charges(session)
    total, breaks = sum(charge.tokens for charge in found), watch_of(session).ledger.breaks
    return Budget(str(model), model.info.context_window, total, calibrated, found, breaks)


def _paragraphs(found: Budget) -> Iterator[str]:
    share = f", {found.tokens / found.window:.0%} of {found.window:,}" if found.window else ""
    basis = "scaled to the server's count of the last one" if found.calibrated else "its length"
    basis = f"The figures are {'' if found.calibrated else 'estimated from '}{basis}."
    yield f"The next prompt has about {found.tokens:,} tokens{share}.\n{basis}"
    rows = []
    for group, heading in _HEADINGS.items():
        if members := [charge for charge in found.charges if charge.group == group]:
            tokens = sum(charge.tokens for charge in members)
            rows.append([heading, f"{tokens:,}", f"{tokens / found.tokens:.0%}"])
            rows += [[f"  {charge.name}", f"{charge.tokens:,}", ""] for charge in members]
    yield table(rows)
    if found.cache_breaks:
        yield "\n".join(["The cache was broken by:", *map(_break_text, found.cache_breaks)])
    else:
        yield "Nothing has been seen to break the cache."


def _break_text(found: Break) -> str:
    when = f"{found.times} times, last in" if found.times > 1 else "in"
    billed = "the server does not say what it billed again"
    if found.tokens is not None:
        billed = f"about {found.tokens:,} tokens were billed again"
    return f"  {found.cause}\n    {when} turn {found.last_turn}; {billed}"


async def charges(session: Session) -> tuple[list[Charge], bool]:
    """Largest first, and whether they are scaled to a count from the server."""
    request, parts = await session.next_request(), await session.prompt_parts()
    sums: dict[Payer, float] = defaultdict(float)
    for payer, tokens in (
        *_of_prefix(parts, await session.tools()),
        *_of_messages(request.messages, parts),
    ):
        sums[payer] += tokens
    scale = _scale(session, str(request.model), parts)
    found = [Charge(*payer, round(tokens * (scale or 1))) for payer, tokens in sums.items()]
    return sorted((c for c in found if c.tokens), key=lambda c: -c.tokens), scale is not None


def _of_prefix(parts: Sequence[PromptPart], tools: Iterable[str]) -> Iterator[tuple[Payer, float]]:
    for part in parts:
        yield _payer(part), estimate(part.text)
        if (part.kind, part.plugin) != ("section", "harmless"):
            continue
        # The kernel's list of deferred tools: a server pays for the names of its own.
        for name in tools:
            if (server := _server(name)) and (f" {name}," in part.text or f" {name}." in part.text):
                yield ("server", server), estimate(f" {name},")
                yield _payer(part), -estimate(f" {name},")


def _of_messages(
    messages: Sequence[Message], parts: Sequence[PromptPart]
) -> Iterator[tuple[Payer, float]]:
    owners = {part.name: _payer(part) for part in parts if part.kind == "section"}
    for message in messages:
        section = message.section if isinstance(message, Note) else None
        if section and (payer := _file(section) or owners.get(section)):
            yield payer, estimate(message.text)
        else:
            yield from ((("conversation", kind), tokens) for kind, tokens in pieces(message))


def _payer(part: PromptPart) -> Payer:
    if part.kind == "tool" and (server := _server(part.name)):
        return "server", server
    return _file(part.name) or ("plugin", part.plugin)


def _file(section: str) -> Payer | None:
    return ("file", section.removeprefix("file ")) if section.startswith("file ") else None


def _server(tool: str) -> str | None:
    return tool.split("__")[1] if tool.startswith("mcp__") else None


def _scale(session: Session, model: str, parts: Sequence[PromptPart]) -> float | None:
    """The server's count of the last prompt, over our estimate of that same prompt."""
    reply = last_reply(session)
    if not (reply and reply.usage) or reply.usage.estimated or reply.model != model:
        return None
    # A reply whose calls were translated is sent as a copy.
    replies = ((i, m) for i, m in enumerate(session.messages) if isinstance(m, Reply))
    end = next((i for i, sent in replies if sent.usage is reply.usage), 0)
    ours = sum(estimate(part.text) for part in parts) + estimate_messages(session.messages[:end])
    scale = reply.usage.input / max(ours, 1)
    return scale if _PLAUSIBLE[0] <= scale <= _PLAUSIBLE[1] else None
