"""Typing into a job: which keys are meant, and what the guards are to judge."""

import os
import re
from typing import TYPE_CHECKING

from harmless_cmdline import analyse
from harmless_hookspecs import Effect, Run, Session, ToolError, replace

from . import processes
from .job import Job

if TYPE_CHECKING:
    from psutil import Process

INTERRUPT = "\x03"
_NAMED = re.compile(r"(?i)(?:\^|<?c(?:trl)?[-+])([cd])>?\n?|\\(?:x0|u000)([34])")
_SHELL = re.compile(r"-?(?:(?:ba|da|k|z|a|t?c)?sh|fish|busybox)")
# There may be a shell behind these, where no list of processes shows it.
_RELAYS = re.compile(r"ssh|mosh.*|telnet|docker|podman|kubectl|tmux|screen|su|sudo|nc|socat")
# Completion, history and line editing would have a shell run other text than was judged.
_EDITS = re.compile(r"[\x00-\x02\x05-\x09\x0b-\x1f\x7f]|\x04.|(?<![#$\[{])![^\s=(\"]|(?m:^\^)")
_ASSIGNMENT = re.compile(r"(?m)(?:^|;) *(?:export +)?([A-Za-z_]\w*)=([^;\n]*)")
# A terminal drops the rest of a longer line.
_LONGEST_LINE = 4000
_MOST_KEYS = 100_000


def keys_of(text: str) -> str:
    if named := _NAMED.fullmatch(text):
        return INTERRUPT if (named[1] or named[2]).lower() in "c3" else "\x04"
    return text.replace("\r\n", "\n").replace("\r", "\n")


async def typing_effects(session: Session, job: Job, keys: str) -> list[Effect]:
    """The whole line is judged, with what was typed of it before."""
    if keys in ("", INTERRUPT) or not job.running:
        return []
    if not job.tty:
        raise ToolError(
            f"{job.id} has no terminal, and reads no input. Start the command again with tty=true."
        )
    if keys == "\x04" and not job.typed:
        return []
    text = job.unclosed + job.typed + keys
    lines = text.encode(errors="replace").split(b"\n")
    if len(text) > _MOST_KEYS or max(map(len, lines)) > _LONGEST_LINE:
        raise ToolError(
            f"a terminal takes {_LONGEST_LINE:,} bytes in a line, and {_MOST_KEYS:,} at once. Put "
            "the text in a file."
        )
    found = _programs(job)
    shells = [process for process, words in found.items() if _takes_commands(words)]
    if shells and _EDITS.search(text):
        raise ToolError(
            f"a shell reads {job.id}'s input, so it takes no tab, arrow, editing key or history "
            "expansion. Type whole lines, or give the program a run_shell call of its own."
        )
    cwd = next(reversed(processes.ask(shells or found, lambda each: each.cwd())), str(job.cwd))
    hooks = session.harness.hooks
    confined = job.confinement and await hooks.first(
        "runs_any_command", session=session, outside=False
    )
    # A quote may have been left open for a program, and not for the shell, so both readings count.
    readings = f"{text if shells else ''}{INTERRUPT}{job.typed}{keys}".replace("\x04", "")
    run = Run(
        "",
        cwd,
        confined=bool(confined),
        variables=tuple(job.variables.items()),
        typed="shell" if shells else "program",
    )
    return [replace(run, command=each) for each in dict.fromkeys(readings.split(INTERRUPT)) if each]


async def type_keys(job: Job, keys: str) -> None:
    text = (job.unclosed + job.typed + keys).rpartition(INTERRUPT)[2].replace("\x04", "")
    # What follows the last Enter that no backslash continues.
    job.typed = re.split(r"(?<!\\)\n", text)[-1]
    entered = text.removesuffix(job.typed)
    doubts = (
        analyse(entered, str(job.cwd)).doubts
        if any(map(_takes_commands, _programs(job).values()))
        else ()
    )
    job.unclosed = entered if any("not closed" in doubt for doubt in doubts) else ""
    for name, value in _ASSIGNMENT.findall(entered):
        job.variables[name] = value if re.fullmatch(r"[\w/.:-]*", value) else None
    await job.tree.type(keys.replace("\n", "\r").encode(errors="replace"))


def _programs(job: Job) -> "dict[Process, list[str]]":
    return processes.programs(processes.with_descendants(job.tree.members()))


def _takes_commands(words: list[str]) -> bool:
    name, rest = os.path.basename(words[0]), words[1:]
    if not _SHELL.fullmatch(name):
        return bool(_RELAYS.fullmatch(name))
    # With a script or -c, it reads its commands elsewhere.
    given = any(not word.startswith(("-", "+")) for word in rest)
    return not given or any(re.fullmatch(r"[-+]\w*[isoO]\w*|--\w+-?file|sh", w) for w in rest)
