"""`harmless daemon`"""

import sys
from collections.abc import Awaitable

import click

from harmless_core import on_stop_signal
from harmless_hookspecs import CommandContext
from harmless_plumbing import Shown, Verb, json_option

from .running import Daemon
from .status import describe, read_status
from .units import launch_of, launchd_unit, systemd_unit

_without = click.option(
    "--without", multiple=True, metavar="SERVICE", help="Leave one out, such as server."
)


@click.group(invoke_without_command=True)
@_without
@click.pass_context
def daemon(parsed: click.Context, without: tuple[str, ...]) -> Awaitable[int] | None:
    """Run the server, schedules, tasks and channels in one process, until it is stopped."""
    return None if parsed.invoked_subcommand else _run(parsed.obj, without)


async def _run(context: CommandContext, without: tuple[str, ...]) -> int:
    running = Daemon(context.harness, context.print, without)
    with on_stop_signal(context, running.interrupt, once=False):
        return int(not await running.run())


@daemon.command(cls=Verb)
def status(context: CommandContext) -> Shown:
    """Show the daemon and its services. Exits with 1 unless all are running."""
    found = read_status(context.harness)
    well = found.running and all(each.state == "running" for each in found.services)
    return Shown(found, describe(found), int(not well))


@daemon.command()
@click.argument("manager", type=click.Choice(["systemd", "launchd"], case_sensitive=False))
@_without
@json_option
@click.pass_context
def unit(parsed: click.Context, manager: str, without: tuple[str, ...], as_json: bool) -> None:
    """Print a file that keeps the daemon running, from this folder and with these flags."""
    context: CommandContext = parsed.obj
    left_out = (*parsed.find_root().params["without"], *without)
    flags = [] if context.session else _flags_before_daemon(sys.argv[1:])
    launch = launch_of(context.harness, flags, [f"--without={name}" for name in left_out])
    text = systemd_unit(launch) if manager == "systemd" else launchd_unit(launch)
    context.show({"text": text, "keys_file": launch.keys_file}, text, as_json=as_json)


def _flags_before_daemon(words: list[str]) -> list[str]:
    """The same word may also be a flag's value, before the command or after it."""
    places = (n for n, word in enumerate(words) if word == "daemon" and "unit" in words[n:])
    return words[: max(places, default=0)]
