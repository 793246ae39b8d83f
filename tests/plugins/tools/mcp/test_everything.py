"""Against the protocol's own reference server."""

import asyncio

import pytest

from fakes.counterparts import counterpart

INSTALL = "npm install -g @modelcontextprotocol/server-everything"

# The server has no option for its address, so this binds it to loopback and prints the port.
LOOPBACK = """
const { Server } = require("net"), listen = Server.prototype.listen;
Server.prototype.listen = function () {
  return listen.call(this, 0, "127.0.0.1", () => console.log("port", this.address().port));
};
"""


@pytest.fixture(params=["stdio", "http"])
async def entry(request, tmp_path):
    program = counterpart("mcp-server-everything", INSTALL)
    if request.param == "stdio":
        yield {"command": program, "args": ["stdio"]}
        return
    preload = tmp_path / "loopback.cjs"
    preload.write_text(LOOPBACK)
    process = await asyncio.create_subprocess_exec(
        *(counterpart("node", "install Node.js"), "-r", preload, program, "streamableHttp"),
        stdout=asyncio.subprocess.PIPE,
    )
    try:
        await process.stdout.readuntil(b"port ")
        port = int(await process.stdout.readline())
        yield {"type": "http", "url": f"http://127.0.0.1:{port}/mcp"}
    finally:
        process.kill()
        await process.communicate()


async def test_tools_prompts_and_resources(kit, rig, entry):
    kit.enable("plan")
    rig.configure(all=entry)
    assert (await rig.approved("mcp__all__echo", message="héllo")).text == "Echo: héllo"
    assert (await rig.approved("mcp__all__get-sum", a="one")).is_error
    (image,) = (await rig.approved("mcp__all__get-tiny-image")).images
    assert (image.media_type, image.data[:5]) == ("image/png", "iVBOR")
    assert not kit.harness.warnings

    kit.model.says("Sunny.")
    await kit.command("/mcp__all__args-prompt 'New York'")
    assert "New York" in (await kit.session()).transcript[-2].text
    assert await (await kit.session()).run_command("/mcp prompt all args-prompt") == 2
    assert "takes city [state]" in kit.notices[-1]

    await kit.command("/plan")
    listed = (await rig.approved("mcp_list_resources", server="all")).text
    assert "demo://resource/dynamic/text/{resourceId}" in listed
    uri = "demo://resource/dynamic/text/7"
    assert "Resource 7" in (await rig.approved("mcp_read_resource", server="all", uri=uri)).text
    missing = await rig.approved("mcp_read_resource", server="all", uri="demo://none")
    assert "answered with an error" in missing.text
    assert "servers are: all" in (await kit.call("mcp_list_resources", server="al")).text
    await kit.stop()


@pytest.mark.parametrize("command", ["/mcp__all__args-prompt", "/mcp prompt all args-prompt"])
def test_a_prompt_works_as_the_first_thing_typed(kit, rig, command):
    # With roots, it lingers for an answer if its input closes just after its start.
    rig.configure(all={"command": counterpart("mcp-server-everything", INSTALL), "roots": False})
    kit.write("script.toml", '[[reply]]\ntext = "Sunny."')
    done = kit.run("--model", "mock", "--mock-script", "script.toml", "-p", f"{command} Oslo")
    assert (done.returncode, done.stdout) == (0, "Sunny.\n")
    (log,) = kit.home.glob("sessions/*/*/messages.jsonl")
    assert "weather in Oslo" in log.read_text()
