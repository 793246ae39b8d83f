"""A transcript as entries: prompts, replies, and runs of tool calls that open and close."""

import json
from abc import abstractmethod
from bisect import bisect_right
from collections.abc import Iterator, Mapping

from markdown_it import MarkdownIt
from markdown_it.token import Token
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.markdown import Heading, Markdown
from rich.padding import Padding
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from rich.theme import Theme
from textual.strip import Strip

from harmless_hookspecs import (
    Reply,
    ToolCall,
    ToolResult,
    UserMessage,
    counted,
    one_line,
    printable,
)
from harmless_plumbing import unwrapped

from .library import History
from .lines import Item

# rich drops HTML, and an entity could spell a control character.
_PARSER = MarkdownIt(options_update={"html": False}).enable(["strikethrough", "table"])
_PARSER.disable("entity")
_CONSOLE = Console(theme=Theme({"markdown.code": "cyan"}), markup=False, emoji=False)
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}
_SUBJECTS = ("command", "pattern", "query", "path", "url")


class _LeftHeading(Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield self.text


class LiteralMarkdown(Markdown):
    elements = Markdown.elements | {"heading_open": _LeftHeading}

    def __init__(self, text: str) -> None:
        super().__init__("", code_theme="ansi_dark", hyperlinks=False)
        self.parsed = _PARSER.parse(text := printable(text))
        # At its limit the parser drops the rest of the text.
        if any(token.level + token.nesting >= _PARSER.options.maxNesting for token in self.parsed):
            self.parsed = [Token("code_block", "code", 0, content=text)]


class Entry(Item):
    turn = -1
    """The index of its turn."""
    _laid_out: tuple[int, list[Strip]] | None = None

    @abstractmethod
    def parts(self, width: int) -> Iterator[RenderableType]: ...

    def lines(self, width: int) -> list[Strip]:
        if self._laid_out is None or self._laid_out[0] != width:
            options = _CONSOLE.options.update(width=max(width, 8))
            lines = [
                Strip(Segment(piece.text, piece.style or Style()) for piece in line)
                for part in self.parts(width)
                for line in _CONSOLE.render_lines(part, options, pad=False)
            ]
            self._laid_out = width, [Strip([]), *lines]
        return self._laid_out[1]


class Prompt(Entry):
    def __init__(self, message: UserMessage) -> None:
        self._message = message

    def parts(self, width: int) -> Iterator[RenderableType]:
        message = self._message
        source = "" if message.source == "user" else f"{message.source}: "
        images = f" [{counted(len(message.images), 'image')}]" if message.images else ""
        text = Text(printable(f"{source}{message.text}{images}"))
        for number, line in enumerate(text.wrap(_CONSOLE, max(width - 2, 6))):
            yield Text(f"{'  ' if number else '> '}{line.plain.rstrip()}", style="bold cyan")


class Said(Entry):
    def __init__(self, reply: Reply) -> None:
        self._reply = reply

    def parts(self, width: int) -> Iterator[RenderableType]:
        yield LiteralMarkdown(self._reply.text)
        if self._reply.stop in ("aborted", "length"):
            yield Text("(cut short)", style="dim")


class Fold(Entry):
    is_open = False

    def set_open(self, is_open: bool) -> None:
        self.is_open, self._laid_out = is_open, None

    @abstractmethod
    def heading(self) -> Text: ...

    @abstractmethod
    def inside(self) -> Iterator[Text | Padding]: ...

    def parts(self, width: int) -> Iterator[RenderableType]:
        heading = Text.assemble("▾ " if self.is_open else "▸ ", self.heading())
        heading.truncate(max(width, 1), overflow="ellipsis")
        yield heading
        if self.is_open:
            yield from map(_indented, self.inside())


class Reasoning(Fold):
    def __init__(self, text: str) -> None:
        self._text = text

    def heading(self) -> Text:
        return Text("Reasoning", style="dim")

    def inside(self) -> Iterator[Text | Padding]:
        yield Text(printable(self._text.strip()), style="dim italic")


class Run(Fold):
    def __init__(self, results: Mapping[str, ToolResult]) -> None:
        self.calls: list[ToolCall] = []
        self._results = results

    def heading(self) -> Text:
        results = filter(None, (self._results.get(call.id) for call in self.calls))
        failed = sum(result.is_error for result in results)
        return Text.assemble(
            (f"{len(self.calls)} calls: " if self.calls[1:] else "", "bold"),
            (f"({failed} failed) " if self.calls[1:] else "(failed) ", "red") if failed else "",
            (", ".join(_label(unwrapped(call)) for call in self.calls[:50]), "dim"),
        )

    def inside(self) -> Iterator[Text | Padding]:
        for call in map(unwrapped, self.calls):
            result = self._results.get(call.id)
            diff = result.details.get("diff") if result else None
            # A diff says what an edit's other arguments would.
            shown = [
                f"{key}={value if isinstance(value, str) else json.dumps(value)}"
                for key, value in call.arguments.items()
                if not diff or key in _SUBJECTS
            ]
            yield Text.assemble((one_line(call.name), "bold"), " ", printable(" ".join(shown)))
            if isinstance(diff, str) and diff:
                lines = printable(diff).rstrip("\n").split("\n")
                coloured = (Text(line, _DIFF_STYLES.get(line[:1], "")) for line in lines)
                yield _indented(Text("\n").join(coloured))
            elif result:
                text = printable(str(result.details.get("show") or result.text)).rstrip()
                yield _indented(Text(text or "(no text)", "red" if result.is_error else "dim"))
            else:
                yield _indented(Text("(no result yet)", "dim"))


def entries_of(history: History) -> list[Entry]:
    results = {m.call_id: m for m in history.transcript if isinstance(m, ToolResult)}
    starts = [turn.start for turn in history.turns]
    entries: list[Entry] = []

    def add(entry: Entry, turn: int) -> None:
        entry.turn, entry.starts_group = turn, not entries or entries[-1].turn != turn
        entries.append(entry)

    for number, message in enumerate(history.transcript):
        turn = bisect_right(starts, number) - 1
        if isinstance(message, UserMessage):
            add(Prompt(message), turn)
        elif isinstance(message, Reply):
            if message.reasoning.strip():
                add(Reasoning(message.reasoning), turn)
            if message.text.strip():
                add(Said(message), turn)
            if message.calls:
                run = entries[-1] if entries and entries[-1].turn == turn else None
                if not isinstance(run, Run):
                    add(run := Run(results), turn)
                run.calls += message.calls
    return entries


def _indented(part: Text | Padding) -> Padding:
    return Padding(part, (0, 0, 0, 2), expand=False)


def _label(call: ToolCall) -> str:
    subject = next((str(call.arguments[key]) for key in _SUBJECTS if key in call.arguments), "")
    return one_line(f"{call.name} {subject}"[:1000])
