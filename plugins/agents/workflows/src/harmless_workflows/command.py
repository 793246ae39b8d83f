"""`workflow`, in a shell and in a session."""

import click

from harmless_core import ListingGroup
from harmless_hookspecs import (
    Answer,
    Approval,
    CommandContext,
    ConfigError,
    Event,
    HarmlessError,
    QuestionAnswered,
    Session,
    Unapproved,
    counted,
    printable,
    require_plugin,
)
from harmless_plumbing import Shown, Verb
from harmless_subagents import is_subagent

from .saved import check_script, find_saved, read_script, saved_script, with_errors


@click.group(cls=ListingGroup)
def workflow() -> None:
    """Run scripts of subagents."""


@workflow.command("list", cls=Verb)
async def list_(context: CommandContext) -> Shown:
    """Show the saved workflows, and what is wrong with any that cannot run."""
    session = await context.ensure_session()
    entries = await with_errors(session, (await find_saved(session.harness)).values())
    lines = [f"{each.name}  {each.description or each.path}" for each in entries if not each.error]
    lines += [f"\n{each.name} cannot run. {each.error}" for each in entries if each.error]
    nothing = "There are no workflows. Save one as .harmless/workflows/NAME.hw."
    return Shown(entries, "\n".join(lines).strip() or nothing)


@workflow.command(cls=Verb)
@click.option("--check", "only_check", is_flag=True, help="Check the script, and start nothing.")
async def run(context: CommandContext, name: str, only_check: bool, as_json: bool) -> None:
    """Run the workflow NAME, or the file that NAME is if it ends in .hw."""
    session = await context.ensure_session()
    is_file = name.lower().endswith(".hw")
    text, origin = (
        (read_script(session.resolve(name)), name)
        if is_file
        else await saved_script(session.harness, name)
    )
    program = await check_script(session, text, origin)
    if only_check:
        count, worktrees = len(program.children), program.worktrees
        facts = {"agents": count, "worktrees": worktrees, "read_only": program.read_only}
        words = f"{name} can run, with {counted(count, 'agent')}."
        context.show(facts, printable(words), as_json=as_json)
        return
    if context.session is None:
        session.title = f"Workflow {name}"
    await _run(context, session, name, {"script": text} if is_file else {"name": name}, as_json)


async def _run(
    context: CommandContext, session: Session, name: str, arguments: dict[str, str], as_json: bool
) -> None:
    require_plugin(session.harness, "subagents")
    if is_subagent(session):
        raise ConfigError("A subagent cannot run a workflow.")
    unapproved = []

    def hear(_: Session, event: Event) -> None:
        match event:
            case QuestionAnswered(Approval() as question, Answer(by="nobody")):
                unapproved.append(question)

    stop_hearing = session.subscribe(hear)
    try:
        result = await session.call("run_workflow", arguments)
    finally:
        stop_hearing()
    if not (result.is_error and unapproved):
        # A frontend would show a message twice. In a shell, only a message keeps the session.
        source = "workflow" if context.in_shell else None
        session.post(f"The user ran the workflow {name}. It gave:\n{result.text}", source=source)
    if not result.is_error:
        data = {"session_id": session.id, "result": result.text}
        context.show(data, printable(result.text), as_json=as_json)
    if unapproved:
        raise Unapproved(
            f"Nobody could be asked: {unapproved[0].text} Run it on a terminal, or put "
            "--permission-mode accept-edits or --allow RULE before `workflow`."
        )
    if result.is_error:
        problem = printable(result.text.removeprefix("Error: "))
        raise HarmlessError(problem[:1].upper() + problem[1:])
