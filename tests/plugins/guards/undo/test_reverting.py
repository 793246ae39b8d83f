import asyncio
import os
import stat

import pytest

from harmless_hookspecs import Act, Fetch, Note, Read, TurnEnded, Write, hookimpl, tool


def statuses(rows):
    return {row["path"]: row["status"] for row in rows}


def plugin(*tools):
    class Tools:
        @hookimpl
        def register_tools(self):
            return list(tools)

    return Tools()


@pytest.mark.parametrize("in_git", [False, True])
async def test_an_edit_and_a_removal_come_back_with_their_modes(kit, undo, tree, git, in_git):
    kit.write("a.txt", b"one\r\ntwo\xff")
    if in_git:
        git("init"), git("add", "."), git("commit", "-m", "first")
    kit.write("untracked.sh", "echo\n").chmod(0o751)
    before = tree()
    kit.model.calls("replace", path="a.txt", old_string="one", new_string="new")
    kit.model.calls("run_shell", command="rm untracked.sh").says("Done.")
    await kit.ask()
    after = tree()
    assert statuses((await undo())["files"]) == {"a.txt": "revert", "untracked.sh": "restore"}
    assert tree() == before
    await undo(verb="redo")
    assert tree() == after


@pytest.mark.parametrize(
    "script",
    [
        "rm -r d",
        "rm -r d; echo file > d",
        "rm f; mkdir -p f/g; echo x > f/g/h",
        "mv d e; ln -s e d",
        "rm link; echo plain > link",
        "ln -sfn d link",
        "chmod 600 f; chmod 700 d; chmod +x d/in",
        "mkdir -p x/y/z; echo x > x/y/z/f; chmod 555 x/y/z x",
        "rmdir empty; : > f",
        "echo x > \"$(printf 'bad\\377\\nname')\"",
        "mv f t; mv d/in f; mv t d/in",
        "ln -f f d/in",
        "echo more >> d/in; mkdir n; mv d n/d; rm n/d/deep/er; mv n m; mkdir d; echo x > d/in",
        "rm -r d/deep; mv -T empty d/deep; mv d t; mv f d; mv t f",
        "touch -r f t; printf 'FILE\\n' > f; touch -r t f; rm t",
    ],
)
async def test_every_kind_of_change_goes_back_and_forth(kit, either_way, sh, undo, tree, script):
    kit.write("f", "file\n"), kit.write("d/in", "also\n"), kit.write("d/deep/er", b"\0\1")
    (kit.project / "empty").mkdir(mode=0o750)
    (kit.project / "link").symlink_to("f")
    before = tree()
    await sh(script)
    after = tree()
    assert after != before
    for _ in range(2):
        assert (await undo())["left"] == []
        assert tree() == before
        await undo(verb="redo")
        assert tree() == after


async def test_undo_walks_back_and_redo_forward(kit, sh, undo, refusal):
    path = kit.write("f", "0\n")
    for number in (1, 2, 3):
        await sh(f"echo {number} > f")
        await sh("true")
    for expected in "210":
        await undo()
        assert path.read_text() == f"{expected}\n"
    assert "every saved turn of this session is undone" in await refusal("/undo -y")
    for expected in "123":
        await undo(verb="redo")
        assert path.read_text() == f"{expected}\n"
    assert "nothing to redo" in await refusal("/redo -y")


async def test_a_strangers_tool_is_undone_even_outside_the_workspace(kit, undo, tree):
    @tool(effects=lambda path: [Write(path)])
    def scribble(session, path: str):
        """Write."""
        session.resolve(path).parent.mkdir(parents=True, exist_ok=True)
        session.resolve(path).write_text("scribble")
        kit.write("meanwhile", "the user's")

    kit.add(plugin(scribble))
    outside = kit.write(kit.project.parent / "outside/old", "old").parent
    before = tree(outside)
    kit.answer("yes", "yes")
    kit.model.calls("scribble", path="../outside/old").calls("scribble", path="../outside/a/b/new")
    kit.model.says("Done.")
    await kit.ask()
    assert (outside / "a/b/new").exists()
    await undo()
    assert tree(outside) == before
    assert (kit.project / "meanwhile").exists()


async def test_a_declared_link_and_a_failed_call_are_undone(kit, undo, tree):
    @tool(effects=[Write("link")])
    def unlink():
        """Remove the link, and fail."""
        (kit.project / "link").unlink()
        raise OSError("half-way")

    kit.add(plugin(unlink))
    (kit.project / "link").symlink_to(kit.write("target", "x"))
    before = tree()
    assert (await kit.call("unlink")).is_error
    await undo()
    assert tree() == before


@pytest.mark.parametrize(
    "effects", [[], [Read(".")], [Fetch("localhost")], [Act("look", read_only=True)]]
)
async def test_a_call_that_changes_nothing_saves_nothing(kit, store, effects):
    @tool(effects=effects)
    def look():
        """Look."""

    kit.add(plugin(look))
    assert not (await kit.call("look")).is_error
    assert not store().parent.exists()


async def test_git_is_left_as_it_was(kit, sh, tree, git):
    kit.write("a", "1\n"), kit.write("b", "1\n")
    git("init"), git("add", "."), git("commit", "-m", "first")
    kit.write("b", "stashed\n"), git("stash")
    kit.write("b", "staged\n"), git("add", "b")
    records = tree(kit.project / ".git")
    await sh("echo agent > a")
    assert tree(kit.project / ".git") == records
    kit.write("c", "newer\n"), git("add", "c"), git("commit", "-m", "newer", "c")
    records = tree(kit.project / ".git")
    await kit.command("/undo --yes")
    assert tree(kit.project / ".git") == records
    assert git("status", "--short") == b"M  b\n"
    assert git("stash", "list").count(b"\n") == 1


async def test_small_ignored_things_are_covered_and_large_ones_listed(kit, sh, undo):
    kit.write(".gitignore", "\ufeff.env\r\n\r\nbuild/\r\n!\r\nsecrets\r\n")
    kit.write(".env", "KEY=1"), kit.write("secrets/key", "k")
    for number in range(201):
        kit.write(f"build/{number}", ""), kit.write(f"node_modules/{number}", "")
    await sh("rm -r .env secrets build/0; mkdir -p new/__pycache__; : > new/__pycache__/a.pyc")
    report = await undo()
    assert (kit.project / ".env").read_text() == "KEY=1"
    assert (kit.project / "secrets/key").read_text() == "k"
    assert not (kit.project / "new").exists()
    assert statuses(report["left"]) == {"build": "uncovered"}
    assert report["unwatched"] == ["build", "node_modules"]
    await kit.call("write_file", path="build/1", content="declared")
    await undo()
    assert (kit.project / "build/1").read_text() == ""


async def test_a_folder_that_stops_being_ignored_is_not_taken_for_new(kit, sh, undo):
    kit.write(".gitignore", "data\n")
    for number in range(201):
        kit.write(f"data/{number}", "precious")
    await sh("rm .gitignore")
    await undo("--force --uncertain")
    assert len(os.listdir(kit.project / "data")) == 201


async def test_large_files(kit, sh, undo):
    kit.settings["undo.max_file_mb"] = 0.001
    kit.write("large", "x" * 2000), kit.write("grows", "small")
    await sh("cp large grows; cp large copy; echo y >> large")
    report = await undo()
    assert report["files"] == []  # They are the last copies of what `large` held.
    report = await undo(f"{report['turn']} --uncertain")
    assert statuses(report["files"]) == {"grows": "revert", "copy": "remove"}
    assert statuses(report["left"]) == {"large": "uncovered"}
    assert (kit.project / "grows").read_text() == "small"
    await undo(verb="redo")
    assert (kit.project / "copy").read_text() == (kit.project / "grows").read_text() == "x" * 2000
    await undo()
    assert not (kit.project / "copy").exists()


async def test_a_pipe_is_never_opened(kit, sh, undo):
    os.mkfifo(kit.project / "old")
    await sh("mkfifo new; echo x > f")
    assert statuses((await undo())["left"]) == {"new": "uncovered"}
    assert stat.S_ISFIFO((kit.project / "old").stat().st_mode)


async def test_added_folders_and_a_moved_session_are_covered(kit, sh, undo):
    added = kit.write(kit.project.parent / "added/f", "old")
    moved = kit.write(kit.project.parent / "moved/f", "old")
    kit.settings["permissions.add_dirs"] = [str(added.parent)]
    (await kit.session()).move(moved.parent)
    await sh("echo new > f; echo new > ../added/f")
    assert moved.read_text() == "new\n"
    await undo()
    assert added.read_text() == moved.read_text() == "old"


async def test_the_model_is_told_in_a_note(kit, sh, undo):
    await sh("echo x > made.txt")
    await undo()
    kit.model.says("I see.")
    await kit.ask()
    notes = [each.text for each in kit.model.requests[-1].messages if isinstance(each, Note)]
    assert any("undid" in note and "made.txt" in note for note in notes)


@pytest.mark.skipif(os.geteuid() == 0, reason="root can read everything")
async def test_what_cannot_be_read_is_listed_and_left(kit, sh, undo):
    kit.write("closed/f", "x"), kit.write("f", "x")
    await sh("chmod 0 closed f; touch new")
    report = await undo("--force")
    (kit.project / "closed").chmod(0o700)
    assert statuses(report["left"]) == {"closed": "uncovered"}
    assert (kit.project / "f").read_text() == "x"
    assert sorted(os.listdir(kit.project)) == ["closed", "f"]


async def test_a_turn_that_a_message_woke_has_a_label(kit):
    kit.model.calls("write_file", path="f", content="").says("Done.")
    session, ended = await kit.session(), asyncio.Event()
    session.subscribe(lambda _, event: isinstance(event, TurnEnded) and ended.set())
    session.post("The build failed", source="monitor", wake=True)
    await asyncio.wait_for(ended.wait(), 30)
    assert '"(no prompt)"' in await kit.command("/checkpoints")


async def test_an_edit_is_undone_under_each_name_of_the_file(kit, undo, tree):
    kit.settings["permissions.mode"] = "accept-edits"
    (kit.project / "link").hardlink_to(kit.write("deep/file", "old"))
    before = tree()
    await kit.call("read_file", path="link")
    await kit.call("write_file", path="link", content="new")
    assert (kit.project / "deep/file").read_text() == "new"
    await undo()
    assert tree() == before


async def test_an_edit_that_would_reach_a_cache_asks(kit):
    kit.settings["permissions.mode"] = "accept-edits"
    (kit.project / "link").hardlink_to(cached := kit.write("../cache/file", "old"))
    await kit.call("read_file", path="link")
    assert (await kit.call("write_file", path="link", content="new")).is_error
    assert "hard links" in kit.questions[0].text
    assert cached.read_text() == "old"


async def test_a_cache_that_is_moved_into_place_is_no_change(kit, any_way, sh, undo, tree):
    kit.write("src/a.py", "a"), kit.write("b.py", "b")
    before = tree()
    await sh("mkdir new; touch new/tag; mv new .pytest_cache; mv src b.py .pytest_cache")
    assert (await undo())["left"] == []
    assert tree(skip=[".pytest_cache"]) == before
