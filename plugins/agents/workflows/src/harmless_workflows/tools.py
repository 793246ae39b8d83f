"""The tool `run_workflow`."""

from typing import TYPE_CHECKING, Annotated

from harmless_hookspecs import Act, Session, StateKey, ToolError, tool

from .catalog import check_script
from .running import run
from .saved import saved_script

if TYPE_CHECKING:
    from .program import Program

# What was judged is what runs, even if the file changes while the user is asked.
_CHECKED: "StateKey[dict[tuple[str, str], Program]]" = StateKey(
    "workflows.checked", dict, dict, "process"
)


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
