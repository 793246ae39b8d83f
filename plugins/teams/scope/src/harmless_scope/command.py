"""`harmless scope`"""

import getpass
from pathlib import Path
from typing import get_args

import click
import msgspec

from harmless_hookspecs import CommandContext, ConfigError
from harmless_plumbing import Shown, Verb

from . import root_of
from .evidence import (
    Verdict,
    add_judgment,
    add_proof,
    describe_progress,
    describe_slice,
    read_progress,
)
from .specs import add_mission, add_project, add_slice, list_slices, read_file, read_slice


def _root(context: CommandContext) -> Path:
    context.require_project()
    return root_of(context.session) if context.session else context.harness.project


def _wrote(context: CommandContext, path: Path) -> Shown:
    return Shown({"path": path}, f"Wrote {path.relative_to(_root(context))}.")


@click.group()
def scope() -> None:
    """Write down what work is for, and prove that it is done."""


@scope.command(cls=Verb)
def project(context: CommandContext, intent: str) -> Shown:
    """Write the project's intent."""
    return _wrote(context, add_project(_root(context), intent))


@scope.command("mission", cls=Verb)
def new_mission(context: CommandContext, name: str, intent: str) -> Shown:
    """Add a mission to the project."""
    return _wrote(context, add_mission(_root(context), name, intent))


@scope.command("slice", cls=Verb)
@click.argument("items", nargs=-1, required=True)
def new_slice(
    context: CommandContext, mission: str, name: str, intent: str, items: tuple[str, ...]
) -> Shown:
    """Add a slice to a mission. Each line of ITEMS is something to prove."""
    return _wrote(context, add_slice(_root(context), mission, name, intent, "\n".join(items)))


@scope.command(cls=Verb)
def show(context: CommandContext, mission: str, slice: str) -> Shown:
    """Show a slice under the intents of its project and mission."""
    root = _root(context)
    found, progress = read_slice(root, mission, slice), read_progress(root, mission, slice)
    data = {**msgspec.structs.asdict(found), "progress": progress}
    return Shown(data, describe_slice(found, progress))


@scope.command(cls=Verb)
@click.option("--file", type=click.Path(path_type=Path), help="Take the text from this file.")
def proof(
    context: CommandContext,
    mission: str,
    slice: str,
    name: str,
    text: str | None,
    file: Path | None,
) -> Shown:
    """Store evidence under a slice."""
    if (text is None) == (file is None):
        raise ConfigError("Give the evidence either as TEXT or with --file.")
    if file:
        text = read_file(context.session.resolve(file) if context.session else file)
    text = context.harness.scrub(text or "")
    return _wrote(context, add_proof(_root(context), mission, slice, name, text))


@scope.command(cls=Verb)
@click.argument("verdict", type=click.Choice(get_args(Verdict), case_sensitive=False))
@click.option("--evidence", required=True, metavar="PROOF", help="The proof that shows it.")
@click.option("--reason", required=True, help="Why.")
@click.option("--judge", default=getpass.getuser, help="Who judges. By default, your login name.")
def judge(
    context: CommandContext,
    mission: str,
    slice: str,
    item: int,
    verdict: Verdict,
    evidence: str,
    reason: str,
    judge: str,
) -> Shown:
    """Accept or reject an item, or withdraw its verdict."""
    root = _root(context)
    judgment = add_judgment(
        root, mission, slice, item, verdict, judge=judge, reason=reason, evidence=evidence
    )
    return Shown(judgment, describe_progress(read_progress(root, mission, slice)))


@scope.command(cls=Verb)
def progress(context: CommandContext, mission: str | None, slice: str | None) -> Shown:
    """Say whether a slice is proved, rejected or open. With no SLICE, list them."""
    root = _root(context)
    is_one = mission is not None and slice is not None
    names = [(mission or "", slice or "")] if is_one else list_slices(root, mission)
    found = [read_progress(root, *each) for each in names]
    return Shown(found[0] if is_one else found, describe_progress(*found))
