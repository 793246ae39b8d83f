"""Programs as Harmless plugins."""

import json
from typing import Any

from harmless_hookspecs import Act, Harness, PluginInfo, Session, Settings, Tool, hookimpl, when

from .delivery import ProgramChannel, deliver, delivery_kinds
from .finding import programs
from .manifest import DeclaredTool, Manifest
from .running import ExecutablesSettings, run_program

__all__ = ["deliver", "delivery_kinds"]


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("executables", ExecutablesSettings)]


@hookimpl
async def list_plugins(harness: Harness) -> list[PluginInfo]:
    return [program.info for program in await programs(harness, retry=True)]


@hookimpl
@when(file=".harmless/plugins/[!._]*")
@when(user_file="plugins/[!._]*")
async def register_tools(session: Session) -> list[Tool]:
    return [
        _tool(program.info, program.manifest, declared)
        for program in await programs(session.harness)
        if program.manifest
        for declared in program.manifest.tools
    ]


@hookimpl(optionalhook=True)
async def register_channels(harness: Harness) -> list[ProgramChannel]:
    return [ProgramChannel(harness, kind) for kind in await delivery_kinds(harness)]


def _tool(info: PluginInfo, manifest: Manifest, declared: DeclaredTool) -> Tool:
    # The odd name leaves `session` free to be one of the tool's own arguments.
    async def run(_harmless_session: Session, **arguments: Any) -> str:
        harness, cwd = _harmless_session.harness, _harmless_session.cwd
        text = json.dumps(arguments, ensure_ascii=False) + "\n"
        output = await run_program(harness, info, "run", declared.name, cwd=cwd, text=text)
        return output.rstrip("\r\n") or "It succeeded and printed nothing."

    writes = manifest.writes if declared.writes is None else declared.writes
    return Tool(
        manifest.name_of(declared),
        declared.description or manifest.description,
        run,
        effects=[Act(f"run {declared.name} of the plugin {info.name}", read_only=not writes)],
        parameters={"type": "object", "properties": {}, **declared.input_schema},
    )
