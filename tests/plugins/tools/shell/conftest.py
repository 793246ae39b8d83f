import pytest

from fakes.sandboxes import BACKENDS, use_backend


@pytest.fixture
def kit(kit):
    kit.enable("shell", "permissions")
    kit.settings |= {"permissions.mode": "always-approve", "shell.grace": 0.3}
    return kit


@pytest.fixture
def sh(kit):
    return lambda command, **arguments: kit.call("run_shell", command=command, **arguments)


@pytest.fixture
def confined(kit):
    if all(backend.problem for backend in BACKENDS.values()):
        pytest.skip("no sandbox works here")
    kit.enable("sandbox")
    kit.settings["permissions.mode"] = "accept-edits"


@pytest.fixture(params=[None, *BACKENDS])
def anywhere(request, kit):
    """With no sandbox, and in each."""
    if request.param:
        request.getfixturevalue("confined")
        use_backend(kit, request.param)
