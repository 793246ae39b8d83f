"""Someone who follows the docs in a small repository, with a scripted model behind each vendor."""

import os
import re
import subprocess

import pytest

from fakes.terminal import Terminal, ctrl
from fakes.vendors import Call, Step

STOP, PROMPT = ctrl("c"), "> "
QUESTION = re.compile(rb"A number|answer> |\[yes/no")
YES = QUESTION, "yes"
CHAT = PROMPT, "Hello there", "Done.", "/quit"
FOLLOWED = []
FILES = {
    "calc.py": "two = 3\n",
    "tests/test_calc.py": (
        "import unittest\nfrom calc import two\n\n\nclass Calc(unittest.TestCase):\n"
        "    def test_two(self):\n        self.assertEqual(two, 2)\n"
    ),
}
_SETTINGS = """\
model = "local/model"
sessions.titles = false
server.port = 0
[models."local/model"]
input_price = 1
output_price = 1
context_window = 200000
[connections]
local = {{ provider = "openai-compat", base_url = "{url}" }}
anthropic.base_url = "{url}"
openai.base_url = "{url}"
openrouter.base_url = "{url}"
"""
_CHANCE = (
    r"\b[0-9a-f]{6,8}\b|\d{4}-\d\d-\d\d|\w{3} \d\d \d\d:\d\d|[\d,]+ bytes"
    r"|/home/you/project|/srv/site"
)


def calls(tool, /, **arguments):
    return Step(calls=[Call(tool, arguments)])


MENDED = "two = 1 + 1\n"
MENDING = calls("read_file", path="calc.py"), calls("write_file", path="calc.py", content=MENDED)


def require_shown(shown, said):
    """Each line of the page's sample is printed, in order. Ids, dates and sizes may differ."""
    lines = [re.sub(_CHANCE, "CHANCE", line).split() for line in shown.splitlines()]
    sample = "(?s:.*?)".join(" +".join(map(re.escape, words)) for words in lines)
    assert re.search(sample.replace("CHANCE", ".+?"), said), f"The page shows:\n{shown}\n{said}"


def _wait(terminal, words, start):
    pattern = re.compile(re.escape(words.encode())) if isinstance(words, str) else words
    return terminal.wait_until(lambda: pattern.search(terminal.raw, start), repr(words)).end()


def converse(terminal, *dialogue):
    seen = 0
    for words, reply in zip(dialogue[::2], dialogue[1::2], strict=True):
        seen = _wait(terminal, words, seen)
        if callable(reply):
            reply()
        elif reply is not None:
            terminal.press(reply) if reply == STOP else terminal.enter(reply)


class Reader:
    """The model says "Done." unless `model.then` has given it other steps."""

    def __init__(self, kit, model, monkeypatch):
        self.kit, self.model, self.setenv = kit, model, monkeypatch.setenv
        self.own = {}
        """What the reader types in place of a page's sample, such as an id."""
        self.typed = set()
        kit.write(kit.home / "config.toml", _SETTINGS.format(url=model.url))
        for vendor in "ANTHROPIC", "OPENAI", "OPENROUTER":
            self.setenv(f"{vendor}_API_KEY", "invented-for-the-recipes")

    def start_repository(self):
        for name, text in FILES.items():
            self.kit.write(name, text)
        self.run("git init -q --template= -b main && git add . && git commit -qm Start")

    def follow(self, block, *outcomes):
        """Run each line. Its outcome is words that it prints, or a tuple for `talk`.

        With none, the lines need only succeed, and print what the page shows.
        """
        outcomes = outcomes or [""] * len(block.steps)
        for (line, shown), outcome in zip(block.steps, outcomes, strict=True):
            said = (
                self.run(line, outcome) if isinstance(outcome, str) else self.talk(line, *outcome)
            )
            require_shown(shown, said)

    def run(self, line, words="", code=0):
        done = subprocess.run(
            self._shell(line),
            cwd=self.kit.project,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        assert done.returncode == code and words in done.stdout, f"{line}\n{done.stdout}"
        return done.stdout

    def pass_over(self, line):
        """Leave out a line that needs an outside service or program."""
        self.typed.add(line)

    def terminal(self, line):
        return Terminal(self._shell(line), cwd=self.kit.project, columns=200, env={"TERM": "dumb"})

    def talk(self, line, *dialogue, code=0):
        """In a terminal: by turns, words to wait for and a line, `STOP`, a function or None."""
        with self.terminal(line) as terminal:
            converse(terminal, *dialogue)
            codes = (0, 130) if dialogue[-1] == STOP else (code,)
            assert terminal.wait_exit() in codes, terminal.everything
            return terminal.everything

    def session(self, line, block, *dialogues):
        """Enter each slash command of a block. Its dialogue ends with the words to wait for."""
        self.typed.update(block.lines)
        whole = []
        for command, dialogue in zip(block.lines, dialogues, strict=True):
            whole += [
                PROMPT,
                command,
                *([dialogue] if isinstance(dialogue, str) else dialogue),
                None,
            ]
        return self.talk(line, *whole, PROMPT, "/quit")

    def read(self, name):
        return (self.kit.project / name).read_text()

    @property
    def sent(self):
        """The latest request to the model, as text."""
        return self.model.requests[-1].data.decode()

    def _shell(self, line):
        self.typed.add(line)
        for sample, own in self.own.items():
            line = line.replace(sample, os.fspath(own))
        return ["bash", "-e", "-o", "pipefail", "-c", line]


def recipe(*places):
    """Give the test each of these as `block`. It fails unless the reader types every line."""
    FOLLOWED.extend(places)
    return pytest.mark.parametrize("block", places, indirect=True)
