"""Work that begins on the default branch."""

import json
import random
import shlex

import pytest

from fakes.shipping import TOKEN
from harmless_hookspecs import HarmlessError


@pytest.fixture(autouse=True)
def _on_main(kit, yard):
    yard.git("switch", "main")
    kit.write("a.txt", "a")


async def test_a_commit_makes_its_branch_first(kit, yard):
    start = yard.git("rev-parse", "main")
    kit.model.says("Export notes as CSV").says("Export notes as CSV\n\nFor spreadsheets.")
    kit.answer("no", "yes")
    await yard.fails("/ship commit --all")
    assert yard.git("branch", "--show-current") == "main"
    assert "Left main for a new branch" in await kit.command("/ship commit --all")
    assert "git switch -c export-notes-as-csv && git add" in kit.questions[-1].effects[0].command
    assert yard.git("log", "-1", "--format=%B") == "Export notes as CSV\n\nFor spreadsheets."
    await kit.command("/ship push -y")
    assert yard.pushed() == {"main": start, "export-notes-as-csv": yard.git("rev-parse", "HEAD")}
    assert yard.git("rev-parse", "main") == start


async def test_any_subject_gives_a_branch_that_is_new(kit, yard):
    yard.git("branch", "fix/parser")
    yard.git("update-ref", "refs/remotes/origin/theirs", "HEAD")
    pieces, chance = ["..", "@{", "-", "é", "/", ".lock", "x" * 300, " ", "a"], random.Random(1)
    odd = ["a" + "".join(chance.choices(pieces, k=6)) for _ in range(2)]
    known = {"Fix": "fix-2", "Theirs": "theirs-2", "Master": "master-2", "?!": "change"}
    for subject in (*known, *odd):
        yard.git("switch", "main")
        kit.write("a.txt", "a")
        await kit.command(f"/ship commit -a -y -m {shlex.quote(subject)}")
        made = yard.git("branch", "--show-current")
        assert made == known.get(subject, made) != "main"


async def test_the_user_can_name_the_branch_or_stay(kit, yard):
    for name in ("feature", "a..b", "-f", "''", "@{-1}"):
        await yard.fails(f"/ship commit -a -y --branch={name}", 2)
    await kit.command("/ship commit -a -y -m One --branch main")
    await kit.command("/ship push -y --branch main")
    assert yard.pushed() == {"main": yard.git("rev-parse", "HEAD")}
    kit.write("b.txt", "b")
    assert "on fix/b: Two" in await kit.command("/ship commit -a -y -m Two -b fix/b")


@pytest.mark.parametrize("default", ["main", "known", "unknown"])
async def test_the_default_branch_is_not_pushed_unless_it_is_named(kit, yard, default):
    if default != "main":
        yard.git("switch", "-c", default)
        yard.git("push", "origin", default)
        yard.git("-C", str(yard.remote), "symbolic-ref", "HEAD", f"refs/heads/{default}")
    if default == "known":
        yard.git("remote", "set-head", "origin", default)
    yard.commit("a.txt", "a", "Add a")
    before = yard.pushed()
    said = await yard.fails("/ship push -y")
    assert f"/ship push --branch {default}" in said
    assert "/ship push --branch add-a" in said
    assert yard.pushed() == before
    await kit.command("/ship push --branch add-a -y")
    assert yard.pushed() == before | {"add-a": yard.git("rev-parse", "HEAD")}
    assert yard.git("rev-parse", "--abbrev-ref", "@{upstream}") == "origin/add-a"


@pytest.mark.parametrize("form", ["{}", "```\n{}\n```", "Here it is:\n\n```text\n{}\n```", '"{}"'])
async def test_the_message_is_taken_out_of_its_wrapping(kit, yard, form):
    kit.model.says(form.format("Add `a`"))
    await kit.command("/ship commit -a -y")
    assert yard.git("log", "-1", "--format=%B") == "Add `a`"


async def test_the_model_sees_only_what_is_committed_and_may_be_read(kit, yard):
    kit.settings["permissions.deny"] = ["Read(private.txt)"]
    files = {"a.lock": "filler\n" * 9000, "private.txt": "quiet", "app.py": "one = 11\n"}
    for name, text in files.items():
        kit.write(name, text)
    yard.git("add", *files)
    kit.write("app.py", "unstaged")
    kit.write("a.txt", "untracked")
    kit.model.says("Count on")
    await kit.command("/ship commit --staged-only -y")
    sent = kit.model.requests[0].messages[0].text
    assert "- Start" in sent and "+one = 11" in sent
    assert not any(word in sent for word in ("quiet", "unstaged", "untracked"))


async def test_with_no_usable_message_nothing_changes(kit, yard):
    kit.model.says(" ").then(HarmlessError("It is down.")).says(f"Add {TOKEN}")
    for words in ("Give one with -m", "It is down.", "likely an API token"):
        assert words in await yard.fails("/ship commit -a -y")
    assert yard.git("status", "--short", "--branch").endswith("main\n?? a.txt")
    assert json.loads(await kit.command("/ship --json"))["message"] is None
