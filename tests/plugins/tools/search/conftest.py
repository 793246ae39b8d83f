import os
import shutil

import pytest


@pytest.fixture
def kit(kit):
    kit.enable("search")
    return kit


@pytest.fixture
def ripgrep():
    if not shutil.which("rg"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("ripgrep (rg) is not on PATH")


@pytest.fixture
def path_without_ripgrep(tmp_path):
    (folder := tmp_path / "programs").mkdir()
    (folder / "git").symlink_to(shutil.which("git"))
    return str(folder)


@pytest.fixture
def no_ripgrep(path_without_ripgrep, monkeypatch):
    monkeypatch.setenv("PATH", path_without_ripgrep)


@pytest.fixture(params=["ripgrep", "python"])
def engine(request):
    request.getfixturevalue("ripgrep" if request.param == "ripgrep" else "no_ripgrep")


@pytest.fixture
def grep(kit, engine):
    async def search(pattern, **arguments):
        return (await kit.call("grep", pattern=pattern, **arguments)).text

    return search


@pytest.fixture
def glob(kit):
    async def search(pattern, **arguments):
        return (await kit.call("glob", pattern=pattern, **arguments)).text.split("\n")

    return search
