import json
from pathlib import Path

import pytest


@pytest.fixture
def theirs(kit):
    """Write one of their files. `~/` is the home folder, and a dict is JSON."""
    kit.enable("switching")

    def write(name, content):
        text = json.dumps(content) if isinstance(content, dict) else content
        return kit.write(Path(name).expanduser(), text)

    return write


@pytest.fixture
def again(kit):
    """Run a command, and then start anew."""

    async def run(line):
        await kit.command(line)
        await kit.stop()
        kit.events.clear()

    return run
