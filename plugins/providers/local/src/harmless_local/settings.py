"""The `[local]` table, and where each server usually listens."""

from typing import Annotated

from msgspec import Meta

from harmless_hookspecs import Connection, Record


class LocalSettings(Record, frozen=True):
    discover: bool = True
    warm_up: bool = True
    window: Annotated[int, Meta(ge=0)] = 32_768
    """The window to ask of a server that lets its client choose. 0 leaves it to the server."""
    small_window: Annotated[int, Meta(ge=0)] = 16_384
    """A window below this gets the smaller prompt."""
    text_calls: tuple[str, ...] = ("*",)
    """Patterns of CONNECTION, MODEL or CONNECTION/MODEL whose text may hold tool calls."""


def _preset(port: int, prefix: str, key: str | None = None) -> Connection:
    address = f"http://127.0.0.1:{port}/v1"
    return Connection(base_url=address, base_url_env=f"{prefix}_BASE_URL", api_key_env=key)


PRESETS = {
    "ollama": _preset(11434, "OLLAMA"),
    "lm-studio": _preset(1234, "LM_STUDIO"),
    "llama-cpp": _preset(8080, "LLAMACPP", "LLAMACPP_API_KEY"),
    "mlx": _preset(8080, "MLX"),
    "vllm": _preset(8000, "VLLM"),
}
