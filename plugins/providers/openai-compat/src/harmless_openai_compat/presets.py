"""The ways in which servers differ, and the vendors that speak Chat Completions."""

import os
from typing import Any, Literal

from harmless_hookspecs import Connection, Effort, Record

_THINKING = {
    "thinking_on": {"thinking": {"type": "enabled"}},
    "thinking_off": {"thinking": {"type": "disabled"}},
}
_ON_OR_OFF = {"efforts": ["none", "high"], "effort_field": "none"}

# `keys` are the variables that may hold the key. The first that is set is used.
_VENDORS: dict[str, dict[str, Any]] = {
    "apple": {
        "keys": ["APPLE_API_KEY"],
        "context_window": 4096,
        "options": {"efforts": []},
    },
    "deepseek": {
        "keys": ["DEEPSEEK_API_KEY"],
        "base_url": "https://api.deepseek.com",
        "default_model": "deepseek-v4-pro",
        "options": {**_THINKING, "efforts": ["none", "high", "max"], "reasoning_echo": "always"},
    },
    "fireworks": {
        "keys": ["FIREWORKS_API_KEY"],
        "base_url": "https://api.fireworks.ai/inference/v1",
        "options": {"reasoning_echo": "always"},
    },
    "gemini": {
        "keys": ["GEMINI_API_KEY", "GOOGLE_API_KEY"],
        "base_url": "https://generativelanguage.googleapis.com/v1beta/openai",
        "default_model": "gemini-pro-latest",
        "options": {
            "efforts": ["low", "medium", "high"],
            "placeholder_signature": "skip_thought_signature_validator",
            "listed_prefix": "models/",
        },
    },
    "kimi": {
        "keys": ["MOONSHOT_API_KEY", "KIMI_API_KEY"],
        "base_url": "https://api.moonshot.ai/v1",
        "default_model": "kimi-k3.1-pro",
        "options": {"efforts": ["low", "high", "max"], "reasoning_echo": "always"},
    },
    "mimo": {
        "keys": ["MIMO_API_KEY", "XIAOMI_API_KEY"],
        "base_url": "https://api.xiaomimimo.com/v1",
        "default_model": "mimo-v2.6-pro",
        "options": {**_THINKING, **_ON_OR_OFF, "reasoning_echo": "always"},
    },
    "mistral": {
        "keys": ["MISTRAL_API_KEY"],
        "base_url": "https://api.mistral.ai/v1",
        "default_model": "mistral-large-latest",
        "options": {
            "efforts": ["none", "high"],
            "short_call_ids": True,
            "strict_turns": True,
            "stream_usage": False,
            "reasoning_echo": "never",
        },
    },
    "qwen": {
        "keys": ["DASHSCOPE_API_KEY", "QWEN_API_KEY"],
        "base_url": "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
        "default_model": "qwen-plus",
        "options": {
            **_ON_OR_OFF,
            "thinking_on": {"enable_thinking": True},
            "thinking_off": {"enable_thinking": False},
        },
    },
    "together": {
        "keys": ["TOGETHER_API_KEY"],
        "base_url": "https://api.together.ai/v1",
        "options": {"efforts": []},
    },
    "zai": {
        "keys": ["ZAI_API_KEY", "ZHIPU_API_KEY"],
        "base_url": "https://api.z.ai/api/paas/v4",
        "default_model": "glm-5.4",
        "options": {
            **_ON_OR_OFF,
            "body": {"tool_stream": True, "thinking": {"type": "enabled", "clear_thinking": False}},
            "thinking_off": _THINKING["thinking_off"],
            "silent_overflow": True,
        },
    },
}


class ChatOptions(Record, frozen=True):
    """`[connections.NAME.options]`."""

    cap_field: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    effort_field: Literal["reasoning_effort", "reasoning.effort", "none"] = "reasoning_effort"
    efforts: tuple[Effort, ...] | None = None
    """The levels of a model that has none of its own on record."""
    thinking_on: dict[str, Any] = {}
    """Fields for a request with any effort but `none`."""
    thinking_off: dict[str, Any] = {}
    """Fields that stand for the effort `none`."""
    stream_usage: bool = True
    empty_content: Literal["null", "string"] = "null"
    """The `content` of a reply that has calls and no text."""
    short_call_ids: bool = False
    """Every call id must be nine letters and digits."""
    strict_turns: bool = False
    """The user may not speak straight after a tool, nor the model last."""
    reasoning_echo: Literal["own", "always", "never"] = "own"
    """`always` puts `reasoning_content` on every reply, if only an empty one."""
    placeholder_signature: str | None = None
    """Gemini's `thought_signature` for calls that have none of their own."""
    silent_overflow: bool = False
    """The server accepts a prompt that is longer than the window, and cuts it."""
    listed_prefix: str = ""
    """What the server's list of models puts before each name."""
    body: dict[str, Any] = {}
    """More fields for every request."""


def presets() -> dict[str, Connection]:
    return {name: _connection(name, **vendor) for name, vendor in _VENDORS.items()}


def _connection(name: str, keys: list[str], **fields: Any) -> Connection:
    variable = next((key for key in keys if os.environ.get(key, "").strip()), keys[0])
    return Connection(api_key_env=variable, base_url_env=f"{name.upper()}_BASE_URL", **fields)
