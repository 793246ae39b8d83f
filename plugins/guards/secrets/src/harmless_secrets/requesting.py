"""From the names that a model or a person gives, to what can be shared."""

import os
from collections.abc import Sequence

from harmless_hookspecs import (
    Deny,
    Read,
    Session,
    ToolCall,
    ToolError,
    did_you_mean,
    is_inside,
)

from .inventory import Inventory
from .sharing import read_shared, save_shared


async def wanted(inventory: Inventory, session: Session, names: Sequence[str]) -> list[str]:
    """The variables and absolute paths that these names stand for, but for those already shared."""
    if not names:
        raise ToolError("name at least one variable or file.")
    inventory.stale = True
    withheld = await inventory.withheld(session.cwd)
    shared = read_shared(session.harness)
    found = []
    for name in names:
        meant = _meant(inventory, session, name.strip().removeprefix("$"))
        if not meant:
            shown = [os.path.relpath(path, session.cwd) for path in inventory.holdings()]
            raise ToolError(
                f"{name!r} is no variable or file that is withheld as a secret, so nothing was "
                f"shared.{did_you_mean(name, [*withheld.variables, *shown])}"
            )
        found += [
            each for each in meant if not (each in shared.names or is_inside(each, shared.files))
        ]
    for each in found:
        await _require_possible(session, each)
    return list(dict.fromkeys(found))


def share(session: Session, names: Sequence[str]) -> None:
    save_shared(session.harness, {*read_shared(session.harness).names, *names})


def shown(session: Session, names: Sequence[str]) -> str:
    return ", ".join(name.removeprefix(f"{session.cwd}/") for name in names)


def _meant(inventory: Inventory, session: Session, name: str) -> list[str]:
    kept_back = name in os.environ and name not in session.harness.child_environment()
    if kept_back or name in inventory.variables(session):
        return [name]
    holdings = inventory.holdings()
    path = str(session.resolve(name)) if name and "\0" not in name else ""
    if path in holdings or (os.path.exists(path) and inventory.hides(path)):
        return [path]
    # A program says which variable it lacks, and not which file would have set it.
    return [
        path
        for path, held in holdings.items()
        if any(secret.name == name for secret in held.secrets)
        and (is_inside(path, [session.cwd]) or is_inside(session.cwd, [os.path.dirname(path)]))
        and inventory.is_env(path)
    ]


async def _require_possible(session: Session, name: str) -> None:
    if os.path.isabs(name):
        verdict, _ = await session.judge(ToolCall("", ""), [Read(name)])
        if isinstance(verdict, Deny):
            raise ToolError(f"{name} cannot be shared: {verdict.reason}")
    elif name not in session.harness.child_environment():
        raise ToolError(
            f"{name} is one of Harmless's own keys, which no command inherits. To pass it on all "
            "the same, the user adds it to the setting shell.pass_env."
        )
