"""`harmless secrets`."""

import os

import click

from harmless_core import ListingGroup
from harmless_hookspecs import CommandContext, ConfigError, ToolError, columns, did_you_mean
from harmless_plumbing import Shown, Verb

from . import inventory_of
from .requesting import share, shown, wanted
from .sharing import read_shared, record_of, save_shared


@click.group(cls=ListingGroup)
def secrets() -> None:
    """See which secrets commands go without, and share some."""


@secrets.command("list", cls=Verb)
async def list_secrets(context: CommandContext) -> Shown:
    """List what is withheld and what is shared. No value is shown."""
    session = await context.ensure_session()
    inventory = inventory_of(session)
    inventory.stale = True
    shared = read_shared(context.harness)
    withheld, holdings = await inventory.withheld(session.cwd), inventory.holdings()
    states = {
        **dict.fromkeys(holdings, "tracked"),
        **dict.fromkeys((*withheld.variables, *withheld.stand_ins.keys() & holdings), "withheld"),
        **dict.fromkeys(filter(os.path.exists, withheld.hidden), "hidden"),
        **dict.fromkeys(shared.names, "shared"),
    }
    data, rows = [], []
    for name, state in sorted(states.items(), key=lambda item: (os.path.isabs(item[0]), item[0])):
        inside = [each.name for each in holdings[name].secrets] if name in holdings else []
        inside = list(dict.fromkeys(inside))
        kind = "file" if os.path.isabs(name) else "variable"
        data.append({"name": name, "kind": kind, "state": state, "holds": inside})
        remark = " (git tracks it, so commands can read it)" * (state == "tracked")
        rows.append((state, shown(session, [name]), ", ".join(inside) + remark))
    advice = "To let this project's commands have one: harmless secrets share NAME"
    text = f"{columns(rows)}\n\n{context.harness.hint(advice)}" if rows else "No secret was found."
    return Shown(data, text)


@secrets.command("share", cls=Verb)
@click.argument("names", nargs=-1, required=True)
async def share_secrets(context: CommandContext, names: tuple[str, ...]) -> None:
    """Let this project's commands have these variables and files. Output stays masked."""
    session = await context.ensure_session()
    try:
        new = await wanted(inventory_of(session), session, names)
    except ToolError as error:
        raise ConfigError(str(error)) from None
    share(session, new)
    context.print(f"Shared with this project: {shown(session, new)}" if new else "Already shared.")


@secrets.command(cls=Verb)
@click.option("--all", "everything", is_flag=True, help="Withhold all that was shared.")
async def forget(context: CommandContext, names: tuple[str, ...], everything: bool) -> None:
    """Withhold shared variables and files again."""
    if everything == bool(names):
        raise ConfigError("Name the variables and files to withhold again, or pass --all.")
    if everything:
        record_of(context.harness).path.unlink(missing_ok=True)
        context.print("This project's commands get no secret.")
        return
    session = await context.ensure_session()
    shared = read_shared(context.harness).names
    meant = [name if name in shared else str(session.resolve(name)) for name in names]
    for name, each in zip(names, meant, strict=True):
        if each not in shared:
            known = [shown(session, [other]) for other in shared]
            raise ConfigError(
                f"{name!r} is not shared, and nothing was changed.{did_you_mean(name, known)} "
                "See `harmless secrets`."
            )
    save_shared(context.harness, set(shared) - set(meant))
    context.print(f"Withheld again: {shown(session, meant)}")
