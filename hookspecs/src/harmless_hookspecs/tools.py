"""Tools: what the model may call."""

import inspect
import re
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from types import SimpleNamespace
from typing import Any, get_type_hints, overload

from msgspec import NODEFAULT

from .conditions import Condition
from .conversion import checking, require_enforceable, with_field
from .effects import Effect
from .values import Value

Effects = Iterable[Effect] | Callable[..., Iterable[Effect] | Awaitable[Iterable[Effect]]]


class ToolSpec(Value, frozen=True, omit_defaults=True):
    """A tool as the model sees it."""

    name: str
    description: str
    parameters: dict[str, Any]
    """JSON Schema."""
    stands_for: str | None = None
    """The tool that runs, if it is offered under another name. See `translate_call`."""


class Tool(Value, frozen=True):
    """A function that the model may call. `@tool` makes one.

    `run`, `effects` and `preview` each get those of the call's arguments that they name, and
    the session if they name `session`. Each may be `async`. A plain `run` gets its own thread.
    """

    name: str
    description: str
    run: Callable[..., Any]
    """Returns text, a `ToolResult`, or data to send as JSON. Raises `ToolError` to fail."""
    effects: Effects | None = None
    """What a call would do. None is undeclared, which asks; `[]` is nothing, which runs."""
    preview: Callable[..., str | Awaitable[str]] | None = None
    """Text to show with a request for approval, such as a diff."""
    upfront: bool = False
    """Send its schema with every request. Otherwise it is listed by name and found on need."""
    concurrent: bool = False
    """Calls may overlap with each other and with reads, though they change things."""
    parameters: dict[str, Any] | None = None
    """A ready JSON Schema, for a tool that checks its own arguments. By default the schema
    comes from the annotations of `run`, where `Annotated[int, "words"]` describes a parameter."""
    plugin: str = "harmless"
    """Filled in by the kernel with the plugin that registered it."""
    offered: tuple[Condition, ...] = ()
    """From each `@when` below `@tool`. While none holds, the model is not told of the tool.
    A call still runs, and can say what is missing."""

    def __post_init__(self) -> None:
        if self.parameters is None:
            # A type that is not defined yet is checked when the kernel takes the tool.
            with suppress(NameError), checking(f"The tool {self.name!r}"):
                _check_parameters(self.run)


@overload
def tool(run: Callable[..., Any], /) -> Tool: ...
@overload
def tool(
    *,
    name: str | None = None,
    effects: Effects | None = None,
    preview: Callable[..., str | Awaitable[str]] | None = None,
    upfront: bool = False,
    concurrent: bool = False,
) -> Callable[[Callable[..., Any]], Tool]: ...
def tool(run: Callable[..., Any] | None = None, /, *, name: str | None = None, **rest: Any) -> Any:
    """Make a `Tool` of a function. Its docstring is the description that the model reads."""

    def decorate(run: Callable[..., Any]) -> Tool:
        offered = tuple(getattr(run, "harmless_when", ()))
        return Tool(name or run.__name__, inspect.getdoc(run) or "", run, offered=offered, **rest)

    return decorate if run is None else decorate(run)


def is_session(parameter: inspect.Parameter) -> bool:
    """By its type, so that a tool can also have an argument `session: str`."""
    if parameter.annotation is parameter.empty:
        return parameter.name == "session"
    name = getattr(parameter.annotation, "__name__", str(parameter.annotation))
    return re.fullmatch(r"['\"]?(\w+\.)*Session['\"]?", name) is not None


def type_and_default(function: Callable[..., Any], parameter: inspect.Parameter) -> tuple[Any, Any]:
    written = Any if parameter.annotation is parameter.empty else parameter.annotation
    hints = get_type_hints(
        SimpleNamespace(__annotations__={"it": written}),
        getattr(inspect.unwrap(function), "__globals__", {}),
        include_extras=True,
    )
    default = NODEFAULT if parameter.default is parameter.empty else parameter.default
    return with_field(hints["it"], default)


@lru_cache(maxsize=1024)
def _check_parameters(run: Callable[..., Any]) -> None:
    """It builds no schema, since every tool that is loaded pays for it."""
    try:
        parameters = inspect.signature(run).parameters.values()
    except ValueError:  # A built-in with no signature has no annotations either.
        return
    for parameter in parameters:
        if not is_session(parameter):
            with checking(f"its parameter {parameter.name!r}"):
                require_enforceable(type_and_default(run, parameter)[0])
