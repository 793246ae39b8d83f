"""`harmless team`. A verb's module is imported only when the verb is used."""

from importlib import import_module

import click

VERBS = {
    "add-seat": "seats:add_seat",
    "add-work": "seats:add_work",
    "adopt": "seats:adopt",
    "board": "boards:board",
    "boot": "rigs:boot",
    "boundaries": "handovers:boundaries",
    "capture": "sending:capture",
    "compact": "walls:compact",
    "edge": "rigs:edge",
    "edges": "rigs:list_edges",
    "fleet": "health:fleet",
    "grow": "seats:grow",
    "health": "health:health",
    "image": "handovers:image",
    "intake": "boards:intake",
    "launch-order": "rigs:launch_order",
    "list": "rigs:list_rigs",
    "occupy": "seats:occupy",
    "pace": "sending:pace",
    "packet": "handovers:packet",
    "preview": "rigs:preview",
    "recover": "health:recover",
    "release": "seats:release",
    "remove": "seats:remove",
    "room": "rooms:room",
    "row": "rows:row",
    "seat": "seats:show_seat",
    "send": "sending:send",
    "service": "health:service",
    "snapshot": "snapshots:snapshot",
    "successor": "handovers:successor",
    "transcript": "sending:transcript",
    "watchdog": "watchdogs:watchdog",
    "workflow": "workflows:workflow",
}
"""Each verb's click command, as MODULE:NAME in this package."""


class _Verbs(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted({*VERBS, *self.commands})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in VERBS:
            return self.commands.get(cmd_name)
        module, _, name = VERBS[cmd_name].partition(":")
        command: click.Command = getattr(import_module(f".{module}", __name__), name)
        return command


@click.group(cls=_Verbs)
def team() -> None:
    """Record a team of agents: its seats, and the work that each one owns.

    A SEAT is written POD-SEAT@RIG, or POD.SEAT where the rig is plain.
    Start with `harmless team boot starter`.
    """
