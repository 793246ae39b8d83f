"""Starting a crew in a process of its own."""

import asyncio
from collections.abc import Sequence

from harmless_hookspecs import HarmlessError, Harness, Restrictions, to_json
from harmless_plumbing import start_detached

from .folder import PAUSE, Folder


async def detach(
    harness: Harness, folder: Folder, restrictions: Restrictions, flags: Sequence[str]
) -> None:
    """Returns once the seats have started, or the crew has already finished."""
    folder.make()
    with (folder.path / "errors").open("w+", encoding="utf-8", errors="replace") as errors:
        words, told = ("crew", "run", folder.rig, *flags), to_json(restrictions).encode()
        process = start_detached(
            harness, *words, cwd=harness.project, safe=restrictions.safe, errors=errors, input=told
        )
        while process.returncode is None:
            ledger = folder.ledger()
            if ledger.pid == process.pid and ledger.launched:
                return
            await asyncio.sleep(PAUSE)
        if process.returncode:
            errors.seek(0)
            said = errors.read().strip().removeprefix("harmless: ")
            failure = HarmlessError(said or f"See `harmless crew status {folder.rig}`.")
            failure.exit_code = max(process.returncode, 1)
            raise failure
