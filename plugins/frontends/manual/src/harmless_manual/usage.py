"""`harmless --help`, on one screen."""

import textwrap
from collections.abc import Iterable, Iterator

from harmless_core import root_flags
from harmless_hookspecs import Harness, one_line

_WIDTH = 80
_START = """Usage: harmless [FLAGS] ["PROMPT" | COMMAND ...]

  harmless                            work in this folder, in the terminal
  harmless -c                         go on with its latest session; -r picks
  harmless -p "fix the failing test"  run one turn and print the reply
  harmless chat                       talk with no project, files or shell"""
_END = """`harmless COMMAND -h` explains one, which is also /COMMAND in a session.
`harmless --help-all` has every flag and command, `harmless help` the manual."""

_EVERYDAY = {
    "setup": "Find or add a way to reach a model.",
    "resume": "Go back to a session. `sessions` lists them.",
    "undo": "Revert the files that the latest turn changed.",
    "review": "Review uncommitted changes, a branch or a commit.",
    "trust": "Review and trust this project's plugins and settings.",
    "config": "Show and change settings.",
    "doctor": "Check the installation, and say how to mend each fault.",
}
_GROUPS = {
    "Sessions": "sessions session clear compact cost status usage budget diff rewind redo "
    "checkpoints fork rename export reset summary todos image path paths dashboard adopt",
    "Models": "models model effort backend login logout auth route compare fusion",
    "Safety": "mode plan permissions sandbox secrets hooks add-dir add-directory",
    "Context": "instructions memory remember forget skill skills style context map index",
    "Tools": "tools mcp plugin lsp batch refactor publish",
    "Delivery": "test fix spec iterate auto ship shipcheck handoff scorecard eval",
    "Agents": "agent agents task tasks schedule workflow worktree worker",
    "Teams": "team crew scope person profile machine",
    "Assistant": "identity onboard connect disconnect connectors channel slack pulse reflect",
    "Servers": "serve acp daemon",
    "Learning": "help demo play completion",
}
_FLAGS = {
    "--model": ("-m, --model MODEL", "CONNECTION/MODEL, or a name such as sonnet"),
    "--effort": ("--effort LEVEL", "none, low, medium, high, xhigh or max"),
    "--permission-mode": ("--permission-mode MODE", "ask, accept-edits, auto or always-approve"),
    "--allow": ("--allow RULE, --deny RULE", "such as 'Bash(pytest *)' or 'Read(.env)'"),
    "--plan": ("--plan", "change nothing until you approve a plan"),
    "--add-dir": ("--add-dir DIR", "add a folder to the workspace"),
    "--cd": ("-C DIR", "work in another folder"),
    "--budget": ("--budget USD, --max-steps N", "stop at a limit"),
    "--output-format": ("--output-format FORMAT", "with -p: text, json or stream-json"),
}


async def short_usage(harness: Harness) -> str:
    commands = await harness.commands()
    flags = {spelling for flag in root_flags(harness) for spelling in flag.opts}
    groups = {title: names.split() for title, names in _GROUPS.items()}
    placed = {*_EVERYDAY, *(name for names in groups.values() for name in names)}
    groups["Other"] = sorted(commands.keys() - placed)
    parts = {
        "Everyday commands": _rows(row for row in _EVERYDAY.items() if row[0] in commands),
        "Everyday flags": _rows(row for flag, row in _FLAGS.items() if flag in flags),
        "More commands": _rows(
            (title, ", ".join(present))
            for title, names in groups.items()
            if (present := [one_line(name) for name in names if name in commands])
        ),
    }
    sections = ("\n".join([f"{title}:", *lines]) for title, lines in parts.items())
    return "\n\n".join([_START, *sections, _END])


def _rows(pairs: Iterable[tuple[str, str]]) -> Iterator[str]:
    rows = list(pairs)
    width = max((len(name) for name, _ in rows), default=0)
    for name, text in rows:
        start = f"  {name:{width}}  "
        yield textwrap.fill(
            text,
            _WIDTH - 1,
            initial_indent=start,
            subsequent_indent=" " * len(start),
            break_on_hyphens=False,
        )
