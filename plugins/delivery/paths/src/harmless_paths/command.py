"""`/path` and `/paths`."""

from contextlib import suppress
from typing import Any

import click

from harmless_core import ListingGroup
from harmless_hookspecs import (
    CommandContext,
    ConfigError,
    HarmlessError,
    Harness,
    Question,
    Unapproved,
    counted,
    printable,
    require_plugin,
)
from harmless_plumbing import Shown, Verb, yes_option
from harmless_undo import Carried

from .conversations import adopt, go_to, join, open_session
from .ledger import (
    Branch,
    Ledger,
    PathsSettings,
    Workspace,
    compare,
    rehearse,
    require_quiet,
    rows,
    running_jobs,
    save_current,
    swap,
)

force_option = click.option(
    "--force", is_flag=True, help="Keep as they are the files that cannot be put in place."
)


@click.group(cls=ListingGroup)
def path() -> None:
    """Branch the conversation and the files together."""


def workspace_of(context: CommandContext) -> Workspace:
    harness = context.harness
    if not harness.has_project:
        raise ConfigError("A chat has no files to branch. Start Harmless in a project's folder.")
    require_plugin(harness, "undo")
    return Workspace(harness, context.session.cwd if context.session else harness.project)


@click.command(cls=Verb)
def paths(context: CommandContext) -> Shown:
    """List the workspace's paths."""
    ledger = workspace_of(context).read()
    found = [_path_facts(context.harness, path, ledger.current) for path in ledger.paths]
    width = max((len(path.name) for path in ledger.paths), default=0)
    lines = [_line(facts, width) for facts in found]
    if found and not ledger.current:
        lines.append("A switch was cut short. `/path switch NAME` finishes it, and loses nothing.")
    text = "\n".join(lines) or "There are no paths yet. `/path fork NAME` makes one."
    return Shown(found, text)


path.add_command(paths, "list")


def _path_facts(harness: Harness, path: Branch, current: str) -> dict[str, Any]:
    facts = {"name": path.name, "current": path.name == current, "parent": path.parent or None}
    with suppress(ConfigError):  # Its session may have been deleted.
        if path.session:
            summary = harness.read_session(path.session).summary
            talk = {"turns": summary.turns, "last_prompt": summary.last_prompt}
            return {**facts, "session_id": path.session, **talk}
    return {**facts, "session_id": None, "turns": 0, "last_prompt": ""}


def _line(facts: dict[str, Any], width: int) -> str:
    parts = [counted(facts["turns"], "turn")]
    parts += [f"from {facts['parent']}"] * bool(facts["parent"])
    parts += [f'"{" ".join(facts["last_prompt"].split())[:60]}"'] * bool(facts["last_prompt"])
    return f"{'*' if facts['current'] else ' '} {facts['name']:{width}}  {', '.join(parts)}"


@path.command(cls=Verb)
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
    data = {"path": name, "parent": current.name, "session_id": session.id}
    return Shown(data, "\n".join(filter(None, [*lines, go_to(context, session)])))


@path.command(cls=Verb)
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
    data = {"path": target.name, "session_id": session.id, **facts(done)}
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


@path.command(cls=Verb)
@click.option("--stat", is_flag=True, help="Only name the files.")
async def diff(context: CommandContext, name: str, other: str | None, stat: bool) -> Shown:
    """Show the changes from the files as they are now to NAME, or from NAME to OTHER."""
    workspace = workspace_of(context)
    async with workspace.locked() as ledger:
        sides = [ledger.find(each) for each in (name, other) if each is not None]
        current = await save_current(workspace, ledger)
        old, new = [current, *sides][-2:]
        found = await compare(workspace, old.snapshot, new.snapshot)
    text = _listing(found, stat=stat) or f"{old.name} and {new.name} have the same files."
    return Shown(found, text)


@path.command(cls=Verb)
@click.option("--merge", is_flag=True, help="Add what NAME changed, and keep the changes here too.")
@click.option("--dry-run", is_flag=True, help="Show the diff and change nothing.")
@force_option
@yes_option
async def pick(context: CommandContext, /, name: str, **flags: bool) -> Shown:
    """Give the current path the files of NAME. Those that it had are kept as another path."""
    workspace = workspace_of(context)
    require_quiet(workspace)
    async with workspace.locked() as ledger:
        source = ledger.find(name)
        current = await save_current(workspace, ledger)
        if source is current:
            raise ConfigError(
                f"You are on {source.name}. To pick it, switch to another path first."
            )
        old = _common_base(current, source) if flags["merge"] else current.snapshot
        plan = await rehearse(workspace, old, source.snapshot, force=flags["force"])
        shown = _listing(await compare(workspace, old, source.snapshot)) if plan.changed else ""
        data = {"path": current.name, "picked": source.name, "applied": False, **facts(plan)}
        if flags["dry_run"] or not plan.changed:
            text = shown or f"{current.name} has all that {source.name} has."
            return Shown(data | {"diff": shown}, f"{text}\nNo file was changed.")
        question = f"Bring the files of {source.name} into {current.name}?"
        if not (flags["yes"] or await _agrees(context, question, shown)):
            return Shown(data, "No file was changed.", 1)
        if not flags["yes"]:  # The files may have been edited while the question waited.
            await save_current(workspace, ledger)
            await rehearse(workspace, old, source.snapshot, force=flags["force"])
        adopt(context, ledger, current)
        kept = _keep(ledger, current)
        for path in (current, source):
            path.bases.append(source.snapshot)
        done = await swap(workspace, ledger, old, source.snapshot, current.name)
    if context.session:
        context.session.post(
            f"The user took these files from the path {source.name!r}. Read them again before "
            f"you rely on them: {done.changed[:100]}"
        )
    text = f"Picked {source.name}. {outcome(workspace, done)}\n`/path pick {kept}` takes it back."
    return Shown(data | facts(done) | {"applied": True, "kept": kept}, text)


@path.command(cls=Verb)
@yes_option
async def drop(context: CommandContext, name: str, yes: bool) -> Shown:
    """Forget the files of NAME for good. Its conversation stays among the sessions."""
    workspace = workspace_of(context)
    async with workspace.locked() as ledger:
        path = ledger.find(name)
        if path.name == ledger.current and ledger.paths[1:]:
            raise ConfigError(f"You are on {path.name}. Switch to another path, then drop it.")
        question = f"Drop {path.name}? Changes that only it has are lost."
        dropped = yes or path.name == ledger.current or await _agrees(context, question)
        if dropped:
            ledger.paths.remove(path)
            workspace.write(ledger)
    text = f"Dropped {path.name}." if dropped else f"{path.name} is kept."
    return Shown({"path": path.name, "dropped": dropped}, text, 0 if dropped else 1)


def _common_base(one: Branch, other: Branch) -> str:
    if not (shared := [base for base in one.bases if base in other.bases]):
        raise HarmlessError(f"{one.name} and {other.name} have no common start. Leave out --merge.")
    return shared[-1]


def _keep(ledger: Ledger, path: Branch) -> str:
    name = ledger.unused(f"{path.name[:24]}-before-pick")
    ledger.paths.append(Branch(name, path.snapshot, parent=path.name, bases=list(path.bases)))
    return name


def _listing(found: list[dict[str, str]], *, stat: bool = False) -> str:
    names = (f"{each['change']:8} {each['path']}" for each in found)
    parts = (
        name if stat else each["patch"] or name for each, name in zip(found, names, strict=True)
    )
    return printable("\n".join(parts))


async def _agrees(context: CommandContext, text: str, detail: str = "") -> bool:
    answer = await context.ask(Question(text, detail=detail, person_only=True))
    if answer.by == "nobody":
        raise Unapproved("Nothing was changed. Nobody could be asked. To agree, add --yes.")
    return answer.accepted
