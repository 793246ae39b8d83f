"""Shell commands under the operating system's own confinement."""

import os
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import AsyncExitStack
from pathlib import Path

from harmless_hookspecs import (
    Act,
    Allow,
    Approval,
    Ask,
    Effect,
    Event,
    Harness,
    Option,
    Place,
    Question,
    QuestionAnswered,
    Read,
    Section,
    Session,
    Settings,
    ToolCall,
    ToolResult,
    Value,
    Verdict,
    Write,
    hookimpl,
    replace,
    when,
)
from harmless_plumbing import with_paths
from harmless_process import Invocation, Process

from .choosing import choose_backend
from .deciding import (
    confinable_runs,
    confines_any_command,
    held_back,
    is_traced,
    judged,
    mark,
    with_consequence,
)
from .levels import (
    CHOSEN,
    SandboxSettings,
    named_level,
    restrict_sandbox,
    runs_unasked,
    sandbox_level,
)
from .policy import Policy, extra_folders
from .state import APPROVED, ISOLATION, KEEPERS, LEAVES, RUNNING, WRITTEN_IN_TMP, Isolation

__all__ = ["enclosure", "isolate", "named_level", "restrict_sandbox", "sandbox_level"]

_TOLD = {
    "read-only": "Commands run in a sandbox, and can write only in their own /tmp.",
    "workspace-write": "Commands run in a sandbox: they write in the workspace and their own /tmp, "
    "reach hosts through a proxy, and see no credentials. File tools accept $TMPDIR, for scratch.",
}
_RISKS = {
    "protected": "Such files make code run later, outside the sandbox.",
    "secret": "It could then read them.",
}


class Enclosure(Value, frozen=True):
    prefix: tuple[str, ...]
    """What goes before a program and its arguments."""
    backend: str
    hides: bool = True


def isolate(session: Session, hidden: Iterable[Path] = ()) -> None:
    """Let commands of a session and its children write only in its present folder and $TMPDIR."""
    restrict_sandbox(session, "workspace-write")
    session.state(ISOLATION).set(Isolation(str(session.cwd), _real(hidden)))


async def enclosure(
    harness: Harness, writable: Sequence[Path], hidden: Iterable[Path] = ()
) -> Enclosure:
    """Confinement with no network for a plugin's own program. Raises `ConfigError`."""
    backend = await choose_backend(harness)
    home = _real([Path.home()])
    policy = Policy(scratch=_real(writable), shown=home, hidden=_real(hidden))
    return Enclosure(tuple(backend.keeper(policy)), backend.name)


def _real(paths: Iterable[Path]) -> tuple[str, ...]:
    return tuple(sorted({os.path.realpath(path) for path in paths}))


@hookimpl
def register_settings() -> list[Settings]:
    # No key is safe: even naming a level lets commands run with no question.
    return [Settings("sandbox", SandboxSettings)]


@hookimpl
def register_options() -> list[Option]:
    return [
        Option("--sandbox", "sandbox.level", "How shell commands are confined."),
        Option(
            "--sandbox-mode",
            "",
            "As Codex's --sandbox, which `exec` takes too: the level, and the mode that suits it.",
            "read-only|workspace-write|danger-full-access",
            ("-s", "exec --sandbox"),
            borrowed=True,
        ),
    ]


@hookimpl
def translate_flag(harness: Harness, flag: str, values: Sequence[str]) -> dict[str, str] | None:
    if flag == "--dangerously-bypass-approvals-and-sandbox":
        return {"sandbox.level": "off"}
    if flag == "--full-auto" and harness.settings(SandboxSettings).at_least == "read-only":
        return {"sandbox.at_least": "workspace-write"}
    if flag in ("--sandbox", "--sandbox-mode"):
        return {"sandbox.level": "off" if values[-1] == "danger-full-access" else values[-1]}
    return None


@hookimpl
async def session_opened(session: Session, how: str) -> None:
    harness = session.harness
    settings = harness.settings(SandboxSettings)
    if how in ("new", "resume") and harness.source_of("sandbox.level") == "flag":
        session.state(CHOSEN).set(settings.level)
    if settings.writable:
        extra_folders(session)
    if named_level(session) not in (None, "off"):
        await choose_backend(harness)


@hookimpl
def register_context(session: Session) -> list[Section]:
    level = sandbox_level(session)
    # In `ask`, a command that would meet the walls is a question, and a yes lets it out.
    if level == "off" or not runs_unasked(session):
        return []
    return [Section("sandbox", _TOLD[level], Place.ENVIRONMENT + 20)] * session.harness.has_project


@hookimpl
async def refine_effects(session: Session, effects: Sequence[Effect]) -> list[Effect] | None:
    if not confinable_runs(effects) or sandbox_level(session) == "off":
        return None
    return await mark(session, effects)


@hookimpl(optionalhook=True)
async def runs_any_command(session: Session, outside: bool) -> bool | None:
    return await confines_any_command(session, outside=outside) or None


@hookimpl(optionalhook=True)
def hold_to_reading(session: Session) -> None:
    # Not where no level is named: its commands only read, so they are confined read-only anyway,
    # and naming one would fail them all on a machine with no sandbox.
    if named_level(session) not in (None, "off"):
        restrict_sandbox(session, "read-only")


@hookimpl
def before_tool(session: Session, call: ToolCall) -> ToolCall | None:
    def placed(path: str) -> str:
        is_in_tmp = path.startswith("/tmp/") and session.state(KEEPERS).get()
        if not (is_in_tmp or path.startswith(("$TMPDIR/", "${TMPDIR}/"))):
            return path
        from .scratch import real_place  # noqa: PLC0415

        return real_place(session, path)

    arguments = with_paths(call.arguments, placed)
    return None if arguments == call.arguments else replace(call, arguments=arguments)


@hookimpl
def check_tool_call(session: Session, effects: Sequence[Effect]) -> Verdict | None:
    for kind, wish in LEAVES.items():
        if any(isinstance(effect, Act) and effect.kind.startswith(wish) for effect in effects):
            return Ask(_RISKS[kind])
    if effects and session.state(KEEPERS).get():
        from .scratch import only_on_scratch  # noqa: PLC0415

        if only_on_scratch(session, effects):
            return Allow("it is in the sandbox's own /tmp")
    return held_back(session, effects)


@hookimpl(trylast=True)
def before_question(session: Session, question: Question) -> Question | None:
    if not (isinstance(question, Approval) and confinable_runs(question.effects)):
        return None
    return with_consequence(session, question)


@hookimpl
@when(event=QuestionAnswered)
def on_event(session: Session, event: Event) -> None:
    if isinstance(event, QuestionAnswered) and isinstance(question := event.question, Approval):
        choice = event.answer.choice
        # Whoever picks a better mode means the command to run as that mode would run it.
        said_yes = choice and choice.accepts and choice.key != "mode"
        if said_yes and event.answer.by == "person" and confinable_runs(question.effects):
            session.state(APPROVED).get().add(question.call.id)


@hookimpl
async def traces_changes(
    session: Session, call: ToolCall, effects: Sequence[Effect]
) -> bool | None:
    if not confinable_runs(effects):
        return None
    return await is_traced(session, call, effects) or None


@hookimpl(trylast=True)
async def around_tool(
    session: Session,
    call: ToolCall,
    effects: Sequence[Effect],
    run: Callable[[], Awaitable[ToolResult]],
) -> ToolResult | None:
    if not confinable_runs(effects):
        written = session.state(WRITTEN_IN_TMP).get()
        paths = {e.path for e in effects if isinstance(e, Write) and e.path.startswith("/tmp/")}
        written += {"/".join(path.split("/")[:3]) for path in paths} - set(written)
        running = [*session.state(RUNNING).get()]
        if not (running and effects and all(isinstance(e, Read | Write) for e in effects)):
            return None
        # A file tool is not confined, so a job must not swap its path for a link under it.
        async with AsyncExitStack() as holds:
            for command in running:
                await holds.enter_async_context(command.held())
            return await run()
    with judged(session, call, effects):
        return await run()


@hookimpl(optionalhook=True, tryfirst=True)
async def wrap_command(session: Session, invocation: Invocation) -> Invocation | None:
    from .starting import without_secrets  # noqa: PLC0415

    return await without_secrets(session, invocation)


@hookimpl(optionalhook=True, tryfirst=True)
async def start_process(
    session: Session, invocation: Invocation, stdin: int, output: int
) -> Process | None:
    from .starting import start  # noqa: PLC0415

    return await start(session, invocation, stdin, output)


# After the shell plugin has stopped the jobs.
@hookimpl(trylast=True)
async def session_closing(session: Session) -> None:
    if keepers := session.state(KEEPERS).get():
        await keepers.close()
