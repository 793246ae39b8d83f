"""Programs as Harmless plugins."""

import json
from typing import Any

from harmless_hookspecs import (
    Act,
    HarmlessError,
    Harness,
    PluginInfo,
    Session,
    Settings,
    Tool,
    Value,
    hookimpl,
    when,
)

from .finding import DeclaredTool, Manifest, programs
from .running import ExecutablesSettings, run_program

__all__ = ["deliver", "delivery_kinds"]
_LONGEST_DESTINATION = 2000


async def delivery_kinds(harness: Harness) -> dict[str, PluginInfo]:
    """Each kind that a program delivers, and the first that does: the project's come first."""
    found = reversed(await programs(harness))
    return {kind: one.info for one in found if one.manifest for kind in one.manifest.delivers}


async def deliver(harness: Harness, kind: str, destination: str, text: str) -> bool:
    """Send text, or return False if no program delivers this kind. Raises `HarmlessError`.

    Nobody is asked, so the caller answers for the destination.
    """
    if (info := (await delivery_kinds(harness)).get(kind)) is None:
        return False
    _check(destination)
    await run_program(harness, info, "deliver", kind, destination, cwd=harness.project, text=text)
    return True


class ProgramChannel(Value, frozen=True):
    """One kind, for `--deliver KIND:DEST`."""

    harness: Harness
    name: str

    async def check(self, destination: str) -> None:
        _check(destination)

    async def send(self, destination: str, text: str) -> None:
        if not await deliver(self.harness, self.name, destination, text):
            raise HarmlessError(f"No program delivers {self.name!r} now.")


def _check(destination: str) -> None:
    if len(destination) > _LONGEST_DESTINATION or not destination.isprintable():
        raise HarmlessError(
            f"A destination is one line of up to {_LONGEST_DESTINATION:,} characters, "
            f"and {destination!r:.100} is not."
        )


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
