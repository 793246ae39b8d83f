import codecs
import os
import stat

import pytest


@pytest.fixture(autouse=True)
def _plugins(kit):
    kit.enable("read", "edit", "permissions")
    kit.settings["permissions.mode"] = "accept-edits"


async def test_creates_a_file_and_its_folders_with_exactly_the_content(kit):
    result = await kit.call("write_file", path="a b/[é]*.txt", content="one\r\ntwo")
    assert result.text == "Created a b/[é]*.txt."
    assert (kit.project / "a b/[é]*.txt").read_bytes() == b"one\r\ntwo"
    assert result.details["diff"].startswith("--- /dev/null\n+++ b/a b/[é]*.txt\n@@ -0,0 +1,2 @@")


async def test_creates_an_empty_file(kit):
    await kit.call("write_file", path="__init__.py", content="")
    assert (kit.project / "__init__.py").read_bytes() == b""


async def test_never_writes_to_a_similar_name(kit):
    similar = kit.write("Config.py", "old")
    await kit.call("write_file", path="confg.py", content="new")
    assert (similar.read_text(), (kit.project / "confg.py").read_text()) == ("old", "new")


@pytest.mark.parametrize(
    ("before", "content", "after"),
    [
        (b"old\n", "new", b"new"),
        (b"a\r\nb\r\n", "a\nx\ny\n", b"a\r\nx\r\ny\r\n"),
        (b"a\rb\r", "a\nx\n", b"a\rx\r"),
        (b"a\r\nb\nc\r\n", "a\nb\nx\nc\n", b"a\r\nb\nx\nc\r\n"),
        (b"a\n", "a\r\n", b"a\r\n"),
        (codecs.BOM_UTF8 + b"a\r\n", "b\n", codecs.BOM_UTF8 + b"b\r\n"),
        (codecs.BOM_UTF8 + b"a\n", "\ufeffb\n", codecs.BOM_UTF8 + b"b\n"),
        ("\ufeffa\r\n".encode("utf-16-be"), "é\n", "\ufeffé\r\n".encode("utf-16-be")),
        (b"caf\xe9 1\nna\xefve\n", "caf\ufffd 2\nna\ufffdve\n", b"caf\xe9 2\nna\xefve\n"),
    ],
)
async def test_overwriting_keeps_the_conventions_of_the_file(kit, before, content, after):
    file = kit.write("f", before)
    await kit.call("read_file", path="f")
    assert (await kit.call("write_file", path="f", content=content)).text == "Updated f."
    assert file.read_bytes() == after


@pytest.mark.parametrize(
    ("before", "content", "reason"),
    [
        ("hi".encode("utf-32"), "x", "is UTF-32"),
        ("hi".encode("utf-16")[:-1], "x", "is damaged UTF-16"),
        (b"\x7fELF\0", "x", "binary"),
        (b"caf\xe9\n", "caf\ufffd\n\ufffd\n", "not UTF-8"),
        (b"a", "\ud83d", "half of a character"),
    ],
)
async def test_refuses_what_would_corrupt_the_file(kit, before, content, reason):
    file = kit.write("f", before)
    result = await kit.call("write_file", path="f", content=content)
    assert result.is_error and reason in result.text
    assert file.read_bytes() == before


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("", "not a valid path"),
        ("a\0b", "not a valid path"),
        ("a\ud800", "not a valid path"),
        ("new/", "names a folder"),
        (".", "names a folder"),
        ("file/child", "Not a directory"),
        ("pipe", "Not a regular file"),
        ("x" * 300, "too long"),
    ],
)
async def test_a_path_that_cannot_be_a_file_gets_a_reason(kit, path, reason):
    kit.write("file", "")
    os.mkfifo(kit.project / "pipe")
    result = await kit.call("write_file", path=path, content="x")
    assert result.is_error and reason in result.text
    assert sorted(os.listdir(kit.project)) == ["file", "pipe"]
    assert kit.notices == []


CHANGES = [
    ("write_file", {"content": "new\n"}),
    ("replace", {"old_string": "old", "new_string": "new"}),
]


@pytest.mark.parametrize(("tool", "arguments"), CHANGES)
@pytest.mark.parametrize("mode", [0o755, 0o600])
@pytest.mark.parametrize("link", [os.symlink, os.link])
async def test_mode_and_links_survive(kit, tool, arguments, mode, link):
    real = kit.write("real", "old\n")
    real.chmod(mode)
    link(real, kit.project / "alias")
    await kit.call("read_file", path="alias")
    await kit.call(tool, path="alias", **arguments)
    assert (real.read_text(), stat.S_IMODE(real.stat().st_mode)) == ("new\n", mode)
    assert real.samefile(kit.project / "alias")


@pytest.mark.parametrize(("tool", "arguments"), CHANGES)
async def test_a_read_only_file_is_refused(kit, tool, arguments):
    file = kit.write("f", "old\n")
    file.chmod(0o444)
    await kit.call("read_file", path="f")
    result = await kit.call(tool, path="f", **arguments)
    assert result.is_error and "read-only" in result.text
    assert file.read_text() == "old\n"


@pytest.mark.parametrize("path", ["a/" * 201 + "b", "a" * 4097], ids=["deep", "long"])
async def test_a_path_past_the_limit_is_refused_before_any_question(kit, path):
    kit.enable("edit")
    result = await kit.call("write_file", path=path, content="a")
    assert "at most 4,096 characters and 200 folders" in result.text
    assert not kit.questions
