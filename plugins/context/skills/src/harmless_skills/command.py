"""`harmless skill`"""

import os
from collections.abc import Sequence
from typing import Any

import click

from harmless_assets import AssetError, added_sources, level_sources, read_whole_text
from harmless_core import ListingGroup
from harmless_hookspecs import (
    CommandContext,
    ConfigError,
    HarmlessError,
    Harness,
    Value,
    is_inside,
    to_json,
)
from harmless_plumbing import Shown, Verb

from . import loading, registry
from .expansion import inline_commands
from .guarding import held_by
from .library import BUILT_IN, Library, library_of, search
from .reading import Skill, body_of, slug
from .state import LOADED

FILE = ".harmless/loadout"
_LONGEST = 100_000


class Loadout(Value, frozen=True):
    present: list[str]
    missing: list[str]
    undeclared: list[str]


async def reconcile(harness: Harness) -> Loadout:
    """Only this folder counts: not its parents, and not the user's skills."""
    bundles = [s for s in await added_sources(harness, "skills") if s.folder.scope == "project"]
    library = Library([*level_sources(harness.project, "skills"), *bundles])
    wanted = _declared(harness)
    present = [name for name in wanted if name in library.by_name]
    declared = {library.by_name[name].name for name in present}
    return Loadout(
        present,
        [name for name in wanted if name not in present],
        sorted(skill.name for skill in library.skills if skill.name not in declared),
    )


def write_managed(harness: Harness, loadout: Loadout) -> str:
    path = harness.project / f"{FILE}.managed"
    if path.resolve() != path:
        raise ConfigError(f"{path} is reached by a link, so it is not written. Remove the link.")
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(f"{name}\n" for name in loadout.present), "utf-8")
    return str(path)


def _declared(harness: Harness) -> list[str]:
    path = harness.project / FILE
    if not os.path.lexists(path):
        return []
    try:
        if not is_inside(os.path.realpath(path), [harness.project]):
            raise AssetError("a link leads out of the project")
        text = read_whole_text(path, _LONGEST)
    except AssetError as error:
        raise ConfigError(f"{path} cannot be used: {error}.") from None
    names = []
    for number, line in enumerate(text.split("\n"), 1):
        if name := line.partition("#")[0].strip().lower():
            if not all(part and slug(part) == part for part in name.split(":")):
                raise ConfigError(f"{path}:{number}: write one skill's name, not {name!r:.80}.")
            names.append(name)
    return list(dict.fromkeys(names))


@click.group(cls=ListingGroup)
def skill() -> None:
    """List, load and add skills."""


@skill.command("list", cls=Verb)
@click.option("--commands", is_flag=True, help="List Markdown commands instead.")
async def list_skills(
    context: CommandContext, query: tuple[str, ...], commands: bool, as_json: bool
) -> None:
    """List the skills, or those that match some words."""
    library = await library_of(context.harness)
    kind = [s for s in library.all if s.is_command == commands and s.source is not BUILT_IN]
    found = search(sorted(kind, key=lambda s: s.name), " ".join(query))
    loaded = {s.name for s in context.session.state(LOADED).get()} if context.session else set()
    rows = [_facts(library, s) | {"loaded": s.name in loaded} for s in found]
    place = "commands/NAME.md" if commands else "skills/NAME/SKILL.md"
    none = "Nothing matches." if kind else f"There are none. Write one as .harmless/{place}."
    lines = [_table(found) or none]
    if loaded:
        lines.append(f"Loaded: {', '.join(sorted(loaded))}")
    if context.session and (held := {hooks.name for hooks in held_by(context.session)}):
        lines.append(f"Hooks in force: {', '.join(sorted(held))}")
    context.show(rows, "\n".join(lines), as_json=as_json)
    for problem in library.problems:
        context.harness.warn(problem)


@skill.command(cls=Verb)
async def show(context: CommandContext, name: str) -> Shown:
    """Show a skill or a command as it is written. Nothing in it runs."""
    library = await library_of(context.harness)
    found = library.find(name)
    body = body_of(found)
    lines = [f"/{found.name} {found.hint}".rstrip(), found.description, found.path]
    if found.allowed is not None:
        lines.append(f"Limits tools to: {', '.join(found.allowed) or 'none'}")
    if found.approves:
        lines.append(f"Approves for its turn: {', '.join(found.approves)}")
    if found.hooks:
        lines.append(f"Has hooks for: {', '.join(found.hooks)}")
    text = "\n".join([*lines, "", body.rstrip()])
    return Shown(_facts(library, found) | {"body": body}, text)


@skill.command(cls=Verb)
async def load(context: CommandContext, name: str, arguments: tuple[str, ...]) -> None:
    """Load a skill into the session, without starting a turn."""
    session, found = context.require_session(), (await library_of(context.harness)).find(name)
    if found.is_command:
        raise ConfigError(f"{found.name} is a command, not a skill. Type /{found.name} to run it.")
    quoted = (f'"{word}"' if " " in word else word for word in arguments)
    await loading.load(session, found, " ".join(quoted), "user")
    context.print(f"Loaded {found.name}.")


@skill.command(cls=Verb)
def unload(context: CommandContext, name: str | None) -> None:
    """Unload a skill, or all of them, and lift their limits and hooks."""
    names = loading.unload(context.require_session(), name, by_user=True)
    context.print(f"Unloaded {', '.join(names)}." if names else "No skill is loaded.")


@skill.command(cls=Verb)
@click.option("--write", is_flag=True, help="Save the present names in .harmless/loadout.managed.")
async def loadout(context: CommandContext, write: bool) -> Shown:
    """Compare .harmless/loadout with the skills in this folder."""
    context.require_project()
    found = await reconcile(context.harness)
    groups = {"Present": found.present, "Missing": found.missing, "Undeclared": found.undeclared}
    lines = [f"{title}: {', '.join(names) or 'none'}" for title, names in groups.items()]
    if write:
        lines.append(f"Wrote {write_managed(context.harness, found)}.")
    return Shown(found, "\n".join(lines))


@skill.command("search", cls=Verb)
async def search_registry(context: CommandContext, query: tuple[str, ...]) -> Shown:
    """Find skills in the registry."""
    async with registry.opened(context.harness) as library:
        found = search(library.skills, " ".join(query))
    rows = [{"name": s.name, "description": s.description} for s in found]
    return Shown(rows, _table(found) or "Nothing in the registry matches.")


@skill.command(cls=Verb)
@click.option("--project", is_flag=True, help="Add it to this project, not for you.")
@click.option("--update", is_flag=True, help="Replace the copy that is there.")
@click.option("--dry-run", is_flag=True, help="Only show what would be added.")
async def add(
    context: CommandContext, name: str, project: bool, update: bool, dry_run: bool
) -> Shown:
    """Copy a skill from the registry."""
    harness = context.harness
    folder = (harness.project / ".harmless" if project else harness.config_dir) / "skills"
    if project:
        context.require_project()
        if not is_inside(folder.resolve(), [harness.project]):
            raise HarmlessError(f"{folder} leads out of the project. Remove the link.")
    async with registry.opened(harness) as library:
        if (found := library.by_name.get(name.lower())) is None:
            raise ConfigError(f"The registry has no skill {name!r}. Try `harmless skill search`.")
        files, target = registry.files_of(found), folder / found.name
        if os.path.lexists(target) and not (update or dry_run):
            raise HarmlessError(f"{target} exists. Pass --update to replace it.")
        body = body_of(found)
        if not dry_run:
            registry.install(files, target)
    runs = inline_commands(body)
    lines = [f"{'Would add' if dry_run else 'Added'} {found.name} in {target}", found.description]
    lines += [f"  {place}" for place in files]
    lines += [f"When loaded, it runs this if your permissions allow: {run}" for run in runs]
    if found.allowed is not None:
        lines.append(f"While loaded, it limits tools to: {', '.join(found.allowed) or 'none'}")
    if found.hooks:
        lines.append(f"Once loaded, it runs these hooks as you: {to_json(found.hooks)}")
    facts = {"name": found.name, "path": str(target), "files": list(files), "commands": runs}
    return Shown(facts | {"added": not dry_run}, "\n".join(lines))


def _facts(library: Library, found: Skill) -> dict[str, Any]:
    return {
        "name": found.name,
        "description": found.description,
        "path": found.path,
        "scope": found.source.folder.scope,
        "bundle": found.source.folder.bundle or None,
        "aliases": [alias for alias in found.aliases if library.by_name.get(alias) is found],
        "argument_hint": found.hint,
        "model_invocable": found.for_model,
        "user_invocable": found.for_user,
        "allowed_tools": found.allowed,
    }


def _table(skills: Sequence[Skill]) -> str:
    width = min(max((len(found.name) for found in skills), default=0), 32)
    rows = (f"{found.name:{width}}  {found.description}" for found in skills)
    return "\n".join(row if len(row) <= 100 else f"{row[:97]}..." for row in rows)
