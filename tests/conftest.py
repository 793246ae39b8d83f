import gc
import os
import signal
import sys
from urllib.parse import urlsplit

import pytest

from harmless_local.settings import PRESETS

pytest_plugins = ["harmless_core.testing"]

_USUAL_PORTS = {urlsplit(preset.base_url).port for preset in PRESETS.values()}


def _only_our_own_servers(event, arguments):
    """A developer's own model server may be listening on its usual port."""
    if event == "socket.connect" and isinstance(address := arguments[1], tuple):
        host, port = address[:2]
        if port in _USUAL_PORTS or host not in ("127.0.0.1", "::1", "localhost"):
            pytest.fail(f"A test tried to reach {host}:{port}, which no test started.")


if not os.environ.get("REAL_MODEL_URL"):
    sys.addaudithook(_only_our_own_servers)


@pytest.fixture(autouse=True)
def _never_the_real_home(isolated_home, monkeypatch):
    """Even a test that uses no kit stays away from the user's files, keys and model servers."""
    monkeypatch.setenv("HARMLESS_LOCAL_DISCOVER", "false")
    monkeypatch.setenv("HARMLESS_CATALOGUE_REFRESH", "false")


def pytest_configure():
    """Under `&` or nohup these are ignored, and would be in the processes that tests signal."""
    for number in (signal.SIGINT, signal.SIGHUP):
        if signal.getsignal(number) is signal.SIG_IGN:
            signal.signal(number, lambda *_: None)  # Unlike ignoring, this is not inherited.


def pytest_collection():
    """Collecting garbage at the usual rate takes a sixth of a worker's time."""
    gc.set_threshold(50_000, 10, 10)


def pytest_collection_finish():
    """Or each full collection of garbage would walk every test and module."""
    gc.freeze()
