"""`/iterate` and `/auto`"""

import math
import re
from collections.abc import Callable
from typing import Any

import click

from harmless_hookspecs import (
    CommandContext,
    ConfigError,
    Session,
    one_line,
    replace,
    require_plugin,
)
from harmless_plumbing import json_option, stacked

from .attending import working_session
from .loop import Loop
from .reports import summary
from .runs import EXIT_CODES, Terms
from .settings import MOST_AUTO_ROUNDS, MOST_ROUNDS, IterateSettings
from .specs import Spec, load_spec

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
_LONGEST_TITLE = 60
_SPAN = r"([0-9]{1,6}(?:\.[0-9]+)?)([smhd])"


class _Number(click.FloatRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not math.isfinite(number := super().convert(value, param, ctx)):
            self.fail(f"{value} is not a finite number.", param, ctx)
        return number


def _loop_options(most: int) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    return stacked(
        click.argument("goal", nargs=-1),
        click.option("--spec", "from_spec", is_flag=True, help="Work to .harmless/spec.md."),
        click.option("--max", "rounds", type=click.IntRange(1, most), help="The most rounds."),
        click.option("--threshold", type=_Number(0, 10), metavar="X", help="The score to reach."),
        click.option("--critic", metavar="MODEL", help="CONNECTION/MODEL or a tier, to grade."),
        click.option("--verify/--no-verify", default=None, help="Run the checks in each round."),
        json_option,
    )


@click.command()
@_loop_options(MOST_ROUNDS)
@click.pass_obj
async def iterate(
    context: CommandContext, /, as_json: bool, rounds: int | None, **rest: Any
) -> int:
    """Work on GOAL in rounds, until a separate critic's scores reach the threshold."""
    rounds = rounds or context.harness.settings(IterateSettings).rounds
    async with working_session(context, quiet=as_json) as session:
        return await _run(context, session, _terms(session, rounds, **rest), as_json)


@click.command()
@_loop_options(MOST_AUTO_ROUNDS)
@click.option("--budget", type=_Number(0, min_open=True), metavar="USD", help="The most to spend.")
@click.option("--deadline", metavar="TIME", help="The longest to run, such as 45m or 1h30m.")
@click.pass_obj
async def auto(
    context: CommandContext,
    /,
    as_json: bool,
    rounds: int | None,
    budget: float | None,
    deadline: str | None,
    **rest: Any,
) -> int:
    """Work on GOAL or the spec unattended, in graded rounds, and leave a report."""
    settings = context.harness.settings(IterateSettings)
    deadline = settings.deadline if deadline is None else deadline
    seconds = None if deadline is None else _seconds(deadline)
    async with working_session(context, quiet=as_json) as session:
        terms = _terms(session, rounds or settings.auto_rounds, **rest)
        terms = replace(terms, budget=budget or settings.budget, seconds=seconds, unattended=True)
        return await _run(context, session, terms, as_json)


def _terms(
    session: Session,
    rounds: int,
    *,
    goal: tuple[str, ...],
    from_spec: bool,
    threshold: float | None,
    critic: str | None,
    verify: bool | None,
) -> Terms:
    settings, typed = session.harness.settings(IterateSettings), " ".join(goal).strip()
    if bool(typed) == from_spec:
        raise ConfigError("Give either a goal or --spec, which takes it from .harmless/spec.md.")
    verify = settings.verify if verify is None else verify
    if verify:
        require_plugin(session.harness, "checks")
    spec = load_spec(session.cwd) if from_spec else Spec(typed)
    threshold = settings.threshold if threshold is None else threshold
    return Terms(spec, threshold, rounds, verify, critic)


async def _run(context: CommandContext, session: Session, terms: Terms, as_json: bool) -> int:
    if not (session.title or session.turns):  # Or it would be listed by the markup of our prompt.
        session.title = one_line(terms.spec.goal, _LONGEST_TITLE)
    loop = Loop(session, terms)
    try:
        return EXIT_CODES[(await loop.go()).ending]
    finally:
        if loop.run.ending != "running":
            context.show(loop.run, summary(loop.run), as_json=as_json)


def _seconds(text: str) -> float:
    packed = "".join(text.lower().split())
    spans = re.findall(_SPAN, packed) if re.fullmatch(f"(?:{_SPAN})+", packed) else []
    if not (seconds := sum(float(count) * _UNITS[unit] for count, unit in spans)):
        raise ConfigError(f"The deadline {text!r} is no length of time. Write 90s, 45m or 1h30m.")
    return seconds
