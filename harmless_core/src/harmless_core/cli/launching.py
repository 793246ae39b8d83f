"""Choosing a frontend and starting it."""

from collections.abc import Iterable
from functools import partial
from typing import cast

from harmless_hookspecs import (
    ONE_SHOT,
    ConfigError,
    Event,
    Frontend,
    Harness,
    Launch,
    Notice,
    Session,
    did_you_mean,
    replace,
)

from ..config.core import CoreSettings
from ..plugins.dispatch import Dispatcher
from .terminal import complain, show


async def start_frontend(harness: Harness, launch: Launch, *, headless: bool) -> int:
    frontends = await _frontends(harness)
    name = harness.settings(CoreSettings).frontend
    # A favourite frontend in the settings does not take over a script's -p.
    if name and (not headless or harness.source_of("frontend") == "flag"):
        if name not in frontends:
            raise ConfigError(
                f"There is no frontend {name!r}.{did_you_mean(name, frontends)} "
                f"The frontends are: {', '.join(frontends) or 'none'}."
            )
        return await frontends[name].run(launch)
    if not headless and (frontend := _first(frontends.values(), "interactive")):
        return await frontend.run(launch)
    if launch.prompt is None and not headless:
        raise ConfigError(
            'No interactive frontend is installed. Run one turn with `harmless -p "PROMPT"`, '
            "or see `harmless --help`."
        )
    if not (frontend := _first(frontends.values(), "headless")):
        if launch.prompt is None:
            raise ConfigError('Give a prompt: harmless -p "PROMPT", or -p - to read it from stdin.')
        return await _bare_turn(launch, launch.prompt)
    if not headless:
        complain(launch.stderr, "No interactive frontend is installed, so this runs as -p.")
    return await frontend.run(launch)


async def find_frontend(harness: Harness, kind: str) -> Frontend | None:
    """For a command that hands the terminal over: the user's choice if it is of this kind."""
    chosen = harness.settings(CoreSettings).frontend
    frontends = (await _frontends(harness)).values()
    return _first(sorted(frontends, key=lambda frontend: frontend.name != chosen), kind)


async def _frontends(harness: Harness) -> dict[str, Frontend]:
    hooks = cast(Dispatcher, harness.hooks)

    async def run(plugin: str, frontend: Frontend, launch: Launch) -> int:
        with hooks.blaming(plugin, f"the frontend {frontend.name!r}", OSError, SystemExit):
            return await frontend.run(launch)

    won = await hooks.winners("register_frontends", Frontend, {"harness": harness})
    return {name: replace(pair[1], run=partial(run, *pair)) for name, pair in won.items()}


def _first(frontends: Iterable[Frontend], kind: str) -> Frontend | None:
    return next((frontend for frontend in frontends if frontend.kind == kind), None)


async def _bare_turn(launch: Launch, prompt: str) -> int:
    """What the kernel can do alone."""

    def hear(_: Session, event: Event) -> None:
        if isinstance(event, Notice):
            complain(launch.stderr, event.text)

    complain(
        launch.stderr,
        "No frontend plugin is loaded, so there is only the reply: no progress, output formats "
        "or approvals. Install or enable one; `harmless plugin list` shows what you have.",
    )
    session = await launch.open_session()
    session.subscribe(hear)
    session.state(ONE_SHOT).set(True)
    result = await session.prompt(prompt)
    if result.text:
        show(launch.stdout, result.text)
    if result.error:
        complain(launch.stderr, result.error)
    return result.exit_code
