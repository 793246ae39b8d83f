"""A session's style."""

import re
from pathlib import Path

from harmless_hookspecs import ConfigError, Harness, OutputStyle, Session, StateKey, did_you_mean

DEFAULT = "default"
STYLE = StateKey[OutputStyle | None]("styles.chosen", OutputStyle | None, lambda: None)


def style_id(name: str) -> str:
    """`Code Review` and `code-review` are one style."""
    return re.sub(r"[\s_-]+", "-", name.strip().casefold())


async def all_styles(harness: Harness) -> dict[str, OutputStyle]:
    return await harness.hooks.merge("register_output_styles", OutputStyle, harness=harness)


async def find_style(harness: Harness, name: str) -> OutputStyle | None:
    """The style of this name or file name. None for `default`, which is no style."""
    if (wanted := style_id(name)) in ("", DEFAULT):
        return None
    styles = await all_styles(harness)
    if found := styles.get(name) or next(
        (style for style in styles.values() if style_id(style.name) == wanted), None
    ):
        return found
    near = [
        style.name
        for style in styles.values()
        if wanted in (style_id(style.name).rpartition(":")[2], style_id(Path(style.path).stem))
    ]
    if len(near) == 1:
        return styles[near[0]]
    if near:
        raise ConfigError(f"{name!r} could be {' or '.join(near)}. Give the whole name.")
    raise ConfigError(
        f"There is no output style {name!r:.100}.{did_you_mean(name, styles)} "
        "See `harmless style list`."
    )


def choose(session: Session, style: OutputStyle | None) -> None:
    """The text is saved, so a later change to the file leaves this session alone."""
    session.state(STYLE).set(style)
    session.refresh()
