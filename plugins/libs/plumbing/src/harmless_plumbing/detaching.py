"""Starting a `harmless` that outlives this one."""

import os
import subprocess
import sys
import threading
from pathlib import Path
from typing import IO, Any

from harmless_hookspecs import Harness


def start_detached(
    harness: Harness,
    *words: str,
    cwd: Path,
    safe: bool,
    errors: IO[Any],
    output: IO[Any] | None = None,
    input: bytes = b"",
) -> subprocess.Popen[bytes]:
    """Run `harmless WORDS` with this one's folders. `returncode` is set once it has ended."""
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "harmless_core", *["--safe"] * safe, *words],
        cwd=cwd,
        env=os.environ | harness.home_environment(),
        stdin=subprocess.PIPE,
        stdout=output or subprocess.DEVNULL,
        stderr=errors,
        start_new_session=True,
    )
    threading.Thread(target=process.communicate, args=(input,), daemon=True).start()
    return process
