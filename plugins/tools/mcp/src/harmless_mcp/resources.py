"""The two tools for servers' resources."""

from contextlib import suppress
from typing import TYPE_CHECKING

from harmless_hookspecs import Effect, Fetch, Session, ToolResult, tool

from .content import render
from .sessions import pool_of
from .variables import host_of

if TYPE_CHECKING:
    from mcp import Client


def _effects(session: Session, server: str) -> list[Effect]:
    return [Fetch(host_of(session.harness, pool_of(session).find(server).definition))]


@tool(effects=_effects, concurrent=True)
async def mcp_list_resources(session: Session, server: str) -> str:
    """List an MCP server's resources and URI templates."""
    listed = await pool_of(session).find(server).use(session, _list)
    return listed or f"{server} has no resources."


@tool(effects=_effects, concurrent=True)
async def mcp_read_resource(session: Session, server: str, uri: str) -> ToolResult:
    """Read one resource of an MCP server."""
    found = pool_of(session).find(server)
    answer = await found.use(session, lambda client: client.read_resource(uri))
    result = render(answer.contents)
    return result if result.text or result.images else ToolResult("The resource is empty.")


async def _list(client: "Client") -> str:
    from mcp.shared.exceptions import MCPError  # noqa: PLC0415

    from .client import every  # noqa: PLC0415

    if not client.server_capabilities.resources:
        return ""
    found = [(one.uri, one) for one in await every(client.list_resources, "resources")]
    # Many servers that have resources do not know this request.
    with suppress(MCPError):
        templates = await every(client.list_resource_templates, "resource_templates")
        found += [(one.uri_template, one) for one in templates]
    return "\n".join(f"{uri}  {one.description or one.name}" for uri, one in found)
