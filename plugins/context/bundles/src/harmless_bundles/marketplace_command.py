"""`harmless plugin marketplace`"""

import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

import click

from harmless_core import ListingGroup
from harmless_hookspecs import CommandContext, ConfigError, Harness, did_you_mean
from harmless_plumbing import Shown, Verb, escaped_line

from .files import clone, delete, github_url, looks_like_git, replacing
from .marketplaces import clone_folder, known_marketplace, read_marketplace
from .records import Added, changing, marketplaces_record, read_record
from .sources import local_path, repository_name
from .values import checked_name


@click.group(cls=ListingGroup)
def marketplace() -> None:
    """Add, list and remove collections of plugins."""


@marketplace.command(cls=Verb)
@click.option("--name", help="What to call it, in place of its own name.")
@click.option("--update", is_flag=True, help="Replace the one of that name, fetching it again.")
async def add(context: CommandContext, source: str, name: str | None, update: bool) -> None:
    """Add a marketplace from a folder, a git URL or GitHub's OWNER/REPO."""
    harness = context.harness
    if github_url(source) != source and not local_path(harness, source).exists():
        source = github_url(source)
    with tempfile.TemporaryDirectory(prefix="harmless-marketplace-") as scratch:
        if remote := looks_like_git(source):
            await clone(harness, source, root := Path(scratch, "clone"))
        elif (root := local_path(harness, source)).is_dir():
            source = str(root)
        else:
            raise ConfigError(f"{source!r:.200} is not a folder or a git URL.")
        found = read_marketplace(harness, root, repository_name(source))
        name = checked_name(name or found.name, "a marketplace (--name gives another)")
        with changing(marketplaces_record(harness)) as known:
            if name in known and not update:
                raise ConfigError(
                    f"There is already a marketplace {name!r}. Add --update or --name."
                )
            if remote:
                with replacing(clone_folder(harness, name)) as draft:
                    shutil.copytree(
                        root, draft, symlinks=True, ignore=shutil.ignore_patterns(".git")
                    )
            known[name] = Added(source)
    context.print(_lines(_row(harness, name, source)))
    context.print(f"\nAdded. Install one with `harmless plugin install NAME@{name}`.")


@marketplace.command("list", cls=Verb)
def list_marketplaces(context: CommandContext) -> Shown:
    """Show each marketplace and its plugins."""
    known = read_record(marketplaces_record(context.harness))
    rows = [_row(context.harness, name, added.source) for name, added in known.items()]
    nothing = "There are none. Add one with `harmless plugin marketplace add FOLDER-OR-URL`."
    return Shown(rows, "\n\n".join(map(_lines, rows)) or nothing)


@marketplace.command(cls=Verb)
def remove(context: CommandContext, name: str) -> None:
    """Forget a marketplace. What was installed from it stays."""
    with changing(marketplaces_record(context.harness)) as known:
        if not known.pop(name, None):
            raise ConfigError(f"There is no marketplace {name!r}.{did_you_mean(name, known)}")
        delete(clone_folder(context.harness, checked_name(name, "a marketplace")))
    context.print(f"Removed the marketplace {name}.")


def _row(harness: Harness, name: str, source: str) -> dict[str, Any]:
    try:
        offers, problem = known_marketplace(harness, name).offers, ""
    except ConfigError as error:
        offers, problem = [], str(error)
    plugins = [
        {"name": o.name, "description": str(o.entry.get("description") or ""), "problem": o.problem}
        for o in offers
    ]
    source = re.sub(r"(https?://)[^/]*@", r"\1", source)  # A token may be in the URL.
    return {"name": name, "source": source, "plugins": plugins, "problem": problem}


def _lines(row: dict[str, Any]) -> str:
    lines = [f"{row['name']}  {row['source']}", row["problem"] and f"  {row['problem']}"]
    for plugin in row["plugins"]:
        about = f"unusable: {plugin['problem']}" if plugin["problem"] else plugin["description"]
        lines.append(f"  {plugin['name']:<24} {about[:200]}".rstrip())
    return "\n".join(escaped_line(line) for line in lines if line)
