"""The command line of `harmless` itself, which plugins add to."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import click

from harmless_hookspecs import ConfigError, Option, Value, did_you_mean

from ..commands import Loader, usage_error
from ..config.keys import parse_key
from ..harness import Harness

_ABOUT = """A coding agent in which everything is a plugin.

\b
  harmless                              work in this folder, in the terminal
  harmless chat                         talk with no project, files or shell
  harmless -p "fix the failing test"    run one turn and print the reply
  harmless -c -p "now add a test"       continue this folder's latest session
"""


class Invocation(Value, frozen=True):
    command: str | None
    chat: bool
    arguments: list[str]
    prompt: str | None
    headless: bool
    latest: bool
    resume: str | None
    help: bool
    version: bool


class RootCommand:
    def __init__(self, harness: Harness, commands: Mapping[str, Loader]) -> None:
        self._harness = harness
        self.commands = commands
        self._options = {f"option_{n}": o for n, o in enumerate(harness.startup.options.values())}

    def command(self, argv: Sequence[str] | None = None) -> click.Command:
        """With `argv`, it has only the plugins' flags that stand there, which is quicker."""
        typed = {word.partition("=")[0] for word in argv or ()}
        options = {n: o for n, o in self._options.items() if argv is None or o.flag in typed}
        return click.Command(
            "harmless",
            help=_ABOUT,
            add_help_option=False,
            params=[
                click.Option(
                    ["-p", "--print", "prompt"],
                    metavar="PROMPT",
                    help="Run one turn and print the reply. Piped input joins PROMPT, or is it.",
                ),
                click.Option(
                    ["-c", "--continue", "latest"],
                    is_flag=True,
                    help="Continue this project's latest session.",
                ),
                click.Option(["--resume"], metavar="ID", help="Continue the session with this id."),
                *(self._flag(name, option) for name, option in options.items()),
                click.Option(["--safe"], is_flag=True, help="Load only the bundled plugins."),
                click.Option(["--version"], is_flag=True, help="Show the version."),
                click.Option(["-h", "--help"], is_flag=True, help="Show this message."),
                click.Argument(["words"], nargs=-1, metavar="[PROMPT | COMMAND ...]"),
            ],
        )

    def parse(self, argv: Sequence[str]) -> Invocation:
        """Read the command line, and lay its flags over the settings."""
        rest = self._without_bare_p(argv)
        headless, argv = len(rest) < len(argv), rest
        given = self._parse(argv, stop_at_first_word=True)
        words = list(given["words"])
        headless |= given["prompt"] is not None
        is_command = not headless and bool(words) and words[0] in self.commands
        chat = not headless and words[:1] == ["chat"] and not is_command
        if not is_command:
            suspect = "" if chat or not words else words[0]
            given = self._parse(argv, stop_at_first_word=False, suspect=suspect)
            words = list(given["words"])[1 if chat else 0 :]
            self._check_prompt(given["prompt"], words)
        if given["latest"] and given["resume"] is not None:
            raise ConfigError("-c and --resume each name a session. Use one of them.")
        if given["resume"] == "":
            raise ConfigError("--resume was given an empty id. Use -c for the latest session.")
        self._apply_all(given)
        return Invocation(
            command=words[0] if is_command else None,
            chat=chat,
            arguments=words[1:],
            prompt=words[0] if words and not is_command else given["prompt"],
            headless=headless or given["prompt"] is not None,
            latest=given["latest"],
            resume=given["resume"],
            help=given["help"],
            version=given["version"],
        )

    def lay_known_flags(self, argv: Sequence[str]) -> None:
        """Of a command line that does not parse, lay the flags before the first word."""
        context = self.command().make_context(
            "harmless",
            list(argv),
            allow_interspersed_args=False,
            ignore_unknown_options=True,
            resilient_parsing=True,
        )
        self._apply_all(context.params)

    def help(self) -> str:
        context = click.Context(self.command(), info_name="harmless")
        formatter = context.make_formatter()
        context.command.format_help(context, formatter)
        rows = [(name, self.commands[name].summary()) for name in sorted(self.commands)]
        with formatter.section("Commands"):
            formatter.write_dl(rows)
        return formatter.getvalue().rstrip("\n")

    def _without_bare_p(self, argv: Sequence[str]) -> Sequence[str]:
        """In Claude Code -p is a switch, and the prompt is a word or comes on stdin."""
        flags = {flag for each in self.command(argv).params for flag in each.opts if flag[0] == "-"}
        for at, word in enumerate(argv):
            if word == "--" or word in self.commands:
                break
            if word in ("-p", "--print"):
                bare = not argv[at + 1 :] or argv[at + 1].partition("=")[0] in flags
                return [*argv[:at], *argv[at + 1 :]] if bare else argv
        return argv

    def _parse(
        self, argv: Sequence[str], *, stop_at_first_word: bool, suspect: str = ""
    ) -> dict[str, Any]:
        """A flag may be unknown because `suspect` is a misspelt command."""
        extra = {"allow_interspersed_args": not stop_at_first_word}
        with suppress(click.UsageError):  # With all the flags, the error can suggest one.
            return self.command(argv).make_context("harmless", list(argv), None, **extra).params
        try:
            return self.command().make_context("harmless", list(argv), None, **extra).params
        except click.UsageError as error:
            if nearest := did_you_mean(suspect, self.commands, 0.75):
                raise ConfigError(f"There is no command {suspect!r}.{nearest}") from None
            raise usage_error(error, "harmless") from None

    def _check_prompt(self, prompt: str | None, words: list[str]) -> None:
        if prompt is not None and words:
            raise ConfigError('Put the whole prompt, in quotes, directly after -p: -p "like this".')
        if len(words) > 1:
            raise ConfigError(
                f"There is no command {words[0]!r}.{did_you_mean(words[0], self.commands)} "
                "A prompt goes in quotes. See `harmless --help`."
            )

    def _flag(self, name: str, option: Option) -> click.Option:
        shape = self._harness.config.schema.shape_of(parse_key(option.setting))
        if shape.takes == "switch":
            return click.Option([option.flag, name], is_flag=True, help=option.help)
        metavar = option.metavar or "|".join(shape.choices) or "VALUE"
        return click.Option(
            [option.flag, name], multiple=shape.takes == "list", metavar=metavar, help=option.help
        )

    def _apply_all(self, given: Mapping[str, Any]) -> None:
        for name, option in self._options.items():
            self._apply(option, given.get(name))

    def _apply(self, option: Option, given: Any) -> None:
        if given is None or given is False or given == ():
            return
        config, key = self._harness.config, parse_key(option.setting)
        try:
            value = config.schema.parse(key, given) if isinstance(given, str) else given
            config.schema.check(key, value)
        except ConfigError as error:
            raise ConfigError(f"{option.flag}: {error}") from None
        config.lay({key: value}, "flag", option.flag)


def root_flags(harness: object) -> list[click.Option]:
    """The flags of `harmless` itself, with those that this harness's plugins add."""
    assert isinstance(harness, Harness)
    return [p for p in RootCommand(harness, {}).command().params if isinstance(p, click.Option)]
