"""The tool `run_workflow`, which runs a checked script."""

import asyncio
from typing import Annotated

from harmless_hookspecs import Act, HarmlessError, Session, StateKey, ToolError, tool
from harmless_subagents import run_agent

from .checking import LONGEST_VALUE, Child, Expression, Join, Parallel, Program, Variable
from .saved import check_script, saved_script

# What was judged is what runs, even if the file changes while the user is asked.
_CHECKED = StateKey[dict[tuple[str, str], Program]]("workflows.checked", dict, dict, "process")
_LONGEST_SALVAGE = 4000


async def _effects(session: Session, name: str = "", script: str = "") -> list[Act]:
    if bool(name) == bool(script):
        raise ToolError("give exactly one of name and script.")
    text, origin = await saved_script(session.harness, name) if name else (script, "The script")
    program = session.state(_CHECKED).get()[name, script] = await check_script(
        session, text, origin
    )
    return [Act("delegate", like="edit", read_only=program.read_only)]


def _preview(session: Session, name: str = "", script: str = "") -> str:
    return session.state(_CHECKED).get()[name, script].source


@tool(effects=_effects, preview=_preview)
async def run_workflow(
    session: Session,
    name: Annotated[str, "A saved workflow."] = "",
    script: Annotated[str, "Or a script written for this task."] = "",
    description: Annotated[str, "A few words for the user."] = "",
) -> str:
    r"""Run a script that starts subagents, and get its one result. Give name or script.

    A script is (let NAME VALUE) forms, then one (complete VALUE):
    (let views (parallel (agent "List slow queries" :sandbox read-only :label "db")
                         (agent "List dead routes" :agent explore)))
    (let fix (agent (join "\n" "Fix these:" views) :worktree "cleanup"))
    (complete (join "\n--\n" views fix))
    A value is "text", a bound name, (agent PROMPT KEY VALUE ...) which gives the child's last
    reply, (parallel (agent ...) ...) which gives a list, or (join "SEPARATOR" VALUE ...). There
    is nothing else. A child sees only its prompt, which cannot be a list. With :worktree it
    edits a separate git checkout, made from HEAD on the branch harmless/NAME.
    """
    return await run(session, session.state(_CHECKED).get()[name, script])


async def run(session: Session, program: Program) -> str:
    # All at once, so that they start at one commit and a failure comes before any child.
    for name in program.worktrees:
        if not await session.harness.hooks.strict.first(
            "open_checkout", session=session, name=name
        ):
            raise ToolError("the script uses :worktree, which needs the worktree plugin enabled.")
    state = _Run(session)
    try:
        for name, expression in program.bindings.items():
            state.values[name] = await state.evaluate(expression)
        return "\n".join(await state.evaluate(program.result))
    except HarmlessError as error:
        raise ToolError("\n\n".join([f"the workflow stopped: {error}", *state.finished])) from None


class _Run:
    """Every value is a list of strings here. The checker has kept real lists out of prompts."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.values: dict[str, list[str]] = {}
        self.finished: list[str] = []
        """Work that has been paid for, to hand over if the rest fails."""

    async def evaluate(self, expression: Expression) -> list[str]:
        match expression:
            case str():
                return [expression]
            case Variable(name):
                return self.values[name]
            case Child():
                return [await self._reply(expression, await self._prompt(expression))]
            case Parallel(children):
                return await self._together([(c, await self._prompt(c)) for c in children])
            case Join(separator, operands):
                parts = [part for operand in operands for part in await self.evaluate(operand)]
                if sum(map(len, parts)) + len(separator) * (len(parts) - 1) > LONGEST_VALUE:
                    raise HarmlessError(f"a join would pass {LONGEST_VALUE:,} characters.")
                return [separator.join(parts)]

    async def _prompt(self, child: Child) -> str:
        [prompt] = await self.evaluate(child.prompt)
        if not prompt.strip():
            raise HarmlessError(f"the prompt for {child.title!r} is blank, as a reply was.")
        return prompt

    async def _together(self, work: list[tuple[Child, str]]) -> list[str]:
        try:
            async with asyncio.TaskGroup() as group:
                tasks = [group.create_task(self._reply(*each)) for each in work]
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None
        return [task.result() for task in tasks]

    async def _reply(self, child: Child, prompt: str) -> str:
        result = await run_agent(
            self._session, prompt, agent=child.agent, worktree=child.worktree, title=child.title
        )
        name = f"{child.title!r} (session {result.session_id})"
        if result.outcome != "done":
            raise HarmlessError(f"{name} did not finish: {result.error or result.outcome}")
        rest = " [...]" * (len(result.text) > _LONGEST_SALVAGE)
        self.finished.append(f"{name} had replied:\n{result.text[:_LONGEST_SALVAGE]}{rest}")
        return result.text
