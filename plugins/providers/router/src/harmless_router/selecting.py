"""Asking a model which tier a task needs."""

import asyncio
import re

from harmless_hookspecs import (
    TIERS,
    HarmlessError,
    Request,
    Session,
    Tier,
    UserMessage,
    Value,
    replace,
)

from .consent import resolve
from .settings import settings_of

_LONGEST_TASK = 6000
_LONGEST_REASON = 160
_INSTRUCTIONS = """\
You decide which class of model a coding agent needs for a task. Do not do the task.

fast: a question about a fact, a look-up, a rename or another small mechanical edit.
balanced: an ordinary feature, fix or test.
reasoning: design, hard debugging, concurrency, security, or a change across many parts.

The agent is on {current} now. Keep that if the message only continues earlier work.
Reply with one line: the class, a colon, and a reason of a few words."""


class Selection(Value, frozen=True):
    tier: Tier
    reason: str


async def select_tier(session: Session, task: str, current: Tier) -> Selection:
    """Raises `HarmlessError` if the selector gives no clear answer."""
    harness = session.harness
    settings = settings_of(harness)
    chosen = await resolve(session, "selector" if settings.reference("selector") else "fast")
    request = Request(
        [UserMessage(harness.scrub(task)[:_LONGEST_TASK])],
        system=_INSTRUCTIONS.format(current=current),
    )
    if chosen:
        request = replace(request, model=await harness.find_model(chosen))
    try:
        async with asyncio.timeout(settings.timeout):
            reply = await session.complete(request, role="selector")
    except TimeoutError:
        raise HarmlessError(
            f"The selector took over {settings.timeout:g} s. Raise router.timeout, or name a "
            "quicker model in router.roles.selector."
        ) from None
    found = re.match(rf"\W*({'|'.join(TIERS)})[^\w\s:.-]* *(?:[:.\n-]|$)(.*)", reply.text, re.I)
    if not found:
        raise HarmlessError(
            f"The selector {reply.model} named no tier: {reply.text[:80]!r}. "
            "Name an abler model in router.roles.selector."
        )
    tier = next(tier for tier in TIERS if tier == found[1].casefold())
    return Selection(tier, found[2].strip(" *.\r")[:_LONGEST_REASON])
