import subprocess
import sys
import tomllib

import pytest

from harmless_bundles.scaffold import command


@pytest.fixture(autouse=True)
def scaffold(kit):
    kit.enable("scaffold")


async def refusal(kit, arguments):
    assert await (await kit.session()).run_command(f"/plugin new {arguments}") == 2
    return kit.notices[-1]


async def test_the_printed_commands_run_tests_that_pass(kit):
    printed = await kit.command("/plugin new word-count 'my plugins/count'")
    *steps, install = [line.strip() for line in printed.splitlines() if line.startswith("  ")]
    line = " && ".join(steps) + " --disable-plugin-autoload -p pytest_asyncio.plugin"
    assert "3 passed" in subprocess.check_output(line, shell=True, cwd=kit.project, text=True)
    assert install == "harmless plugin install ."


@pytest.mark.parametrize("typed", ["word-count", "Word_Count", "harmless-word-count"])
async def test_the_package_is_a_plugin_that_asks_no_index_for_harmless(kit, typed):
    await kit.command(f"/plugin new {typed}")
    folder = kit.project / "harmless-word-count"
    project = tomllib.loads((folder / "pyproject.toml").read_text())["project"]
    assert project["entry-points"] == {"harmless": {"word-count": "harmless_word_count"}}
    assert (folder / "src/harmless_word_count/__init__.py").is_file()
    assert project["dependencies"] == []


@pytest.mark.parametrize(
    ("present", "installer"),
    [
        ({"pip", "pytest"}, f"{sys.executable} -m pip install pytest-asyncio"),
        (set(), f"uv pip install --python {sys.executable} pytest pytest-asyncio"),
    ],
    ids=["pip", "uv"],
)
async def test_it_says_how_to_get_pytest(kit, monkeypatch, present, installer):
    monkeypatch.setattr(command, "find_spec", lambda name: name in present or None)
    assert f"\n  {installer}\n" in await kit.command("/plugin new words")


@pytest.mark.parametrize("name", ["''", "3d", "a--b", "../up", "'a b'", "é", "a.b", "a" * 41])
async def test_a_bad_name_is_refused(kit, name):
    assert "cannot name a plugin" in await refusal(kit, name)
    assert list(kit.project.iterdir()) == []


@pytest.mark.parametrize("name", ["read", "core", "wire", "openai_compat"])
async def test_a_name_that_is_taken_is_refused(kit, name):
    assert "is taken" in await refusal(kit, name)


async def test_no_file_is_overwritten(kit):
    mine = kit.write("README.md", "Mine.")
    assert "already has README.md" in await refusal(kit, "words .")
    assert "is a file" in await refusal(kit, "words README.md")
    assert list(kit.project.iterdir()) == [mine]
    assert mine.read_text() == "Mine."
