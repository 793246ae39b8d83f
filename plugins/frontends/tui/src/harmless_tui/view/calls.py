"""Calls in flight, a run of reads and searches as one line, and what came of a finished call."""

import time

from attrs import define, evolve
from rich.text import Text

from harmless_hookspecs import (
    Approval,
    Effect,
    Question,
    Reply,
    Session,
    ToolCall,
    ToolEnded,
    ToolProgress,
    ToolResult,
)
from harmless_plumbing import unwrapped

from ..sending import for_a_person
from .diffs import Diff
from .page import Options, Page, indented, literal, styled_line
from .wording import Wording, all_arguments, child_label, explores, likely_effects, word

_BLOCK = "calls"
_WIDEST_ITEM = 48
_DIFF_LINES = 16
_OUTPUT_LINES = 3
_PROGRESS_LINES = 6
_FAILURE_LINES = 4
_COMMAND_LINES = 8
_SHOWN_LINES = 40
_VERBOSE_LINES = 400
_RULER = " \t-=_"


@define
class Call:
    session: Session
    call: ToolCall
    effects: tuple[Effect, ...] = ()
    started: float | None = None
    reviewed: bool = False
    """Its command or diff is on the screen already, from the question."""
    declined: bool = False
    is_question: bool = False
    """All that it does is ask what its arguments say, so the question stands for it."""

    @property
    def wording(self) -> Wording:
        return word(self.session, self.call, self.effects)


class Calls:
    def __init__(self, session: Session, page: Page, options: Options) -> None:
        self._session, self._page, self._options = session, page, options
        self._open: dict[tuple[str, str], Call] = {}
        self._explored: dict[str, Text] = {}
        self._block: object = _BLOCK
        self._progress: dict[str, str] = {}
        """By call id. A command that the user typed has this, and is no open call."""

    def expect(self, session: Session, reply: Reply) -> None:
        for call in reply.calls:
            self._open[session.id, call.id] = Call(session, unwrapped(call))

    def asked(self, session: Session, approval: Approval) -> Call:
        """The call that a question is about, which may be a child's."""
        call = self._find(session, approval.call)
        if call.started is None:  # A command under way may ask for a host.
            call.effects = approval.effects
        return call

    def quoted(self, question: Question) -> None:
        for call in self._open.values():
            if call.started is not None and not call.effects:
                said = (v.strip() for v in call.call.arguments.values() if isinstance(v, str))
                call.is_question |= question.text in said

    def declined(self, approval: Approval) -> None:
        for call in self._open.values():
            if call.call.id == approval.call.id and call.reviewed and call.started is None:
                call.declined = True

    def start(self, session: Session, made: ToolCall, effects: tuple[Effect, ...]) -> None:
        call = self._find(session, made)
        call.effects, call.started = effects, time.monotonic()

    def end(self, session: Session, made: ToolCall, result: ToolResult) -> None:
        call = self._find(session, unwrapped(made))
        del self._open[session.id, made.id]
        self._show(call, result)

    def watch(self, event: ToolProgress | ToolEnded) -> None:
        if isinstance(event, ToolProgress):
            self._progress[event.call_id] = event.text
        else:
            self._progress.pop(event.call.id, None)

    def replay(self, made: ToolCall, result: ToolResult) -> None:
        made = unwrapped(made)
        self._show(Call(self._session, made, likely_effects(made, result), started=0), result)

    def continue_block(self, block: object) -> None:
        """Put the next line right under this block, as a call's outcome is under its question."""
        self._block = block

    def forget_explored(self) -> None:
        self._explored = {}

    def flush(self) -> None:
        if self._explored:
            line, self._explored = self._explored_line(self._page.glyphs.bullet, "Explored"), {}
            self._add([line])

    def live(self) -> list[Text]:
        page = self._page
        lines = [self._explored_line(page.glyphs.running, "Exploring")] if self._explored else []
        for call in self._open.values():
            if call.started is not None and not call.is_question:
                wording, seconds = call.wording, int(time.monotonic() - call.started)
                clock = literal(f"{page.glyphs.dot}{seconds}s" * (seconds > 1), "dim")
                line = literal(f"{'  ' * self._depth(call)}{page.glyphs.running} ", "dim")
                if self._depth(call):
                    line += styled_line(child_label(call.session), "dim") + " "
                line += styled_line(wording.doing, "bold") + " " + styled_line(wording.subject)
                lines.append(page.fit(line, page.width - clock.cell_len) + clock)
                lines += self._tail(call.call.id)
        shown = {call.call.id for call in self._open.values() if call.started is not None}
        lines += [row for key in self._progress if key not in shown for row in self._tail(key)]
        return [Text(), *lines] if lines and page.starts(self._block) else lines

    def _tail(self, call_id: str) -> list[Text]:
        most = max(_PROGRESS_LINES // max(len(self._progress), 1), 1)
        lines = self._progress.get(call_id, "").splitlines()[-most:]
        return indented(literal(line[:1000], "dim") for line in lines)

    def _find(self, session: Session, made: ToolCall) -> Call:
        call = self._open.setdefault((session.id, made.id), Call(session, made))
        call.call = made
        return call

    def _depth(self, call: Call) -> int:
        depth, session = 0, call.session
        while session is not self._session and session.parent:
            depth, session = depth + 1, session.parent
        return depth

    def _show(self, call: Call, result: ToolResult) -> None:
        depth, verbose = self._depth(call), self._options.verbose
        if depth and not (self._options.trace or call.reviewed):
            return
        if call.is_question and not (verbose or result.is_error):
            return
        wording = call.wording
        notable = depth or verbose or call.reviewed or result.is_error
        notable = notable or "show" in result.details or "job" in result.details
        if explores(call.effects) and not notable:
            item = styled_line(wording.subject, "cyan" if wording.command else "")
            self._explored[item.plain] = item
            return
        self.flush()
        head, *body = outcome(self._page, call, result, verbose=verbose)
        if depth:
            label = styled_line(child_label(call.session), "dim")
            head = self._page.fit(Text("  " * depth) + head + " " + label)
        self._add([head, *indented(body, 2 * depth)])

    def _add(self, lines: list[Text]) -> None:
        """Single lines stand together, and one with more under it stands apart."""
        if len(lines) > 1 and self._block == _BLOCK:
            self._block = object()
        self._page.add(self._block, lines)
        self._block = _BLOCK

    def _explored_line(self, mark: str, verb: str) -> Text:
        page = self._page
        line = literal(f"{mark} ", "dim") + literal(verb, "bold")
        for place, item in enumerate(self._explored.values()):
            left = len(self._explored) - place
            longer = line + (literal(", ", "dim") if place else " ")
            longer += page.fit(item, _WIDEST_ITEM) if len(self._explored) > 1 else item
            if place and longer.cell_len + len(f" and {left} more") * (left > 1) > page.width:
                return page.fit(line + literal(f" and {left} more", "dim"))
            line = longer
        return page.fit(line)


def outcome(page: Page, call: Call, result: ToolResult, *, verbose: bool) -> list[Text]:
    wording, details = call.wording, result.details
    diff = Diff(details["diff"]) if isinstance(details.get("diff"), str) else None
    remark, body = Text(), []
    if call.declined:
        wording = evolve(wording, done="Declined")
    elif result.is_error and (call.started is None or not wording.command):
        wording = evolve(wording, done=wording.failed)
    elif diff and diff.files:
        wording = _edit_wording(wording, diff)
        for sign, style in (("+", "green"), ("-", "red")):
            remark.append(f" {sign}{diff.count(sign)}" * bool(diff.count(sign)), style)
        if not call.reviewed:
            body = diff.render(page, None if verbose else _DIFF_LINES)
    if code := details.get("exit_code"):
        remark = literal(page.glyphs.dot, "dim") + styled_line(f"exit {code}", "red")

    if verbose:
        arguments = page.verbatim(all_arguments(call.session, call.call))
        said = page.verbatim(result.text, "dim", _VERBOSE_LINES)
        body = indented([literal(call.call.name, "cyan"), *arguments, *said]) + body
    elif not call.declined:
        body += _gist(page, result, is_command=bool(wording.command))
    if isinstance(shown := details.get("show"), str):
        for line in page.verbatim(shown, most=_SHOWN_LINES):
            body += page.hanging(Text("  "), line)

    mark = (page.glyphs.failed, "red") if result.is_error else (page.glyphs.bullet, "green")
    head = literal(f"{mark[0]} ", mark[1]) + styled_line(wording.done, "bold")
    subject, room = styled_line(wording.subject), page.width - remark.cell_len
    too_long = "\n" in wording.command or head.cell_len + 1 + subject.cell_len > room
    if wording.command and too_long and not call.reviewed:
        subject = Text("a command")
        body = page.verbatim(wording.command, "cyan", None if verbose else _COMMAND_LINES) + body
    return [page.fit(page.fit(head + " " + subject, room) + remark), *body]


def _edit_wording(wording: Wording, diff: Diff) -> Wording:
    olds, news = zip(*diff.files, strict=True)
    done = "Created" if not any(olds) else "Deleted" if not any(news) else "Edited"
    # A diff's names cannot say that a file is outside the project, as effects do.
    subject = wording.subject
    if subject == ".":
        subject = ", ".join(new or old for old, new in diff.files)
    return evolve(wording, done=done, subject=subject)


def _gist(page: Page, result: ToolResult, *, is_command: bool) -> list[Text]:
    """An error says it at the start, and a command's output at the end."""
    text = result.text
    if "exit_code" in result.details:
        text = text.removesuffix(f"Exit code: {result.details['exit_code']}")
    elif result.is_error and (text.startswith("Error: ") or not is_command):
        rows = page.hanging(Text("  "), styled_line(text.removeprefix("Error: "), "red"))
        return rows if len(rows) <= 3 else [*rows[:2], page.fit(rows[2] + page.glyphs.more)]
    if not is_command:
        return []
    text = for_a_person(text, result)
    lines = [line for line in text.replace("\r\n", "\n").split("\n") if line.strip(_RULER)]
    most = _FAILURE_LINES if result.is_error else _OUTPUT_LINES
    last = lines if len(lines) <= most + 1 else lines[-most:]
    rows = [page.left_out(len(lines) - len(last), "earlier")] * (len(last) < len(lines))
    rows += [literal(line[:1000], "dim") for line in last]
    return list(map(page.fit, indented(rows)))
