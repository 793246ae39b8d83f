"""`harmless plugin inspect|install|remove|restore`. Each imports its work when it runs."""

import os
from pathlib import Path

import click

from harmless_hookspecs import CommandContext, ConfigError, HarmlessError, Harness, did_you_mean
from harmless_plumbing import json_option

from .files import delete
from .installing import install_source, look_at
from .packages import lost_packages, package_named, remove_package, restore_package
from .sources import local_path, opened
from .values import Scope, checked_name, plugins_folder, scopes


@click.command()
@click.argument("source")
@json_option
@click.pass_obj
async def inspect(context: CommandContext, source: str, as_json: bool) -> None:
    """Show what a plugin holds. Nothing is installed or run.

    SOURCE is as for `install`, or the name of an installed bundle.
    """
    harness = context.harness
    if source.strip() and not local_path(harness, source).exists() and "/" not in source:
        source = next((str(path) for path in _copies(harness, source, None)), source)
    async with opened(harness, source) as found:
        context.show(*look_at(harness, found), as_json=as_json)


@click.command()
@click.argument("source")
@click.option("--user", is_flag=True, help="For all your projects.")
@click.option("--project", is_flag=True, help="For this project. The default, but for packages.")
@click.option("--update", is_flag=True, help="Replace the copy that is installed.")
@click.option("-y", "--yes", is_flag=True, help="Install it without a question.")
@click.pass_obj
async def install(
    context: CommandContext, source: str, user: bool, project: bool, update: bool, yes: bool
) -> None:
    """Install a bundle or a Python plugin.

    SOURCE is a folder, a git URL (which may end in #REF), NAME@MARKETPLACE, a .py file,
    a wheel or a requirement.
    """
    scope = _scope(user, project)
    async with opened(context.harness, source) as found:
        await install_source(context, found, scope, update=update, yes=yes)


@click.command()
@click.argument("name")
@click.option("--user", is_flag=True, help="Your own copy.")
@click.option("--project", is_flag=True, help="This project's copy.")
@click.pass_obj
async def remove(context: CommandContext, name: str, user: bool, project: bool) -> None:
    """Delete a plugin that was installed."""
    harness = context.harness
    name = checked_name(name.removeprefix("bundle:"), "a plugin")
    copies = _copies(harness, name, _scope(user, project))
    if len({path.parent for path in copies}) > 1:
        raise ConfigError(f"You and the project each have {name}. Add --user or --project.")
    if copies:
        folder = copies[0].parent
        if folder != plugins_folder(harness, "user") and folder.resolve() != folder:
            raise ConfigError(f"{folder} is reached through a link. Delete the plugin by hand.")
        delete(copies[0])
        context.print(f"Removed {copies[0]}.")
    elif not project and (package := package_named(harness, name)):
        await remove_package(harness, package)
        context.print(f"Removed {package}.")
    elif any(plugin.name == name and plugin.source == "installed" for plugin in harness.plugins):
        raise ConfigError(
            f"`plugin install` did not install {name}. Use `harmless plugin disable {name}`."
        )
    else:
        known = [
            p.name for scope in scopes(harness) for p in plugins_folder(harness, scope).glob("*")
        ]
        raise ConfigError(
            f"There is no plugin {name!r} to remove.{did_you_mean(name, set(known) - {name})} "
            "See `harmless plugin list`."
        )


@click.command()
@click.pass_obj
async def restore(context: CommandContext) -> int:
    """Install again the Python plugins that an upgrade lost."""
    lost, code = lost_packages(context.harness), 0
    for name, added in lost.items():
        try:
            await restore_package(context.harness, name, added)
            context.print(f"Restored {name}.")
        except (HarmlessError, OSError) as error:
            context.print(f"Skipped {name}: {error}")
            code = 1
    if not lost:
        context.print("No plugin is missing.")
    return code


def _scope(user: bool, project: bool) -> Scope | None:
    if user and project:
        raise ConfigError("Choose one of --user and --project.")
    return "user" if user else "project" if project else None


def _copies(harness: Harness, name: str, only: Scope | None) -> list[Path]:
    """The project's first."""
    folders = [plugins_folder(harness, s) for s in reversed(scopes(harness)) if only in (None, s)]
    return [p for f in folders for p in (f / name, f / f"{name}.py") if os.path.lexists(p)]
