"""Turning the calls and thoughts that a model wrote as text into what they were meant to be."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from harmless_hookspecs import (
    Harness,
    Model,
    Notice,
    Reply,
    Request,
    TextDelta,
    ToolCall,
    ToolResult,
    printable,
    replace,
)
from harmless_wire import Delta, well_formed

from .forms import MARKS, parse_calls
from .settings import LocalSettings
from .stream_filter import StreamFilter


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
