"""`harmless identity`"""

import click

from harmless_core import ListingGroup
from harmless_hookspecs import CommandContext, Harness, printable
from harmless_plumbing import json_option

from .definitions import Identity, find_identity, list_identities
from .settings import NONE, current_identity


@click.group(cls=ListingGroup)
def identity() -> None:
    """List identities, and choose the default one."""


@identity.command("list")
@json_option
@click.pass_obj
async def list_all(context: CommandContext, as_json: bool) -> None:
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
    context.show(rows, printable("\n".join(lines)), as_json=as_json)


@identity.command()
@click.argument("name")
@json_option
@click.pass_obj
def show(context: CommandContext, name: str, as_json: bool) -> None:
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
    context.show(row, printable(text), as_json=as_json)


@identity.command()
@click.argument("name")
@click.pass_obj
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
    shared = await harness.reopen(harness.project, overlay=None)
    try:
        shared.save_setting("identities.use", name)
    finally:
        await shared.close()


def _row(one: Identity, current: str | None) -> dict[str, object]:
    fields = ("name", "description", "tier", "remote_shell", "file", "folder")
    return {field: getattr(one, field) for field in fields} | {"current": one.name == current}
