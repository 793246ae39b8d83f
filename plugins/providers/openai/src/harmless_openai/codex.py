"""The Codex backend, which serves Responses to a ChatGPT login."""

from collections.abc import Mapping

from harmless_hookspecs import (
    ConfigError,
    Connection,
    Credential,
    Harness,
    ModelInfo,
    Request,
    replace,
)
from harmless_wire import Json, safe_id

from .client import ResponsesClient

_WINDOW = 272_000


class CodexClient(ResponsesClient):
    def __init__(self, harness: Harness, name: str, connection: Connection) -> None:
        super().__init__(harness, name, connection)
        if self.endpoint.base.endswith("/backend-api"):
            self.path = "/codex/responses"

    def fitted(self, body: Json, credential: Credential | None) -> Json:
        if not (credential or self.endpoint.has_key_header):
            raise ConfigError(f"{self.name} is not signed in. Run `harmless login {self.name}`.")
        return body | {"max_output_tokens": None}

    def headers(self, request: Request, credential: Credential | None) -> dict[str, str]:
        headers = super().headers(request, credential) | {
            "originator": "harmless",
            "openai-beta": "responses=experimental",
            "accept": "text/event-stream",
        }
        if credential and credential.account:
            headers["chatgpt-account-id"] = safe_id(credential.account, "[!-~]{1,128}")
        if request.conversation:
            headers["session-id"] = safe_id(request.conversation, "[!-~]{1,128}")
        return headers

    async def describe(self, model: str) -> ModelInfo:
        info = await super().describe(model)
        return replace(info, context_window=min(info.context_window or _WINDOW, _WINDOW))

    async def list_models(self) -> Mapping[str, ModelInfo]:
        return {}  # The backend documents no list.
