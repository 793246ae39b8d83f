"""`harmless identity` and `harmless onboard`."""

import json
import re
import unicodedata

import click

from harmless_core import ListingGroup, write_private
from harmless_hookspecs import (
    CommandContext,
    ConfigError,
    HarmlessError,
    Harness,
    Question,
    Request,
    UserMessage,
    Value,
    printable,
)
from harmless_plumbing import Shown, Verb

from .definitions import (
    NONE,
    Identity,
    check_name,
    current_identity,
    definitions_folder,
    find_identity,
    is_taken,
    list_identities,
)

_LONGEST_ANSWER = 500
_LONGEST_PERSONA = 8_000
_DRAFTING = (
    "Write the persona of an assistant for the business that the user describes. Address the "
    'assistant as "you". In under 200 words of plain text, say whom it works for, what it helps '
    "with, its tone, and when it must ask a person. Invent no facts about the business. "
    "Reply with the persona alone."
)


@click.group(cls=ListingGroup)
def identity() -> None:
    """List identities, and choose the default one."""


@identity.command("list", cls=Verb)
async def list_all(context: CommandContext) -> Shown:
    """List the identities. The one in use has a star."""
    found, current = await list_identities(context.harness), current_identity(context.harness)
    width = max((len(one.name) for one in found), default=0)
    lines = [
        f"{'*' if one.name == current else ' '} {one.name:<{width}}  {one.description}".rstrip()
        for one in found
    ]
    if current is None:
        lines.append("\nNone is in use. Try `harmless --identity NAME` or `harmless onboard`.")
    rows = [_row(one, current) for one in found]
    return Shown(rows, "\n".join(lines))


@identity.command(cls=Verb)
def show(context: CommandContext, name: str) -> Shown:
    """Show an identity's persona, and where its files are."""
    one = find_identity(context.harness, name)
    text = (
        f"{one.name}: {one.description}\n"
        f"File: {one.file}\n"
        f"Folder: {one.folder}\n"
        f"Tier: {one.tier or 'none'}\n\n"
        f"{one.persona}"
    )
    row = _row(one, current_identity(context.harness)) | {"persona": one.persona}
    return Shown(row, text)


@identity.command(cls=Verb)
async def use(context: CommandContext, name: str) -> None:
    """Make NAME the default identity. With `none`, have no default."""
    if name.strip().lower() == NONE:
        await save_default(context.harness, None)
        context.print("There is no default identity, from the next start on.")
    else:
        name = find_identity(context.harness, name).name
        await save_default(context.harness, name)
        context.print(f"The default identity is {name}, from the next start on.")


async def save_default(harness: Harness, name: str | None) -> None:
    """In the shared settings, since an identity's own are read only after it is chosen."""
    async with await harness.reopen(harness.project, overlay=None) as shared:
        shared.save_setting("identities.use", name)


def _row(one: Identity, current: str | None) -> dict[str, object]:
    fields = ("name", "description", "tier", "remote_shell", "file", "folder")
    return {field: getattr(one, field) for field in fields} | {"current": one.name == current}


class Interview(Value, frozen=True):
    business: str
    does: str
    role: str
    tone: str

    def template(self) -> str:
        return (
            f"You are the assistant of {self.business}.\n"
            f"What it does: {self.does}\n"
            f"The user's role there: {self.role}\n"
            f"Your tone: {self.tone}\n\n"
            "Help with the everyday work of that role. Search your memory for facts about the "
            "business, and remember the lasting ones that you learn. Never invent a price, a "
            "policy or a promise: ask. Show the user anything that would go out in their name."
        )


@click.command()
@click.option("--business", help="The name of the business or organisation.")
@click.option("--does", help="What it does.")
@click.option("--role", help="Your role in it.")
@click.option("--tone", help="How the assistant should sound.")
@click.option("--name", help="The identity's name. By default it is made from the business's.")
@click.option("--no-ai", is_flag=True, help="Fill in a template, and ask no model.")
@click.option("--no-default", is_flag=True, help="Leave the default identity as it is.")
@click.pass_obj
async def onboard(
    context: CommandContext, /, name: str | None, no_ai: bool, no_default: bool, **given: str | None
) -> None:
    """Make an identity for a business, from a short interview."""
    harness = context.harness

    async def answer(key: str, question: str) -> str:
        return await _answer(context, key, question, given[key])

    business = await answer("business", "What is the business or organisation called?")
    name = _free_name(harness, name, business)
    interview = Interview(
        business,
        await answer("does", "What does it do?"),
        await answer("role", "What is your role there?"),
        await answer("tone", "How should the assistant sound? (such as: friendly, no jargon)"),
    )
    persona = (None if no_ai else await _draft(context, interview)) or interview.template()
    description = json.dumps(f"The assistant of {business}", ensure_ascii=False)
    text = f"---\ndescription: {description}\ntier: balanced\n---\n{persona}\n"
    path = definitions_folder(harness) / f"{_free_name(harness, name, business)}.md"
    write_private(path, text.encode(errors="replace"))
    context.print(printable(f"\n{persona}\n\nWrote {path}. Edit it as you like."))
    if not no_default:
        await save_default(harness, name)
        context.print(
            f"{name} is now the default, with sessions and memory of its own. "
            "`harmless identity use none` undoes that."
        )
    context.print(f"Next: harmless --identity {name}")


async def _answer(context: CommandContext, key: str, question: str, given: str | None) -> str:
    text = " ".join((given or "").split())
    while not text:
        answer = await context.ask(Question(question, (), person_only=True))
        if answer.by == "nobody":
            raise ConfigError(f"{question} Nobody answered, so nothing was made. Pass --{key}.")
        text = " ".join(answer.text.split())
    if len(text) > _LONGEST_ANSWER:
        raise ConfigError(
            f"The answer for --{key} is over {_LONGEST_ANSWER} characters. Shorten it."
        )
    return text


def _free_name(harness: Harness, name: str | None, business: str) -> str:
    if name is None:
        letters = unicodedata.normalize("NFKD", business.casefold()).encode("ascii", "ignore")
        name = "-".join(re.findall("[a-z0-9]+", letters.decode()))[:64].rstrip("-")
        if not name:
            raise ConfigError(f"No name can be made from {business!r}. Give one with --name.")
    if is_taken(harness, name := check_name(name.strip().lower())):
        raise ConfigError(f"There is already an identity {name!r}. Give another name with --name.")
    return name


async def _draft(context: CommandContext, interview: Interview) -> str | None:
    """None if the model fails, so that the answers are not lost."""
    facts = (
        f"Business: {interview.business}\nWhat it does: {interview.does}\n"
        f"My role: {interview.role}\nTone: {interview.tone}"
    )
    context.print("Drafting the persona...")
    try:
        session = await context.ensure_session()
        reply = await session.complete(Request([UserMessage(facts)], _DRAFTING))
        persona = printable(reply.text).strip()
        if not 0 < len(persona) <= _LONGEST_PERSONA:
            raise HarmlessError("Its draft was empty or too long.")
    except HarmlessError as error:
        context.print(f"The model wrote no persona, so the template is used. {error}")
        return None
    return persona
