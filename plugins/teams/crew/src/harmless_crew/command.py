"""`harmless crew`."""

import asyncio
import os
import shlex
import sys
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

import click
import msgspec

from harmless_hookspecs import (
    CommandContext,
    ConfigError,
    HarmlessError,
    Harness,
    Restrictions,
    Value,
    printable,
    to_json,
)
from harmless_plumbing import Shown, Verb, start_detached
from harmless_team import Store, find_seat, launch_order

from .folder import PAUSE, Folder, SeatStatus
from .questions import attending
from .running import run_crew
from .stranded import Stranded, stranded_rows
from .tmux import Tmux

_SECONDS_TO_STOP = 60
_LINES_OF_HISTORY = 40

_until_idle = click.option("--until-idle", is_flag=True, help="Stop when no seat has work.")
_reset_budget = click.option(
    "--reset-budget", is_flag=True, help="Forget the earlier budget, and what was spent of it."
)


class CrewStatus(Value, frozen=True):
    rig: str
    running: bool
    attended: bool
    pid: int | None
    project: str
    ending: str
    budget: float | None
    spent: float
    seats: dict[str, SeatStatus]
    """By address, in launch order."""
    rows: dict[str, int]
    """How many are in each state."""
    stranded: list[Stranded]

    def __str__(self) -> str:
        state = f"up in {self.project}, as process {self.pid}." if self.running else "down."
        limit = "" if self.budget is None else f" of ${self.budget:g}"
        rows = ", ".join(f"{count} {state}" for state, count in self.rows.items()) or "none"
        width = max(map(len, self.seats), default=0)
        lines = [f"The crew {self.rig} is {state} {self.ending}"]
        lines += [
            f"  {address:<{width}}  {seat.runtime:<8}  {seat.state:<8}  {seat.detail}"
            for address, seat in self.seats.items()
        ]
        lines.append(f"Rows: {rows}. Spent: ${self.spent:.4f}{limit}.")
        lines += map(str, self.stranded)
        return "\n".join(line.rstrip() for line in lines)


def crew_status(harness: Harness, rig: str) -> CrewStatus:
    """It reads files and changes nothing."""
    record = Store(harness.data_dir).read(rig)
    folder = Folder(harness, record.name)
    running, ledger = folder.running, folder.ledger()
    seats = {address: ledger.seats.get(address, SeatStatus()) for address in launch_order(record)}
    for seat in seats.values():
        if not running and seat.state not in ("failed", "outside"):
            seat.state = "down"
    return CrewStatus(
        rig,
        running,
        folder.attended,
        ledger.pid if running else None,
        ledger.project,
        "" if running else "Its process was killed." if ledger.pid else ledger.ending,
        ledger.budget,
        ledger.spent,
        seats,
        dict(Counter(row.state for row in record.rows)),
        stranded_rows(harness, record, seats),
    )


@click.group()
def crew() -> None:
    """Run the seats of a team's rig."""


@crew.command(cls=Verb)
@click.option("-d", "--detach", "detached", is_flag=True, help="Run it in the background.")
@_until_idle
@_reset_budget
async def up(
    context: CommandContext, rig: str, detached: bool, until_idle: bool, reset_budget: bool
) -> int:
    """Start the seats in launch order, or resume them."""
    harness, session, folder = context.harness, context.session, _folder(context, rig)
    if not harness.has_project:
        raise ConfigError("A crew works in a project, and a chat has none. Start it in one.")
    harness.require_valid_settings()
    if folder.running:
        raise _already_up(folder)
    if session or detached:
        flags = ["--until-idle"] * until_idle + ["--reset-budget"] * reset_budget
        await detach(
            harness, folder, (session.hand_over if session else harness.restrictions)(), flags
        )
        context.print(printable(str(crew_status(harness, rig))))
        verb = harness.hint("harmless crew") if context.in_shell else "/crew"
        context.print(f"Follow it with `{verb} attach {rig}`. Stop it with `{verb} down {rig}`.")
        return 0
    async with _alone(folder), attending(context, folder):
        return await run_crew(
            harness,
            folder,
            harness.restrictions(),
            until_idle=until_idle,
            reset_budget=reset_budget,
        )


@crew.command(hidden=True, cls=Verb)
@_until_idle
@_reset_budget
async def run(context: CommandContext, rig: str, until_idle: bool, reset_budget: bool) -> int:
    """What `up --detach` starts. It reads its starter's restrictions from stdin."""
    if context.session or sys.stdin.isatty():
        raise ConfigError(f"Use `harmless crew up {rig}`.")
    restrictions = msgspec.json.decode(sys.stdin.read(), type=Restrictions)
    async with _alone(folder := _folder(context, rig)):
        return await run_crew(
            context.harness, folder, restrictions, until_idle=until_idle, reset_budget=reset_budget
        )


@crew.command(cls=Verb)
async def down(context: CommandContext, rig: str) -> None:
    """Stop every seat. The next `up` goes on from there."""
    folder = _folder(context, rig)
    was_up = folder.running
    try:
        async with asyncio.timeout(_SECONDS_TO_STOP):
            while folder.running:
                folder.stop.touch(0o600)  # A file and not a signal, because a pid can be reused.
                await asyncio.sleep(PAUSE)
    except TimeoutError:
        raise HarmlessError(
            f"The crew has not stopped in {_SECONDS_TO_STOP} seconds. Its process is "
            f"{folder.ledger().pid}, and killing that loses nothing."
        ) from None
    await Tmux(context.harness, folder).end()  # Terminals outlive a crew that was killed.
    context.print(f"The crew {rig} is down." if was_up else f"The crew {rig} was not up.")


@crew.command(cls=Verb)
def status(context: CommandContext, rig: str) -> Shown:
    """Show what each seat is doing, and what the crew has spent."""
    found = crew_status(context.harness, rig)
    return Shown(found, str(found))


@crew.command(cls=Verb)
@click.option("--seat", metavar="SEAT", help="Go to this seat's terminal instead.")
async def attach(context: CommandContext, rig: str, seat: str | None) -> None:
    """Follow the crew's work and answer its questions. Leaving does not stop it."""
    folder = _folder(context, rig)
    if seat:
        await _attach_terminal(context, folder, seat)
        return
    if not folder.running:
        raise HarmlessError(f"The crew {rig} is not up. Start it with `harmless crew up {rig}`.")
    async with attending(context, folder, earlier=_LINES_OF_HISTORY):
        while folder.running:
            await asyncio.sleep(PAUSE)


async def _attach_terminal(context: CommandContext, folder: Folder, seat: str) -> None:
    address = find_seat(Store(context.harness.data_dir).read(folder.rig), seat).address
    tmux, name = Tmux(context.harness, folder), address.partition("@")[0]
    if (screen := await tmux.screen(name)) is None:
        raise HarmlessError(f"{address} has no terminal. Leave out --seat to follow the crew.")
    command = tmux.attach_command(name)
    if not context.terminal:
        context.print(printable(f"{screen.rstrip()}\n\nTo go there: {shlex.join(command)}"))
        return
    environment = {name: value for name, value in os.environ.items() if name != "TMUX"}
    client = await asyncio.create_subprocess_exec(
        *command, env=environment, stdout=context.terminal
    )
    await client.wait()


def _folder(context: CommandContext, rig: str) -> Folder:
    return Folder(context.harness, Store(context.harness.data_dir).read(rig).name)


@asynccontextmanager
async def _alone(folder: Folder) -> AsyncIterator[None]:
    async with folder.holding("running") as got:
        if not got:
            raise _already_up(folder)
        yield


def _already_up(folder: Folder) -> HarmlessError:
    return HarmlessError(
        f"The crew {folder.rig} is already up. Follow it with `harmless crew attach {folder.rig}`, "
        f"or stop it with `harmless crew down {folder.rig}`."
    )


async def detach(
    harness: Harness, folder: Folder, restrictions: Restrictions, flags: Sequence[str]
) -> None:
    """Returns once the seats have started, or the crew has already finished."""
    folder.make()
    with (folder.path / "errors").open("w+", encoding="utf-8", errors="replace") as errors:
        words, told = ("crew", "run", folder.rig, *flags), to_json(restrictions).encode()
        process = start_detached(
            harness, *words, cwd=harness.project, safe=restrictions.safe, errors=errors, input=told
        )
        while process.returncode is None:
            ledger = folder.ledger()
            if ledger.pid == process.pid and ledger.launched:
                return
            await asyncio.sleep(PAUSE)
        if process.returncode:
            errors.seek(0)
            said = errors.read().strip().removeprefix("harmless: ")
            failure = HarmlessError(said or f"See `harmless crew status {folder.rig}`.")
            failure.exit_code = max(process.returncode, 1)
            raise failure
