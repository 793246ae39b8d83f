"""A seat of another runtime: a program in tmux, to which news is typed."""

import re
import shlex
import time
from functools import partial

from harmless_core import write_private
from harmless_hookspecs import Act, HarmlessError, ToolCall, Value, one_line, printable, replace
from harmless_process import find_program
from harmless_team import occupy
from harmless_worktree import named_checkout

from . import questions
from .briefing import worktree_name
from .member import Member, SharedState
from .news import News

_LONGEST_LINE = 900
"""In bytes. On macOS a terminal drops what passes 1,024 in one line."""

_QUESTION = re.compile(
    r"""
      \b(do|would)\ you\ (want|like|trust|wish)\b
    | \b(allow|approve|permit|proceed|continue|confirm|overwrite|trust|sure)\b.*\?
    | [\[(]\s*y(es)?\s*[/|,]\s*no?\b
    | ^[│\s]*[>\u276f\u203a▌→]\s*(\d+[.)]|yes\b|no\b|allow\b)
    | \b(enter|return)\ to\ (confirm|continue|select|approve)\b
    | \besc(ape)?\ to\ cancel\b
    | \bpass(word|phrase)\b.*:\s*$
    """,
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_STILL_SECONDS = 0.3
_SECONDS_BETWEEN_LOOKS = 1


class Program(Value, frozen=True):
    """What runs in a seat's terminal, and how its screen is read."""

    command: tuple[str, ...]
    ready: str = r"^[│ ]*[>\u276f\u203a](\s|$)"
    prefix: str = "[crew] "
    """Keeps a line from being taken for a command."""
    lines: int = 20
    """How much of the foot of the screen a question can take."""

    def asks(self, screen: str) -> bool:
        return bool(_QUESTION.search(self._foot(screen)))

    def is_ready(self, screen: str) -> bool:
        return bool(re.search(self.ready, self._foot(screen), re.MULTILINE))

    def line(self, text: str, otherwise: str) -> str:
        """One line with no key in it. `otherwise` stands in for text that is too long, or whose
        echo could not be told from a question of the program's."""
        line = self.prefix + one_line(printable(text))
        fits = len(line.encode()) <= _LONGEST_LINE and not _QUESTION.search(line)
        return line if fits else self.prefix + otherwise

    def _foot(self, screen: str) -> str:
        shown = [line.rstrip() for line in screen.splitlines() if line.strip()]
        return "\n".join(shown[-self.lines :])


PROGRAMS = {
    "claude": Program(("claude",)),
    "codex": Program(("codex",)),
    "pi": Program(("pi",), ready=r"^─{20,}$"),
    "terminal": Program(("sh",), ready=r"[$#]$", prefix="# ", lines=1),
}


class TerminalSeat(Member):
    def __init__(self, shared: SharedState, address: str, runtime: str) -> None:
        super().__init__(shared, address, runtime)
        self._tmux, self._program = shared.tmux, PROGRAMS[runtime]
        if own := shared.settings.runtimes.get(runtime):
            usual = self._program
            self._program = replace(
                usual, command=own.command or usual.command, ready=own.ready or usual.ready
            )
        # `team send` wants a screen to write on. What it records is typed from the transcript.
        self._file = shared.folder.terminals / self.label / "screen.txt"
        self._occupant = str(self._file if runtime == "terminal" else self._file.parent)
        self._screen, self._still_since, self._looked = "", 0.0, 0.0
        self._pasted: News | None = None

    async def start(self) -> None:
        shared, rig = self.shared, self.shared.folder.rig
        await self._get_approval()
        if not await self._tmux.pid(self.label):
            cwd = shared.harness.project
            if self.settings.worktree:
                cwd = await named_checkout(shared.harness, worktree_name(self.address))
            await self._tmux.start(self.label, self._program.command, cwd)
            self._forget_what_the_last_program_knew()
        if not self._file.exists():
            write_private(self._file, b"")
        shared.store.change(rig, occupy, self.address, self._occupant, self.status.runtime)
        self.status.session = self._occupant
        self.say(f"Started in tmux: {shlex.join(self._tmux.attach_command(self.label))}")

    async def tend(self) -> bool:
        waiting = self._waiting()
        if waiting or time.monotonic() - self._looked > _SECONDS_BETWEEN_LOOKS:
            await self._look(waiting[0] if waiting else None)
        rows = (row for row in self.shared.rig.rows if row.seat == self.address)
        return bool(waiting) or any(row.state in ("open", "held") for row in rows)

    async def stop(self) -> None:
        await self._tmux.end(self.label)
        self.shared.store.change(self.shared.folder.rig, self.vacate, self._occupant)

    async def _get_approval(self) -> None:
        """The program obeys none of Harmless's rules, so starting it is a call for the gate."""
        command = self._program.command
        if not find_program(command[0]):
            raise HarmlessError(
                f"{command[0]} is not installed. Install it, or set command under "
                f"[crew.runtimes.{self.status.runtime}]."
            )
        start = Act(f"start {shlex.join(command)}, which has permissions of its own")
        session = await self.shared.harness.new_session(background=True)
        session.answerer = partial(questions.relay, self.shared.folder, self.label)
        try:
            await session.authorise([start], call=ToolCall("", "start_seat"))
        except HarmlessError:
            raise HarmlessError(
                f"{command[0]} was not started, because Harmless's rules would not bind it. "
                "Approve it in a terminal, or put --allow start_seat before `crew up`."
            ) from None
        finally:
            await session.close()

    def _forget_what_the_last_program_knew(self) -> None:
        for key in [key for key in self.told if key == "briefing" or key.startswith("row ")]:
            del self.told[key]
        self.shared.save()

    def _waiting(self) -> list[News]:
        rig, seat = self.shared.rig, self.seat
        verbs = (
            f"Claim, note, hand on and close your rows with `harmless team row VERB {rig.name}`."
        )
        read = f"Read `harmless team seat {seat.address}`. {verbs}"
        own = [News("briefing", f"You are {seat.address}. Your role: {seat.role}. {verbs}", read)]
        read = f"You have a message. Read `harmless team transcript {seat.address}`."
        own += [
            News(f"message {number}", sent.text, read)
            for number, sent in enumerate(rig.transcript, 1)
            if sent.session == self._occupant
        ]
        fresh = [item for item in own if item.key not in self.told]
        return fresh + self.news(idle=self.status.state == "idle")

    async def _look(self, news: News | None) -> None:
        """Enter is pressed on a later look than the paste, so that a question can show first."""
        screen, self._looked = await self._tmux.screen(self.label), time.monotonic()
        if screen is None:
            raise HarmlessError("Its program has ended. The next `crew up` starts it again.")
        if screen != self._screen:
            self._screen, self._still_since = screen, self._looked
        if self._program.asks(screen):
            self._pasted = None
            attach = f"harmless crew attach {self.shared.folder.rig} --seat {self.label}"
            attach = self.shared.harness.hint(attach)
            self.report("asking", f"It shows a question, so nothing is typed. Run `{attach}`.")
        elif self._looked - self._still_since < _STILL_SECONDS:
            self.report("working")
        elif pasted := self._pasted:
            self._pasted, self._still_since = None, self._looked
            self.mark_told(pasted.key)
            await self._tmux.press_enter(self.label)
            self.say(f"Typed: {pasted.key}")
        elif not self._program.is_ready(screen):
            self.report("working")
        elif news:
            self._pasted, self._still_since = news, self._looked
            self.report("working")
            await self._tmux.paste(self.label, self._program.line(news.text, news.pointer))
        else:
            self.report("idle")
