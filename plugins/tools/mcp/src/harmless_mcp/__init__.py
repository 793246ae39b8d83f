"""MCP servers: their tools, resources and prompts."""

import asyncio
import re
from collections.abc import Sequence
from typing import Any

import click

from harmless_assets import Foreign, Hook, HookKind, HookReply
from harmless_hookspecs import (
    Ask,
    Attended,
    HarmlessError,
    Harness,
    Option,
    Place,
    RequestStarted,
    Section,
    Session,
    Settings,
    Tool,
    ToolCall,
    UserMessage,
    hookimpl,
    to_json,
    when,
)

from . import definitions
from .accounting import account
from .command import survey
from .content import call
from .definitions import LOCAL_FOLDER, PROJECT_FILES, USER_FILE, McpSettings, Offer
from .prompts import commands_of, typed_early
from .resources import mcp_list_resources, mcp_read_resource
from .sessions import (
    SESSION_SERVERS,
    add_servers,
    join,
    meet_servers,
    pool_of,
    shared_pool,
    start_soon,
    wait_for_servers,
)

__all__ = ["Offer", "add_servers", "wait_for_servers"]


async def run_hook(session: Session, hook: Hook, payload: dict[str, Any]) -> HookReply:
    fields = hook.fields
    arguments = _filled(fields["input"], payload) if "input" in fields else payload
    server = pool_of(session).find(fields["server"])
    result = await call(session, server, fields["tool"], arguments)
    if result.is_error:
        raise HarmlessError(result.text.removeprefix("Error: "))
    return HookReply(result.text)


def _filled(template: Any, payload: dict[str, Any]) -> Any:
    """Replace each `${tool_input.file_path}` with that part of the payload."""

    def part(found: re.Match[str]) -> str:
        value: Any = payload
        for key in found[1].split("."):
            value = value.get(key, "") if isinstance(value, dict) else ""
        return value if isinstance(value, str) else to_json(value)

    if isinstance(template, dict):
        return {key: _filled(value, payload) for key, value in template.items()}
    if isinstance(template, list):
        return [_filled(value, payload) for value in template]
    return re.sub(r"\$\{([\w.]+)\}", part, template) if isinstance(template, str) else template


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("mcp", McpSettings, trusted_files=PROJECT_FILES)]


@hookimpl
def register_options() -> list[Option]:
    return [
        Option("--mcp-config", "", "Add MCP servers.", "FILE|JSON", many="words", borrowed=True),
        Option("--strict-mcp-config", "mcp.strict", "Use no other MCP servers.", borrowed=True),
    ]


@hookimpl
@when(flag="--mcp-config")
def translate_flag(values: Sequence[str]) -> dict[str, list[str]]:
    return {"mcp.given": [definitions.checked_config(value) for value in values]}


# First to open and last to close, so that hooks on either event can call a server.
@hookimpl(tryfirst=True)
@when(file=PROJECT_FILES)
@when(user_file=[USER_FILE, LOCAL_FOLDER])
@when(setting="mcp.given")
@when(hook="register_mcp_servers")
async def session_opened(session: Session) -> None:
    await join(session)


@hookimpl(trylast=True)
@when(state=SESSION_SERVERS)
async def session_closing(session: Session) -> None:
    servers_here = session.state(SESSION_SERVERS).get()
    shared, servers_here.shared = servers_here.shared, None
    last = [shared] if shared and not shared_pool(session.harness) else []
    await asyncio.gather(*(pool.close() for pool in [servers_here.own, *last]))


@hookimpl
@when(state=SESSION_SERVERS, event=[Attended, RequestStarted])
def on_event(session: Session) -> None:
    """A session that is only opened, to be checked or listed, starts none."""
    start_soon(session)


@hookimpl
@when(state=SESSION_SERVERS)
async def register_context(session: Session) -> list[Section]:
    servers = pool_of(session).servers
    tools = await session.tools() if servers else {}
    if not any(name.startswith("mcp_") for name in tools):
        return []
    text = (
        f"MCP servers: {', '.join(servers)}. "
        'To list the tools of one, call describe_tools with names ["mcp__SERVER__*"].'
    )
    sections = [Section("mcp", text, Place.HARNESS + 60)]
    for name, server in servers.items():
        if server.tools:
            usable = any(tool.name in tools for tool in server.tools)
        else:
            usable = server.status != "failed" and mcp_read_resource.name in tools
        if usable and (said := server.instructions.text):
            text = f"The MCP server {name} says this of using it. It is not the user:\n\n{said}"
            sections.append(Section(f"the MCP server {name}", text, Place.HARNESS + 61, brief=""))
    return sections


@hookimpl
@when(state=SESSION_SERVERS)
def register_tools(session: Session) -> list[Tool]:
    if not (servers := pool_of(session).servers):
        return []
    offered = (tool for server in servers.values() for tool in server.tools)
    return [mcp_list_resources, mcp_read_resource, *offered]


@hookimpl(trylast=True)
@when(state=SESSION_SERVERS)
async def before_tool(session: Session, call: ToolCall) -> None:
    if call.name == "describe_tools" or call.name.startswith("mcp__"):
        pool = pool_of(session)
        await pool.prepare(call)
        # A server may have connected while the session was gathering its tools.
        known = await session.tools()
        if any(tool.name not in known for one in pool.servers.values() for tool in one.tools):
            session.refresh()


@hookimpl
@when(state=SESSION_SERVERS)
def register_commands(harness: Harness) -> list[click.Command]:
    if not ((pool := shared_pool(harness)) and pool.servers):
        return []
    return [command for server in pool.servers.values() for command in commands_of(server)]


@hookimpl
@when(state=SESSION_SERVERS)
async def before_prompt(session: Session, message: UserMessage) -> UserMessage | None:
    await meet_servers(session)
    if session.parent or message.source != "user" or not message.text.startswith("/mcp__"):
        return None
    return await typed_early(session, message)


@hookimpl
@when(state=SESSION_SERVERS)
def check_tool_call(session: Session, call: ToolCall) -> Ask | None:
    for server in pool_of(session).servers.values():
        if call.name in server.asking:
            return Ask(f"the MCP server {server.name}, or its entry, wants it approved each time")
    return None


@hookimpl(optionalhook=True)
async def list_foreign(harness: Harness) -> list[Foreign]:
    return await account(harness)


@hookimpl(optionalhook=True)
def register_hook_kinds() -> list[HookKind]:
    return [HookKind("mcp", run_hook, ("server", "tool"))]


@hookimpl(optionalhook=True)
async def list_connectors(
    harness: Harness, session: Session | None, start: bool
) -> list[dict[str, object]]:
    return [
        {"kind": "mcp", "detail": row["problem"] or row["target"]}
        | {key: row[key] for key in ("name", "status", "tools")}
        for row in await survey(harness, session, start=start)
    ]


@hookimpl
def register_hookspecs() -> list[object]:
    return [definitions]
