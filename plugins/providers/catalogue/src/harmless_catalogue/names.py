"""A model's name with no connection, as scripts for other agents give it."""

import os
from collections.abc import Collection
from contextlib import suppress

from harmless_hookspecs import ConfigError, HarmlessError, Harness
from harmless_wire import bare_name, maker_of, newest_of_line, vendor_models

_LINES = {"haiku": "fast", "sonnet": "balanced", "opus": "reasoning", "fable": "reasoning"}
"""Claude Code's names, each with the tier that stands for it."""


async def resolve(harness: Harness, typed: str, usual: str | None) -> str | None:
    """The usual connection comes first: the user has chosen to send the project there."""
    name = typed.removesuffix("[1m]").replace("opusplan", "sonnet")  # As it is outside plan mode.
    line = name.lower() if name.lower() in _LINES else None
    if pinned := line and os.environ.get(f"ANTHROPIC_DEFAULT_{line.upper()}_MODEL"):
        name, line = pinned, None
    maker = "anthropic" if line or pinned else maker_of(name)
    connections = await harness.connections()
    makers = [key for key, each in connections.items() if maker and each.provider == maker]
    at_maker = _among(name, line, vendor_models(maker or "", harness.data_dir)) if line else name
    if usual in makers:
        return f"{usual}/{at_maker}"
    with suppress(HarmlessError):
        listed = [model.name for model in await harness.list_models(usual)] if usual else []
        if found := _among(name, line, listed):
            return f"{usual}/{found}"
    with suppress(HarmlessError):  # No plugin may know of tiers.
        tier = line and await harness.hooks.first("find_tier", harness=harness, tier=_LINES[line])
        if tier:
            return str(tier[0])
    for connection in makers:
        if await harness.credential(connection):
            return f"{connection}/{at_maker}"
    if makers and (line or any(map(str.isdigit, name))):
        raise ConfigError(
            f"No connection that is set up has the model {typed!r}. Run `harmless login "
            f"{makers[0]}`, or name another as CONNECTION/MODEL: `harmless models` lists them."
        )
    return None


def _among(name: str, line: str | None, names: Collection[str]) -> str | None:
    if name in names:
        return name
    if line:
        return newest_of_line(f"claude-{line}", names)
    return min((n for n in names if bare_name(n) == bare_name(name)), key=len, default=None)
