"""`/review` and `harmless review`."""

import json

import click

from harmless_hookspecs import CommandContext, ConfigError, HarmlessError, Session, printable
from harmless_plumbing import Shown, Verb, json_option
from harmless_process import repository_root

from . import latest_review, listing
from .changes import read_changes
from .subjects import describe_subject

_LONGEST_SHOWN = 300_000
_REQUEST = (
    "Review {subject}. Get the diff from the tool review {arguments}, and read the code around it "
    "where you need to. Look for what these changes break: wrong behaviour, security holes, lost "
    "data, missing tests. Skip matters of taste, and edit nothing. Then call review with the same "
    "arguments and findings: a list of {{severity: high|medium|low, text, file, line}}, each "
    "saying what goes wrong and when, or [] if there are none."
)


@click.command()
@click.argument("focus", nargs=-1)
@click.option("--base", metavar="BRANCH", help="Review the commits made since leaving this branch.")
@click.option("--commit", metavar="COMMIT", help="Review one commit.")
@click.option("--path", metavar="PATH", help="Review only this file or folder.")
@click.option("--diff", is_flag=True, help="Show the diff, and ask no model.")
@click.option("--findings", is_flag=True, help="Show the session's saved findings.")
@json_option
@click.pass_obj
async def review(
    context: CommandContext,
    /,
    focus: tuple[str, ...],
    diff: bool,
    findings: bool,
    as_json: bool,
    **target: str | None,
) -> int:
    """Review uncommitted changes, a branch or a commit. FOCUS is what to look at most."""
    if findings:
        saved = latest_review(context.require_session())
        text = listing(saved) if saved else "This session has no review yet. /review makes one."
        context.show(saved, text, as_json=as_json)
        return 0
    context.require_project()
    arguments = {name: value for name, value in target.items() if value is not None}
    if empty := [name for name, value in arguments.items() if not value.strip()]:
        raise ConfigError(f"--{empty[0]} is empty. Give it a value, or leave it out.")
    session = await context.ensure_session()
    subject = describe_subject(target["base"], target["commit"])
    changes = await session.call("review", arguments)
    if changes.is_error:
        raise HarmlessError(changes.text.removeprefix("Error: "))
    if diff:
        data = {"subject": subject, "files": changes.details["files"], "diff": changes.text}
        context.show(data, printable(changes.text), as_json=as_json)
        return 0
    if not changes.details["files"]:
        hint = "" if arguments else "\nFor what is committed, give --base BRANCH or --commit HEAD."
        context.show(None, printable(changes.text) + hint, as_json=as_json)
        return 0
    request = _REQUEST.format(subject=subject, arguments=json.dumps(arguments))
    if focus:
        request += f"\n\nLook most at this: {' '.join(focus)}"
    session.title = session.title or f"Review of {subject}"
    return await _ask_model(context, session, request, as_json)


@click.command(cls=Verb)
@click.option("--base", metavar="BRANCH", help="Show the commits made since leaving this branch.")
async def diff(context: CommandContext, path: str | None, base: str | None) -> Shown:
    """Show the uncommitted changes, new files too."""
    context.require_project()
    session = await context.ensure_session()
    if not repository_root(session.cwd):
        raise HarmlessError("This is no git repository. `/checkpoints` shows what turns changed.")
    changes = await read_changes(session, base, None, path, 0, _LONGEST_SHOWN)
    text, files = context.harness.scrub(changes.text), changes.details["files"]
    return Shown({"files": files, "diff": text}, text if files else text.replace(" to review", ""))


async def _ask_model(context: CommandContext, session: Session, request: str, as_json: bool) -> int:
    earlier = latest_review(session)
    result = await session.prompt(request)
    saved = latest_review(session)
    if saved and saved != earlier:
        context.show(saved, listing(saved), as_json=as_json)
    elif result.outcome == "done":
        raise HarmlessError(f"The model saved no findings. It said: {printable(result.text)}")
    if result.error and not context.session:  # A frontend has shown it already.
        failure = HarmlessError(result.error)
        failure.exit_code = result.exit_code
        raise failure
    return result.exit_code
