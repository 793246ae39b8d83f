"""Ollama, through its own API: only there can a client set the window and forbid truncation."""

import asyncio
import re
from collections.abc import Iterator

from harmless_hookspecs import (
    Connection,
    Harness,
    Message,
    Model,
    ProviderError,
    Reply,
    Request,
    ToolResult,
    replace,
)
from harmless_openai_compat import ChatReader
from harmless_wire import Delta, Json, Rendered, safe_name, user_content

from .client import LocalClient, ModelReport
from .settings import LocalSettings


class OllamaReader(ChatReader):
    """Puts each line in the form of Chat Completions."""

    _call_count = 0

    def feed(self, event: Json) -> Iterator[Delta]:
        message = event.get("message") or {}
        numbered = enumerate(message.get("tool_calls") or (), self._call_count)
        calls = [call | {"index": index} for index, call in numbered]
        self._call_count += len(calls)
        self.finished = bool(event.get("done"))
        delta = message | {"reasoning": message.get("thinking"), "tool_calls": calls}
        usage = {
            "prompt_tokens": event.get("prompt_eval_count"),
            "completion_tokens": event.get("eval_count"),
        }
        choice = {"delta": delta, "finish_reason": event.get("done_reason")}
        return super().feed({"choices": [choice], "usage": usage})


class OllamaClient(LocalClient):
    title = "Ollama"
    how_to_widen = "To ask for more, set local.window. A model gets at most what it was trained on."
    may_truncate = True  # Before 0.12.6 it ignores `truncate`.
    path = "/api/chat"
    streams_lines = True

    def __init__(self, harness: Harness, name: str, connection: Connection) -> None:
        root = re.sub(r"/v1/?$", "", (connection.base_url or "").strip())
        super().__init__(harness, name, replace(connection, base_url=root))
        self._shown: dict[str, Json] = {}
        self._widest: dict[str, int] = {}

    async def survey(self, only: str | None) -> list[ModelReport]:
        rows = (await self.ask("/api/tags"))["models"]
        running = {row["name"]: row for row in (await self.ask("/api/ps"))["models"]}
        # A cloud model is listed like the others, but it is neither private nor free.
        rows = [row for row in rows if not row.get("remote_host")]
        wanted = [row for row in rows if only is None or _is_named(row["name"], only)]
        found = await asyncio.gather(*(self._look_at(r, running.get(r["name"])) for r in wanted))
        return [model for model in found if model]

    def pick(self, models: list[ModelReport], name: str) -> ModelReport | None:
        return next((model for model in models if _is_named(model.name, name)), None)

    async def prepare(self, request: Request) -> int | None:
        assert request.model
        found, asked = await self.report(request.model.name), request.model.info.context_window
        if not (found and asked):
            return found.window if found else asked
        return min(asked, found.trained_window or asked)

    def body(self, request: Request, model: Model) -> Json:
        chat = super().body(request, model)
        options = {
            "num_ctx": model.info.context_window,
            "num_predict": request.max_output or model.info.max_output,
        }
        options = {key: value for key, value in options.items() if value}
        return {
            **{key: chat[key] for key in ("model", "stream", "tools", "messages")},
            "think": _think(request, model),
            "truncate": False,
            "shift": False,
            **self.options.body,
            "options": options | self.options.body.get("options", {}),
        }

    def render(self, message: Message, model: Model) -> Rendered:
        if isinstance(message, Reply):
            said: Json = {"role": "assistant", "content": message.text}
            if message.reasoning and message.model == str(model):
                said["thinking"] = message.reasoning
            for call in message.calls:
                function = {"name": safe_name(call.name), "arguments": call.arguments}
                said.setdefault("tool_calls", []).append({"id": call.id, "function": function})
            return Rendered([said] if message.text.strip() or message.calls else [])
        text, images = user_content(message, model)
        item: Json = {"role": "user", "content": text}
        if isinstance(message, ToolResult):
            item |= {"role": "tool", "tool_name": message.name, "tool_call_id": message.call_id}
        if images:
            item["images"] = [image.data for image in images]
        return Rendered([item])

    def reader(self, model: Model) -> ChatReader:
        return OllamaReader()

    def explained(self, error: ProviderError) -> ProviderError:
        if "exceeds the context length" in str(error):
            error = ProviderError(f"{error} Shorten the conversation.", "overflow", status=400)
        elif "requires more system memory" in str(error):
            return ProviderError(f"{error} Lower local.window, or use a smaller model.")
        return super().explained(error)

    async def _look_at(self, row: Json, running: Json | None) -> ModelReport | None:
        name, digest = row["name"], row["digest"]
        if digest not in self._shown:
            try:
                self._shown[digest] = await self.ask("/api/show", {"model": name})
            except ProviderError as error:
                self.harness.log(f"{name} is left out: {error}")
                return None
        shown = self._shown[digest]
        abilities, facts = shown.get("capabilities"), shown.get("model_info") or {}
        if abilities and "completion" not in abilities:
            return None
        trained = facts.get(f"{facts.get('general.architecture')}.context_length")
        window = self._window_for(name, shown, (running or {}).get("context_length") or 0)
        tools, vision, reasons = (
            ability in abilities if abilities else None
            for ability in ("tools", "vision", "thinking")
        )
        return ModelReport(
            name,
            min(window, trained or window) or None,
            trained,
            tools,
            vision,
            reasons,
            row.get("size"),
            facts.get("general.parameter_count"),
            running is not None,
        )

    def _window_for(self, name: str, shown: Json, loaded: int) -> int:
        if own := re.search(r"^num_ctx\s+(\d+)", shown.get("parameters") or "", re.MULTILINE):
            return int(own[1])
        # A conversation must not lose room because an idle model was unloaded.
        self._widest[name] = max(self._widest.get(name, 0), loaded)
        return max(self._widest[name], self.harness.settings(LocalSettings).window)


def _is_named(listed: str, name: str) -> bool:
    return listed.lower() in (name.lower(), f"{name.lower()}:latest")


def _think(request: Request, model: Model) -> bool | str | None:
    if request.effort is None:
        return None
    if "gpt-oss" not in model.name:
        return request.effort != "none"
    return {"none": "low", "low": "low", "medium": "medium"}.get(request.effort, "high")
