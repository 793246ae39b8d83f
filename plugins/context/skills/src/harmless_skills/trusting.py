"""Whose word a skill's file is, and so whether it may approve calls or bring hooks."""

import os
from pathlib import Path

from harmless_assets import claude_home, codex_home, is_trusted_text
from harmless_hookspecs import (
    Act,
    Allow,
    Ask,
    Deny,
    Harness,
    Session,
    ToolCall,
    ToolError,
    Unapproved,
    is_attended,
    is_inside,
    workspace_folders,
)
from harmless_permissions import project_folders

from .reading import Skill


def needs_trust(harness: Harness, skill: Skill) -> bool:
    """So does a file of the user's that lies in the workspace, where a model could write it."""
    real = os.path.realpath(skill.path)
    guarded = claude_home() / skill.source.kind, claude_home() / "plugins", *harness.config_dirs
    if skill.source.folder.root:
        guarded += (codex_home(),)
    live = [folder for each in harness.live_sessions.values() for folder in workspace_folders(each)]
    workspace = [harness.project, *(live or project_folders(harness))]
    exposed = is_inside(real, workspace) and not is_inside(real, guarded)
    return skill.source.folder.scope == "project" or exposed


def is_trusted(harness: Harness, skill: Skill, text: str) -> bool:
    """With just this text in it."""
    return not needs_trust(harness, skill) or is_trusted_text(harness, Path(skill.path), text)


async def require_name_allowed(session: Session, skill: Skill, judged: str = "") -> None:
    """A rule about one of its names holds for all. The gate has seen only the name `judged`."""
    # What is said of any name at all is about the tool, which an agent need not have.
    general, _ = await session.judge(ToolCall("", "skill", {"name": ""}), [])
    asking = []
    for name in (skill.name, *skill.aliases):
        verdict, _ = await session.judge(call := ToolCall("", "skill", {"name": name}), [])
        if isinstance(verdict, Deny) and verdict != general:
            raise ToolError(
                f"the skill {skill.name} was denied and is not loaded: {verdict.reason}"
            )
        if isinstance(verdict, Ask) and verdict != general:
            asking.append(call)
    if asking and all(call.arguments["name"] != judged for call in asking):
        await session.authorise([], call=asking[0])


async def model_may_use(session: Session, skill: Skill) -> bool:
    """A model must not give itself a skill's approvals. Raises if the user says no."""
    powers = [f"approves {', '.join(skill.approves)}"] * bool(skill.approves)
    powers += [f"has hooks for {', '.join(skill.hooks)}"] * bool(skill.hooks)
    effects = [Act(f"load {skill.name}, which {' and '.join(powers)}")]
    call = ToolCall("", "skill", {"name": skill.name})
    verdict, _ = await session.judge(call, effects)
    if not (isinstance(verdict, Ask) and is_attended(session)):
        return isinstance(verdict, Allow)
    try:
        await session.authorise(effects)
    except Unapproved:
        return False
    return True
