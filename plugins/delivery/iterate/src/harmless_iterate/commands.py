"""`/iterate`, `/auto` and `/spec`."""

import math
import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import click

from harmless_checks import run_checks
from harmless_core import write_whole
from harmless_hookspecs import (
    CommandContext,
    ConfigError,
    Event,
    HarmlessError,
    Notice,
    Session,
    did_you_mean,
    one_line,
    printable,
    replace,
    require_plugin,
)
from harmless_plumbing import Shown, Verb, json_option, stacked

from . import documents
from .changes import uncommitted
from .critic import choose_critic, consult, grade
from .documents import PREVIOUS_SPEC, SPEC, Spec, load_spec, parse_spec, spec_text
from .loop import Loop
from .runs import EXIT_CODES, Terms, summary
from .settings import MOST_AUTO_ROUNDS, MOST_ROUNDS, RUN_BUDGET, IterateSettings

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
_LONGEST_TITLE = 60
_SPAN = r"([0-9]{1,6}(?:\.[0-9]+)?)([smhd])"
_DUTY = """\
You turn a short intent into a spec for this project. Look at as much of the project as you need. \
Aim at all that a user would want from the intent, and say what and why. Leave how to whoever \
builds it. Reply with the spec alone, in Markdown: a title, then the headings "## Goal", \
"## User outcomes", "## Scope", "## Done criteria" and "## Open questions". The done criteria are \
a list of three to ten statements, each of which a reader of the files could find true or false."""


@asynccontextmanager
async def working_session(context: CommandContext, *, quiet: bool) -> AsyncIterator[Session]:
    context.require_project()
    session = await context.ensure_session()
    require_plugin(session.harness, "subagents")
    if session.busy or session.state(RUN_BUDGET).get():
        raise HarmlessError("The session is at work. Wait for that or interrupt it first.")
    if not context.in_shell:  # A frontend shows its events.
        yield session
        return

    def hear(_: Session, event: Event) -> None:
        # At once, or a warning about the first round would follow the verdict on the last.
        if isinstance(event, Notice) and not quiet:
            context.print(printable(event.text))
        elif isinstance(event, Notice) and event.level != "info":
            context.harness.warn(event.text)

    stop = session.subscribe(hear)
    try:
        yield session
    finally:
        stop()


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


@click.command(options_metavar="[OPTIONS]", cls=Verb)
@click.argument("words", nargs=-1, metavar="INTENT | show | validate")
@click.option("--export", metavar="PATH", help="Write the draft to this new file instead.")
async def spec(
    context: CommandContext, words: tuple[str, ...], export: str | None, as_json: bool
) -> Shown:
    """Draft a spec from INTENT, `show` it, or `validate` the work against its done criteria."""
    context.require_project()
    intent, verbs = " ".join(words).strip(), {"show": _show, "validate": _validate}
    if verb := verbs.get(intent.lower()):
        if export:
            raise ConfigError("--export goes with an intent, for a new draft.")
        return await verb(context, as_json)
    if len(intent.split()) < 2:
        guess = did_you_mean(intent, verbs)
        raise ConfigError(f"Say in a few words what you want, or `show` or `validate`.{guess}")
    return await _draft(context, intent, export, as_json)


async def _draft(context: CommandContext, intent: str, export: str | None, as_json: bool) -> Shown:
    async with working_session(context, quiet=as_json) as session:
        path = session.resolve(export) if export else documents.own_file(session.cwd, SPEC)
        previous = None if export else documents.own_file(session.cwd, PREVIOUS_SPEC)
        if export and path.exists():
            raise ConfigError(f"{export} exists. Name a new file.")
        prompt = f"Write the spec for this intent:\n\n{intent}"
        made = await consult(session, "spec writer", _DUTY, prompt, _parse_draft, "inherit")
    said = f"Saved as {export}." if export else f"Saved as {SPEC}. `/auto --spec` works to it."
    try:
        if previous and path.is_file():
            write_whole(previous, path.read_bytes())
            documents.keep_out_of_git(session.cwd)
            said += f" The one before is now {PREVIOUS_SPEC}."
        documents.write(path, made.text)
    except OSError as error:
        context.print(printable(made.text))
        raise HarmlessError(f"The draft above was not saved as {path}: {error.strerror}.") from None
    return Shown(_data(made, path), f"{made.text}\n\n{said}")


def _parse_draft(text: str) -> Spec:
    text = text.replace("\r\n", "\n").strip()
    fenced = re.fullmatch(r"(`{3,})(?:markdown|md)?\n(.*)\n\1", text, re.DOTALL)
    return parse_spec(fenced[2] if fenced else text)


async def _show(context: CommandContext, as_json: bool) -> Shown:
    root = context.session.cwd if context.session else context.harness.project
    data = _data(load_spec(root), root / SPEC) if as_json else None
    return Shown(data, spec_text(root).strip())


async def _validate(context: CommandContext, as_json: bool) -> Shown:
    async with working_session(context, quiet=as_json) as session:
        wanted, critic = load_spec(session.cwd), await choose_critic(session)
        verify = session.harness.settings(IterateSettings).verify
        checks = await run_checks(session) if verify else []
        given = await grade(session, critic, wanted, (), await uncommitted(session), checks)
    if given.problem:
        raise HarmlessError(f"{given.problem} Try again, or set iterate.critic to another model.")
    text = f"{given.explain()}\n\n{given.met} of {len(given.criteria)} criteria are met."
    data = {"done": given.holds, "criteria": given.criteria, "checks": given.checks}
    return Shown(data | {"feedback": given.feedback}, text, 0 if given.holds else 1)


def _data(found: Spec, path: Path) -> dict[str, object]:
    return {"path": path, "goal": found.goal, "criteria": found.criteria, "text": found.text}
