"""Programs as Harmless plugins."""

from harmless_hookspecs import Harness, PluginInfo, Session, Settings, Tool, hookimpl, when

from .delivery import ProgramChannel, deliver, delivery_kinds
from .finding import programs
from .settings import ExecutablesSettings
from .tools import tools_of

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
    return [tool for program in await programs(session.harness) for tool in tools_of(program)]


@hookimpl(optionalhook=True)
async def register_channels(harness: Harness) -> list["ProgramChannel"]:
    return [ProgramChannel(harness, kind) for kind in await delivery_kinds(harness)]
