"""`skill` and `learn_skill`, and making a skill's file."""

import json
import re
from pathlib import Path
from typing import Annotated, Literal

from harmless_core import write_whole
from harmless_hookspecs import (
    HarmlessError,
    Harness,
    Session,
    ToolError,
    ToolResult,
    Write,
    tool,
)

from .catalogue import entry
from .guarding import held_by
from .library import library_of, offered, search
from .reading import LONGEST_FILE
from .trusting import require_name_allowed

_MOST_FOUND = 10
Scope = Literal["project", "user"]


def skill_text(name: str, description: str, body: str) -> str:
    line = " ".join(description.split())
    if not (0 < len(line) <= 1024 and body.strip()):
        raise ToolError("give a description of 1 to 1,024 characters, and a body.")
    quoted = json.dumps(line, ensure_ascii=False)
    text = f"---\nname: {name}\ndescription: {quoted}\n---\n\n{body.strip()}\n"
    if len(text) > LONGEST_FILE:
        raise ToolError(f"a skill is at most {LONGEST_FILE:,} characters. Shorten it.")
    return text


@tool(effects=[])
async def skill(
    session: Session, name: str = "", arguments: str = "", query: str = "", unload: bool = False
) -> str | ToolResult:
    """Load or unload a skill by name, or find skills by a keyword query."""
    from . import loading  # noqa: PLC0415  # Most turns load no skill.

    if unload:
        names = loading.unload(session, name or None, by_user=False)
        stay = any(held.name in names for held in held_by(session))
        hooks = " Hooks stay in force until the user types /skill unload." * stay
        return f"Unloaded: {', '.join(names) or 'nothing'}.{hooks}"
    library = await library_of(session.harness)
    if not name:
        hits = search(await offered(session, library), query)
        more = f"\nand {len(hits) - _MOST_FOUND} more" * (len(hits) > _MOST_FOUND)
        return "\n".join(map(entry, hits[:_MOST_FOUND])) + more or "No skill matches."
    found = library.find(name)
    if not found.for_model:
        raise ToolError(f"only the user can start {found.name}, by typing /{found.name}.")
    await require_name_allowed(session, found, judged=name)
    if found.is_command:
        expanded = await loading.expand_command(session, found, arguments, "model")
        return ToolResult(expanded.text, images=expanded.images)
    images = await loading.load(session, found, arguments, "model")
    return ToolResult(f"Loaded {found.name}. Follow its instructions.", images=images)


def _effects(
    session: Session, name: str, scope: Scope = "project", overwrite: bool = False
) -> list[Write]:
    path = skill_path(session.harness, name, scope)
    if path.exists() and not overwrite:
        raise ToolError(f"{path} exists. Read it, then pass overwrite or choose another name.")
    return [Write(str(path))]


@tool(effects=_effects, preview=skill_text)
async def learn_skill(
    session: Session,
    name: Annotated[str, "lower-case words with hyphens"],
    description: Annotated[str, "what it does, and when to use it"],
    body: Annotated[str, "the steps, in Markdown"],
    scope: Annotated[Scope, "user is for every project"] = "project",
    overwrite: bool = False,
) -> str:
    """Save a procedure that you worked out as a skill, for later sessions to load by name."""
    path = skill_path(session.harness, name, scope)
    await session.files.write(session.resolve(path), skill_text(name, description, body).encode())
    session.refresh()
    return f"Saved {path}."


def skill_path(harness: Harness, name: str, scope: Scope) -> Path:
    if len(name) > 64 or not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", name):
        raise ToolError("a name is up to 64 lower-case letters and digits, with single hyphens.")
    folder = harness.config_dir if scope == "user" else harness.project / ".harmless"
    return folder / "skills" / name / "SKILL.md"


async def skill_names(harness: Harness) -> list[str]:
    """Every name that a skill or a Markdown command answers to."""
    return list((await library_of(harness)).by_name)


async def save_skill(
    harness: Harness, name: str, description: str, body: str, scope: Scope
) -> Path:
    """Write a new skill that the user has just approved. It replaces and hides no other."""
    path = skill_path(harness, name, scope)
    if path.exists() or name in await skill_names(harness):
        raise HarmlessError(f"There is already a skill {name}. Edit that one, or remove it first.")
    if scope == "project" and not path.resolve().is_relative_to(harness.project):
        raise HarmlessError(f"{path} leads out of the project. Remove the link on its way.")
    try:
        write_whole(path, skill_text(name, description, body).encode())
    except OSError as error:
        raise HarmlessError(f"{path} cannot be written: {error.strerror}.") from None
    return path
