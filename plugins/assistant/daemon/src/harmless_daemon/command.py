"""`harmless daemon`, and the secret-free files that have systemd or launchd keep it running."""

import os
import plistlib
import sys
from collections.abc import Awaitable, Sequence
from pathlib import Path

import click

from harmless_core import on_stop_signal
from harmless_hookspecs import CommandContext, ConfigError, Harness, Value
from harmless_plumbing import Shown, Verb, json_option

from . import DaemonSettings
from .running import SECONDS_TO_CANCEL, Daemon
from .status import describe, read_status

_without = click.option(
    "--without", multiple=True, metavar="SERVICE", help="Leave one out, such as server."
)
LABEL = "harmless.daemon"

_CARRIED = ("PATH", "XDG_CONFIG_HOME", "XDG_DATA_HOME")
_SECONDS_TO_RESTART = 10
# launchd has no file of variables, so a shell reads it and then gives way to the daemon.
_WITH_KEYS = 'set -a; if [ -f "$0" ]; then . "$0"; fi; exec "$@"'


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


class Launch(Value, frozen=True):
    command: tuple[str, ...]
    folder: str
    environment: dict[str, str]
    keys_file: str
    log_file: str
    seconds_to_stop: int


def launch_of(harness: Harness, flags: Sequence[str], options: Sequence[str]) -> Launch:
    """The daemon as it would be started here, with `flags` before its name and `options` after."""
    environment = {name: os.environ[name] for name in _CARRIED if os.environ.get(name)}
    if home := harness.home_environment().get("HARMLESS_HOME"):
        environment["HARMLESS_HOME"] = home
    launch = Launch(
        (sys.executable, "-P", "-m", "harmless_core", *flags, "daemon", *options),
        str(harness.project),
        environment,
        str(harness.config_dirs[0] / "daemon.env"),
        str(harness.data_dirs[0] / "daemon" / "daemon.log"),
        round(harness.settings(DaemonSettings).grace) + 2 * SECONDS_TO_CANCEL,
    )
    paths = launch.folder, launch.keys_file, launch.log_file
    for text in (*launch.command, *paths, *environment.values()):
        if (safe := harness.scrub(text)) != text:
            raise ConfigError(f"{safe!r} holds a key. Put keys in {launch.keys_file} instead.")
        if not text.isprintable():
            raise ConfigError(f"{text!r} has a character that a unit cannot hold. Rename it.")
    return launch


def systemd_unit(launch: Launch) -> str:
    program, *arguments = launch.command
    words = [_quoted(program), *(_quoted(word.replace("$", "$$")) for word in arguments)]
    variables = (f"{name}={value}" for name, value in launch.environment.items())
    return "\n".join(
        [
            "# Save as ~/.config/systemd/user/harmless.service, and run:",
            "#   systemctl --user enable --now harmless",
            "# `loginctl enable-linger` keeps it running while you are logged out.",
            "[Unit]",
            "Description=Harmless daemon",
            "",
            "[Service]",
            f"ExecStart={' '.join(words)}",
            # The slash keeps a last space or backslash from being read as syntax.
            f"WorkingDirectory={launch.folder.rstrip('/').replace('%', '%%')}/",
            *(f"Environment={_quoted(variable)}" for variable in variables),
            "# Keys go in this file, as NAME=value lines.",
            f"EnvironmentFile=-{launch.keys_file.replace('%', '%%')}",
            "Restart=on-failure",
            f"RestartSec={_SECONDS_TO_RESTART}",
            "KillMode=mixed",
            f"TimeoutStopSec={launch.seconds_to_stop}",
            "",
            "[Install]",
            "WantedBy=default.target",
        ]
    )


def launchd_unit(launch: Launch) -> str:
    # launchd does not make the folder of a log, and this one keeps the log private.
    Path(launch.log_file).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    fields = {
        "Label": LABEL,
        "ProgramArguments": ["/bin/sh", "-c", _WITH_KEYS, launch.keys_file, *launch.command],
        "WorkingDirectory": launch.folder,
        "EnvironmentVariables": launch.environment,
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "ThrottleInterval": _SECONDS_TO_RESTART,
        "ExitTimeOut": launch.seconds_to_stop,
        "StandardOutPath": launch.log_file,
        "StandardErrorPath": launch.log_file,
    }
    place = f"~/Library/LaunchAgents/{LABEL}.plist"
    advice = f"<!-- Save as {place}, and run:\n  launchctl bootstrap gui/$UID {place} -->\n<plist"
    return plistlib.dumps(fields, sort_keys=False).decode().replace("<plist", advice, 1).rstrip()


def _quoted(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    return f'"{escaped}"'
