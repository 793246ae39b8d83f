"""The hooks by which a plugin, such as a sandbox, changes how commands start."""

from harmless_hookspecs import HarmlessError, Session, ToolError, hookspec
from harmless_process import Invocation, Process


@hookspec
def wrap_command(session: Session, invocation: Invocation) -> Invocation | None:
    """Change how a command starts. Chained, so the last plugin is the outermost.

    Raising refuses the command: it never runs unwrapped.
    """


@hookspec
def start_process(
    session: Session, invocation: Invocation, stdin: int, output: int
) -> Process | None:
    """Start a wrapped command some other way, with these descriptors, which stay the caller's.

    The first answer stands. Raising refuses the command.
    """


async def start(
    session: Session, invocation: Invocation, stdin: int, output: int
) -> Process | None:
    try:
        process: Process | None = await session.harness.hooks.strict.first(
            "start_process", session=session, invocation=invocation, stdin=stdin, output=output
        )
    except HarmlessError as error:
        raise ToolError(f"the command did not run: {error}") from error
    return process


async def wrap(session: Session, invocation: Invocation) -> Invocation:
    hooks = session.harness.hooks.strict
    try:
        wrapped = await hooks.chain(
            "wrap_command", "invocation", session=session, invocation=invocation
        )
    except HarmlessError as error:
        raise ToolError(f"the command did not run: {error}") from error
    if not isinstance(wrapped, Invocation):
        raise ToolError(f"the command did not run: wrap_command answered with {wrapped!r:.200}.")
    return wrapped
