"""A pytest plugin for plugin authors: the real kernel in a temporary project, a scripted model.

    pytest_plugins = ["harmless_core.testing"]

    async def test_counts_words(kit):
        kit.add(my_plugin)
        kit.write("a.txt", "one two")
        kit.model.calls("count_words", path="a.txt").says("Two.")
        await kit.ask("How many words?")
        assert kit.results[0].text == "2"

It needs pytest-asyncio, with `asyncio_mode = "auto"`.
"""

import os
from collections.abc import AsyncIterator
from pathlib import Path

import pytest
import pytest_asyncio

from ..masking import sounds_secret
from .kit import COMMAND, Kit
from .model import ScriptedModel

__all__ = ["COMMAND", "Kit", "ScriptedModel", "isolated_home", "kit"]


@pytest.fixture
def isolated_home(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """A new HOME and HARMLESS_HOME, in an environment with no keys, proxies or base URLs."""
    for name in list(os.environ):
        ours = name.startswith(("HARMLESS_", "XDG_", "GIT_", "CLAUDE_", "CODEX_"))
        if (
            ours
            or sounds_secret(name)
            or name.upper().endswith(("_BASE_URL", "_PROXY", "_HEADERS"))
        ):
            monkeypatch.delenv(name)
    home = tmp_path.resolve() / "home"
    (home / "harmless").mkdir(parents=True)
    (home / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.invalid\n")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("HARMLESS_HOME", str(home / "harmless"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    return home


@pytest_asyncio.fixture
async def kit(isolated_home: Path) -> AsyncIterator[Kit]:
    made = Kit(isolated_home / "project", isolated_home / "harmless")
    try:
        yield made
    finally:
        await made.stop()
