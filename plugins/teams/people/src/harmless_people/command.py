"""`harmless person`"""

import click

from harmless_hookspecs import CommandContext
from harmless_plumbing import json_option
from harmless_team import Store, find_row, show

from .asking import ask_person, has_sender, without_secrets
from .directory import Person, add_person, find_person, list_people, remove_person
from .questions import answer_row

_rig, _name = click.argument("rig"), click.argument("name")


def _show(context: CommandContext, who: Person, text: str, as_json: bool) -> None:
    show(context, _facts(who), text, as_json)


def _facts(who: Person) -> dict[str, str]:
    return {"name": who.name, "address": who.address, "channel": who.channel}


@click.group()
def person() -> None:
    """Record the people whom a team can ask, and ask them on Slack."""


@person.command()
@_rig
@_name
@click.argument("channel")
@json_option
@click.pass_obj
def add(context: CommandContext, rig: str, name: str, channel: str, as_json: bool) -> None:
    """Record a person, and the Slack channel that reaches them."""
    who = add_person(Store.of(context), rig, name, channel)
    _show(context, who, f"Recorded {who.address}, in #{who.channel}.", as_json)


@person.command("list")
@_rig
@json_option
@click.pass_obj
def list_all(context: CommandContext, rig: str, as_json: bool) -> None:
    """List a rig's people."""
    people = list_people(Store.of(context), rig)
    show(context, list(map(_facts, people)), (who.name for who in people), as_json)


@person.command("show")
@_rig
@_name
@json_option
@click.pass_obj
def show_one(context: CommandContext, rig: str, name: str, as_json: bool) -> None:
    """Show a person's address and channel."""
    who = find_person(Store.of(context), rig, name)
    _show(context, who, f"{who.address}  #{who.channel}", as_json)


@person.command()
@_rig
@_name
@json_option
@click.pass_obj
def remove(context: CommandContext, rig: str, name: str, as_json: bool) -> None:
    """Forget a person. Their rows stay."""
    who = remove_person(Store.of(context), rig, name)
    _show(context, who, f"Forgot {who.address}. Their rows stay.", as_json)


@person.command()
@_rig
@_name
@click.argument("question")
@click.option("--about", default="", metavar="ROW", help="A parked row that the answer resolves.")
@json_option
@click.pass_obj
async def ask(
    context: CommandContext, rig: str, name: str, question: str, about: str, as_json: bool
) -> int:
    """Open a row that asks a person, and post the question to their channel."""
    asked = await ask_person(context.harness, rig, name, question, about=about)
    row = asked.row
    show(context, row, f"Row {row.id} asks {row.seat}.\n{asked.receipt}", as_json)
    return 1 if has_sender(context.harness) and not asked.posted else 0


@person.command()
@_rig
@click.argument("row")
@click.argument("text")
@json_option
@click.pass_obj
def answer(context: CommandContext, rig: str, row: str, text: str, as_json: bool) -> None:
    """Close a question with its answer, and resolve the row that is parked on it."""
    team = Store.of(context).change(rig, answer_row, row, without_secrets(context.harness, text))
    question = find_row(team, row)
    lines = [f"Row {row} is answered."]
    if question.follows:
        lines.append(f"Row {question.follows} is {find_row(team, question.follows).state}.")
    show(context, question, " ".join(lines), as_json)
