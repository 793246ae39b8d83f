"""Scripted workflows of subagents for Harmless."""

from functools import partial

from harmless_assets import MOVING_VARIABLES, VENDORS, AssetHooks
from harmless_hookspecs import Place, Section, Session, Settings, Tool, hookimpl, printable, when

from .saved import WorkflowSettings, find_saved, with_errors
from .tools import run_workflow

_MOST_LISTED = 50


@hookimpl
def register_hookspecs() -> list[type]:
    return [AssetHooks]


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("workflows", WorkflowSettings)]


@hookimpl
@when(child=False)
def register_tools() -> list[Tool]:
    return [run_workflow]


@hookimpl
@when(child=False, file=[f"{top}{vendor}/workflows" for top in ("", "~/") for vendor in VENDORS])
@when(child=False, user_file="workflows")
@when(child=False, variable=MOVING_VARIABLES)
@when(child=False, hook="register_asset_folders")
def register_context(session: Session) -> list[Section]:
    return [Section("workflows", partial(_listing, session), Place.SKILLS + 20, brief="")]


async def _listing(session: Session) -> str:
    if not (saved := await find_saved(session.harness)) or "run_workflow" not in (
        await session.tools()
    ):
        return ""
    usable = [entry for entry in await with_errors(session, saved.values()) if not entry.error]
    lines = [f"- {e.name}: {e.description}".removesuffix(": ") for e in usable[:_MOST_LISTED]]
    return printable("\n".join(["Saved workflows, for run_workflow:", *lines])) if lines else ""
