"""`/status`"""

from contextlib import suppress

import click

from harmless_core import __version__
from harmless_hookspecs import (
    CommandContext,
    HarmlessError,
    Session,
    background_jobs,
    counted,
    one_line,
    shown_mode,
    workspace_folders,
)
from harmless_plumbing import Verb, context_used, cost_text, git_branch


@click.command(cls=Verb)
async def status(context: CommandContext, as_json: bool) -> None:
    """Show the session's model, mode, folder, context and cost."""
    await describe(context, await context.ensure_session(), as_json)


async def describe(context: CommandContext, session: Session, as_json: bool) -> None:
    """The current session is not stored until it has a message."""
    harness, model, effort, used, window = context.harness, None, session.effort, 0, None
    with suppress(HarmlessError):
        chosen = await session.model()
        model, effort = str(chosen), effort or chosen.info.default_effort
        used, window = await context_used(session)
    mode = shown_mode(session) if harness.has_project else None
    branch = git_branch(session.cwd) if harness.has_project else ""
    usage = session.usage
    data = {
        "id": session.id,
        "title": harness.scrub(session.title),
        "cwd": session.cwd,
        "has_project": harness.has_project,
        "branch": branch or None,
        "model": model,
        "effort": effort,
        "mode": mode and mode.name,
        "turns": len(session.turns),
        "usage": usage,
        "log": session.folder / "messages.jsonl" if session.transcript else None,
    }
    length = counted(len(session.turns), "turn")
    jobs = sum(job.running for job in background_jobs(session))
    facts = {
        "Harmless": __version__,
        "Session": session.id,
        "Title": data["title"],
        "Project": ", ".join(map(str, workspace_folders(session)))
        if harness.has_project
        else "chat",
        "Branch": branch,
        "Model": model or "none; see /setup",
        "Effort": effort,
        "Mode": mode and " + ".join([mode.name, *mode.grants]),
        "Context": window and f"{used:,} of {window:,} tokens ({used / window:.0%})",
        "Length": f"{length}, {usage.input:,} tokens in, {usage.output:,} out",
        "Cost": session.spending and cost_text(session.spending).removeprefix("cost "),
        "Jobs": jobs and f"{jobs} running; see /tasks",
        "Log": data["log"],
    }
    lines = [f"{name}: {one_line(str(value))}" for name, value in facts.items() if value]
    lines.append("More: /context, /cost, /sandbox, /permissions, /instructions, /mcp, /sessions.")
    context.show(data, "\n".join(lines), as_json=as_json)
