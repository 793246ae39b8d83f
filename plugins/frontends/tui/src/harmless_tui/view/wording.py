"""What to call a tool call. It comes from effects and arguments, so any plugin's tool has words."""

import json
from pathlib import Path
from typing import Any

from attrs import frozen

from harmless_hookspecs import (
    Effect,
    Fetch,
    Read,
    Run,
    Session,
    ToolCall,
    ToolResult,
    Write,
    only_reads,
)


@frozen
class Wording:
    doing: str
    done: str
    failed: str
    subject: str
    command: str = ""


def word(session: Session, call: ToolCall, effects: tuple[Effect, ...]) -> Wording:
    scrub = session.harness.scrub
    if commands := [effect.command for effect in effects if isinstance(effect, Run)]:
        command = scrub("\n".join(commands)).strip()
        return Wording("Running", "Ran", "Could not run", command, command)
    if written := paths(session, effects, Write):
        return Wording("Editing", "Edited", "Could not edit", ", ".join(written))
    if explores(effects):
        places = [
            f"{p}/" if (session.cwd / p).is_dir() else p for p in paths(session, effects, Read)
        ]
        if sought := _sought(call):
            within = f" in {', '.join(places)}" * (places != ["./"])
            subject = f'"{scrub(sought)}"{within}'
            return Wording("Searching for", "Searched for", "Could not search for", subject)
        return Wording("Reading", "Read", "Could not read", ", ".join(places))
    values = call.arguments.get("description"), *call.arguments.values()
    subject = next((value for value in map(_brief, values) if value), "")
    hosts = ", ".join(effect.host for effect in effects if isinstance(effect, Fetch))
    return Wording(call.name, call.name, call.name, scrub(subject or hosts).strip().split("\n")[0])


def child_label(session: Session) -> str:
    return f"[{session.title or session.id[:8]}]" if session.parent else ""


def explores(effects: tuple[Effect, ...]) -> bool:
    return all(map(only_reads, effects)) and any(isinstance(e, Read | Run) for e in effects)


def paths(session: Session, effects: tuple[Effect, ...], kind: type[Read | Write]) -> list[str]:
    found = (short_path(session, e.path) for e in effects if isinstance(e, kind))
    return list(dict.fromkeys(found))


def short_path(session: Session, path: str) -> str:
    whole = Path(path)
    return str(whole.relative_to(session.cwd)) if whole.is_relative_to(session.cwd) else path


def likely_effects(call: ToolCall, result: ToolResult) -> tuple[Effect, ...]:
    """The log keeps no effects, so those of an earlier call are read from its result."""
    command, path = call.arguments.get("command"), call.arguments.get("path")
    if isinstance(command, str) and result.details.keys() & {"exit_code", "job"}:
        return (Run(command),)
    place = path if isinstance(path, str) and path else "."
    if "diff" in result.details:
        return (Write(place),)
    if not result.is_error and ("seen" in result.details or "pattern" in call.arguments):
        return (Read(place),)
    return ()


def all_arguments(session: Session, call: ToolCall) -> str:
    lines = (
        f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for name, value in call.arguments.items()
    )
    return session.harness.scrub(call.malformed or "\n".join(lines))


def _sought(call: ToolCall) -> str:
    return _brief(call.arguments.get("pattern") or call.arguments.get("query"))


def _brief(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(item for item in value if isinstance(item, str))
    return value if isinstance(value, str) else ""
