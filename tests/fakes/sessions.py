"""A session in which most things happen that a log can hold."""

import base64

from harmless_hookspecs import Image, Reply, Session, ToolCall, ToolResult, Usage, tool

from .plugins import plugin

PICTURE = Image("image/png", base64.b64encode(b"\x89PNG not really").decode())


@tool(effects=[], upfront=True)
async def delegate(session: Session) -> ToolResult:
    """Have a child answer."""
    child = await session.child()
    result = await child.prompt("Count.")
    await child.close()
    return ToolResult(result.text, (PICTURE,), details={"session_id": child.id})


async def eventful_session(kit):
    """Each of its seven replies costs 10 tokens in, 1 out and 25 cents."""
    kit.enable("sessions")
    kit.add(plugin("delegating", tools=[delegate]))

    def replies(text, *calls, **more):
        kit.model.then(Reply(text, calls, usage=Usage(10, 1, cost=0.25), **more))

    session = await kit.session()
    replies("", ToolCall("a", "delegate"), ToolCall("b", "delegate", malformed="{"), reasoning="Hm")
    replies("Three.")
    replies("It is ", stop="length")
    replies("three \ud83d")
    await session.prompt("Look.", [PICTURE, Image("image/bmp", "AAAA")])
    replies("Dropped.")
    await session.prompt("Never mind.")
    session.rewind(session.turns[-1].id)
    session.compact("It was three.", 0)
    kit.model.expect_new_prefix()
    replies("", ToolCall("c", "absent"))
    replies("Last.")
    await session.prompt("Again.")
    # As a kill leaves it: the last call has no result, and the last line is torn.
    log = session.folder / "messages.jsonl"
    lines = log.read_text().splitlines(keepends=True)
    log.write_text("".join(line for line in lines if '"call_id":"c"' not in line) + '{"type":"us')
    return session
