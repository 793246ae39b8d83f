"""`path fork` and `path switch`."""

import click

from harmless_hookspecs import CommandContext, HarmlessError, counted, printable
from harmless_plumbing import Shown, Verb
from harmless_undo import Carried

from .conversations import adopt, go_to, join, open_session
from .files import rehearse, require_quiet, rows, running_jobs, save_current, swap
from .ledger import Branch, Workspace
from .settings import PathsSettings
from .showing import workspace_of

force_option = click.option(
    "--force", is_flag=True, help="Keep as they are the files that cannot be put in place."
)


@click.command(cls=Verb)
async def fork(context: CommandContext, name: str | None) -> Shown:
    """Save the files and the conversation, and go on in a copy called NAME."""
    workspace = workspace_of(context)
    require_quiet(workspace)
    async with workspace.locked() as ledger:
        if len(ledger.paths) >= (most := context.harness.settings(PathsSettings).max_paths):
            raise HarmlessError(
                f"There are {len(ledger.paths)} paths, and paths.max_paths is {most}. "
                "Raise that, or run `/path drop NAME`."
            )
        current = await save_current(workspace, ledger)
        name = ledger.unused("fork") if name is None else name
        ledger.require_new(name)
        adopt(context, ledger, current)
        session = await open_session(workspace, current, fork=True)
        current.bases.append(current.snapshot)
        new = Branch(name, current.snapshot, parent=current.name, bases=list(current.bases))
        join(session, new, f"The user forked the path {name!r} from {current.name!r}.")
        ledger.paths.append(new)
        ledger.current = name
        workspace.write(ledger)
    lines = [f"Forked {name} from {current.name}. `/path switch {current.name}` goes back."]
    data = {"path": name, "parent": current.name, "session": session.id}
    return Shown(data, "\n".join(filter(None, [*lines, go_to(context, session)])))


@click.command(cls=Verb)
@force_option
async def switch(context: CommandContext, name: str, force: bool) -> Shown:
    """Save the current path as it stands, and bring back the files and conversation of NAME."""
    workspace = workspace_of(context)
    require_quiet(workspace)
    async with workspace.locked() as ledger:
        target = ledger.find(name)
        current = await save_current(workspace, ledger)
        await rehearse(workspace, current.snapshot, target.snapshot, force=force)
        adopt(context, ledger, current)
        # First, since it may be open in another process.
        session = await open_session(workspace, target)
        done = await swap(workspace, ledger, current.snapshot, target.snapshot, target.name)
        join(session, target, f"The user is on this conversation's path, {target.name!r}.")
        workspace.write(ledger)
    text = f"Switched to {target.name}, and saved {current.name}. {outcome(workspace, done)}"
    text = f"Already on {target.name}." if target is current else text
    data = {"path": target.name, "session": session.id, **facts(done)}
    return Shown(data, "\n".join(filter(None, [text, go_to(context, session)])))


def facts(done: Carried) -> dict[str, object]:
    left = [
        {"path": printable(name), "why": why} for name, why in (done.left | done.conflicts).items()
    ]
    return {"changed": [printable(name) for name in done.changed], "left": left}


def outcome(workspace: Workspace, done: Carried) -> str:
    count = sum(not (workspace.folder / name).is_dir() for name in done.changed)
    lines = [f"{counted(count, 'file')} changed."]
    if staying := done.left | done.conflicts:
        lines += ["These stay as they were:", rows(staying)]
    if jobs := running_jobs(workspace):
        lines.append(printable(f"Still running, now among these files: {'; '.join(jobs)}"))
    return "\n".join(lines)
