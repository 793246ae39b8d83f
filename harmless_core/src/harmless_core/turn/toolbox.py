"""The tools that a session has."""

import re
from typing import TYPE_CHECKING

from harmless_hookspecs import Tool, ToolError, ToolSpec, did_you_mean, replace

from ..config.core import CoreSettings
from ..plugins.conditions import any_holds
from ..plugins.stand_ins import Forwarder
from ..sessions.state import TOOLS
from .deferred import DISPATCH_TOOLS, spec_of

if TYPE_CHECKING:
    from ..sessions.session import Session

_VALID_NAME = re.compile("[A-Za-z0-9_-]{1,64}")
_MOST_LISTED = 60


class Toolbox:
    def __init__(self, session: "Session") -> None:
        self.owners: dict[str, str] = {}
        self._session = session
        self._tools: dict[str, Tool] | None = None

    def expire(self) -> None:
        self._tools = None

    async def current(self) -> dict[str, Tool]:
        if self._tools is None:
            session, harness = self._session, self._session.harness
            found = await harness.hooks.winners("register_tools", Tool, {"session": session})
            disabled = harness.settings(CoreSettings).tools.disabled
            granted = session.state(TOOLS).get()
            tools = {}
            for name, (plugin, tool) in sorted(found.items()):
                self.owners[name] = plugin
                if not _VALID_NAME.fullmatch(name):
                    harness.warn(
                        f"The tool {name!r} of plugin {plugin!r} is left out: a name is 1 to 64 "
                        "letters, digits, _ and -."
                    )
                elif granted is None or name in granted:
                    try:
                        tools[name] = replace(tool, plugin=plugin)  # It checks the annotations.
                    except TypeError as error:
                        harness.hooks.report(plugin, f"the schema of {name}", error)
            if granted != []:
                tools |= DISPATCH_TOOLS
            offered = tuple(tool for name, tool in tools.items() if name not in disabled)
            answers = await harness.hooks.collect("withhold_tools", session=session, tools=offered)
            withheld = {name for answer in answers for name in answer}
            self._tools = {tool.name: tool for tool in offered if tool.name not in withheld}
        return self._tools

    async def offered(self) -> dict[str, Tool]:
        """Those that the model is told of."""
        harness, arguments = self._session.harness, {"session": self._session}
        pinned = harness.settings(CoreSettings).tools.upfront
        return {
            name: tool
            for name, tool in (await self.current()).items()
            if name in pinned or any_holds(tool.offered, harness, arguments)
        }

    async def find(self, name: str) -> Tool:
        tools = await self.current()
        if name not in tools:
            listed = ", ".join(list(await self.offered())[:_MOST_LISTED]) or "none"
            raise ToolError(
                f"there is no tool {name!r}.{did_you_mean(name, tools)} The tools are: {listed}."
            )
        if isinstance(stand_in := tools[name].run, Forwarder):
            tools[name] = replace(stand_in.real(name), plugin=tools[name].plugin)
        return tools[name]

    async def upfront(self) -> tuple[ToolSpec, ...]:
        harness = self._session.harness
        settings = harness.settings(CoreSettings).tools
        specs = []
        for name, tool in (await self.offered()).items():
            if name in settings.upfront or (tool.upfront and name not in settings.deferred):
                try:
                    specs.append(spec_of(tool))
                except Exception as error:
                    harness.hooks.report(self.owners[name], f"the schema of {name}", error)
        return tuple(specs)

    def with_pinned(
        self, chosen: tuple[ToolSpec, ...], offered: tuple[ToolSpec, ...]
    ) -> tuple[ToolSpec, ...]:
        """A plugin's choice of upfront tools, and those that the user's setting insists on."""
        pinned = set(self._session.harness.settings(CoreSettings).tools.upfront)
        missing = pinned - {spec.stands_for or spec.name for spec in chosen}
        return (*chosen, *(spec for spec in offered if spec.name in missing))
