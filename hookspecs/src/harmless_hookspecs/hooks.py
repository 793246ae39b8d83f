"""The hooks.

An implementation is a `def` or an `async def` that names only the arguments it wants. Plugins
are called in the order `tryfirst`, unmarked, `trylast`, and by name within each of these.

Unless a hook says otherwise, a `HarmlessError` ends the turn with its message, and any other
exception is reported under the plugin's name while the work goes on without its answer.

What `register_*` hooks contribute is merged by name. On a clash a plugin in `plugins.prefer`
wins. Otherwise the project's does, then the user's, then an installed one, and the user is told.
"""

# mypy: disable-error-code="empty-body"

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import pluggy

from .confinement import Change, Withheld
from .contributions import Frontend, Memory, Option, OutputStyle, Prompt, Section, Settings
from .effects import Effect, Verdict
from .errors import ProviderError
from .events import Event
from .harness import Harness, PluginInfo
from .history import OutsideSession
from .inquiries import BackgroundJob, LiveStatus, Mode
from .messages import Reply, ToolCall, ToolResult, UserMessage
from .providers import Connection, Credential, Provider, Request, Retry
from .questions import Answer, Question
from .session import Session
from .tools import Tool
from .waiting import PendingWork

if TYPE_CHECKING:
    import click

hookspec = pluggy.HookspecMarker("harmless")
"""Marks a hook that a plugin declares, for `register_hookspecs`."""
hookimpl = pluggy.HookimplMarker("harmless")
"""Marks a plugin's hook. It takes `tryfirst`, `trylast` and `optionalhook`."""

Opening = Literal["new", "resume", "fork", "child"]
"""How a session came to be open."""


@hookspec
def register_hookspecs() -> Iterable[Any]:
    """Return modules or classes of `@hookspec` functions: the plugin's own extension points.

    Call them through `harness.hooks`. Others implement them with `@hookimpl(optionalhook=True)`.
    This runs while plugins load, so it cannot wait for anything. Raising fails the plugin.
    """


@hookspec
def register_settings() -> Iterable[Settings]:
    """Declare tables of `config.toml`.

    This runs while plugins load, so it cannot wait for anything. Raising fails the plugin.
    """


@hookspec
def register_options() -> Iterable[Option]:
    """Add flags to the `harmless` command.

    This runs while plugins load, so it cannot wait for anything. Raising fails the plugin.
    """


@hookspec
def supply_settings(harness: Harness) -> Mapping[str, Mapping[str, Any]] | None:
    """Give settings that were found elsewhere: for each origin, the values by TABLE.KEY.

    Every answer counts, ranking just above the defaults. It cannot wait for anything.
    """


@hookspec
def extend_environment(
    harness: Harness, session: Session | None, environment: Mapping[str, str]
) -> Mapping[str, str] | None:
    """Give the whole environment that a subprocess is to have. Chained.

    There is a `session` only for its shell commands. It cannot wait for anything.
    """


@hookspec
def translate_flag(harness: Harness, flag: str, values: Sequence[str]) -> Mapping[str, Any] | None:
    """Say which settings, by TABLE.KEY, any plugin's flag stands for. Every answer counts.

    `flag` is the option's own, however it was spelt, and `values` are all that it was given.
    With no answer they go to its `setting`. Raising ends the program.
    """


@hookspec
def short_help(harness: Harness) -> str | None:
    """Give the text of `harmless --help`. The first answer stands. With none, it lists all."""


@hookspec
def choose_harness(harness: Harness) -> Harness | None:
    """Give a command line another harness, made with `harness.reopen`, once its flags are read.

    The first answer stands, and the kernel closes it. Raising ends the program.
    """


@hookspec
def before_frontend(harness: Harness, ask: Callable[[Question], Awaitable[Answer]]) -> bool | None:
    """Ask the person at the terminal what has to be settled before any session opens.

    Return True after saving a setting, and the harness is opened again. Every plugin is called.
    """


@hookspec
def repeat_flags(harness: Harness, command: str) -> Iterable[str] | None:
    """Give the words with which `harmless COMMAND` would be given this harness again.

    It is the reverse of `choose_harness`, for `harness.hint`, and cannot wait for anything.
    `command` may also be a flag, such as "--resume". Every answer counts.
    """


@hookspec
def register_providers(harness: Harness) -> Iterable[Provider]:
    """Add ways to reach models. Called once, when a connection is first needed."""


@hookspec
def register_commands(harness: Harness) -> Iterable["click.Command"]:
    """Add commands, which work as `harmless NAME` and as `/NAME`.

    A package does better to list them in the entry-point group `harmless.commands`, which
    imports a command only when it is used. There, `GROUP.NAME` adds a subcommand to a group.
    """


@hookspec
def list_plugins(harness: Harness) -> Iterable[PluginInfo]:
    """Name the plugins of another kind that this one loads, for `harmless plugin`.

    They can then be enabled and disabled. Ask `harness.plugin_status` before loading each.
    """


@hookspec
def list_files_to_trust(harness: Harness) -> Iterable[Path] | None:
    """Add files that no glob can name to what `harmless trust` shows and records.

    A change to one leaves the project trusted, so ask `harness.trust.covers` before each use.
    """


@hookspec
def register_frontends(harness: Harness) -> Iterable[Frontend]:
    """Add ways for a person or a program to drive sessions."""


@hookspec
def register_output_styles(harness: Harness) -> Iterable[OutputStyle]:
    """Add output styles. The `styles` plugin offers them to the user."""


@hookspec
def register_memory(harness: Harness) -> Iterable[Memory]:
    """Add memory stores. The `memory` plugin uses the one that `memory.store` names."""


@hookspec
def register_tools(session: Session) -> Iterable[Tool]:
    """Add tools. Called at the start of each turn and after `session.refresh()`."""


@hookspec
def withhold_tools(session: Session, tools: Sequence[Tool]) -> Iterable[str] | None:
    """Name those of the registered tools that this session is not to have. Every answer counts.

    Called after each `register_tools`. A schema that was already sent stays in the prompt, and a
    failure here withholds nothing, so a guard refuses the calls in `check_tool_call` as well.
    """


@hookspec
def register_context(session: Session) -> Iterable[Section]:
    """Add sections to the system prompt, which are ordered by their `place`.

    Called at the start of each turn and after `session.refresh()`. Return what holds now;
    the kernel works out what the model has not been told yet.
    """


@hookspec
def shape_prompt(session: Session, prompt: Prompt) -> Prompt | None:
    """Change the sections, and the tools that are sent in full. Chained.

    Called after each `register_context`. Once the prompt is fixed, a changed section becomes a
    note and the tools stay as they are. A tool that is taken out is listed by name and can still
    be called. One in the user's `tools.upfront` cannot be taken out.
    """


@hookspec
def find_credential(
    harness: Harness, name: str, connection: Connection, renew: bool
) -> Credential | None:
    """Supply a connection's key or token. Called for each request.

    The first answer stands. With none, the variable that `api_key_env` names is used.
    """


@hookspec
def learn_secrets(harness: Harness, opening: bool) -> None:
    """A session is `opening`, or else stored text is about to be shown, exported or sent.

    Call `harness.add_secret` for each key that the plugin keeps.
    """


@hookspec
def find_default_model(harness: Harness) -> str | None:
    """Name a CONNECTION or a CONNECTION/MODEL when neither a setting nor a key suggests one.

    The first answer stands.
    """


@hookspec
def resolve_model(harness: Harness, name: str, usual: str | None) -> str | None:
    """Give the CONNECTION/MODEL for a name with no slash that is no connection's.

    `usual` is the connection that would be used without it. The first answer stands.
    """


@hookspec
def discover_connections(harness: Harness) -> Iterable[str] | None:
    """Name connections that work now with no key or setting, such as a server that is running.

    `harmless models` lists them too. Every answer counts.
    """


@hookspec
def choose_model(session: Session, role: str) -> str | None:
    """Name the CONNECTION/MODEL for a side request's role, such as "summary".

    The first answer stands. With none, the session's own model is used. From `routed_model`,
    `role` may also be a tier, or another connection's CONNECTION/MODEL that needs consent.
    """


@hookspec
def session_opened(session: Session, how: Opening) -> None:
    """Start whatever the session owns. It is awaited before the session is used."""


@hookspec
def session_closing(session: Session) -> None:
    """Stop whatever the session owns. Any failure is reported, and closing goes on."""


@hookspec
def list_modes(session: Session) -> Iterable[Mode] | None:
    """Name the modes that the user can pick, and say which are on. Every answer counts.

    Of those that are on, frontends show the last. It is asked often, and cannot wait for anything.
    """


@hookspec
def enter_mode(session: Session, name: str) -> None:
    """The user picked one of `list_modes`. Every plugin is told, so leave yours for another's.

    It cannot wait for anything.
    """


@hookspec
def list_added_folders(session: Session) -> Iterable[Path] | None:
    """Name resolved folders that belong to the workspace, besides `cwd`. Every answer counts.

    Guards ask for each call, so keep it quick. It cannot wait for anything.
    """


@hookspec
def list_background_jobs(session: Session) -> Iterable[BackgroundJob] | None:
    """Give the session's jobs, running or ended. Every answer counts, and none can wait."""


@hookspec
def list_pending_work(session: Session) -> Iterable[PendingWork] | None:
    """Name what a `ONE_SHOT` turn may have to wait for. Every answer counts, and none can wait."""


@hookspec
def list_live_sessions(harness: Harness) -> Mapping[str, LiveStatus] | None:
    """Say, by id, what each session that is open in any process is doing.

    Every answer counts, and none can wait.
    """


@hookspec
def list_outside_sessions(
    harness: Harness, all_projects: bool, start: str
) -> Iterable[OutsideSession] | None:
    """Give other programs' sessions of this project, or of all, whose ids begin with `start`.

    Every answer counts. It is asked for a listing, and to resume one or a copy of one.
    """


@hookspec
def before_prompt(session: Session, message: UserMessage) -> UserMessage | None:
    """Change what the user sent, before it is logged. Chained. A `HarmlessError` discards it."""


@hookspec
def takes_command(session: Session, name: str) -> bool | None:
    """Say that a prompt which starts with `/name` is this plugin's, though no command has the name.

    Any other such prompt is refused, unless `before_prompt` has replaced that word.
    """


@hookspec
def before_request(session: Session, request: Request) -> Request | None:
    """Change a step's request. Chained.

    Editing what was already sent defeats caching, and some models refuse it: `post` a note.
    After `session.compact(...)`, return `await session.next_request()`.
    """


@hookspec
def on_request_error(
    session: Session, request: Request, error: ProviderError, attempt: int
) -> Retry | None:
    """Mend a step's failed request, by compacting for example, and ask to `Retry`.

    The first answer stands. With none, the kernel retries a transient error, and any other
    ends the turn. `max_retries` bounds both kinds of retry. Unset, it allows four, beside
    those of an outage.
    """


@hookspec
def before_stop(
    session: Session, reply: Reply, refused: Sequence[ToolCall], going_on: bool
) -> str | None:
    """The model has stopped calling tools. Return a note to make the turn go on instead.

    Every plugin's note is delivered. It is up to the plugin to stop insisting. A `HarmlessError`
    fails the turn. A `reply` that continues cut ones has their text too. `refused` are the turn's
    calls that a guard or the user refused, or that nobody could approve. With `going_on`, an
    earlier plugin has seen to it that the turn goes on: be `trylast` to hear of real stops alone.
    """


@hookspec
def translate_call(session: Session, call: ToolCall) -> ToolCall | None:
    """Put a call that may fit no tool into a tool's own name and arguments. Chained.

    The answer is what is logged and judged, and the model goes on seeing its own `spelling`.
    Leave in whatever you cannot translate, so that the call is refused for it.
    """


@hookspec
def before_tool(session: Session, call: ToolCall) -> ToolCall | None:
    """Rewrite a call, before it is validated and judged. Chained. Raising refuses the call."""


@hookspec
def refine_effects(
    session: Session, call: ToolCall, effects: Sequence[Effect]
) -> Sequence[Effect] | None:
    """Say more exactly what a call would do. Chained. Raising refuses the call."""


@hookspec
def check_tool_call(session: Session, call: ToolCall, effects: Sequence[Effect]) -> Verdict | None:
    """Rule on a call by its effects, or return None to abstain.

    The strictest verdict stands: `Deny`, then `Ask`, then `Allow`. Raising denies, and after a
    `Deny` no later plugin is asked. If all abstain, the call runs if it only reads in the
    workspace or is confined to it, and otherwise asks.
    `files.may_read` asks about a single `Read` with a call that has no name.
    """


@hookspec
def around_tool(
    session: Session,
    call: ToolCall,
    effects: Sequence[Effect],
    run: Callable[[], Awaitable[ToolResult]],
) -> ToolResult | None:
    """Wrap an approved call: `await run()` runs it, and a returned result replaces its own.

    The first plugin is the outermost. Return None to leave the result alone; the call then
    runs even if you did not run it. Raising before `run` stops the call, and raising after it
    is reported and keeps the result.
    """


@hookspec
def withhold_from_commands(session: Session, folders: Sequence[Path]) -> Withheld | None:
    """Name what a sandbox must keep from a command. Every answer counts.

    `folders` are those that it may work in. Called before each confined command, so keep it quick.
    Raising refuses the command.
    """


@hookspec
def stand_in_for(session: Session, path: str, name: str) -> bytes | None:
    """Give what a confined command reads in place of a file that no search could have found.

    The command waits. The file lies where it cannot write, or someone else has changed it since
    the command started. `name` is one of the `suspect_names`, and may be that of a link to `path`.
    The first answer stands, and raising hides the file.
    """


@hookspec
def traces_changes(session: Session, call: ToolCall, effects: Sequence[Effect]) -> bool | None:
    """Say whether `before_change` will hear of all that this approved call does to the workspace.

    The first answer stands. With none, it will not.
    """


@hookspec
def before_change(session: Session, change: Change) -> None:
    """Hear, in order, what a confined command or a job that it left does to the workspace.

    The command waits until a "write", "remove" or "move" has been heard, and raising refuses it.
    It may then fail all the same. A "create" is heard later, but before the call returns. Once a
    command has created or written a file, nothing more is heard of its writing or removing it.
    A `Write` that `session.authorise` has let through is heard too, before it is made.
    """


@hookspec
def before_question(session: Session, question: Question) -> Question | None:
    """Change a question, by adding choices for example. Chained.

    The `QuestionAnswered` event tells which was picked.
    """


@hookspec
def answer_question(session: Session, question: Question) -> Answer | None:
    """Settle a question that is not `person_only`. The first answer stands.

    With none, or after any failure, the person is asked.
    """


@hookspec
def on_event(session: Session, event: Event) -> None:
    """Observe. Any failure is reported and the turn goes on.

    A `def` is called at once, so keep it quick. An `async def` gets the events in order, in
    the background.
    """
