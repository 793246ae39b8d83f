import asyncio
import json
import os

import pytest

from fakes import mcp_server


class Rig:
    def __init__(self, kit, record):
        self.kit, self.record = kit, record
        kit.enable("mcp")
        kit.settings["mcp.start_timeout"] = 120
        kit.settings["mcp.first_wait"] = 0

    def scripted(self, mode="plain"):
        return mcp_server.entry(self.record, mode)

    def configure(self, file=None, /, **servers):
        self.kit.write(file or self.kit.home / "mcp.json", json.dumps({"mcpServers": servers}))

    async def approved(self, tool, /, **arguments):
        self.kit.answer("yes")
        return await self.kit.call(tool, **arguments)

    async def rows(self, flags=""):
        start = len(self.kit.events)
        await (await self.kit.session()).run_command(f"/mcp list --json {flags}")
        return json.loads(self.kit.events[start:][-1].text)

    @property
    def lines(self):
        return self.record.read_text().splitlines() if self.record.exists() else []

    @property
    def pids(self):
        return [int(line.split()[1]) for line in self.lines if line.startswith("start")]

    @property
    def alive(self):
        return list(filter(_exists, self.pids))

    async def until(self, condition):
        async with asyncio.timeout(120):
            while not condition():
                await asyncio.sleep(0.01)


def _exists(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


@pytest.fixture
def hasty(monkeypatch):
    """Servers start at once, and one that does not exit by itself is soon ended."""
    monkeypatch.setattr("harmless_mcp.sessions._HEAD_START", 0)
    monkeypatch.setattr("mcp.client.stdio.PROCESS_TERMINATION_TIMEOUT", 0.05)
    monkeypatch.setattr("mcp.client.stdio.FORCE_KILL_TIMEOUT", 0.05)


@pytest.fixture
def rig(kit, tmp_path):
    return Rig(kit, tmp_path / "record")
