"""`harmless plugin inspect|install|remove|restore`"""

import os
import sys
from pathlib import Path
from typing import Any

import click

from harmless_hookspecs import (
    CommandContext,
    ConfigError,
    HarmlessError,
    Harness,
    Question,
    did_you_mean,
)
from harmless_plumbing import Verb, escaped_line

from .files import copy_folder, delete, read_file, replacing
from .installed import Installed, installed_bundles
from .packages import (
    install_package,
    lost_packages,
    package_named,
    read_wheel,
    remove_package,
    restore_package,
)
from .reading import ENTRY_FILE
from .sources import (
    BundleSource,
    PythonSource,
    contents,
    declared_plugins,
    describe,
    local_path,
    opened,
)
from .values import Scope, checked_name, plugins_folder, scopes

_LARGEST_FILE = 1_000_000


@click.command(cls=Verb)
async def inspect(context: CommandContext, source: str, as_json: bool) -> None:
    """Show what a plugin holds. Nothing is installed or run.

    SOURCE is as for `install`, or the name of an installed bundle.
    """
    harness = context.harness
    if source.strip() and not local_path(harness, source).exists() and "/" not in source:
        copies = _copies(harness, source, None)
        if not copies and (outside := await _outside(harness, source)) and outside.bundle:
            context.show(contents(outside.bundle), describe(outside.bundle), as_json=as_json)
            return
        source = str(copies[0]) if copies else source
    async with opened(harness, source) as found:
        context.show(*look_at(harness, found), as_json=as_json)


@click.command(cls=Verb)
@click.option("--user", is_flag=True, help="For all your projects.")
@click.option("--project", is_flag=True, help="For this project. The default, but for packages.")
@click.option("--update", is_flag=True, help="Replace the copy that is installed.")
@click.option("-y", "--yes", is_flag=True, help="Install it without a question.")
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


@click.command(cls=Verb)
@click.option("--user", is_flag=True, help="Your own copy.")
@click.option("--project", is_flag=True, help="This project's copy.")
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
    elif outside := await _outside(harness, name):
        raise ConfigError(
            f"Another program installed {name}, in {outside.info.location}. Remove it there, "
            f"or use `harmless plugin disable {outside.info.name}`."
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


async def _outside(harness: Harness, name: str) -> Installed | None:
    found = await installed_bundles(harness)
    return next((one for one in found if one.outside and one.outside.name == name), None)


def look_at(harness: Harness, source: BundleSource | PythonSource) -> tuple[dict[str, Any], str]:
    """As data and as text."""
    if isinstance(source, BundleSource):
        return contents(source.bundle), describe(source.bundle)
    path, name, plugins = Path(source.target), source.target, list[str]()
    if source.kind == "file":
        name, plugins = path.stem, [path.stem]
    elif source.kind == "wheel":
        name, found = read_wheel(path)
        plugins = list(found)
    elif source.kind == "folder" and (project := read_file(harness, path, "pyproject.toml")):
        name, plugins = declared_plugins(project)
    origin = "your package index" if source.kind == "requirement" else source.origin or path
    lines = [f"{name or path.name}, from {origin}", "It is Python code, which runs as you."]
    lines += [f"Plugins: {', '.join(plugins)}"] if plugins else []
    return {"name": name, "kind": "python", "plugins": plugins}, "\n".join(map(escaped_line, lines))


async def install_source(
    context: CommandContext,
    source: BundleSource | PythonSource,
    scope: Scope | None,
    *,
    update: bool,
    yes: bool,
) -> None:
    harness = context.harness
    shown = look_at(harness, source)[1]
    if isinstance(source, PythonSource) and source.kind != "file":
        if scope == "project":
            raise ConfigError("A Python package serves every project. Leave out --project.")
        await _confirm(context, shown, sys.prefix, yes)
        name = await install_package(harness, source, update=update)
        context.print(f"Installed {name}. It loads from the next start on.")
        return
    scope = scope or scopes(harness)[-1]
    if scope not in scopes(harness):
        raise ConfigError("There is no project here. Use --user.")
    if isinstance(source, BundleSource):
        name = source.bundle.name
    else:
        name = checked_name(Path(source.target).name, "a plugin")
        code = _checked_code(Path(source.target))
    target = plugins_folder(harness, scope) / name
    if scope == "project" and target.parent.resolve() != target.parent:
        raise ConfigError(f"{target.parent} is reached through a link. Make it a folder.")
    if os.path.lexists(target) and not update:
        raise ConfigError(f"{name} is already installed in {target}. To replace it, add --update.")
    await _confirm(context, shown, target, yes)
    with replacing(target) as draft:
        if isinstance(source, BundleSource):
            copy_folder(source.bundle.root, source.paths, draft)
            if source.entry:
                (draft / ENTRY_FILE).write_text(source.entry.text, "utf-8")
        else:
            draft.write_bytes(code)
    when = "It loads from the next start on."
    if scope == "project":
        when = "The project has changed: run `harmless trust`, and it loads from then on."
    context.print(f"Installed {name} in {target}.\n{when}")


async def _confirm(context: CommandContext, shown: str, place: str | Path, yes: bool) -> None:
    context.print(shown + "\n")
    if not yes:
        question = Question(f"Install it in {place}?", person_only=True)
        await context.confirm(question, "Nothing was installed.")


def _checked_code(path: Path) -> bytes:
    """A loose file that does not load stops every change, so it is not let in."""
    if path.stat().st_size > _LARGEST_FILE:
        raise ConfigError(f"{path} is over 1 MB. Make it a package.")
    try:
        compile(code := path.read_bytes(), path, "exec", dont_inherit=True)
    except (SyntaxError, ValueError) as error:
        raise ConfigError(f"{path} is not valid Python: {error}") from None
    return code
