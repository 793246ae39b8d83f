"""`harmless plugin new`"""

import click

from harmless_hookspecs import CommandContext

from .making import checked_name, make_package, next_steps


@click.command()
@click.argument("name")
@click.argument("folder", required=False, type=click.Path())
@click.pass_obj
def new(context: CommandContext, name: str, folder: str | None) -> None:
    """Start a Python plugin: a package with a tool and its tests.

    It is made in FOLDER, which is harmless-NAME unless you name another.
    """
    name = checked_name(context.harness, name)
    target = make_package(context.harness, name, folder or f"harmless-{name}")
    context.print(next_steps(context.harness, name, target))
