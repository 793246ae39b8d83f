"""`skill` and `learn_skill`"""

from typing import Annotated

from harmless_hookspecs import Session, Tool, ToolError, Write, replace, tool

from . import loading
from .catalogue import entry
from .library import BUILT_IN, library_of, offered, search
from .state import LOADED
from .writing import Scope, skill_path, skill_text

_MOST_FOUND = 10


async def tools_for(session: Session) -> list[Tool]:
    library = await library_of(session.harness)
    usable = [found for found in library.all if found.for_model and found.source is not BUILT_IN]
    tools = [learn_skill] if session.harness.has_project else []
    if usable or session.state(LOADED).get():
        tools.append(replace(skill, upfront=any(not found.is_command for found in usable)))
    return tools


@tool(effects=[])
async def skill(
    session: Session, name: str = "", arguments: str = "", query: str = "", unload: bool = False
) -> str:
    """Load or unload a skill by name, or find skills by a keyword query."""
    if unload:
        names = loading.unload(session, name or None, by_user=False)
        return f"Unloaded: {', '.join(names) or 'nothing'}."
    library = await library_of(session.harness)
    if not name:
        hits = search(await offered(session, library), query)
        more = f"\nand {len(hits) - _MOST_FOUND} more" * (len(hits) > _MOST_FOUND)
        return "\n".join(map(entry, hits[:_MOST_FOUND])) + more or "No skill matches."
    found = library.find(name)
    if not found.for_model:
        raise ToolError(f"only the user can start {found.name}, by typing /{found.name}.")
    if found.is_command:
        return await loading.expand_command(session, found, arguments)
    await loading.load(session, found, arguments, by_user=False)
    return f"Loaded {found.name}. Follow its instructions."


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
