"""Harmless as the suite's client: a user who adds the server, logs in and calls each tool.

The suite gives the server's address as the last argument, and the rest in MCP_CONFORMANCE_CONTEXT.
"""

import asyncio
import json
import os
import shlex
import sys
from pathlib import Path

from harmless_core import Harness
from harmless_hookspecs import Answer
from harmless_mcp import wait_for_servers

SETTINGS = {
    "model": "mock",
    # The suite expects this id. Nothing fetches it.
    "mcp.client_metadata_url": "https://conformance-test.local/client-metadata.json",
}
ARGUMENTS = {"add_numbers": {"a": 2, "b": 3}}


async def agree(_, question):
    """Takes the default, or else the first choice."""
    choices = [one for one in question.choices if one.key == question.default] or question.choices
    return Answer(choices[0] if choices else None)


async def new_session(harness):
    session = await harness.new_session()
    session.answerer = agree
    session.subscribe(lambda _, event: sys.stderr.write(f"{event}\n"))
    return session


async def main(url):
    context = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
    add = ["/mcp", "add", "--transport", "http", "suite", url]
    if "client_secret" in context:
        os.environ["MCP_CLIENT_SECRET"] = context["client_secret"]
        add += ["--client-id", context["client_id"], "--client-secret"]
    login = ["/mcp login suite"] * os.environ["MCP_CONFORMANCE_SCENARIO"].startswith("auth/")
    options = {"only": ["mcp", "mock"], "settings": SETTINGS}
    for line in (shlex.join(add), *login):
        async with Harness(Path.cwd(), **options) as harness:
            if code := await (await new_session(harness)).run_command(line):
                return code
    async with Harness(Path.cwd(), **options) as harness:
        session = await new_session(harness)
        await wait_for_servers(session)
        failed = await session.run_command("/mcp list --check")
        for name in await session.tools():
            if name.startswith("mcp__suite__"):
                result = await session.call(name, ARGUMENTS.get(name.split("__")[2], {}))
                failed = failed or result.is_error
        return int(failed)


if __name__ == "__main__":
    sys.exit(asyncio.run(main(sys.argv[-1])))
