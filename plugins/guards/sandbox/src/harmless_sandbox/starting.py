"""Starting a command on the terms that it was judged on."""

import errno
import os

from harmless_hookspecs import Session, ToolError, Withheld, replace, workspace_folders
from harmless_process import Invocation, Process

from .advice import Advice, way_out
from .choosing import choose_backend
from .confined import Confined
from .deciding import terms_for
from .keepers import keepers_of
from .policy import confined_environment, extra_folders, session_policy

# Linux's limit on one argument.
_LONGEST_ARGUMENT = 128 * 1024


async def without_secrets(session: Session, invocation: Invocation) -> Invocation | None:
    """A confined command loses them when it starts, with what its other wrappers have added."""
    terms = terms_for(session, invocation.command)
    if terms.has_yes:
        return None
    if terms.level != "off":
        return replace(invocation, has_secrets=False, confinement=way_out(session))
    environment = _passed(invocation, await _withheld(session))
    return replace(invocation, environment=environment, has_secrets=False)


async def start(
    session: Session, invocation: Invocation, stdin: int, output: int
) -> Process | None:
    terms = terms_for(session, invocation.command)
    if terms.level == "off":
        return None
    if any(len(os.fsencode(word)) >= _LONGEST_ARGUMENT for word in invocation.argv):
        raise ToolError(f"{os.strerror(errno.E2BIG)}. Put the command in a file, and run that.")
    backend, withheld = await choose_backend(session.harness), await _withheld(session)
    keepers = keepers_of(session)
    # Only a keeper can hold one command to less than the wall allows.
    writes = not (terms.only_reads and backend.traces)
    policy = session_policy(session, terms.level, withheld, keepers.temp, writes=writes)
    environment = _passed(invocation, withheld)
    lacking = [name for name in invocation.environment if name not in environment]
    advice = Advice(session, terms, policy, lacking)
    process = Confined(session, terms.call, advice, traced=backend.traces)
    await process.start(
        keepers.get(terms.level, backend, policy),
        replace(invocation, environment=confined_environment(environment, policy, process.port)),
        backend.rules(policy, process.port, writes=writes),
        (stdin, output),
    )
    return process


async def _withheld(session: Session) -> Withheld:
    folders = [*workspace_folders(session), *extra_folders(session)]
    hooks = session.harness.hooks.strict
    answers = await hooks.collect("withhold_from_commands", session=session, folders=folders)
    return Withheld(
        tuple(name for answer in answers for name in answer.variables),
        tuple(path for answer in answers for path in answer.hidden),
        {path: text for answer in answers for path, text in answer.stand_ins.items()},
        tuple(path for answer in answers for path in answer.read_only),
        tuple(name for answer in answers for name in answer.suspect_names),
    )


def _passed(invocation: Invocation, withheld: Withheld) -> dict[str, str]:
    secret = set(withheld.variables) - set(invocation.passed)
    return {name: value for name, value in invocation.environment.items() if name not in secret}
