"""Our tools as each family of models knows them, and calls in any agent's spelling."""

import re
from collections.abc import Awaitable, Callable, Mapping
from typing import Literal

from harmless_hookspecs import (
    ConfigError,
    Prompt,
    Record,
    Session,
    Settings,
    Tool,
    ToolCall,
    ToolResult,
    hookimpl,
    replace,
    when,
)

from .frames import laid_out
from .offers import OFFERS, Offer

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
    tools, sent = await session.tools(), {spec.name for spec in prompt.tools}
    chosen = [o for o in offers if sent.intersection(o.replaces) and _describes(o, tools)]
    replaced = {name for offer in chosen for name in offer.replaces}
    others = (spec for spec in prompt.tools if spec.name not in replaced)
    return replace(prompt, tools=(*(offer.spec for offer in chosen), *others))


@hookimpl
async def translate_call(session: Session, call: ToolCall) -> ToolCall:
    from .translating import translate  # noqa: PLC0415  # The first request need not wait for it.

    return translate(session, await session.tools(), call)


@hookimpl
@when(tool=["run_shell", "shell_output", "shell_input"])
async def around_tool(
    call: ToolCall, run: Callable[[], Awaitable[ToolResult]]
) -> ToolResult | None:
    return laid_out(call.spelling, await run()) if call.spelling else None


async def _family(session: Session) -> str:
    if (chosen := session.harness.settings(DialectSettings).offer) != "auto":
        return chosen
    try:
        name = (await session.model()).name.lower()
    except ConfigError:  # Listing the tools needs no model, and a turn reports it.
        return ""
    return next((family for family, sign in _FAMILIES.items() if re.search(sign, name)), "")


def _describes(offer: Offer, tools: Mapping[str, Tool]) -> bool:
    """Another plugin may have won our tool's name, or have a tool with theirs."""
    own = tools.get(offer.spec.stands_for or "")
    return bool(own and own.plugin == offer.plugin and tools.get(offer.spec.name, own) is own)
