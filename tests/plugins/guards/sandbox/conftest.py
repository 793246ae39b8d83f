import sys

import pytest

from fakes.sandboxes import BACKENDS, use_backend


@pytest.fixture
def kit(kit):
    kit.enable("shell", "permissions", "sandbox")
    kit.settings |= {"permissions.mode": "accept-edits", "shell.grace": 0.3}
    return kit


@pytest.fixture(params=list(BACKENDS))
def backend(request, kit):
    return use_backend(kit, request.param)


@pytest.fixture
def any_backend():
    if all(backend.problem for backend in BACKENDS.values()):
        pytest.skip("; ".join(f"{name}: {b.problem}" for name, b in BACKENDS.items()))


@pytest.fixture
def sh(kit):
    return lambda command, **arguments: kit.call("run_shell", command=command, **arguments)


@pytest.fixture
def script(kit, sh):
    """Runs lines from a file, so that the sandbox stops them and no guard that reads commands."""

    def run(text, **arguments):
        kit.write("script.sh", text)
        return sh("bash script.sh", **arguments)

    return run


@pytest.fixture
def python(kit, sh):
    def run(source, name="program.py", **arguments):
        kit.write(name, source)
        return sh(f"{sys.executable} -S {name}", **arguments)

    return run


@pytest.fixture
def outside(kit):
    """Its name starts as the workspace's does."""
    return kit.write(f"{kit.project}-sibling/kept.txt", "kept").parent
