"""Random turns and user edits, against a model of what should be left when turns are undone.

The agent does anything under `agent/`, and the user under `user/`. They share the files in
`shared/`, where each has lines of their own.
"""

import json
import os
import random
import shutil
from itertools import count

import pytest

NAMES = ["a", "b", "a/a", "a/b", "b/c d", "a/a/é", "ignored/x", ".env"]
SHARED = ["shared/one", "shared/two"]


def agent_call(rng, serial):
    path, other = (f"agent/{rng.choice(NAMES)}" for _ in range(2))
    shared, row = rng.choice(SHARED), rng.randrange(5)
    if rng.random() < 0.2:
        return "write_file", {"path": path, "content": f"written {serial}\r\n"}
    if rng.random() < 0.2:
        old = f"agent {row}:"
        return "replace", {"path": shared, "old_string": old, "new_string": f"{old} {serial}"}
    script = rng.choice(
        [
            f"mkdir -p \"$(dirname '{path}')\"; printf '{serial}\\0\\377' > '{path}'",
            f"echo {serial} >> '{path}'",
            f"rm -r '{path}'",
            f"mv '{path}' '{other}'",
            f"cp -R '{path}' agent/copy{serial}",
            f"chmod {rng.choice([700, 750, 755, 711])} '{path}'",
            f"mkdir -p '{path}'",
            f"ln -s nowhere{serial} '{path}'",
            f"sed 's/^agent {row}:/& {serial}/' {shared} > agent/t; cat agent/t > {shared}",
            f"echo agent {serial} >> {shared}",
        ]
    )
    return "run_shell", {"command": script}


def user_edit(rng, serial):
    """A function that makes the edit under any root."""
    name, shared, row, pick = rng.choice("xyz"), rng.choice(SHARED), rng.randrange(5), rng.random()

    def edit(root):
        path = root / "user" / name
        if pick < 0.5:
            mark = f"user {row}:".encode()
            data = (root / shared).read_bytes()
            (root / shared).write_bytes(data.replace(mark, b"%s %d" % (mark, serial)))
        elif pick < 0.6:
            (root / shared).chmod(0o600 | row)
        elif pick < 0.9:
            path.write_text(str(serial))
        else:
            path.unlink(missing_ok=True)

    return edit


@pytest.mark.parametrize("seed", range(int(os.environ.get("UNDO_SEEDS", 8))))
async def test_undo_restores_the_agents_files_and_loses_no_user_edit(
    kit, undo, tree, git, tmp_path, seed
):
    rng, serials = random.Random(seed), count()
    for name in ("agent/a/b", "agent/b", "agent/.env", "agent/ignored/x", "user/x"):
        kit.write(name, name).chmod(rng.choice([0o644, 0o600, 0o755]))
    for name in SHARED:
        kit.write(name, "".join(f"agent {row}:\nuser {row}:\n" for row in range(5)))
    if seed % 2:
        kit.write(".gitignore", "ignored/\n.env\n")
        git("init"), git("add", "."), git("commit", "-m", "first")
    kit.answer(*["yes"] * 100)

    # Each world is the project as it would be had the agent stopped before a turn.
    worlds = {}
    for number in range(5):
        world = tmp_path / f"world{number}"
        shutil.copytree(kit.project, world, symlinks=True, ignore=shutil.ignore_patterns(".git"))
        for _ in range(rng.randint(1, 5)):
            tool, arguments = agent_call(rng, next(serials))
            kit.model.calls(tool, **arguments)
        kit.model.says("Done.")
        assert (await kit.ask()).outcome == "done"
        worlds[(await kit.session()).turns[-1].id] = world
        for _ in range(rng.randint(0, 3)):
            edit = user_edit(rng, next(serials))
            for root in (kit.project, *worlds.values()):
                edit(root)
        if rng.random() < 0.2:
            await kit.restart()

    assert not any(each.is_error for each in kit.results if each.name == "replace")
    states = []
    for checkpoint in json.loads(await kit.command("/checkpoints --json")):
        states.append(tree())
        assert (await undo())["left"] == []
        assert tree() == tree(worlds[checkpoint["turn"]])
    assert states
    assert tree() == tree(tmp_path / "world0")
    for state in reversed(states):
        await undo(verb="redo")
        assert tree() == state


def shuffle(rng, serial):
    one, other = (rng.choice(["a", "b", "c", "a/a", "a/b", "b/a", "c/c", "a/a/a"]) for _ in "12")
    return rng.choice(
        [
            *[f"mv -T {one} {other}"] * 4,
            f"mv {one} t{serial} && mv {other} {one}; mv t{serial} {other}",
            f"mkdir -p {one}",
            f"rm -r {one}",
            f"echo {serial} >> {one}",
            f"seq {serial} 999 > {one}",
            f"cp -R {one} {other}",
            f"chmod {rng.choice([700, 755])} {one}",
            f"ln {one} {other}",
            f"ln -s {one} {other}",
            f"git add -A; git commit -m {serial}",
            rng.choice(["git stash -u", "git stash pop", "git reset --hard HEAD~", "git gc"]),
            rng.choice([f"git checkout -b b{serial}", "git checkout -f -", "git branch -D main"]),
        ]
    )


@pytest.mark.parametrize("seed", range(int(os.environ.get("UNDO_SEEDS", 2))))
async def test_moves_and_git_go_back_and_forth(
    kit, any_way, undo, tree, git, git_state, monkeypatch, seed
):
    for module in ("files", "journal"):
        monkeypatch.setattr(f"harmless_undo.{module}.LARGE", 2000)
    if seed % 2:
        monkeypatch.setattr("harmless_undo.scanning.WORTH_WATCHING", 0)
    rng, serials = random.Random(seed), count()
    for name in ("a/a/a", "a/b", "b/a", "c"):
        kit.write(name, name * rng.choice([1, 2000]))
    git("init", "-b", "main"), git("add", "a"), git("commit", "-m", "first")
    states = {}
    for _ in range(3):
        before = tree(), git_state()
        for _ in range(rng.randint(1, 2)):
            lines = [shuffle(rng, number := next(serials)) for _ in range(rng.randint(1, 6))]
            script = kit.write(f"../{number}.sh", "\n".join(lines))
            print(lines)
            kit.model.calls("run_shell", command=f"sh {script}")
        kit.model.says("Done.")
        await kit.ask()
        states[(await kit.session()).turns[-1].id] = before, (tree(), git_state())
    turns = [each["turn"] for each in json.loads(await kit.command("/checkpoints --json"))]
    assert all(old == new for turn, (old, new) in states.items() if turn not in turns)
    for verb, side, ordered in (("undo", 0, turns), ("redo", 1, turns[::-1])):
        for turn in ordered:
            assert (await undo(verb=verb))["left"] == []
            assert (tree(), git_state()) == states[turn][side]


@pytest.mark.parametrize("seed", range(int(os.environ.get("UNDO_SEEDS", 12))))
async def test_what_a_scan_did_not_save_is_not_lost_to_undo(kit, undo, tree, seed):
    def contents(state):
        return {entry[2] for entry in state.values() if entry[0] == "file"}

    kit.settings["undo.max_file_mb"] = 0.001
    rng = random.Random(seed)
    for name in ("a/a/a", "a/b", "b/a", "c"):
        kit.write(name, name * 2000)
    before = tree()
    lines = [line for serial in range(12) if "git" not in (line := shuffle(rng, serial))]
    script = kit.write("../script.sh", "\n".join(["touch new", *lines]))
    await kit.call("run_shell", command=f"sh {script}")
    after = tree()
    left = (await undo())["left"]
    assert (left or tree() == before) and all(row["status"] != "failed" for row in left), left
    assert contents(before) & contents(after) <= contents(tree()), lines
    await undo(verb="redo")
    assert contents(after) <= contents(tree()), lines
