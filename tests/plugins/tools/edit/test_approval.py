import re

import pytest

from harmless_hookspecs import Allow, Deny, Read, Write, hookimpl

KEY = "sk-dummy-0123456789"


@pytest.fixture(autouse=True)
def _plugins(kit):
    kit.enable("read", "edit")


async def test_the_question_holds_the_diff_and_nothing_is_written_without_a_yes(kit):
    file = kit.write("f", "a\n")
    kit.answer("no", "yes")
    await kit.call("replace", path="f", old_string="a", new_string="b")
    assert file.read_text() == "a\n"
    result = await kit.call("replace", path="f", old_string="a", new_string="b")
    question = kit.questions[-1]
    assert (
        question.detail == result.details["diff"] == "--- a/f\n+++ b/f\n@@ -1,1 +1,1 @@\n-a\n+b\n"
    )
    assert question.effects == (Read(str(file)), Write(str(file)))


async def test_nobody_is_asked_about_an_edit_that_cannot_work(kit):
    kit.write("f", "a\n")
    result = await kit.call("replace", path="f", old_string="zzz", new_string="b")
    assert "is not in f" in result.text and kit.questions == []


async def test_a_failing_edit_quotes_a_file_outside_the_workspace_only_once_approved(kit):
    path = str(kit.write(kit.project.parent / "notes", "password = hunter2\n"))
    kit.answer("no", "yes")
    arguments = {"path": path, "old_string": "password = hunter3", "new_string": "x"}
    assert "hunter2" not in (await kit.call("replace", **arguments)).text
    assert "hunter2" in (await kit.call("replace", **arguments)).text


async def test_a_ban_on_reading_covers_edits(kit):
    class NoReads:
        @hookimpl
        def check_tool_call(self, effects):
            return Deny("no") if any(isinstance(e, Read) for e in effects) else Allow()

    kit.add(NoReads())
    kit.write("f", "a")
    assert "denied" in (await kit.call("replace", path="f", old_string="b", new_string="c")).text
    assert (await kit.call("write_file", path="new", content="")).text == "Created new."


async def test_a_declined_preview_does_not_bind_the_next_call(kit):
    class AllowsOther:
        @hookimpl
        def check_tool_call(self, call):
            return Allow() if call.arguments["path"] == "other" else None

    kit.add(AllowsOther())
    kit.answer("no")
    await kit.call("write_file", path="f", content="x")
    assert (await kit.call("write_file", path="other", content="x")).text == "Created other."


async def test_a_masked_key_never_reaches_the_disk_or_the_diff(kit, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    connection = '[connections.other]\nprovider = "scripted"\napi_key_env = "MY_KEY"\n'
    kit.write(kit.home / "config.toml", connection)
    file = kit.write(".env", f"KEY={KEY}\nDEBUG=0\n")
    kit.answer("yes", "yes", "yes")
    shown = re.sub(r"(?m)^\d+\t", "", (await kit.call("read_file", path=".env")).text)
    assert KEY not in shown
    assert (await kit.call("replace", path=".env", old_string="=0", new_string=shown)).is_error
    edited = await kit.call("replace", path=".env", old_string="DEBUG=0", new_string="DEBUG=1")
    assert file.read_text() == f"KEY={KEY}\nDEBUG=1\n"
    rewritten = await kit.call("write_file", path=".env", content=shown.replace("G=0", "G=2"))
    assert file.read_text() == f"KEY={KEY}\nDEBUG=2\n"
    assert KEY not in str([edited.details, rewritten.details, kit.questions])
