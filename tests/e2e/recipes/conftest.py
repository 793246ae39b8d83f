import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from fakes import warm
from fakes.pages import blocks_at
from fakes.reader import Reader
from fakes.vendors import FakeVendor


@pytest.fixture(scope="session")
def programs():
    """A folder for PATH that holds a quick `harmless`."""
    with tempfile.TemporaryDirectory() as folder:  # A socket's path must be short.
        words = [warm.__file__, f"{folder}/socket"]
        program = Path(folder, "harmless")
        program.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, "-IS", *words])} -- "$@"')
        program.chmod(0o755)
        bare = {"HOME": folder, "PYTHONPATH": str(Path(warm.__file__).parents[1])}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([sys.executable, "-P", *words], env=bare, **pipes) as server:
            assert server.stdout.readline() == b"Ready.\n"
            yield folder


@pytest.fixture
def reader(kit, programs, monkeypatch):
    path = programs, os.path.dirname(sys.executable), os.environ["PATH"]
    monkeypatch.setenv("PATH", os.pathsep.join(path))
    with FakeVendor(lambda _: "Done.") as model:
        yield Reader(kit, model, monkeypatch)
    assert model.refusals == []


@pytest.fixture
def block(request, reader):
    (found,) = blocks_at(request.param)
    failures = request.session.testsfailed
    yield found
    if request.session.testsfailed == failures:
        assert [line for line in found.lines if line not in reader.typed] == []
