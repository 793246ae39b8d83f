"""Commands are click commands, written once for the shell and for every frontend."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, Protocol, TextIO

from msgspec import Struct

from .conversion import to_data
from .errors import ConfigError, HarmlessError, Unapproved
from .questions import Answer, Question
from .values import Value, to_json

if TYPE_CHECKING:
    import click

    from .harness import Harness
    from .session import Session


class CommandLoader(Protocol):
    """A command that may not have been imported yet."""

    def __call__(self) -> "click.Command":
        """Import it. Raises `HarmlessError` if that fails."""

    def summary(self) -> str:
        """Its line of help, which needs no import, or why it does not load."""


class CommandContext(Value, frozen=True):
    """What `@click.pass_obj` gives a command, whose body may be async and may return an exit code.

    Print and ask through it, never on stdout, which may be carrying a protocol.
    """

    harness: "Harness"
    session: "Session | None"
    """The session in which `/command` was typed, or that `-c` or `--resume` named."""
    print: Callable[[str], None]
    """Show text, followed by a line break."""
    ask: Callable[[Question], Awaitable[Answer]]
    terminal: TextIO | None = None
    """Set when a shell ran the command with its output on a terminal, which it may take over."""
    typed: str = ""
    """What followed `/command`, as it was typed. For a command that has no parameters and sets
    `allow_extra_args`, it is not split into words, so it may be any text."""

    @property
    def in_shell(self) -> bool:
        """Whether a shell ran the command, so that no frontend shows the session's events."""
        return self.session is None or self.ask != self.session.ask

    def show(self, data: Any, text: str, *, as_json: bool) -> None:
        """Print `data` as JSON if the user passed `--json`, and otherwise `text`.

        A `Value` whose stored keys are not the usual ones maps them in `shown_as`, a `ClassVar`.
        """
        self.print(to_json(_as_shown(data), indent=2) if as_json else text)

    async def confirm(self, question: Question, otherwise: str) -> None:
        """Go on only after a yes. For a command with `--yes`; `otherwise` says what is not done."""
        answer = await self.ask(question)
        if answer.by == "nobody":
            raise Unapproved(f"{otherwise} Nobody could be asked. To agree, add --yes.")
        if not answer.accepted:
            raise HarmlessError(otherwise)

    def require_session(self) -> "Session":
        if self.session is None:
            raise ConfigError(
                "This command works on a session. Type it in one with a leading /, "
                "or put -c or --resume ID before it."
            )
        return self.session

    async def ensure_session(self) -> "Session":
        """The command's session, or else a new one, which is stored only if it gets a message.

        Its questions reach whoever ran the command. It is closed with the harness.
        """
        session = self.session or await self.harness.new_session()
        if self.in_shell:
            session.answerer = lambda _, question: self.ask(question)
        return session

    def require_project(self) -> None:
        if not self.harness.has_project:
            raise ConfigError("A chat has no project. Start Harmless in a project's folder.")


def _as_shown(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_shown(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_as_shown, value))
    if not (isinstance(value, Struct) and isinstance(data := to_data(value), dict)):
        return value
    names = getattr(value, "shown_as", {})
    fields = dict(zip(value.__struct_encode_fields__, value.__struct_fields__, strict=True))
    return {
        names.get(key, key): _as_shown(getattr(value, fields[key])) if key in fields else item
        for key, item in data.items()
    }
