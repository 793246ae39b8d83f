"""A map of a project's paths, symbols and headings."""

from functools import partial
from typing import Annotated

from harmless_hookspecs import Place, Read, Section, Session, Settings, Tool, hookimpl, tool, when

from .records import RepomapSettings, Tokens
from .views import prompt_text, view

_BRIEF = "The repo_map tool shows this project's files and symbols."


@tool(effects=lambda session: [Read(str(session.cwd))])
async def repo_map(
    session: Session,
    query: Annotated[str, "Words of a symbol, heading or path. Empty for an overview"] = "",
    path: Annotated[str, "Only this folder or file"] = "",
    tokens: Tokens | None = None,
) -> str:
    """Map the project's files, symbols and headings, or find where a name is defined."""
    return (await view(session, query, path, tokens)).text


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("repomap", RepomapSettings, ("tokens", "prompt", "prompt_tokens", "exclude"))]


@hookimpl
@when(project=True)
def register_tools() -> list[Tool]:
    return [repo_map]


@hookimpl
@when(project=True, setting="repomap.prompt")
def register_context(session: Session) -> list[Section]:
    section = Section("repo map", partial(prompt_text, session), Place.MEMORY + 50, _BRIEF)
    return [section] if session.harness.settings(RepomapSettings).prompt else []
