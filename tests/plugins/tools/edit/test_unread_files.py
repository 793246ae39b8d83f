import pytest

ADD = "*** Begin Patch\n*** Add File: f\n+new\n*** End Patch"
MOVE = "*** Begin Patch\n*** Update File: g\n*** Move to: f\n*** End Patch"
TEXT = "".join(f"line {number}\n" for number in range(20))


@pytest.fixture(autouse=True)
def _plugins(kit):
    kit.enable("read", "edit", "patch", "permissions", "shell", "search")
    kit.settings["permissions.mode"] = "always-approve"


async def is_refused(kit, path="f"):
    return "you have not read" in (await kit.call("write_file", path=path, content="new\n")).text


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("write_file", {"path": "f", "content": "new\n"}),
        ("apply_patch", {"patch": ADD}),
        ("apply_patch", {"patch": MOVE}),
    ],
)
async def test_an_overwrite_is_refused_once_and_before_anybody_is_asked(kit, tool, arguments):
    kit.settings["permissions.mode"] = "ask"
    file, _ = kit.write("f", TEXT), kit.write("g", "new\n")
    result = await kit.call(tool, **arguments)
    assert result.is_error and "you have not read f," in result.text
    assert (file.read_text(), kit.questions) == (TEXT, [])
    await kit.restart()
    kit.answer("yes")
    await kit.call(tool, **arguments)
    assert file.read_text() == "new\n"


async def test_nobody_is_asked_first_about_a_file_outside_the_workspace_either(kit):
    kit.settings["permissions.mode"] = "ask"
    assert await is_refused(kit, str(kit.write(kit.project.parent / "outside", TEXT)))
    assert kit.questions == []


async def test_one_refusal_names_all_the_files_of_a_patch(kit):
    kit.write("f", TEXT), kit.write("h", TEXT)
    patch = ADD.replace("+new", "+new\n*** Add File: h\n+new")
    assert "not read f, h," in (await kit.call("apply_patch", patch=patch)).text
    assert (await kit.call("apply_patch", patch=patch)).text == "Updated f.\nUpdated h."


@pytest.mark.parametrize("content", ["", "\n", "\ufeff", "new\n"])
async def test_a_file_with_nothing_to_lose_needs_no_look(kit, content):
    kit.write("f", content)
    assert not await is_refused(kit)


@pytest.mark.parametrize(
    ("tool", "arguments", "seen"),
    [
        ("read_file", {"path": "f", "limit": 1}, True),
        ("replace", {"path": "f", "old_string": "line 0", "new_string": "x"}, True),
        ("grep", {"pattern": "line 1"}, False),
        *(
            ("run_shell", {"command": command}, True)
            for command in (
                "cat f",
                "cd sub && cat -n ../f; cd ..",
                "nl -ba f | sed -n 1,9p",
                "cat > f <<'EOF'\nmy\nown\nEOF",
            )
        ),
        *(
            ("run_shell", {"command": command}, False)
            for command in ("wc -l f", "cat f > copy", "cat sub/f", "echo more >> f")
        ),
    ],
)
async def test_what_counts_as_seen_across_compaction_and_resume(kit, tool, arguments, seen):
    kit.write("f", TEXT), kit.write("sub/f", TEXT)
    assert not (await kit.call(tool, **arguments)).is_error
    (await kit.session()).compact("A summary.", 0)
    await kit.restart()
    assert await is_refused(kit) is not seen


async def test_cat_shows_what_changed_as_a_read_does(kit):
    kit.write("f", TEXT)
    await kit.call("run_shell", command="cat f")
    kit.write("f", f"{TEXT}the user's\n")
    assert "has changed since" in (await kit.call("write_file", path="f", content="x")).text
    await kit.call("run_shell", command="cat f")
    assert (await kit.call("write_file", path="f", content="x")).text == "Updated f."


async def test_an_attachment_counts_until_a_later_result_does(kit):
    await kit.call("write_file", path="f", content="first")
    file, session = kit.write("f", TEXT), await kit.session()
    paths = [file, kit.project, kit.project / "absent"]
    await kit.harness.hooks.collect("files_attached", session=session, paths=paths)
    await kit.restart()
    for content in "second", "third":
        assert (await kit.call("write_file", path="f", content=content)).text == "Updated f."


async def test_a_call_of_the_users_own_is_not_refused(kit):
    kit.write("f", TEXT)
    assert (await (await kit.session()).call("apply_patch", {"patch": ADD})).text == "Updated f."
