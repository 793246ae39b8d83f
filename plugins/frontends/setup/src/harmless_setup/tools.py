"""`/tools`"""

from collections.abc import Iterator

import click

from harmless_hookspecs import CommandContext, Session, Value, one_line
from harmless_plumbing import Shown, Verb

_WIDTH = 78


class ToolRow(Value, frozen=True):
    name: str
    plugin: str
    upfront: bool
    description: str


@click.command(cls=Verb)
async def tools(context: CommandContext) -> Shown:
    """List the model's tools, and the plugin that each is from."""
    session = await context.ensure_session()
    rows = await _rows(session)
    return Shown(rows, "\n".join(_lines(rows)))


async def _rows(session: Session) -> list[ToolRow]:
    sent = {part.name for part in await session.prompt_parts() if part.kind == "tool"}
    found = sorted((await session.tools()).values(), key=lambda tool: (tool.plugin, tool.name))
    return [ToolRow(tool.name, tool.plugin, tool.name in sent, tool.description) for tool in found]


def _lines(rows: list[ToolRow]) -> Iterator[str]:
    for upfront, heading in ((True, "Sent with each request"), (False, "Looked up on need")):
        if not (group := [row for row in rows if row.upfront == upfront]):
            continue
        yield f"{heading}:"
        names, plugins = max(len(r.name) for r in group), max(len(r.plugin) for r in group)
        for row in group:
            start = f"  {row.name:{names}}  {row.plugin:{plugins}}  "
            yield start + one_line(row.description, max(_WIDTH - len(start), 20))
    yield "To change this, set upfront, deferred or disabled under [tools]."
