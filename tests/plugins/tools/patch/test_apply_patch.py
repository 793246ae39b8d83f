import difflib
import os
import random
import stat

import pytest

from harmless_hookspecs import Read, ToolStarted, Write


@pytest.fixture(autouse=True)
def _plugins(kit):
    kit.enable("read", "patch", "permissions")
    kit.settings["permissions.mode"] = "accept-edits"


def wrapped(body):
    return f"*** Begin Patch\n{body}\n*** End Patch\n"


async def apply(kit, body):
    return await kit.call("apply_patch", patch=wrapped(body))


def contents(kit):
    files = (path for path in kit.project.rglob("*") if path.is_file())
    return {str(path.relative_to(kit.project)): path.read_bytes().decode() for path in files}


SAMPLE = wrapped(
    "*** Add File: notes/to do.txt\n+buy milk\n"
    "*** Update File: shop.py\n*** Move to: store.py\n@@ def total(cart):\n"
    "     tax = rate(cart)\n-    return tax\n+    return tax + net(cart)\n"
    "*** Delete File: old.cfg"
)
SHOP = "def total(cart):\n    tax = rate(cart)\n    return tax\n"


def set_up_shop(kit):
    kit.write("shop.py", SHOP).chmod(0o750)
    kit.write("old.cfg", "old\n")


@pytest.mark.parametrize(
    "patch",
    [
        SAMPLE,
        "\ufeff" + SAMPLE.replace("\n", "\r\n"),
        f"<<'EOF'\n{SAMPLE}EOF\n",
        f"apply_patch <<EOF\n{SAMPLE}EOF",
        SAMPLE.replace("***", "\n***").replace("Patch", "Patch  ").replace("\n*** B", "  *** B"),
        SAMPLE.replace("Update File", "update file").replace("End Patch", "END PATCH"),
        SAMPLE.replace("@@ def total(cart):", "@@ -2,2 +2,2 @@"),
        SAMPLE.replace("*** Move", "  *** Move").replace("*** Update", " *** Update"),
    ],
)
async def test_adds_updates_moves_and_deletes(kit, patch):
    set_up_shop(kit)
    result = await kit.call("apply_patch", patch=patch)
    assert result.text == (
        "Created notes/to do.txt.\nDeleted shop.py.\nCreated store.py. Moved from shop.py.\n"
        "Deleted old.cfg."
    )
    moved = SHOP.replace("return tax", "return tax + net(cart)")
    assert contents(kit) == {"notes/to do.txt": "buy milk\n", "store.py": moved}
    assert stat.S_IMODE((kit.project / "store.py").stat().st_mode) == 0o750


async def test_declares_every_path_and_previews_the_diff(kit):
    kit.settings["permissions.mode"] = "ask"
    kit.answer("yes")
    set_up_shop(kit)
    result = await kit.call("apply_patch", patch=SAMPLE)
    read = {Read(str(kit.project / name)) for name in ("shop.py", "old.cfg")}
    names = ("notes/to do.txt", "shop.py", "store.py", "old.cfg")
    written = {Write(str(kit.project / name)) for name in names}
    assert set(kit.events_of(ToolStarted)[0].effects) == read | written
    assert "--- a/shop.py\n+++ b/store.py\n@@ -1,3 +1,3 @@\n def" in result.details["diff"]
    assert kit.questions[0].detail == result.details["diff"]
    assert "--- a/old.cfg\n+++ /dev/null\n@@ -1,1 +0,0 @@\n-old\n" in result.details["diff"]


@pytest.mark.parametrize(
    ("before", "chunks", "after"),
    [
        ("a\r\nb\nc", " a\n+x\n b\n-c\n+y", "a\r\nx\r\nb\ny"),
        ("\ufeffa\r\n", "-a\n+b", "\ufeffb\r\n"),
        ("a\r\nb", " a\n-b", "a"),
        ("a\r\nb\nc\r", "-a\n+x", "x\r\nb\nc\r"),
        ("a\rb", " a\n-b\n+x\n+y", "a\rx\ry"),
        ("f:\nx\ng:\nx\nh:\nx\n", "@@ g:\n-x\n+y", "f:\nx\ng:\ny\nh:\nx\n"),
        ("A\n f\nx\nB\n f\nx\n", "@@ B\n@@ f\n-x\n+y", "A\n f\nx\nB\n f\ny\n"),
        ("f:\nx\n", "@@ f:\n f:\n-x\n+y", "f:\ny\n"),
        ("x\nx\n", "@@\n-x\n+1\n@@\n-x\n+2", "1\n2\n"),
        ("x\nm\nx\n", "-x\n+1\n@@\n-m", "1\nx\n"),
        ("x\nx\n", "-x\n+y\n*** End of File", "x\ny\n"),
        ("a\nb\n", "@@ a\n+z\n@@\n-b\n+c", "a\nc\nz\n"),
        ("", "+a", "a\n"),
        ("a\n\nb\n", " a\n\n-b\n", "a\n\n"),
        ("*** End Patch\n@@\nx\n", " *** End Patch\n @@\n-x", "*** End Patch\n@@\n"),
        ("*** Add File: a\nx\n", "@@\n *** Add File: a\n-x", "*** Add File: a\n"),
    ],
)
async def test_chunks_land_where_the_grammar_says(kit, before, chunks, after):
    kit.write("f", before)
    result = await apply(kit, f"*** Update File: f\n{chunks}")
    assert contents(kit) == {"f": after}, result.text


CLASSES = "class Ab(X):\n    a\nclass A(X):\n    def f(b):\n    a\nclass B:\n    a\n"


@pytest.mark.parametrize(
    ("anchor", "line"),
    [("class A", 5), ("class A(", 5), ("class Ab @@", 2), ("class A\n@@ def f", 5), ("de", 5)],
)
async def test_an_anchor_may_be_the_start_of_a_line(kit, anchor, line):
    kit.write("f", CLASSES)
    await apply(kit, f"*** Update File: f\n@@ {anchor}\n-    a\n+    new")
    assert contents(kit)["f"].split("\n").index("    new") == line - 1


async def test_a_start_that_several_lines_share_settles_nothing(kit):
    kit.write("f", CLASSES)
    result = await apply(kit, "*** Update File: f\n@@ class\n-    a\n+    new")
    assert "matches at lines 2, 5, 7" in result.text and contents(kit) == {"f": CLASSES}


async def test_a_loose_chunk_keeps_its_context_and_takes_the_files_indentation(kit):
    kit.write("f", "if a: # \u201cb\u201d \n\tx()\n")
    result = await apply(kit, '*** Update File: f\n if a: # "b"\n-    x()\n+    y()')
    assert contents(kit) == {"f": "if a: # \u201cb\u201d \n\ty()\n"} and "was loose" in result.text


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("*** Update File: f\n-second lime", "nearest text is at line 3:\nsecond line"),
        ("*** Update File: f\n-x", "chunk 1 of f matches at lines 2, 4."),
        ("*** Update File: f\n@@ first\n-  x", "and dashes, at lines 2, 4."),
        ("*** Update File: f\n@@ frist\n-x", "the @@ line of chunk 1 of f does not match"),
        ("*** Update File: f\n-second line\n@@\n-first", "in the file's order"),
        ("*** Update File: f\n-first\n*** End of File", "not at the end of the file"),
        ("*** Update File: f", "lacks lines"),
        ("*** Update File: f\n@@", "lacks lines"),
        ("*** Update File: f\n@@\nfirst", "line 6 of the patch, 'first'"),
        ("*** Update File: f\n-first\n*** Move to: g", "directly after"),
        ("*** Update File: ff\n-x", "ff does not exist. Close names: f"),
        ("*** Delete File: gone", "gone does not exist"),
        ("*** Delete File: folder", "names a folder"),
        ("*** Delete File: f\n*** Update File: f\n-first", "removed by an earlier step"),
        ("*** Delete File: locked", "read-only"),
        ("*** Update File: locked\n*** Move to: g", "read-only"),
        ("*** Update File: locked\n+x", "read-only"),
        ("*** Add File: g\ntext", "starts with +"),
        ("*** Add File: new/child\n+x", "new/child could not be written"),
        ("*** Add File:", "path is missing"),
    ],
)
async def test_one_bad_part_means_that_nothing_is_written(kit, body, reason):
    kit.write("f", "first\nx\nsecond line\nx\n")
    kit.write("folder/inner", "")
    kit.write("locked", "").chmod(0o444)
    before = contents(kit)
    result = await apply(kit, f"*** Add File: new\n+new\n{body}")
    assert result.is_error and reason in result.text
    assert contents(kit) == before


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({}, "either `patch` or `hunks`"),
        ({"patch": SAMPLE, "hunks": [{"path": "f", "old_string": "", "new_string": ""}]}, "both"),
        ({"patch": wrapped("")}, "is empty"),
        ({"patch": "--- a/f\n+++ b/f"}, "must start with"),
        ({"patch": SAMPLE[:-20]}, "cut off"),
        ({"hunks": [{"path": "f"}]}, "old_string"),
    ],
)
async def test_a_malformed_call_says_what_is_expected(kit, arguments, reason):
    result = await kit.call("apply_patch", **arguments)
    assert result.is_error and reason in result.text


async def test_hunks_see_the_hunks_before_them_and_fail_together(kit):
    kit.write("a", "one\r\n")
    kit.write("b", "two two")
    hunks = [
        {"path": "a", "old_string": "one\n", "new_string": "1\n"},
        {"path": "./a", "old_string": "1", "new_string": "1\n2"},
        {"path": "b", "old_string": "two", "new_string": "2"},
    ]
    assert "in hunk 3 old_string occurs more" in (await kit.call("apply_patch", hunks=hunks)).text
    assert contents(kit) == {"a": "one\r\n", "b": "two two"}
    hunks[2]["old_string"] = "two "
    await kit.call("call_tool", name="apply_patch", arguments={"hunks": hunks, "patch": ""})
    assert contents(kit) == {"a": "1\r\n2\r\n", "b": "2two"}


async def test_later_operations_see_earlier_ones(kit):
    kit.write("a", "A\n")
    kit.write("b", "B\n")
    moves = [f"*** Update File: {a}\n*** Move to: {b}" for a, b in ("at", "ba", "tb", "aa")]
    await apply(kit, "\n".join([*moves, "*** Add File: c\n+1\n*** Update File: c\n-1\n+2"]))
    assert contents(kit) == {"a": "B\n", "b": "A\n", "c": "2\n"}


@pytest.mark.parametrize("target", ["real", "folder", "nowhere"])
async def test_deleting_a_link_leaves_its_target(kit, target):
    kit.write("real", "x\n")
    kit.write("folder/inner", "")
    (kit.project / "link").symlink_to(target)
    assert (await apply(kit, "*** Delete File: link")).text == "Deleted link."
    assert sorted(os.listdir(kit.project)) == ["folder", "real"]


async def test_moving_a_link_leaves_its_target_and_updating_one_changes_it(kit):
    (kit.project / "link").symlink_to(kit.write("real", "x\n"))
    await apply(kit, "*** Update File: link\n-x\n+y")
    assert (await apply(kit, "*** Update File: link\n*** Move to: real")).is_error
    assert (await apply(kit, "*** Delete File: link\n*** Add File: link\n+z")).is_error
    await apply(kit, "*** Update File: link\n*** Move to: moved\n-y\n+z")
    assert contents(kit) == {"real": "y\n", "moved": "z\n"}


async def test_leaving_the_workspace_needs_approval(kit):
    link = kit.project.parent / "link"
    link.symlink_to(kit.write("f", "x\n"))
    for body in (f"*** Delete File: {link}", "*** Update File: f\n*** Move to: ../out"):
        assert "needs approval" in (await apply(kit, body)).text
    assert link.read_text() == "x\n"


@pytest.mark.parametrize(
    "body", ["*** Delete File: f", "*** Add File: f\n+x", "*** Update File: g\n*** Move to: f"]
)
async def test_content_that_changed_since_it_was_read_is_not_thrown_away(kit, body):
    kit.write("f", "old\n")
    kit.write("g", "g\n")
    await kit.call("read_file", path="f")
    kit.write("f", "the user's\n")
    assert "changed since" in (await apply(kit, body)).text
    assert contents(kit) == {"f": "the user's\n", "g": "g\n"}


async def test_a_binary_file_can_be_moved_and_deleted(kit):
    kit.write("a.bin", b"\0\xff")
    moved = await apply(kit, "*** Update File: a.bin\n*** Move to: b.bin")
    assert (kit.project / "b.bin").read_bytes() == b"\0\xff" and "\0" not in moved.details["diff"]
    assert "Binary" in (await apply(kit, "*** Delete File: b.bin")).details["diff"]
    assert contents(kit) == {}


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
async def test_a_patch_made_from_two_texts_turns_one_into_the_other(kit, ending):
    rng, applied = random.Random(ending), 0
    tricky = ["", " ", "\tx", "x", "@@", "+", "-", "*** End Patch", "*** Add File: a", "é\x0c"]
    for _ in range(150):
        words = tricky + [f"line {n}" for n in range(rng.choice([0, 40]))]
        old = rng.choices(words, k=rng.randrange(1, 40))
        new = [rng.choice(words) if rng.random() < 0.1 else line for line in old]
        at = rng.randrange(len(new) + 1)
        new[at : at + rng.randrange(4)] = ["fresh"] * rng.randrange(1, 3)
        lines = list(difflib.unified_diff(old, new, lineterm=""))[2:]
        body = "\n".join("@@" if line.startswith("@@") else line for line in lines)
        file = kit.write("f", "".join(line + ending for line in old))
        result = await apply(kit, f"*** Update File: f\n{body}")
        assert not result.is_error or "Add context lines" in result.text
        expected = old if result.is_error else new
        assert file.read_bytes().decode() == "".join(line + ending for line in expected)
        applied += not result.is_error
    assert applied > 140


async def test_a_damaged_patch_applies_or_is_explained_and_changes_nothing(kit):
    rng, failures = random.Random(1), 0
    junk = ["\n", "\r", "\0", " ", "@@", "+", "-", "***", "\ud800", "*** End of File\n", ""]
    session = await kit.session()
    for _ in range(400):
        for name in contents(kit):
            (kit.project / name).unlink()
        set_up_shop(kit)
        before, lines = contents(kit), SAMPLE.splitlines(keepends=True)
        lines.insert(rng.randrange(1, len(lines)), lines.pop(rng.randrange(1, len(lines))))
        patch = rng.choice(["".join(lines), SAMPLE])
        at = rng.randrange(len(patch))
        patch = patch[:at] + rng.choice(junk) + patch[at + rng.randrange(4) :]
        result = await session.call("apply_patch", {"patch": patch})
        assert kit.notices == [], patch
        assert result.is_error == (contents(kit) == before), patch
        failures += result.is_error
    assert 50 < failures < 390
