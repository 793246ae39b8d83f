"""Playing a script, a TOML file of replies. The history says how far it has got."""

import asyncio
import os
import re
from collections.abc import AsyncGenerator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

import msgspec

from harmless_core import parse_toml
from harmless_hookspecs import (
    ConfigError,
    Connection,
    Harness,
    Message,
    ModelInfo,
    ReasoningDelta,
    Record,
    Reply,
    Request,
    TextDelta,
    ToolCall,
    ToolResult,
    Usage,
    replace,
)

_RESULT = "{result}"
_NO_SCRIPT = (
    "This is the mock model, which only replays a script, and none is set. "
    "Pass --mock-script FILE, or choose a real model with --model."
)
_NOT_SCRIPTED = "This is the mock model. Its script does not cover side requests or child sessions."
_LARGEST = 10_000_000
_FORMAT = (
    "A script is TOML: each [[reply]] has text, reasoning or "
    'calls = [{ name = "TOOL", arguments = { ... } }].'
)


class MockSettings(Record, frozen=True):
    script: str | None = None


class Replay:
    def __init__(self, harness: Harness, name: str, connection: Connection) -> None:
        self._harness, self._name = harness, name
        self._scripts: dict[str, list[Reply]] = {}

    async def describe(self, model: str) -> ModelInfo:
        return ModelInfo(input_price=0, output_price=0)

    async def stream(self, request: Request) -> AsyncGenerator[TextDelta | ReasoningDelta | Reply]:
        reply = self._next_reply(request)
        for kind, text in (ReasoningDelta, reply.reasoning), (TextDelta, reply.text):
            for word in re.findall(r"\S+\s*|\s+", text):
                yield kind(word)
                await asyncio.sleep(0)
        yield replace(reply, usage=Usage(cost=0.0))

    async def aclose(self) -> None:
        """Nothing is open."""

    def _next_reply(self, request: Request) -> Reply:
        if not (name := self._harness.settings(MockSettings).script):
            return Reply(_NO_SCRIPT)
        session = self._harness.live_sessions.get(request.conversation)
        if session is None or session.parent:
            return Reply(_NOT_SCRIPTED)
        if name not in self._scripts:
            self._scripts[name] = read_script(self._harness.project / os.path.expanduser(name))
        script = self._scripts[name]
        # Unlike the request, the transcript still holds what a compaction summarised.
        played = sum(
            message.model.startswith(f"{self._name}/") and message.stop != "aborted"
            for message in session.transcript
            if isinstance(message, Reply)
        )
        if played < len(script):
            reply = script[played]
            return replace(reply, text=reply.text.replace(_RESULT, _results(session.transcript)))
        return Reply(f"The mock script {name} has ended: it has no reply {played + 1}.")


def _results(messages: Sequence[Message]) -> str:
    """Those of the calls in the latest reply."""
    since = takewhile(lambda message: not isinstance(message, Reply), reversed(messages))
    return "\n".join([message.text for message in since if isinstance(message, ToolResult)][::-1])


class _Call(Record, frozen=True):
    name: str
    arguments: dict[str, Any] = {}


class _Step(Record, frozen=True):
    text: str = ""
    reasoning: str = ""
    calls: tuple[_Call, ...] = ()


class _Script(Record, frozen=True):
    reply: tuple[dict[str, Any], ...]


def read_script(path: Path) -> list[Reply]:
    if not os.path.isfile(path):
        raise ConfigError(
            f"The mock script {path} is not a file. Check --mock-script or mock.script."
        )
    if path.stat().st_size > _LARGEST:
        raise ConfigError(f"The mock script {path} is over 10 MB. Shorten it.")
    place, replies = "", []
    try:
        # to_builtins turns TOML's dates into the strings that JSON would hold.
        values = msgspec.to_builtins(parse_toml(path.read_text("utf-8-sig")))
        for number, fields in enumerate(msgspec.convert(values, _Script).reply, 1):
            place = f", in reply {number}"
            replies.append(_reply(msgspec.convert(fields, _Step), number))
    except OSError as error:
        raise ConfigError(f"The mock script {path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise ConfigError(f"The mock script {path} is not UTF-8. Save it as UTF-8.") from None
    except ValueError as error:
        raise ConfigError(f"The mock script {path} is wrong{place}: {error}. {_FORMAT}") from None
    return replies


def _reply(step: _Step, number: int) -> Reply:
    if not (step.text or step.calls):
        raise ValueError("it has neither text nor calls")
    calls = (ToolCall(f"mock_{number}_{n}", c.name, c.arguments) for n, c in enumerate(step.calls))
    return Reply(step.text, tuple(calls), step.reasoning)
