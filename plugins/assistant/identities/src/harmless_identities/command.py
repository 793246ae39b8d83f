"""`harmless identity`"""

import click

from harmless_core import ListingGroup
from harmless_hookspecs import CommandContext, Harness
from harmless_plumbing import Shown, Verb

from .definitions import NONE, Identity, current_identity, find_identity, list_identities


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
