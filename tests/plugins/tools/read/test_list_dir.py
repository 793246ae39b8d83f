import os

import pytest

from harmless_hookspecs import Deny, ModelInfo, hookimpl


@pytest.fixture(autouse=True)
def _plugins(kit):
    kit.enable("read")


class NoEnvFiles:
    @hookimpl
    def check_tool_call(self, effects):
        return Deny("secret") if any(e.path.endswith(".env") for e in effects) else None


async def test_lists_the_workspace_in_order_with_folders_marked(kit):
    for name in ("b.txt", "A/inner", ".hidden", "c d"):
        kit.write(name, "")
    (kit.project / "dangling").symlink_to("nowhere")
    assert (await kit.call("list_dir")).text == ".hidden\nA/\nb.txt\nc d\ndangling"
    assert (await kit.call("list_dir", path="A")).text == "inner"


async def test_each_name_is_one_printable_line(kit):
    kit.write("two\nlines\x1b", "")
    kit.write(os.fsdecode(b"z\xe9"), "")
    assert (await kit.call("list_dir")).text == "two\\nlines\\x1b\nz\\udce9"


async def test_what_the_guards_deny_is_neither_listed_nor_suggested(kit):
    kit.add(NoEnvFiles())
    kit.write("prod.env", "")
    kit.write("app.py", "")
    assert (await kit.call("list_dir")).text == "app.py\n[1 not shown, which you may not read.]"
    assert "prod.env" not in (await kit.call("read_file", path="prod.en")).text


async def test_a_long_listing_is_cut_and_says_so(kit):
    for number in range(1005):
        (kit.project / f"{number:04}").touch()
    *names, remark = (await kit.call("list_dir")).text.split("\n")
    assert names == [f"{number:04}" for number in range(1000)]
    assert remark == "[5 more. Continue with offset=1000, or use glob.]"
    assert (await kit.call("list_dir", offset=1003)).text == "1003\n1004"
    assert "past the end" in (await kit.call("list_dir", offset=1005)).text
    kit.model.info = ModelInfo(context_window=4000)
    assert (await kit.call("list_dir")).text.endswith("offset=301, or use glob.]")


async def test_an_empty_folder_a_file_and_a_miss(kit):
    assert (await kit.call("list_dir")).text == "[The folder is empty.]"
    kit.write("tests/f", "")
    assert "Use read_file" in (await kit.call("list_dir", path="tests/f")).text
    assert (await kit.call("list_dir", path="test")).text.endswith("Close names: tests")
