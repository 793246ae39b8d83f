"""An approval in words, the same wherever a person reads it."""

import json
import re
import unicodedata
from collections.abc import Callable
from pathlib import Path
from textwrap import indent
from typing import NamedTuple

from harmless_hookspecs import (
    YES,
    Act,
    Approval,
    Fetch,
    Question,
    Read,
    Run,
    Undeclared,
    Write,
    counted,
    describe_effect,
    replace,
)


class ApprovalWords(NamedTuple):
    """With the approval's `detail`, all that a person must read."""

    question: str
    commands: list[str]
    arguments: str
    """Empty if the rest shows them."""
    reason: str


def spelt_out(approval: Approval, cwd: Path, scrub: Callable[[str], str] = str) -> Question:
    """A plain question, for whatever shows only a text and a detail."""
    question, commands, arguments, reason = approval_words(approval, cwd, scrub)
    parts = [*(indent(part, "  ") for part in (*commands, arguments)), approval.detail]
    return Question(
        f"{question} {_revealed(reason)}".rstrip().replace("\n", "\\n"),
        tuple(replace(c, label="Yes, once") if c == YES else c for c in approval.choices),
        "\n".join(filter(None, parts)),
        person_only=True,  # A frontend takes only a deliberate yes for such a question.
    )


def approval_words(approval: Approval, cwd: Path, scrub: Callable[[str], str]) -> ApprovalWords:
    """Paths are from `cwd`."""
    runs = [effect for effect in approval.effects if isinstance(effect, Run)]
    written, read = _paths(approval, Write, cwd), _paths(approval, Read, cwd)
    wishes = [_run_wish(run, cwd) for run in runs]
    if written:
        wishes.append(f"{'write' if runs else _edit_verb(approval.detail)} {', '.join(written)}")
    # Reads in the project go without saying, beside a change.
    read = [path for path in read if path not in written and (not wishes or path.startswith("/"))]
    if read:
        wishes.append(f"read {', '.join(read)}")
    others = [each for each in approval.effects if isinstance(each, Fetch | Act | Undeclared)]
    wish = ", and ".join(dict.fromkeys([*wishes, *map(describe_effect, others)])) or "run"
    shown, arguments = [run.command for run in runs], ""
    if approval.under_way and (command := approval.call.arguments.get("command")):
        text, shown = f"Let this command {wish}?", [str(command)]
    elif (runs or (written and approval.detail)) and not others:
        text = f"{wish[0].upper()}{wish[1:]}?"
    else:
        text = f"Allow {approval.call.name} to {wish}?"
        arguments = _arguments(approval)
    return ApprovalWords(
        _revealed(scrub(text)).replace("\n", "\\n"),
        [_revealed(scrub(command)) for command in shown],
        _revealed(scrub(arguments)),
        scrub(_reason(approval)).replace(f"{cwd}/", ""),
    )


def _paths(approval: Approval, kind: type[Read | Write], cwd: Path) -> list[str]:
    found = (_short(effect.path, cwd) for effect in approval.effects if isinstance(effect, kind))
    return list(dict.fromkeys(found))


def _short(path: str, cwd: Path) -> str:
    return str(Path(path).relative_to(cwd)) if Path(path).is_relative_to(cwd) else path


def _run_wish(run: Run, cwd: Path) -> str:
    if run.typed:
        return f"type this into a running {run.typed}"
    lines, place = run.command.rstrip().count("\n") + 1, _short(run.cwd, cwd)
    length = f" of {counted(lines, 'line')}" * (lines > 1)
    where = f" in {place}" * (place != ".") + " with the network" * run.network
    return f"run this command{length}{where}{' outside the sandbox' * run.unguarded}"


def _edit_verb(diff: str) -> str:
    files = re.findall(r"(?m)^--- (.*?)\r?\n\+\+\+ (.*?)\r?$", diff)
    if files and all(old == "/dev/null" for old, _ in files):
        return "create"
    return "delete" if files and all(new == "/dev/null" for _, new in files) else "edit"


def _arguments(approval: Approval) -> str:
    """All but the longest text, if the preview ends with that.

    Only the longest, or a text could hide another argument by quoting it.
    """
    arguments = approval.call.arguments
    texts = [value for value in arguments.values() if isinstance(value, str)]
    longest = max(texts, key=len, default="")
    is_shown = longest == _revealed(longest) and f"\n{approval.detail}".endswith(f"\n{longest}")
    return "\n".join(
        f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for name, value in arguments.items()
        if not (longest and is_shown and value == longest and texts.count(longest) == 1)
    )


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
