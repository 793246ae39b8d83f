"""`session` alone: the facts of the current session, which is not kept until it has a message."""

from contextlib import suppress

from harmless_hookspecs import CommandContext, HarmlessError, counted, one_line


async def describe(context: CommandContext, as_json: bool) -> None:
    harness, session, model = context.harness, context.require_session(), None
    with suppress(HarmlessError):
        model = str(await session.model())
    log = session.folder / "messages.jsonl"
    usage = session.usage
    data = {
        "id": session.id,
        "title": harness.scrub(session.title),
        "cwd": session.cwd,
        "has_project": harness.has_project,
        "model": model,
        "effort": session.effort,
        "turns": len(session.turns),
        "usage": usage,
        "log": log if session.transcript else None,
    }
    length = counted(len(session.turns), "turn")
    facts = {
        "Session": session.id,
        "Title": data["title"],
        "Project": session.cwd if harness.has_project else "chat",
        "Model": model,
        "Effort": session.effort,
        "Length": f"{length}, {usage.input:,} tokens in, {usage.output:,} out",
        "Log": data["log"],
    }
    lines = [f"{name}: {one_line(str(value))}" for name, value in facts.items() if value]
    lines.append("`/rename NAME` names it, and `/sessions` lists the others.")
    context.show(data, "\n".join(lines), as_json=as_json)
