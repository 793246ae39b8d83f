"""The parts of the application that need no terminal."""

import random
import subprocess

import pytest

from harmless_tui.history import History
from harmless_tui.inline.menu import beside, matching, project_files
from harmless_tui.pastes import Pastes
from harmless_tui.status import SEPARATOR, Item, fitted

ITEMS = [
    Item("vendor/model", 7, short="model"),
    Item("high", 3),
    Item("plan", 8),
    Item("12% of 200k", 6, short="12%"),
    Item("$0.10", 4),
    Item("a hint", 0),
]


@pytest.mark.parametrize(
    ("columns", "line"),
    [
        (80, "vendor/model · high · plan · 12% of 200k · $0.10 · a hint"),
        (50, "vendor/model · high · plan · 12% of 200k · $0.10"),
        (30, "model · plan · 12% · $0.10"),
        (12, "model · plan"),
        (1, "plan"),
    ],
)
def test_the_status_line_keeps_what_matters_most(columns, line):
    assert SEPARATOR.join(item.text for item in fitted(ITEMS, columns, len)) == line


def test_any_pastes_expand_to_what_was_pasted():
    chance, pastes = random.Random(1), Pastes()
    pieces = ["a", "\n", "\\1", "漢", "x" * 300, "[Paste #1: 6 lines]" + "\n" * 7]
    texts = ["".join(chance.choices(pieces, k=chance.randrange(9))) for _ in range(200)]
    draft = " ".join(map(pastes.collapse, texts))
    assert len(draft) < len(" ".join(texts)) / 2
    assert pastes.expand(draft) == " ".join(texts)


async def test_the_history_is_private_masked_and_survives_damage(kit):
    kit.harness.add_secret("key", "dummy-secret-123456")
    for text in ("one", "two\nlines", " unlisted", "use dummy-secret-123456", "one"):
        History(kit.harness).add(text)
    [path] = kit.home.glob("history/*")
    path.write_bytes(b"\xff{broken\n" + path.read_bytes())
    latest, masked, oldest = History(kit.harness).entries
    assert (latest, oldest) == ("one", "two\nlines")
    assert masked.startswith("use ")
    assert b"dummy-secret" not in path.read_bytes()
    assert path.stat().st_mode & 0o077 == 0


async def test_files_are_offered_best_first_with_or_without_git(kit):
    for name in ("docs/remain.md", "src/deep/main.py", "node_modules/main.js"):
        kit.write(name, "")
    files = await project_files(kit.project)
    assert matching(files, "MAIN") == ["src/deep/main.py", "docs/remain.md"]
    assert matching(files, "sdm") == ["src/deep/main.py"]
    assert matching(files, "]^(") == []
    assert beside(kit.project, "./s") == ["./src/"]

    subprocess.run(["git", "init", "-q"], cwd=kit.project, check=True)
    kit.write(".gitignore", "docs")
    assert matching(await project_files(kit.project), "main") == [
        "src/deep/main.py",
        "node_modules/main.js",
    ]


def test_only_a_path_that_the_user_chose_approves_itself(tmp_path):
    pastes, image = Pastes(), tmp_path / "a.png"
    image.touch()
    short = pastes.collapse(rf'see @~/diary.txt, @"~/my notes" and @~/a\ b or {image}')
    assert not any(map(pastes.is_users, ["~/diary.txt", "~/my notes", "~/a b"]))
    assert pastes.mentions(short) == short
    pastes.collapse("~/after/a/typed/at")
    assert pastes.is_users("~/after/a/typed/at")
    long = "@a.py" + "\nline" * 9
    assert "@a.py" not in pastes.mentions(pastes.collapse(long))
    assert "@a.py" in pastes.mentions(pastes.recall(long))
    assert not pastes.is_users("a.py")
