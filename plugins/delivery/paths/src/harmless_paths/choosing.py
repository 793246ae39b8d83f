"""`path diff`, `path pick` and `path drop`."""

import click

from harmless_hookspecs import (
    CommandContext,
    ConfigError,
    HarmlessError,
    Question,
    Unapproved,
    printable,
)
from harmless_plumbing import Shown, Verb, yes_option

from .branching import facts, force_option, outcome
from .conversations import adopt
from .files import compare, rehearse, require_quiet, save_current, swap
from .ledger import Branch, Ledger
from .showing import workspace_of


@click.command(cls=Verb)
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


@click.command(cls=Verb)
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


@click.command(cls=Verb)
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
