"""After `cd public`, the shell and the file tools agree."""

import pytest

from fakes.plugins import file_tools, plugin
from harmless_hookspecs import Note, Tool


@pytest.fixture(autouse=True)
async def _in_public(kit):
    kit.enable("shell", "read", "edit", "patch", "search", "permissions")
    kit.settings["permissions.mode"] = "always-approve"
    kit.settings["permissions.deny"] = ["Edit(public/locked.html)"]
    kit.add(file_tools(), plugin(tools=[Tool("remote", "", lambda path: path, [])]))
    for name in ("public/index.html", "src/app.py", "README.md", "both.txt", "public/both.txt"):
        kit.write(name, f"This is {name}")
    await kit.call("run_shell", command="cd public")


def notes(kit):
    return " ".join(m.text for m in kit.model.requests[-1].messages if isinstance(m, Note))


@pytest.mark.parametrize(
    ("path", "meant"),
    [
        ("index.html", "public/index.html"),
        ("./index.html", "public/index.html"),
        ("../src/app.py", "src/app.py"),
        ("public/index.html", "public/index.html"),
        ("src/app.py", "src/app.py"),
        ("README.md", "README.md"),
    ],
)
async def test_a_file_is_read_and_edited_where_it_is(kit, path, meant):
    assert f"This is {meant}" in (await kit.call("read_file", path=path)).text
    await kit.call("replace", path=path, old_string="This", new_string="That")
    assert (kit.project / meant).read_text() == f"That is {meant}"


@pytest.mark.parametrize("tool", ["write_file", "apply_patch", "poke"])
@pytest.mark.parametrize(
    ("path", "meant"),
    [
        ("about.html", "public/about.html"),
        ("css/new.css", "public/css/new.css"),
        ("public/about.html", "public/about.html"),
    ],
)
async def test_a_new_file_lands_where_the_model_is_told(kit, tool, path, meant):
    patch = f"*** Begin Patch\n*** Add File: {path}\n+new\n*** End Patch"
    arguments = {"write_file": {"path": path, "content": "new"}, "apply_patch": {"patch": patch}}
    await kit.call(tool, **arguments.get(tool, {"path": path}))
    assert list(kit.project.rglob(path.split("/")[-1])) == [kit.project / meant]
    assert f"{path} was taken as {kit.project / meant}" in notes(kit)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("write_file", {"path": "README.md", "content": "new"}),
        ("write_file", {"path": "src/new.py", "content": "new"}),
        ("poke", {"path": "src/new.py"}),
        ("write_file", {"path": "both.txt", "content": "new"}),
        ("replace", {"path": "both.txt", "old_string": "This", "new_string": "new"}),
        ("apply_patch", {"patch": "*** Begin Patch\n*** Delete File: both.txt\n*** End Patch"}),
    ],
)
async def test_a_write_that_could_mean_two_files_is_refused(kit, tool, arguments):
    result = await kit.call(tool, **arguments)
    assert result.is_error and f"could be {kit.project}/public/" in result.text
    assert [file.read_text()[:4] for file in kit.project.rglob("*.*")] == ["This"] * 5


async def test_a_read_that_could_mean_two_files_says_which_it_was(kit):
    assert "This is public/both.txt" in (await kit.call("read_file", path="both.txt")).text
    assert f"taken as {kit.project}/public/both.txt" in notes(kit)


async def test_rules_judge_the_file_that_is_written(kit):
    assert "denied" in (await kit.call("write_file", path="locked.html", content="")).text


async def test_a_search_with_no_path_covers_the_workspace(kit):
    assert "src/app.py" in (await kit.call("grep", pattern="This")).text
    assert "src/app.py" not in (await kit.call("grep", pattern="This", path=".")).text


async def test_other_callers_and_other_kinds_of_path_start_from_the_root(kit):
    session = await kit.session()
    assert "This is both.txt" in (await session.call("read_file", {"path": "both.txt"})).text
    assert (await kit.call("remote", path="index.html")).text == "index.html"


async def test_the_folder_of_one_command_starts_there_too(kit):
    for name in ("css", "public/css"):
        kit.write(f"{name}/a.css", "")
    shown = await kit.call("run_shell", command="pwd", cwd="css")
    assert shown.text.startswith(f"{kit.project}/public/css\n")
