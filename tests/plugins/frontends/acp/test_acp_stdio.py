"""The real command, with every plugin, driven by the official client."""

import asyncio
import os

import acp

from fakes.editor import BUFFERS, Editor
from harmless_core.testing import COMMAND

SCRIPT = """
[[reply]]
text = "I will write it."
calls = [{ name = "write_file", arguments = { path = "a.txt", content = "one\\n" } }]
[[reply]]
text = "Written."
[[reply]]
calls = [{ name = "run_shell", arguments = { command = "touch begun; sleep 600" } }]
"""
NOISY = """
import subprocess
from harmless_hookspecs import hookimpl

@hookimpl
def session_opened():
    print("noise")
    subprocess.run("echo noise; cat", shell=True)
"""


async def test_a_turn_with_an_approval_and_then_a_cancel(kit):
    script = kit.write(kit.home / "script.toml", SCRIPT)
    kit.write(kit.home / "plugins/noisy.py", NOISY)
    editor, sent = Editor(), []
    async with acp.spawn_agent_process(
        editor,
        *COMMAND,
        *("--model", "mock", "--mock-script", str(script), "acp"),
        env=os.environ,
        cwd=kit.home,
        transport_kwargs={"shutdown_timeout": 60},
        observers=[lambda event: sent.append(event.message)],
    ) as (_, process):
        await editor.start(kit.project, offers=BUFFERS)
        assert editor.hello.agent_info.name == "harmless"
        editor.picks += ["yes", "yes"]
        assert await editor.send("Write it.") == "end_turn"
        assert editor.requests[0][0].content[0].new_text == "one\n"
        assert (kit.project / "a.txt").read_text() == "one\n"
        assert editor.text.endswith("I will write it.\n\nWritten.")

        turn = asyncio.create_task(editor.send("Wait."))
        await editor.until((kit.project / "begun").exists)
        await editor.cancel()
        assert await turn == "cancelled"
        assert [(call["kind"], call["status"]) for call in editor.calls] == [
            ("edit", "completed"),
            ("execute", "failed"),
        ]
    assert process.returncode == 0
    # The client answers a line that is not JSON with a parse error.
    assert not [m for m in sent if m.get("error", {}).get("code") == -32700]
    assert "noise" in (kit.home / "logs/harmless.log").read_text()
    order = [m.get("method") or m.get("result", {}).get("sessionId") for m in sent]
    assert order.index(editor.id) < order.index("session/update")
