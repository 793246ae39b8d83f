"""Showing a plugin, asking, and putting it in place."""

import os
import sys
from pathlib import Path
from typing import Any

from harmless_hookspecs import CommandContext, ConfigError, Harness, Question
from harmless_plumbing import escaped_line

from .describing import contents, describe
from .files import copy_folder, read_file, replacing
from .packages import install_package, read_wheel
from .reading import ENTRY_FILE
from .sources import BundleSource, PythonSource, declared_plugins
from .values import Scope, checked_name, plugins_folder, scopes

_LARGEST_FILE = 1_000_000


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
