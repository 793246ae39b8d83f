"""Our tools as each family of models knows them, and calls in any agent's spelling."""

import re
from collections.abc import Awaitable, Callable
from typing import Literal

from harmless_hookspecs import (
    ConfigError,
    Prompt,
    Record,
    Session,
    Settings,
    ToolCall,
    ToolResult,
    ToolSpec,
    hookimpl,
    replace,
    when,
)

from .frames import frame_of
from .offers import OFFERS, Offer
from .translating import translate

_FAMILIES = {
    "claude": r"claude|\b(?:opus|sonnet|haiku|fable)\b",
    "codex": r"gpt-(?:4\.1|[5-9]|oss)|codex|\bo[34]\b",
}


class DialectSettings(Record, frozen=True):
    offer: Literal["auto", "claude", "codex", "harmless"] = "auto"


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("dialects", DialectSettings, safe_keys=("offer",))]


@hookimpl(trylast=True)
async def shape_prompt(session: Session, prompt: Prompt) -> Prompt | None:
    """Last, so that other plugins choose among the tools by our names."""
    if not (offers := OFFERS.get(await _family(session))):
        return None
    tools, specs = await session.tools(), prompt.tools
    for offer in offers:
        own = tools.get(offer.spec.stands_for or "")
        # Another plugin may have won our tool's name, or have a tool with theirs.
        if own and own.plugin == offer.plugin and tools.get(offer.spec.name, own) is own:
            specs = _with(specs, offer)
    return replace(prompt, tools=specs)


@hookimpl
async def translate_call(session: Session, call: ToolCall) -> ToolCall:
    return translate(session, await session.tools(), call)


@hookimpl
@when(tool=["run_shell", "shell_output", "shell_input"])
async def around_tool(
    call: ToolCall, run: Callable[[], Awaitable[ToolResult]]
) -> ToolResult | None:
    if not call.spelling:
        return None
    result = await run()
    return replace(result, frame=frame_of(call.spelling.name, result))


async def _family(session: Session) -> str:
    if (chosen := session.harness.settings(DialectSettings).offer) != "auto":
        return chosen
    try:
        name = (await session.model()).name.lower()
    except ConfigError:  # Listing the tools needs no model, and a turn reports it.
        return ""
    return next((family for family, sign in _FAMILIES.items() if re.search(sign, name)), "")


def _with(specs: tuple[ToolSpec, ...], offer: Offer) -> tuple[ToolSpec, ...]:
    """The offer takes the place of what it replaces, if that was to be sent at all."""
    replaced = offer.replaces or (offer.spec.stands_for,)
    kept = [offer.spec if spec.name in replaced else spec for spec in specs]
    return tuple({spec.name: spec for spec in kept}.values())
