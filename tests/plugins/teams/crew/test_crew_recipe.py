"""The recipe of docs/teams.md, as it is written, in a terminal."""

import re
import shlex
from pathlib import Path

from fakes.terminal import Terminal, ctrl
from harmless_core.testing.kit import COMMAND

GUIDE = Path(__file__).parents[4] / "docs/teams.md"
SCRIPT = """
[[reply]]
calls = [
  { name = "write_file", arguments = { path = "a.txt", content = "one\\n" } },
  { name = "ask_user", arguments = { question = "Which port?", choices = ["8080", "3000"] } },
]
[[reply]]
text = "{result}"
"""


def test_the_recipe_asks_in_words_and_says_what_nobody_took(kit):
    script = kit.write(kit.home / "script.toml", SCRIPT)
    settings = f'model = "mock"\nmock.script = "{script}"\npermissions.ask = ["Edit(a.txt)"]'
    kit.write(kit.home / "config.toml", settings)
    recipe = re.search("```sh\n(.*?)```", GUIDE.read_text(), re.DOTALL)[1]
    *first, last = (shlex.split(line, comments=True)[1:] for line in recipe.splitlines())
    for words in first:
        assert kit.run(*words).returncode == 0
    with Terminal([*COMMAND, *last], cwd=kit.project) as terminal:
        terminal.enter("y")  # Typed before any question, so it answers none.
        terminal.wait_for("A number")
        assert "? dev-build: Create a.txt?" in terminal.text
        assert "\n+one\n" in terminal.text
        terminal.enter("n not there")
        terminal.wait_for("? dev-build: Which port?\n   1. 8080\n   2. 3000")
        terminal.enter("2")
        terminal.wait_for("Row 1 is open, and dev-build is idle and has not claimed it.")
        said = terminal.everything.replace("\n", "")
        assert "They said: not there" in said
        assert "The user chose: 3000" in said
        terminal.press(ctrl("c"))
        terminal.wait_exit()
