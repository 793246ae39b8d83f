"""The variables that carry over, and which commands may have them.

A variable can turn any program into another, so it goes only where the guards would have let
`export NAME=...; COMMAND` through: to a command that needs no leave of its own, from one that a
person approved, or from a file that a rule allows to be sourced.
"""

import os
import re
import shlex
import shutil
from collections.abc import Collection, Sequence
from contextvars import ContextVar
from pathlib import Path

from harmless_cmdline import Line, analyse
from harmless_hookspecs import Run, Session, StateKey, ToolError, Value, one_line, replace
from harmless_process import Invocation

from .environment import command_environment
from .posix import Report
from .processes import MARK

# The shell's own, which mean nothing to the next one.
_IGNORED = re.compile(rf"_|PWD|OLDPWD|SHLVL|PS1|VIRTUAL_ENV_PROMPT|{MARK}")
# These would make the shell read a line in another way than the guards did.
_REFUSED = re.compile(
    r"HOME|CDPATH|ENV|IFS|BASH.*|SHELLOPTS|PS\d|PROMPT_COMMAND|\w+IGNORE|POSIXLY_CORRECT|\w*\W.*",
    re.ASCII | re.DOTALL,
)
_MAY_CHANGE = re.compile(
    r"\b(?:export|source|unset|eval|declare|typeset|allexport|deactivate)\b|\bset +-\w*a"
    r"|(?:^|[;&|\n{]|\b(?:then|else|do) )\s*(?:\.\s|\w+\+?=)"
)
_SOURCES = r"(?:^|[;&\n(])\s*(?:source|eval|\.)\s"
_ONLY_SOURCES = re.compile(r"(?:\s*(?:cd|source|\.) +[\w./~-]+ *(?:&&|;|\n|\Z))+\s*")
_ONLY_PRESENTATION = re.compile(r"LANG|LANGUAGE|LC_[A-Z]+|TZ|NO_COLOR|COLUMNS")
_OF_COMMITS = re.compile(r"GIT_(?:AUTHOR_|COMMITTER_|\w*EDITOR).*")
_LOADER = re.compile(r"(?:LD|DYLD|GLIBC|GCONV|MALLOC|GREP)_.*|LOCPATH|NLSPATH|TMPDIR")
_WORD, _EXPANDED = re.compile(r"\w+"), re.compile(r"\$\{?[#!]?(\w+)")
_BY_NAME = re.compile(r"(?i)\(\(|\[|\b(?:let|test -v|(?:get|print)?env(?:iron)?[ .(])")
_SHOW_ALL = {"env", "printenv", "export", "declare", "set"}
_SEARCH_PATH = {"which", "type", "command"}
# They start no other program, and no variable but the loader's makes them do more than read.
_PLAIN = {*_SHOW_ALL, *_SEARCH_PATH, "echo", "printf", "test", "[", "[[", "true", "cd", "pwd"}
_PLAIN |= {"ls", "cat", "head", "tail", "grep", "wc", "cut", "tr", "sort"}
_NO_YES = "they were set without the user's yes"
_MOST_BYTES = 100_000
_DEACTIVATE = (
    'deactivate() { PATH=$(printf %s "$PATH" | tr : "\\n" | grep -vxF "$VIRTUAL_ENV/bin" '
    "| paste -sd: -); unset VIRTUAL_ENV; }"
)


class _Export(Value, frozen=True, omit_defaults=True):
    value: str | None = None
    """None if it was unset, or is kept out of the log under `key`."""
    key: str = ""
    approved: bool = False
    confined: bool = False
    saw_secrets: bool = False
    spelt: bool = False
    """The command named it, so it came from no file that could be sourced again."""


# Like the directory, they follow rewind and fork.
EXPORTS = StateKey[dict[str, _Export]]("shell.exports", dict[str, _Export], dict)
_UNLOGGED = StateKey[dict[str, str]]("shell.unlogged_exports", dict, dict, "process")


class Judged(Value, frozen=True):
    session: Session
    runs: Sequence[Run]
    approved: bool


JUDGED = ContextVar[Judged | None]("judged", default=None)


async def with_exports(session: Session, run: Run) -> Run:
    """Add the variables that the command is to get, so that the guards judge it with them."""
    if not (exports := session.state(EXPORTS).get()):
        return run
    hooks, values = session.harness.hooks, _values(session)
    is_free = await hooks.first("runs_any_command", session=session, outside=run.outside)
    given = {name for name in values if is_free or exports[name].approved}
    line = analyse(run.command, run.cwd, {name: exports[name].value for name in values})
    uses, steered = await _Uses.of(session, run.command, run.cwd, line), False
    if not line.read_only:
        uses.refuse(values.keys() - given, _NO_YES)
    elif not uses.is_steered_by(used := uses.among(values)):
        given = used | set(filter(_ONLY_PRESENTATION.fullmatch, values))
    elif not (steered := used <= given):
        given = set()  # Reading without them does no harm.
    variables = tuple((name, exports[name].value) for name in sorted(given))
    return replace(run, variables=variables, steered=steered)


def exported_names(session: Session) -> list[str]:
    return [name for name, value in _values(session).items() if value is not None]


def _values(session: Session) -> dict[str, str | None]:
    """Without those that an earlier process took with it."""
    unlogged = session.state(_UNLOGGED).get()
    return {
        name: unlogged[export.key] if export.key else export.value
        for name, export in session.state(EXPORTS).get().items()
        if not export.key or export.key in unlogged
    }


class _Uses(Value, frozen=True):
    """What a line plainly depends on."""

    command: str
    programs: frozenset[str]
    shadows: bool
    """The carried PATH finds another file for one of its programs."""
    spelt: frozenset[str]

    @classmethod
    async def of(cls, session: Session, command: str, cwd: str, line: Line) -> "_Uses":
        words, values = {each.words[0] for each in line.commands if each.words}, _values(session)
        shadows = False
        if "PATH" in values:
            paths = (await command_environment(session, Path(cwd)))["PATH"], values["PATH"] or ""
            # A relative entry could lead anywhere after a `cd`.
            folders = [path.split(os.pathsep) for path in paths]
            shadows = not all(map(os.path.isabs, set(folders[1]) - set(folders[0]))) or any(
                len({shutil.which(word, path=path) for path in paths}) > 1 for word in words
            )
        spelt = frozenset(name for name, each in session.state(EXPORTS).get().items() if each.spelt)
        return cls(command, frozenset(map(os.path.basename, words)), shadows, spelt)

    def among(self, names: Collection[str]) -> set[str]:
        shows_all = self.programs & _SHOW_ALL
        return set(names) if shows_all else self._needed(names)

    def is_steered_by(self, used: Collection[str]) -> bool:
        is_plain = self.programs <= _PLAIN and not self.shadows
        return any(not is_plain or _LOADER.fullmatch(name) for name in used)

    def refuse(self, lacking: Collection[str], why: str) -> None:
        """Running `pip` or `rm -r $OUT/` without them would do harm elsewhere."""
        sources = re.search(_SOURCES, self.command)
        needed = [
            name
            for name in self._needed(lacking)
            if not re.search(rf"\b{name}=|\bunset {name}\b", self.command)
            if not sources or (name in self.spelt and name in _EXPANDED.findall(self.command))
        ]
        if needed:
            raise ToolError(
                f"it depends on {', '.join(sorted(needed))}, but does not get earlier exports "
                f"here, because {why}. Put the `export` or `source` in front of this command."
            )

    def _needed(self, names: Collection[str]) -> set[str]:
        # Elsewhere a bare name is only text, as in `rg DEBUG` or a commit's message.
        words = set((_WORD if _BY_NAME.search(self.command) else _EXPANDED).findall(self.command))
        words |= {"PATH"} if self.shadows or self.programs & _SEARCH_PATH else set()
        own = {n for n in names if n.partition("_")[0].lower() in self.programs}
        return words.intersection(names) | {n for n in own if not _OF_COMMITS.fullmatch(n)}


class Carried:
    """What one command gets from earlier ones, and leaves to later ones."""

    def __init__(self, session: Session, command: str) -> None:
        self._session, self._command = session, command
        self.notes: list[str] = []
        self.may_change = bool(_MAY_CHANGE.search(command))
        """Finding out starts three more processes, which most commands are spared."""
        judged = JUDGED.get()
        runs = judged.runs if judged and judged.session is session else ()
        self._run = next((run for run in runs if run.command == command), Run(command))
        self._origin = _Export(approved=bool(judged and runs and judged.approved))
        self.variables = dict(self._run.variables)

    async def prelude(self, invocation: Invocation) -> str:
        """Shell code that sets the variables, once it is known how the command will run."""
        confined, state = bool(invocation.confinement), self._session.state(EXPORTS)
        self._origin = replace(self._origin, confined=confined, saw_secrets=invocation.has_secrets)
        if self.may_change and await self._sources_by_leave():
            self._origin = replace(self._origin, approved=True)
        if not (exports := state.get()):
            return ""
        values = _values(self._session)
        if lost := exports.keys() - values.keys():
            state.set({name: exports[name] for name in values})
            self.notes.append(f"No longer set, since the session was reopened: {_listed(lost)}")
        judged = self.variables
        if any(name not in values or exports[name].value != judged[name] for name in judged):
            raise ToolError("the exported variables changed meanwhile. Send it again.")
        withheld = {
            "they were set in the sandbox": {
                name for name in judged if exports[name].confined and not confined
            },
            "they hold secrets, which only a command with the user's yes gets": {
                name
                for name in judged
                if exports[name].saw_secrets and not invocation.has_secrets
                if self._is_secret(name, values[name])
            },
        }
        unjudged, cwd = values.keys() - judged.keys(), str(invocation.cwd)
        if unjudged or any(withheld.values()):
            line = analyse(self._command, cwd, judged)
            uses = await _Uses.of(self._session, self._command, cwd, line)
            for why, names in withheld.items():
                uses.refuse(names, why)
            missed = {_NO_YES: uses.among(unjudged) if line.read_only else unjudged, **withheld}
            self.notes += [
                f"It ran without the exports {_listed(names)}: {why}"
                for why, names in missed.items()
                if names
            ]
        given = judged.keys() - set().union(*withheld.values())
        lines = [
            f"unset {name}" if value is None else f"export {name}={shlex.quote(value)}"
            for name, value in values.items()
            if name in given
        ]
        return "\n".join([*lines, *[_DEACTIVATE] * ("VIRTUAL_ENV" in given)])

    async def _sources_by_leave(self) -> bool:
        """Rules that allow `source FILE` and `make` allow the two in one line as well."""
        return bool(_ONLY_SOURCES.fullmatch(self._command)) and not (
            await self._session.harness.hooks.first(
                "runs_any_command", session=self._session, outside=self._run.outside
            )
        )

    def keep(self, before: Report, after: Report) -> list[str]:
        """Remember what the command changed. Returns what the model should know."""
        old, new = before.variables, after.variables
        changed = [n for n in old | new if old.get(n) != new.get(n) and not _IGNORED.fullmatch(n)]
        values = _values(self._session) | {name: new.get(name) for name in changed}
        if not new or len(repr(values).encode(errors="replace")) > _MOST_BYTES:
            return [f"Its exports do not carry over, being over {_MOST_BYTES:,} bytes in all"]
        refused = list(filter(_REFUSED.fullmatch, changed))
        kept = {
            name: replace(self._export(name, new.get(name), old), spelt=f"{name}=" in self._command)
            for name in changed
            if name not in refused
        }
        if kept:
            state = self._session.state(EXPORTS)
            state.set(state.get() | kept)
        return [f"These do not carry over to the next command: {_listed(refused)}"] * bool(refused)

    def _export(self, name: str, value: str | None, old: dict[str, str]) -> _Export:
        if value is None:
            return self._origin
        is_secret = self._is_secret(name, value)
        # What came from a file or a program may be a secret of no known shape.
        inherited = old.get("PATH", "").split(os.pathsep)
        is_public = all(
            part in self._command or part in inherited or (part[0] == "/" and os.path.exists(part))
            for part in value.split(os.pathsep)
        )
        if is_public and not is_secret and value.isprintable():
            return replace(self._origin, value=value)
        if is_secret and value not in self._command and self._session.harness.scrub(value) == value:
            self._session.harness.add_secret(name, value)
        key = os.urandom(6).hex()
        self._session.state(_UNLOGGED).get()[key] = value
        return replace(self._origin, key=key)

    def _is_secret(self, name: str, value: str | None) -> bool:
        texts = (value, f"{name}={value}") if value else ()
        return any(self._session.harness.scrub(text) != text for text in texts)


def _listed(names: Collection[str]) -> str:
    return one_line(", ".join(sorted(names)), 300)
