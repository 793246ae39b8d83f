"""Each client scenario of the MCP conformance suite that belongs to a dated revision.

The suite's servers hold no data, but listen on every interface for the seconds that each runs.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from fakes import browser

BIN = Path(os.environ["MCP_CONFORMANCE_BIN"])
SUITE = [BIN / "node", BIN / "conformance"]
LISTED = subprocess.check_output([*SUITE, "list", "--client"], text=True)
DATED = re.findall(r"^ +- (\S+) \[\d{4}-", LISTED, re.MULTILINE)


def test_the_list_is_understood():
    assert len(DATED) == 20, LISTED


@pytest.mark.parametrize("scenario", DATED)
def test_scenario(kit, monkeypatch, scenario):
    monkeypatch.setenv("BROWSER", browser.COMMAND)
    client = shlex.join([sys.executable, str(Path(__file__).with_name("client.py"))])
    command = [*SUITE, "client", "--scenario", scenario, "--command", client, "--timeout", "90000"]
    done = subprocess.run(command, cwd=kit.project, capture_output=True, text=True)
    said = done.stdout + done.stderr
    assert done.returncode == 0, said
    assert re.search(r"Passed: ([1-9]\d*)/\1, 0 failed, 0 warnings", said), said
