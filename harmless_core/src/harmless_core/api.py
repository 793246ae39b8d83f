"""One turn from Python."""

import asyncio
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from harmless_hookspecs import ONE_SHOT, TurnResult

from .harness import Harness


def run(
    prompt: str, project: str | Path = ".", settings: Mapping[str, Any] | None = None
) -> TurnResult:
    """Do what `harmless -p` does. `settings` maps keys such as "permissions.mode" to values."""

    async def turn() -> TurnResult:
        async with Harness(project, settings=settings) as harness:
            session = await harness.new_session()
            session.state(ONE_SHOT).set(True)
            return await session.prompt(prompt)

    return asyncio.run(turn())
