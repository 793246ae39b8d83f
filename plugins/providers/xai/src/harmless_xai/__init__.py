"""xAI's Grok models."""

from collections.abc import Sequence
from typing import Any

from harmless_hookspecs import (
    Connection,
    Credential,
    Harness,
    Model,
    Provider,
    Request,
    Usage,
    hookimpl,
    replace,
    when,
)
from harmless_openai_compat import ChatClient, ChatReader
from harmless_wire import image_routes, safe_id, token_count

_TICKS_PER_DOLLAR = 10**10
_PRESET = Connection(
    base_url="https://api.x.ai/v1",
    base_url_env="XAI_BASE_URL",
    api_key_env="XAI_API_KEY",
    default_model="grok-4.7",
)


class GrokReader(ChatReader):
    def usage(self, report: Any) -> Usage:
        ticks = token_count(report, "cost_in_usd_ticks")
        return replace(super().usage(report), cost=ticks / _TICKS_PER_DOLLAR if ticks else None)


class GrokClient(ChatClient):
    def headers(self, request: Request, credential: Credential | None) -> dict[str, str]:
        headers = super().headers(request, credential)
        if request.conversation:
            headers["x-grok-conv-id"] = safe_id(request.conversation, "[!-~]{1,128}")
        return headers

    def reader(self, model: Model) -> ChatReader:
        return GrokReader()


@hookimpl
def register_providers() -> list[Provider]:
    return [Provider("xai", GrokClient, {"xai": _PRESET})]


@hookimpl(optionalhook=True)
@when(variable="XAI_API_KEY")
@when(provider="xai")
@when(user_file="auth/xai.json")
@when(setting="image.model")
async def register_image_generators(harness: Harness) -> Sequence[object]:
    fields = {"model": "grok-imagine-image-2.0", "response_format": "b64_json"}
    return await image_routes(harness, "xai", fields)
