"""Changing the workspace from one path's files to another's. All that it holds is saved first."""

from collections.abc import Mapping
from contextlib import suppress

from harmless_hookspecs import HarmlessError, background_jobs, live_status, printable
from harmless_undo import Carried, carry_snapshot, diff_snapshots

from .ledger import Branch, Ledger, Workspace

_MOST_ROWS = 20


def require_quiet(workspace: Workspace) -> None:
    """What runs on would write one path's work among another's files."""
    harness, own = workspace.harness, workspace.harness.live_sessions
    busy = [s.id for s in own.values() if s.busy and s.cwd == workspace.folder]
    for other, status in live_status(harness).items():
        if status != "idle" and other not in own:
            with suppress(HarmlessError):  # It has just been deleted.
                busy += [other] * (harness.read_session(other).summary.cwd == str(workspace.folder))
    if busy:
        raise HarmlessError(
            f"A turn is running here, in session {busy[0][:8]}. Wait for it or abort it."
        )


def running_jobs(workspace: Workspace) -> list[str]:
    sessions = [s for s in workspace.harness.live_sessions.values() if s.cwd == workspace.folder]
    return [job.command for session in sessions for job in background_jobs(session) if job.running]


async def save_current(workspace: Workspace, ledger: Ledger) -> Branch:
    """The files become the current path's. With none, they become a new path."""
    snapshot = await workspace.snapshot()
    if current := ledger.get(ledger.current):
        current.snapshot = snapshot
    else:
        current = Branch(ledger.unused("recovered" if ledger.paths else "main"), snapshot)
        ledger.paths.append(current)
        ledger.current = current.name
    return current


async def rehearse(workspace: Workspace, old: str, new: str, *, force: bool) -> Carried:
    plan = await carry_snapshot(workspace.harness, old, new, workspace.folder, dry_run=True)
    if plan.conflicts and not force:
        raise HarmlessError(
            f"No file was changed, because these cannot be put in place:\n{rows(plan.conflicts)}\n"
            "Move them away, or add --force to keep them and give up the other path's versions."
        )
    return plan


async def swap(workspace: Workspace, ledger: Ledger, old: str, new: str, name: str) -> Carried:
    """Make the changes from `old` to `new`, after which the path `name` is the current one."""
    require_quiet(workspace)
    ledger.current = ""
    workspace.write(ledger)
    done = await carry_snapshot(workspace.harness, old, new, workspace.folder)
    if done.failed:
        raise HarmlessError(
            f"These could not be written:\n{rows(done.failed)}\nEvery path is still saved whole. "
            f"Mend the cause, then run `/path switch {name}`."
        )
    ledger.current = name
    workspace.write(ledger)
    return done


async def compare(workspace: Workspace, old: str, new: str) -> list[dict[str, str]]:
    """Files only: not the folders that hold them, nor what no snapshot saves."""
    found = await diff_snapshots(workspace.harness, old, new)
    folders = {each.path.rpartition("/")[0] for each in found}
    return [
        {
            "path": _shown(each.path),
            "change": each.change,
            "patch": workspace.harness.scrub(each.patch),
        }
        for each in found
        if each.patch or not (each.change == "changed" or each.path in folders)
    ]


def rows(reasons: Mapping[str, str]) -> str:
    lines = [f"  {_shown(name)}  ({why})" for name, why in reasons.items()]
    more = [f"  and {len(lines) - _MOST_ROWS} more"] * (len(lines) > _MOST_ROWS)
    return printable("\n".join([*lines[:_MOST_ROWS], *more]))


def _shown(name: str) -> str:
    return name.encode(errors="replace").decode()
