"""`harmless person`"""

import click

from harmless_hookspecs import CommandContext
from harmless_plumbing import Shown, Verb
from harmless_team import Store, find_row

from .asking import answer_row, ask_person, has_sender, without_secrets
from .directory import Person, add_person, find_person, list_people, remove_person


def _shown(who: Person, text: str) -> Shown:
    return Shown(_facts(who), text)


def _facts(who: Person) -> dict[str, str]:
    return {"name": who.name, "address": who.address, "channel": who.channel}


@click.group()
def person() -> None:
    """Record the people whom a team can ask, and ask them on Slack."""


@person.command(cls=Verb)
def add(context: CommandContext, rig: str, name: str, channel: str) -> Shown:
    """Record a person, and the Slack channel that reaches them."""
    who = add_person(Store.of(context), rig, name, channel)
    return _shown(who, f"Recorded {who.address}, in #{who.channel}.")


@person.command("list", cls=Verb)
def list_all(context: CommandContext, rig: str) -> Shown:
    """List a rig's people."""
    people = list_people(Store.of(context), rig)
    return Shown(list(map(_facts, people)), (who.name for who in people))


@person.command("show", cls=Verb)
def show_one(context: CommandContext, rig: str, name: str) -> Shown:
    """Show a person's address and channel."""
    who = find_person(Store.of(context), rig, name)
    return _shown(who, f"{who.address}  #{who.channel}")


@person.command(cls=Verb)
def remove(context: CommandContext, rig: str, name: str) -> Shown:
    """Forget a person. Their rows stay."""
    who = remove_person(Store.of(context), rig, name)
    return _shown(who, f"Forgot {who.address}. Their rows stay.")


@person.command(cls=Verb)
@click.option("--about", default="", metavar="ROW", help="A parked row that the answer resolves.")
async def ask(context: CommandContext, rig: str, name: str, question: str, about: str) -> Shown:
    """Open a row that asks a person, and post the question to their channel."""
    asked = await ask_person(context.harness, rig, name, question, about=about)
    row = asked.row
    failed = has_sender(context.harness) and not asked.posted
    return Shown(row, f"Row {row.id} asks {row.seat}.\n{asked.receipt}", int(failed))


@person.command(cls=Verb)
def answer(context: CommandContext, rig: str, row: str, text: str) -> Shown:
    """Close a question with its answer, and resolve the row that is parked on it."""
    team = Store.of(context).change(rig, answer_row, row, without_secrets(context.harness, text))
    question = find_row(team, row)
    lines = [f"Row {row} is answered."]
    if question.follows:
        lines.append(f"Row {question.follows} is {find_row(team, question.follows).state}.")
    return Shown(question, " ".join(lines))
