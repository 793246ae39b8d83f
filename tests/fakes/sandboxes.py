"""The sandbox's backends, for tests that run on each."""

import os
import sys

import pytest

from harmless_sandbox.bubblewrap import Bubblewrap
from harmless_sandbox.landlock import Landlock
from harmless_sandbox.seatbelt import Seatbelt

NATIVE = [Seatbelt()] if sys.platform == "darwin" else [Bubblewrap("/usr/bin/bwrap"), Landlock()]
BACKENDS = {backend.name: backend for backend in NATIVE}


def use_backend(kit, name):
    if problem := BACKENDS[name].problem:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name}: {problem}")
    kit.settings["sandbox.backend"] = name
    return name
