"""What 200 MCP tools cost."""

import json
import subprocess
import sys

import pytest

from fakes import mcp_server
from harmless_hookspecs import to_json
from harmless_mcp import wait_for_servers

FIRST_REQUEST = """
import asyncio, pathlib, time
from harmless_core import Harness
from harmless_hookspecs import RequestStarted

def hear(_, event):
    if isinstance(event, RequestStarted):
        print(time.process_time() - began)

async def main():
    global began
    async with Harness(pathlib.Path.cwd(), settings={"model": "mock"}) as harness:
        assert harness.plugins
        began = time.process_time()
        session = await harness.new_session()
        session.subscribe(hear)
        await session.prompt("Hello.")

asyncio.run(main())
"""


def configure(kit, servers):
    record = kit.project / "record"
    entries = {f"db{n}": mcp_server.entry(record, str(200 // servers)) for n in range(servers)}
    kit.write(kit.home / "mcp.json", json.dumps({"mcpServers": entries}))


def test_start_up(kit, report):
    """In a new process each time, so that imports after loading the plugins count."""
    times = {0: [], 10: []}
    for _ in range(5):
        for servers, runs in times.items():
            configure(kit, servers)
            printed = subprocess.check_output(
                [sys.executable, "-c", FIRST_REQUEST], cwd=kit.project
            )
            runs.append(float(printed.split()[0]) * 1000)
    added = min(times[10]) - min(times[0])
    report("mcp: CPU that 200 tools add before the first request", added, "ms", target=50)


async def size_of_second_request(kit):
    """The servers connect between two turns, so the note that tells of them counts too."""
    kit.model.says("One.").says("Two.")
    await kit.ask()
    await wait_for_servers(await kit.session())
    await kit.ask()
    request = kit.model.requests[-1]
    return len(to_json([request.system, request.tools, request.messages])) / 4


@pytest.mark.parametrize("servers", [1, 10])
async def test_request(kit, report, servers):
    kit.enable("mcp")
    kit.settings["mcp.first_wait"] = 0  # As at each start but the first.
    without = await size_of_second_request(kit)
    await kit.stop()
    configure(kit, servers)
    added = await size_of_second_request(kit) - without
    assert sum(name.startswith("mcp__") for name in await (await kit.session()).tools()) == 200
    report(f"mcp: 200 tools on {servers} servers, at 4 bytes a token", added, "tokens", target=1500)
