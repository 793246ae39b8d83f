"""Seeded comparisons: the two engines with each other, and the walk with git."""

import os
import random
import subprocess

import pytest

WORDS = [
    "foo",
    "Foo",
    "bar",
    "a",
    "b",
    "é",
    "日本",
    "12",
    " ",
    " ",
    "\t",
    "-",
    "(",
    ":",
    "\n",
    "\n",
]
ATOMS = [
    *("foo", "bar", "a", "b", "é", "日", " ", "-", r"\(", ".", r"\w", r"\d", r"\s", r"\S", r"\W"),
    *("[ab]", "[^a]", "[[:upper:]]", "(foo|b)", r"\bfoo\b"),
]


def some_text(chance):
    data = "".join(chance.choices(WORDS, k=chance.choice([0, 1, 10, 40]))).encode()
    if chance.random() < 0.3:
        data = data.replace(b"\n", b"\r\n")
    if chance.random() < 0.15:
        return f"\ufeff{data.decode()}".encode(chance.choice(["utf-16-le", "utf-16-be"]))
    if chance.random() < 0.2:
        data = data.replace("é".encode(), b"\xe9")
    return chance.choice([b"", b"", b"", b"\xef\xbb\xbf"]) + data


def some_pattern(chance):
    atoms = chance.choices(ATOMS, k=chance.randint(1, 3))
    body = "".join(
        atom + chance.choice(["", "", "+", "?", "*"]) * (r"\b" not in atom) for atom in atoms
    )
    start = chance.choice(["", "", "(?i)"]) + chance.choice(["", "", "^"])
    return start + body + chance.choice(["", "", "$"])


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 4))))
async def test_the_engines_agree(kit, ripgrep, path_without_ripgrep, monkeypatch, seed):
    chance = random.Random(seed)
    for number in range(12):
        kit.write(f"{chance.choice(['', 'sub/', '.hid/'])}{number}.txt", some_text(chance))
    session, matched = await kit.session(), 0
    for _ in range(12):
        query = {
            "pattern": some_pattern(chance),
            "ignore_case": chance.random() < 0.2,
            "output": chance.choice(["content", "content", "files", "count"]),
        } | {side: chance.choice([0, 0, 1, 2]) for side in ("context", "before", "after")}
        first = await session.call("grep", query)
        with monkeypatch.context() as changed:
            changed.setenv("PATH", path_without_ripgrep)
            second = await session.call("grep", query)
        assert not first.is_error, (query, first.text)
        assert first.text == second.text, query
        matched += first.text != "No matches."
    assert matched


NAMES = ["a", "b", "ab", "a.log", "b.txt", ".c", "x y", "#h", "!n", "{a,b}", "[a]", "A"]
GLOBS = [
    *("a", "b", "*", "**", "*.log", "a*", "?", "[ab]", "[!a]*", "[^a]", "[[:upper:]]", ".*"),
    *("x y", r"x\ y", r"\#h", "#h", r"\!n", "{a,b}", r"\[a\]"),
]


def some_rule(chance):
    glob = "/".join(chance.choices(GLOBS, k=chance.choice([1, 1, 1, 2, 3])))
    return chance.choice(["", "", "!", "/", "!/"]) + glob + chance.choice(["", "", "/", "  "])


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 4))))
async def test_the_files_listed_are_those_that_git_sees(kit, seed):
    chance = random.Random(seed)
    subprocess.run(["git", "init", "-q"], cwd=kit.project, check=True)
    folders = ["", "a/", "b/", "a/b/", "a/b/a/", "b/.c/"]
    for path in {folder + name for folder in folders for name in NAMES}:
        if f"{path}/" not in folders:
            kit.write(path, "")
    files = sorted(str(path) for path in kit.project.glob("[ab]/**/*") if path.is_file())
    add = ["git", "--literal-pathspecs", "add", "--", *chance.sample(files, 8)]
    subprocess.run(add, cwd=kit.project, check=True)
    session, users = await kit.session(), os.path.expanduser("~/.config/git/ignore")
    for _ in range(25):
        rules = {}
        for path in (".gitignore", "a/.gitignore", "a/b/.gitignore", ".git/info/exclude", users):
            lines = [some_rule(chance) for _ in range(chance.randint(0, 4))]
            rules[path] = chance.choice(["", "\ufeff"]) + chance.choice(["\n", "\r\n"]).join(lines)
            kit.write(path, rules[path])
        command = ["git", "-c", "core.ignoreCase=false", "ls-files", "-coz", "--exclude-standard"]
        seen = subprocess.check_output(command, cwd=kit.project, text=True).split("\0")[:-1]
        listed = (await session.call("glob", {"pattern": "*"})).text.split("\n")
        assert sorted(listed) == (sorted(seen) or ["No files match."]), rules
