"""What a command line of `harmless` asks for."""

import re
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any

import click

from harmless_hookspecs import ConfigError, Option, Value, did_you_mean

from ..commands import Loader
from ..config.keys import parse_key
from ..harness import Harness
from .flags import EXEC, Flags, Line

_ABOUT = """A coding agent in which everything is a plugin.

\b
  harmless ["PROMPT"]                   work in this folder, in the terminal
  harmless chat                         talk with no project, files or shell
  harmless -p "fix the failing test"    run one turn and print the reply
  harmless exec "fix the failing test"  the same
  harmless -c -p "now add a test"       continue this folder's latest session
"""

Translations = dict[tuple[str, ...], list[Mapping[str, Any]]]
"""By flag and values. A file that a flag names may be a pipe, which can be read only once."""


class Invocation(Value, frozen=True):
    command: str | None = None
    chat: bool = False
    arguments: list[str] = []
    prompt: str | None = None
    headless: bool = False
    continues: bool = False
    resume: str | None = None
    """With None, `continues` means the latest session."""
    fork: bool = False
    session_id: str | None = None
    stored: bool = True
    shows: str | None = None
    """The flag that asks for help or the version."""


class RootCommand:
    def __init__(
        self, harness: Harness, commands: Mapping[str, Loader], argv: Sequence[str]
    ) -> None:
        self._harness, self.commands, self._flags = harness, commands, Flags(harness)
        self._before_p = list(takewhile(lambda word: word not in ("-p", "--print"), argv))
        self._is_exec = EXEC not in commands and EXEC in self._before_p
        line = Line(self._flags, commands, argv, is_exec=self._is_exec)
        if self._is_exec and (line.words[:1] != [EXEC] or line.is_literal):
            self._is_exec, line = False, Line(self._flags, commands, argv, is_exec=False)
        self._line = line
        self.folder = line.own.get("--cd")

    def read(self, *, has_terminal: bool) -> Invocation:
        line, own, words = self._line, dict(self._line.own), list(self._line.words)
        headless = self._is_exec or "--print" in own
        is_named = words[:1] == ["chat"] and "chat" in self._before_p
        chat = is_named and not (line.is_command or line.is_literal)
        if self._is_exec:
            words = _after_exec(words[1:], own)
        elif chat:
            words = words[1:]
        elif words and not (headless or line.is_command or line.is_literal):
            self._refuse_a_mistyped_command(words)
        if line.problems:
            raise ConfigError(f"{line.problems[0]} See `harmless --help`.")
        if shows := next((f for f in ("--help-all", "--help", "--version") if f in own), None):
            # Whoever asks after -p or exec wants a script's flags, which the short help lacks.
            return Invocation(shows="--help-all" if headless and shows == "--help" else shows)
        if words[1:] and not line.is_command:
            raise ConfigError('Put the whole prompt in quotes: "like this".')
        if not headless and (has_terminal or line.is_command):
            for spelling in (spelling for option, spelling, _ in line.given if option.headless):
                raise ConfigError(f"{spelling} goes with -p. A command's flags go after its name.")
        continues = not own.keys().isdisjoint({"--continue", "--resume", "--last"})
        _check_session_flags(own, continues=continues)
        if own.get("--resume", "") is None:
            if headless or words or "--fork-session" in own or "resume" not in self.commands:
                raise ConfigError("--resume needs a session's id or name. -c takes the latest.")
            return Invocation(chat=chat, prompt="/resume")
        return Invocation(
            command=words[0] if line.is_command else None,
            chat=chat,
            arguments=words[1:],
            prompt=words[0] if words and not line.is_command else None,
            headless=headless,
            continues=continues,
            resume=own.get("--resume"),
            fork="--fork-session" in own,
            session_id=own.get("--session-id"),
            stored="--no-session-persistence" not in own,
        )

    async def lay_flags(self, known: Translations, *, leading: bool = False) -> None:
        """Lay them over the settings: all, or those before the first word."""
        values: dict[str, tuple[Option, list[str]]] = {}
        for option, _, value in self._line.given[: self._line.before_words if leading else None]:
            if option.flag not in self._line.own:
                values.setdefault(option.flag, (option, []))[1].append(value)
        # A flag that names a setting outranks one that only implies it.
        for option, given in sorted(values.values(), key=lambda pair: bool(pair[0].setting)):
            try:
                if (asked := (option.flag, *given)) not in known and self._flags.displaces(option):
                    known[asked] = []
                elif asked not in known:
                    known[asked] = await self._harness.hooks.strict.collect(
                        "translate_flag", harness=self._harness, flag=option.flag, values=given
                    )
                self._lay(option, known[asked] or [self._plain_meaning(option, given)])
            except ConfigError as error:
                raise ConfigError(f"{option.flag}: {error}") from None

    async def help(self, *, everything: bool) -> str:
        harness = self._harness
        if not everything and (short := await harness.hooks.first("short_help", harness=harness)):
            return str(short)
        flags: list[click.Parameter] = [*self._flags.described()]
        command = click.Command("harmless", help=_ABOUT, params=flags, add_help_option=False)
        command.options_metavar = "[OPTIONS] [PROMPT | COMMAND ...]"
        context = click.Context(command, info_name="harmless")
        formatter = context.make_formatter()
        command.format_help(context, formatter)
        rows = [(name, self.commands[name].summary()) for name in sorted(self.commands)]
        with formatter.section("Commands"):
            formatter.write_dl(rows)
        return formatter.getvalue().rstrip("\n")

    def _refuse_a_mistyped_command(self, words: list[str]) -> None:
        """One bare word is more often that than a task, and a prompt is paid for."""
        if not re.fullmatch(r"[A-Za-z][A-Za-z\d_-]*", first := words[0]):
            return
        names = [*self.commands, "chat", EXEC, "--version"]
        nearest = did_you_mean(first, names, 0.7)
        is_a_reply = not self._line.own.keys().isdisjoint({"--continue", "--resume"})
        is_prose = not words[1:] and (is_a_reply or first.istitle())
        if nearest or not (self._line.problems or is_prose):
            how = "put it in quotes" if words[1:] else f"type `harmless -- {first}`"
            raise ConfigError(
                f"There is no command {first!r}.{nearest} See `harmless --help`. "
                f"If it is a prompt, {how}."
            )

    def _plain_meaning(self, option: Option, given: list[str]) -> dict[str, Any]:
        if not option.setting:
            raise ConfigError(f"no loaded plugin can do that. {option.help}")
        takes, schema = self._flags.shape(option).takes, self._harness.config.schema
        if takes == "value":
            return {option.setting: schema.parse(parse_key(option.setting), given[-1])}
        return {option.setting: given if takes == "list" else True}

    def _lay(self, option: Option, answers: list[Mapping[str, Any]]) -> None:
        config = self._harness.config
        settings = {parse_key(k): value for answer in answers for k, value in answer.items()}
        for key, value in settings.items():
            config.schema.check(key, value)
        config.lay(settings, "flag", option.flag)


def _after_exec(words: list[str], own: dict[str, str | None]) -> list[str]:
    """`exec resume` and `exec fork` stand for flags."""
    if words[:1] == ["review"]:
        raise ConfigError("There is no `exec review`. Use `harmless review`.")
    if words[:1] not in (["resume"], ["fork"]):
        return words
    if words[0] == "fork":
        own["--fork-session"] = ""
    if "--last" in own:
        return words[1:]
    if not words[1:]:
        raise ConfigError(f"`exec {words[0]}` needs a session's id or name, or --last.")
    own["--resume"] = words[1]
    return words[2:]


def _check_session_flags(own: Mapping[str, str | None], *, continues: bool) -> None:
    if "--resume" in own and ("--continue" in own or "--last" in own):
        raise ConfigError("-c and --resume each name a session. Use one of them.")
    if own.get("--resume") == "":
        raise ConfigError("--resume was given an empty id. Use -c for the latest session.")
    if "--session-id" in own and continues and "--fork-session" not in own:
        raise ConfigError("With -c or --resume, --session-id names a copy. Add --fork-session.")
