"""The kernel's own settings, and the flags that set them."""

from typing import Annotated

from msgspec import Meta

from harmless_hookspecs import Connection, Effort, ModelInfo, Option, Record, Settings


class ToolSettings(Record, frozen=True):
    upfront: tuple[str, ...] = ()
    deferred: tuple[str, ...] = ()
    disabled: tuple[str, ...] = ()


class PluginSettings(Record, frozen=True):
    disabled: tuple[str, ...] = ()
    prefer: tuple[str, ...] = ()


class CoreSettings(Record, frozen=True):
    model: str | None = None
    effort: Effort | None = None
    max_steps: Annotated[int, Meta(gt=0)] | None = None
    budget: Annotated[float, Meta(ge=0)] | None = None
    max_wait: Annotated[float, Meta(gt=0, le=1e9)] = 3600
    max_retries: Annotated[int, Meta(ge=0)] | None = None
    frontend: str | None = None
    connections: dict[str, Connection] = {}
    models: dict[str, ModelInfo] = {}
    tools: ToolSettings = ToolSettings()
    plugins: PluginSettings = PluginSettings()


CORE_SETTINGS = Settings("", CoreSettings, safe_keys=("model", "effort", "max_steps", "tools"))

CORE_OPTIONS = (
    Option("--model", "model", "The model to use.", "CONNECTION/MODEL", ("-m",)),
    Option("--effort", "effort", "How hard the model thinks."),
    Option("--max-steps", "max_steps", "Stop a turn after N requests.", "N", ("--max-turns",)),
    Option("--budget", "budget", "Stop once this much is spent.", "USD", ("--max-budget-usd",)),
    Option("--frontend", "frontend", "The frontend to start.", "NAME"),
)
