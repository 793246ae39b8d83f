"""A finished call: one line, and under it a little of what came of it."""

from attrs import define, evolve
from rich.text import Text

from harmless_hookspecs import Effect, Session, ToolCall, ToolResult

from .diffs import Diff
from .page import Page, indented, literal, styled_line
from .wording import Wording, all_arguments, word

_DIFF_LINES = 16
_OUTPUT_LINES = 3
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
    lines = [line for line in text.replace("\r\n", "\n").split("\n") if line.strip(_RULER)]
    most = _FAILURE_LINES if result.is_error else _OUTPUT_LINES
    last = lines if len(lines) <= most + 1 else lines[-most:]
    rows = [page.left_out(len(lines) - len(last), "earlier")] * (len(last) < len(lines))
    rows += [literal(line[:1000], "dim") for line in last]
    return list(map(page.fit, indented(rows)))
