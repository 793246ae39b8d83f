"""What a person must read before answering. None of it is ever cut short."""

from rich.text import Text

from harmless_core import approval_words
from harmless_hookspecs import (
    Answer,
    Approval,
    Question,
    Session,
)

from .diffs import Diff, is_diff
from .markdown import Markdown
from .page import Page, indented, literal
from .wording import child_label

_ROWS_IN_SIGHT = 12


def asking(page: Page, session: Session, question: Question) -> list[Text]:
    head = _heading(page, f"{child_label(session)} {question.text}".lstrip(" "))
    if not question.detail:
        return head
    if str(getattr(question, "path", "")).endswith(".md"):
        markdown = Markdown(page)
        return [*markdown.feed(question.detail), *markdown.finish(), Text(), *head]
    return head + _detail(page, question.detail)


def approving(page: Page, session: Session, approval: Approval) -> list[Text]:
    text, commands, arguments, reason = approval_words(approval, session.cwd, session.harness.scrub)
    lines = _heading(page, f"{child_label(session)} {text}".lstrip(" "))
    for line in commands:
        lines += page.verbatim(line, "cyan")
    lines += indented(page.verbatim(arguments))
    lines += _detail(page, approval.detail)
    remarks = [reason]
    # Padding could push the start of a command out of sight, and leave a harmless end.
    rows = _rows(page, lines)
    if commands and rows > _ROWS_IN_SIGHT:
        remarks.append(f"This takes {rows:,} rows. Read it from its start.")
    for remark in filter(None, remarks):
        lines += page.hanging(Text("  "), literal(remark))
    return lines


def reminder(page: Page, lines: list[Text]) -> str:
    """The heading of a question that has these lines, if it may have left the screen."""
    rows, paragraph = _rows(page, lines), getattr(lines[0], "paragraph", None)
    if rows <= _ROWS_IN_SIGHT or not paragraph or paragraph.first.plain != "? ":
        return ""
    return f"{paragraph.text.plain} (the {rows:,} rows above)"


def _rows(page: Page, lines: list[Text]) -> int:
    return sum(len(line.plain.expandtabs()) // page.width + 1 for line in lines)


def answering(page: Page, question: Question, answer: Answer) -> list[Text]:
    """A plain yes or no to a call needs no line: the call's own says which it was."""
    choice = answer.choice
    plain = isinstance(question, Approval) and choice and choice.key in ("yes", "no")
    plain = plain and not getattr(choice, "grants", ())
    label = choice.label if choice and not plain else ""
    said = "(hidden)" if question.secret and answer.text else answer.text
    text = ": ".join(filter(None, (label, said)))
    mark = literal(f"  {page.glyphs.prompt} ", "dim")
    return page.hanging(mark, literal(text, "dim")) if text else []


def _heading(page: Page, text: str) -> list[Text]:
    return page.hanging(literal("? ", "bold magenta"), literal(text, "bold"))


def _detail(page: Page, detail: str) -> list[Text]:
    return Diff(detail).render(page) if is_diff(detail) else page.verbatim(detail)
