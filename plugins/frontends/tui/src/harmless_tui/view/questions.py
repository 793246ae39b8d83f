"""What a person must read before answering. None of it is ever cut short."""

import unicodedata

from rich.text import Text

from harmless_hookspecs import (
    Act,
    Answer,
    Approval,
    Fetch,
    Question,
    Read,
    Run,
    Session,
    ToolCall,
    Undeclared,
    Write,
    counted,
    describe_effect,
    replace,
)

from .diffs import Diff, is_diff
from .markdown import Markdown
from .page import Page, indented, literal
from .wording import all_arguments, child_label, paths, short_path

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
    effects, scrub = approval.effects, session.harness.scrub
    runs = [effect for effect in effects if isinstance(effect, Run)]
    written, read = paths(session, effects, Write), paths(session, effects, Read)
    wishes = [_run_wish(session, run) for run in runs]
    if written:
        wishes.append(f"{'write' if runs else _edit_verb(approval.detail)} {', '.join(written)}")
    # Reads in the project go without saying, beside a change.
    read = [path for path in read if path not in written and (not wishes or path.startswith("/"))]
    if read:
        wishes.append(f"read {', '.join(read)}")
    others = [effect for effect in effects if isinstance(effect, Fetch | Act | Undeclared)]
    wishes += map(describe_effect, others)
    wish = ", and ".join(dict.fromkeys(wishes)) or "run"
    spelt_out = bool(runs or (written and approval.detail)) and not others
    text = (
        f"{wish[0].upper()}{wish[1:]}?" if spelt_out else f"Allow {approval.call.name} to {wish}?"
    )
    commands = [run.command for run in runs]
    if approval.under_way and (command := approval.call.arguments.get("command")):
        text, commands, spelt_out = f"Let this command {wish}?", [str(command)], True
    if session.parent:
        text = f"{child_label(session)} {text}"

    lines = _heading(page, _revealed(scrub(text)).replace("\n", "\\n"))
    for line in commands:
        lines += page.verbatim(_revealed(scrub(line)), "cyan")
    if not spelt_out and (arguments := all_arguments(session, _unquoted(approval))):
        lines += indented(page.verbatim(_revealed(arguments)))
    lines += _detail(page, approval.detail)
    remarks = [scrub(_reason(approval)).replace(f"{session.cwd}/", "")]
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


def _unquoted(approval: Approval) -> ToolCall:
    """The call, less its longest text if the preview ends with that.

    Only the longest, or a text could hide another argument by quoting it.
    """
    call = approval.call
    texts = {name: value for name, value in call.arguments.items() if isinstance(value, str)}
    longest = max(texts.values(), key=len, default="")
    shown = longest == _revealed(longest) and f"\n{approval.detail}".endswith(f"\n{longest}")
    if not (longest and shown) or list(texts.values()).count(longest) > 1:
        return call
    return replace(call, arguments={k: v for k, v in call.arguments.items() if v != longest})


def _run_wish(session: Session, run: Run) -> str:
    lines, place = run.command.rstrip().count("\n") + 1, short_path(session, run.cwd)
    length = f" of {counted(lines, 'line')}" * (lines > 1)
    where = f" in {place}" * (place != ".") + " with the network" * run.network
    where += " outside the sandbox" * run.unguarded
    return f"run this command{length}{where}"


def _edit_verb(detail: str) -> str:
    files = Diff(detail).files
    if files and not any(old for old, _ in files):
        return "create"
    return "delete" if files and not any(new for _, new in files) else "edit"


def _reason(approval: Approval) -> str:
    """What the question says after its list of effects. All of it, if it has no such list."""
    phrases = [f"{describe_effect(effect)}?" for effect in approval.effects]
    ends = [approval.text.find(end) + len(end) for end in phrases if end in approval.text]
    return approval.text[max(ends, default=0) :].strip()


def _revealed(text: str) -> str:
    """Spell out what has no shape of its own, or passes for a space or a line break."""
    return "".join(
        ascii(character)[1:-1]
        if character == "\r"
        or (character > "~" and unicodedata.category(character) in ("Cf", "Zs", "Zl", "Zp"))
        else character
        for character in text
    )
