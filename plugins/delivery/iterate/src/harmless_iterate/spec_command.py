"""`/spec`, `/spec show` and `/spec validate`"""

import re
from pathlib import Path

import click

from harmless_checks import run_checks
from harmless_core import write_whole
from harmless_hookspecs import CommandContext, ConfigError, HarmlessError, did_you_mean, printable
from harmless_plumbing import Shown, Verb

from . import documents
from .attending import working_session
from .changes import uncommitted
from .consulting import consult
from .critic import choose_critic, grade
from .documents import PREVIOUS_SPEC, SPEC
from .settings import IterateSettings
from .specs import Spec, load_spec, parse_spec, spec_text

_DUTY = """\
You turn a short intent into a spec for this project. Look at as much of the project as you need. \
Aim at all that a user would want from the intent, and say what and why. Leave how to whoever \
builds it. Reply with the spec alone, in Markdown: a title, then the headings "## Goal", \
"## User outcomes", "## Scope", "## Done criteria" and "## Open questions". The done criteria are \
a list of three to ten statements, each of which a reader of the files could find true or false."""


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
