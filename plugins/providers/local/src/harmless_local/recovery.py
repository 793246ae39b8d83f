"""Calls and thoughts as text: offering tools that way, and recovering what the model wrote."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from harmless_hookspecs import (
    Harness,
    Message,
    Model,
    Notice,
    Reply,
    Request,
    TextDelta,
    ToolCall,
    ToolResult,
    UserMessage,
    printable,
    replace,
)
from harmless_wire import Delta, encode, well_formed

from .forms import MARKS, parse_calls
from .settings import LocalSettings
from .stream_filter import StreamFilter

_OFFER = """You have these tools:
<tools>
{tools}
</tools>
To call one, end your reply with:
<tool_call>
{{"name": "NAME", "arguments": {{"KEY": "VALUE"}}}}
</tool_call>
The result comes back in <tool_response>."""


def enabled_for(harness: Harness, model: Model) -> bool:
    names = (model.connection, model.name, str(model))
    spellings = {form.lower() for name in names for form in (name, name.removesuffix(":latest"))}
    patterns = harness.settings(LocalSettings).text_calls
    return any(fnmatchcase(name, pattern.lower()) for name in spellings for pattern in patterns)


class Recovery:
    """For one reply."""

    def __init__(self, harness: Harness, request: Request) -> None:
        self._harness, self._request = harness, request
        self._session = harness.live_sessions.get(request.conversation)
        self._schemas = {tool.name: tool.parameters for tool in request.tools}
        self._filter = StreamFilter()

    def feed(self, delta: Delta) -> Iterable[Delta]:
        return self._filter.feed(delta.text) if isinstance(delta, TextDelta) else [delta]

    async def finish(self, reply: Reply) -> list[Delta | Reply]:
        """What was held back and is to be shown after all, and then the reply."""
        stream_filter = self._filter
        last: list[Delta | Reply] = [
            *stream_filter.finish(lambda t: bool(parse_calls(t, self._schemas)))
        ]
        may_call = stream_filter.held and self._schemas and not reply.calls
        calls = await self._calls_in(stream_filter.held, reply) if may_call else ()
        if stream_filter.held and not calls:
            last.append(TextDelta(stream_filter.held))
        text = well_formed(
            stream_filter.prose.rstrip() if calls else stream_filter.prose + stream_filter.held
        )
        reasoning = reply.reasoning + well_formed(stream_filter.thought.strip())
        return [*last, replace(reply, text=text, calls=reply.calls or calls, reasoning=reasoning)]

    async def _calls_in(self, text: str, reply: Reply) -> tuple[ToolCall, ...]:
        model = self._request.model
        assert model
        calls = parse_calls(text, self._schemas)
        known = {*self._schemas, *(await self._session.tools() if self._session else ())}
        if not calls or any(call.name not in known for call in calls):
            if text.startswith(MARKS) and reply.stop != "length":
                self._tell(
                    f"{model} wrote what looks like a tool call, but it is malformed, names no "
                    "tool or is followed by prose. Nothing was run. Ask it to try again."
                )
        elif self._repeats_a_result(text):
            self._tell(f"{model} repeated a tool call from a tool's output. It was not run.")
        elif enabled_for(self._harness, model):
            return tuple(calls)
        else:
            self._tell(
                f"{model} wrote a call to {calls[0].name} as text, so it was not run. Give the "
                "server a chat template or tool parser for this model, or set text_calls = "
                f'["{model}"] under [local].'
            )
        return ()

    def _repeats_a_result(self, text: str) -> bool:
        wanted = "".join(text.split())
        results = (m for m in self._request.messages if isinstance(m, ToolResult))
        return any(wanted in "".join(result.text.split()) for result in results)

    def _tell(self, text: str) -> None:
        if self._session:
            self._session.emit(Notice(printable(text)))


def without_tools(request: Request) -> Request:
    """The same request, with its tools, calls and results written out as text."""
    system = request.system
    if request.tools:
        tools = "\n".join(encode(tool).decode() for tool in request.tools)
        system = f"{system}\n\n{_OFFER.format(tools=tools)}".lstrip()
    messages = tuple(map(_as_text, request.messages))
    return replace(request, system=system, tools=(), messages=messages)


def _as_text(message: Message) -> Message:
    if isinstance(message, ToolResult):
        # A file's text must not be able to end the result and go on as the user.
        text = message.text.replace("</tool_response", "&lt;/tool_response")
        return UserMessage(f"<tool_response>\n{text}\n</tool_response>", message.images)
    if isinstance(message, Reply) and message.calls:
        calls = (encode({"name": c.name, "arguments": c.arguments}).decode() for c in message.calls)
        blocks = (f"<tool_call>\n{call}\n</tool_call>" for call in calls)
        return replace(message, text="\n".join([message.text, *blocks]).strip(), calls=())
    return message
