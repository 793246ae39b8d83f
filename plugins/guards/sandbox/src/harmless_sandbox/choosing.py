"""Picking the backend that holds the most, or refusing."""

import asyncio
import sys
from functools import cache

from harmless_hookspecs import ConfigError, Harness

from .backend import Backend
from .levels import SandboxSettings


async def choose_backend(harness: Harness) -> Backend:
    settings = harness.settings(SandboxSettings)
    native = ["sandbox-exec"] if sys.platform == "darwin" else ["bubblewrap", "landlock"]
    problems = []
    for name in native if settings.backend == "auto" else [settings.backend]:
        backend = _backends(settings.bwrap)[name]
        if "problem" not in vars(backend):
            await asyncio.to_thread(getattr, backend, "problem")
        if backend.problem is None:
            return backend
        problems.append(f"{name}: {backend.problem.rstrip('.')}.")
    raise ConfigError(
        f"The sandbox is unavailable. {' '.join(problems)} Mend that, change sandbox.backend, "
        "or go without it: `--sandbox off`, or `/sandbox off` in a session."
    )


@cache
def _backends(bwrap: str) -> dict[str, Backend]:
    from .bubblewrap import Bubblewrap  # noqa: PLC0415
    from .landlock import Landlock  # noqa: PLC0415
    from .seatbelt import Seatbelt  # noqa: PLC0415

    return {backend.name: backend for backend in (Bubblewrap(bwrap), Landlock(), Seatbelt())}
