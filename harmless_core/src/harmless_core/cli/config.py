"""`harmless config`"""

import json
from typing import Any

import click

from harmless_hookspecs import CommandContext, columns, each_text
from harmless_hookspecs.conversion import libraries

from ..config.keys import dotted, parse_key
from ..config.layers import Setting
from ..masking import sounds_secret
from .groups import ListingGroup, json_option, kernel_of

_project_option = click.option(
    "--project", is_flag=True, help="Change the project's .harmless/config.toml, not your own."
)


@click.group(cls=ListingGroup, default=["show", "--changed"])
def config() -> None:
    """Show and change settings."""


@config.command()
@click.argument("key", required=False)
@click.option("--changed", is_flag=True, help="Leave out the defaults.")
@json_option
@click.pass_obj
def show(context: CommandContext, key: str | None, changed: bool, as_json: bool) -> None:
    """Show the settings, or those under KEY, and where each comes from."""
    harness = kernel_of(context)
    harness.config.require_valid()
    start = parse_key(key) if key else ()
    harness.config.schema.type_of(start)
    rows = [
        {
            "key": dotted(s.key),
            "value": each_text(_shown(s, harness.config.schema.type_of(s.key)), harness.scrub),
            "source": s.source,
            "origin": s.origin or None,
        }
        for s in harness.config.in_force()
        if s.key[: len(start)] == start and not (changed and s.source == "default")
    ]
    table = [
        [f"{row['key']} = {_as_text(row['value'])}", f"# {row['source']} {row['origin'] or ''}"]
        # What was set comes last, where a long list ends on the screen.
        for row in sorted(rows, key=lambda row: row["source"] != "default")
    ]
    parts = [columns(table) or (f"Nothing is set under {key}." if key else "Nothing is set.")]
    if changed:
        parts.append("`config show` adds the defaults, and `config set KEY VALUE` saves a setting.")
    context.show(rows, "\n\n".join([*parts, *harness.warnings]), as_json=as_json)


@config.command("set", context_settings={"ignore_unknown_options": True})
@click.argument("key")
@click.argument("value")
@_project_option
@click.pass_obj
def set_value(context: CommandContext, key: str, value: str, project: bool) -> None:
    """Save a setting. VALUE is plain text, or TOML such as '["a", "b"]'."""
    harness, parsed = kernel_of(context), parse_key(key)
    path = harness.save_setting(key, harness.config.schema.parse(parsed, value), project=project)
    context.print(f"Set {dotted(parsed)} in {path}.")
    if project and not harness.trust.granted and not harness.config.schema.is_safe(parsed):
        context.print("It takes effect once you run `harmless trust`.")
    elif (source := harness.source_of(key)) not in ("default", "project" if project else "user"):
        context.print(f"The {source} sets it too, and ranks higher.")


@config.command()
@click.argument("key")
@_project_option
@click.pass_obj
def unset(context: CommandContext, key: str, project: bool) -> None:
    """Remove a setting."""
    path = context.harness.save_setting(key, None, project=project)
    context.print(f"{key} is no longer set in {path}.")


def _shown(setting: Setting, kind: Any) -> Any:
    is_header = setting.key[0] == "connections" and setting.key[2:3] == ("headers",)
    is_secret = "secret" in libraries(kind) or (is_header and sounds_secret(setting.key[-1]))
    return "[masked]" if is_secret and setting.value is not None else setting.value


def _as_text(value: Any) -> str:
    return "(not set)" if value is None else json.dumps(value, ensure_ascii=False, default=str)
