"""`harmless plugin`"""

from typing import Any

import click

from harmless_hookspecs import CommandContext, ConfigError, PluginInfo, columns, did_you_mean

from ..config.keys import read_values
from ..config.saving import locked
from ..harness import Harness
from ..startup import DISABLED
from .groups import ListingGroup, json_option, kernel_of


@click.group(cls=ListingGroup)
def plugin() -> None:
    """List and manage plugins."""


@plugin.command("list")
@json_option
@click.option("-v", "--verbose", is_flag=True, help="Add each plugin's time, failures and hooks.")
@click.pass_obj
async def list_plugins(context: CommandContext, as_json: bool, verbose: bool) -> None:
    """Show each plugin, and why it did not load if it did not."""
    harness = kernel_of(context)
    await harness.check_disabled()
    rows = [_describe(harness, found) for found in (await harness.all_plugins()).values()]
    table = [["NAME", "VERSION", "SOURCE", "STATUS", "MS", "FAILURES", "HOOKS"]]
    table += [
        [
            row["name"],
            row["version"] or "-",
            row["source"] + ("" if row["kind"] == "python" else f" {row['kind']}"),
            row["status"],
            f"{row['seconds'] * 1000:.0f}",
            str(row["failures"]),
            ", ".join(row["hooks"]),
        ]
        for row in rows
    ]
    text = columns(table if verbose else [row[:4] for row in table])
    context.show(rows, "\n\n".join([text, *harness.warnings]), as_json=as_json)


@plugin.command()
@click.argument("name")
@click.pass_obj
async def enable(context: CommandContext, name: str) -> None:
    """Load a disabled plugin again."""
    harness = kernel_of(context)
    if await _switch(harness, name, enabled=True):
        context.print(f"Enabled {name}, from the next start on.")
    elif (await harness.all_plugins())[name].status == "disabled":
        raise ConfigError(
            f"{name} is disabled by the project or the environment, not by your own settings. "
            "See plugins.disabled in `harmless config show`."
        )
    else:
        context.print(f"{name} is not disabled.")


@plugin.command()
@click.argument("name")
@click.pass_obj
async def disable(context: CommandContext, name: str) -> None:
    """Stop loading a plugin."""
    changed = await _switch(kernel_of(context), name, enabled=False)
    context.print(
        f"Disabled {name}, from the next start on." if changed else f"{name} is already disabled."
    )


async def _switch(harness: Harness, name: str, *, enabled: bool) -> bool:
    known = await harness.all_plugins()
    with locked(harness.data_dirs[0]):
        disabled = read_values(harness.startup.user_file).get(DISABLED, [])
        harness.config.schema.check(DISABLED, disabled)
        if name not in known and name not in disabled:
            raise ConfigError(
                f"There is no plugin {name!r}.{did_you_mean(name, known)} "
                "See `harmless plugin list`."
            )
        if enabled != (name in disabled):
            return False
        others = [other for other in disabled if other != name]
        harness.save_setting("plugins.disabled", others if enabled else [*others, name])
    return True


def _describe(harness: Harness, found: PluginInfo) -> dict[str, Any]:
    code = harness.startup.registry.plugins.get(found.name)
    return {
        "name": found.name,
        "version": found.version,
        "source": found.source,
        "status": found.status,
        "kind": found.kind,
        "location": found.location,
        "error": found.error,
        "hooks": sorted({hook.name for hook in code.declaration.hooks}) if code else [],
        "seconds": round(code.seconds, 4) if code else 0,
        "failures": code.failures if code else 0,
    }
