"""`harmless scope`"""

import getpass
from pathlib import Path
from typing import get_args

import click
import msgspec

from harmless_hookspecs import CommandContext, ConfigError, printable
from harmless_plumbing import json_option

from .evidence import Verdict, add_judgment, add_proof, read_progress
from .layout import read_file
from .showing import describe_progress, describe_slice
from .specs import add_mission, add_project, add_slice, list_slices, read_slice
from .state import root_of

_mission, _slice = click.argument("mission"), click.argument("slice")


def _root(context: CommandContext) -> Path:
    context.require_project()
    return root_of(context.session) if context.session else context.harness.project


def _wrote(context: CommandContext, path: Path, as_json: bool) -> None:
    context.show({"path": path}, f"Wrote {path.relative_to(_root(context))}.", as_json=as_json)


@click.group()
def scope() -> None:
    """Write down what work is for, and prove that it is done."""


@scope.command()
@click.argument("intent")
@json_option
@click.pass_obj
def project(context: CommandContext, intent: str, as_json: bool) -> None:
    """Write the project's intent."""
    _wrote(context, add_project(_root(context), intent), as_json)


@scope.command("mission")
@click.argument("name")
@click.argument("intent")
@json_option
@click.pass_obj
def new_mission(context: CommandContext, name: str, intent: str, as_json: bool) -> None:
    """Add a mission to the project."""
    _wrote(context, add_mission(_root(context), name, intent), as_json)


@scope.command("slice")
@_mission
@click.argument("name")
@click.argument("intent")
@click.argument("items", nargs=-1, required=True)
@json_option
@click.pass_obj
def new_slice(
    context: CommandContext,
    mission: str,
    name: str,
    intent: str,
    items: tuple[str, ...],
    as_json: bool,
) -> None:
    """Add a slice to a mission. Each line of ITEMS is something to prove."""
    _wrote(context, add_slice(_root(context), mission, name, intent, "\n".join(items)), as_json)


@scope.command()
@_mission
@_slice
@json_option
@click.pass_obj
def show(context: CommandContext, mission: str, slice: str, as_json: bool) -> None:
    """Show a slice under the intents of its project and mission."""
    root = _root(context)
    found, progress = read_slice(root, mission, slice), read_progress(root, mission, slice)
    data = {**msgspec.structs.asdict(found), "progress": progress}
    context.show(data, printable(describe_slice(found, progress)), as_json=as_json)


@scope.command()
@_mission
@_slice
@click.argument("name")
@click.argument("text", required=False)
@click.option("--file", type=click.Path(path_type=Path), help="Take the text from this file.")
@json_option
@click.pass_obj
def proof(
    context: CommandContext,
    mission: str,
    slice: str,
    name: str,
    text: str | None,
    file: Path | None,
    as_json: bool,
) -> None:
    """Store evidence under a slice."""
    if (text is None) == (file is None):
        raise ConfigError("Give the evidence either as TEXT or with --file.")
    if file:
        text = read_file(context.session.resolve(file) if context.session else file)
    text = context.harness.scrub(text or "")
    _wrote(context, add_proof(_root(context), mission, slice, name, text), as_json)


@scope.command()
@_mission
@_slice
@click.argument("item", type=int)
@click.argument("verdict", type=click.Choice(get_args(Verdict), case_sensitive=False))
@click.option("--evidence", required=True, metavar="PROOF", help="The proof that shows it.")
@click.option("--reason", required=True, help="Why.")
@click.option("--judge", default=getpass.getuser, help="Who judges. By default, your login name.")
@json_option
@click.pass_obj
def judge(
    context: CommandContext,
    mission: str,
    slice: str,
    item: int,
    verdict: Verdict,
    evidence: str,
    reason: str,
    judge: str,
    as_json: bool,
) -> None:
    """Accept or reject an item, or withdraw its verdict."""
    root = _root(context)
    judgment = add_judgment(
        root, mission, slice, item, verdict, judge=judge, reason=reason, evidence=evidence
    )
    context.show(judgment, describe_progress(read_progress(root, mission, slice)), as_json=as_json)


@scope.command()
@click.argument("mission", required=False)
@click.argument("slice", required=False)
@json_option
@click.pass_obj
def progress(
    context: CommandContext, mission: str | None, slice: str | None, as_json: bool
) -> None:
    """Say whether a slice is proved, rejected or open. With no SLICE, list them."""
    root = _root(context)
    is_one = mission is not None and slice is not None
    names = [(mission or "", slice or "")] if is_one else list_slices(root, mission)
    found = [read_progress(root, *each) for each in names]
    context.show(found[0] if is_one else found, describe_progress(*found), as_json=as_json)
