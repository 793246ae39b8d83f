"""The gate's verdict on a call that somebody has typed."""

import json
import re
import shutil
from collections.abc import Sequence

from harmless_hookspecs import (
    Allow,
    ConfigError,
    Deny,
    Effect,
    Fetch,
    Read,
    Run,
    Session,
    ToolCall,
    ToolError,
    Undeclared,
    Value,
    Write,
)

from .allowances import allowance
from .answers import not_yet_allowed
from .case import Case
from .modes import current_mode
from .rules import SUBJECTS, parse_rule
from .suggestions import suggest


class Explanation(Value, frozen=True):
    verdict: str
    reason: str
    suggested: list[str]


async def explained(session: Session, text: str) -> Explanation:
    call, declared = await _imagined(session, text.strip())
    remark = ""
    try:
        verdict, effects = await session.judge(call, declared)
    except ToolError:
        if declared is not None or (call.arguments and call.name not in SUBJECTS):
            raise
        tool = (await session.tools())[call.name]
        fixed = tool.effects if isinstance(tool.effects, Sequence) else None
        verdict, effects = await session.judge(call, [Undeclared()] if fixed is None else fixed)
        if callable(tool.effects):
            remark = f' Its arguments may change that. Give them as {call.name}({{"name": ...}}).'
    reason = verdict.reason.removesuffix(".").removeprefix("it only reads; ") or "it does nothing"
    if isinstance(verdict, Allow | Deny):
        return Explanation(type(verdict).__name__.lower(), f"{reason}.{remark}", [])
    case = Case.of(session, call, effects)
    # No rule answers what a guard asks of a person.
    if not reason.startswith("Nothing allows") or not (missing := allowance(case).missing):
        return Explanation("ask", f"{reason}.{remark}", [])
    if current_mode(session) == "auto":
        remark += " The reviewer may answer for you."
    parts = not_yet_allowed(case, missing)
    is_repeated = f"Nothing allows it to {parts.partition(': ')[2]}" == f"{reason}."
    reason = f"{reason}.{'' if is_repeated else parts}{remark}"
    return Explanation("ask", reason, suggest(case, missing))


async def _is_shell_line(session: Session, text: str) -> bool:
    """And not a rule, a tool's name or an address, even a faulty one."""
    if re.fullmatch(r"[\w*.-]*", text):
        return bool(shutil.which(text)) and text not in await session.tools()
    return not re.match(r"[\w*.-]+\(|[A-Z][a-z]\w*\s|\w+://", text)


async def _imagined(session: Session, text: str) -> tuple[ToolCall, list[Effect] | None]:
    """A call with no id is a dry run. Its effects are None where its tool is to give them."""
    if given := re.fullmatch(r"([\w.-]+)\((\{\s*\".*\})\)", text, re.DOTALL):
        try:
            return ToolCall("", given[1], json.loads(given[2])), None
        except ValueError as error:
            raise ConfigError(f"The arguments of {given[1]} are not valid JSON: {error}.") from None
    if await _is_shell_line(session, text):
        text = f"Bash({text})"
    written = parse_rule(text, claude=True)
    subject = written.pattern or ""
    if written.kind == "tool":
        arguments = {SUBJECTS[written.tool]: subject} if written.tool in SUBJECTS else {}
        known = written.tool in await session.tools()
        return ToolCall("", written.tool, arguments), None if known else [Undeclared()]
    if not subject:
        raise ConfigError(f"Say what {text} is given, as in 'Bash(git push)' or 'Edit(src/a.py)'.")
    if written.kind == "fetch":
        return ToolCall("", "web_fetch"), [Fetch(":".join(filter(None, (subject, written.port))))]
    if written.kind == "command":
        line = text.partition("(")[2].rpartition(")")[0].strip()  # With its backslashes.
        call = ToolCall("", "run_shell", {"command": line})
        # In a session under way, only the tool knows which folder its shell is in.
        moved = bool(session.messages) and call.name in await session.tools()
        return call, None if moved else [Run(line, confinable=True)]
    if written.kind == "read":
        return ToolCall("", "read_file", {"path": subject}), [Read(subject)]
    return ToolCall("", "replace", {"path": subject}), [Read(subject), Write(subject)]
