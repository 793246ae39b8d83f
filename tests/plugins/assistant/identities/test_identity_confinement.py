import asyncio
import json
import random

import pytest

from harmless_hookspecs import Act, ConfigError, hookimpl, tool
from harmless_identities import confinement, open_identity, workspace


@pytest.mark.parametrize("remote", [False, True])
async def test_workspace_paths_work_in_every_file_tool(kit, people, remote):
    kit.enable("search", "patch", "publish", "undo")
    kit.settings["permissions.mode"] = "accept-edits"
    session = await people.session("personal", remote=remote)
    home = workspace(session.harness)
    assert home == people.folder("personal") / "workspace"
    assert session.cwd == (home if remote else kit.project)

    async def call(name, **arguments):
        result = await session.call(name, arguments)
        assert not result.is_error, result.text
        return result.text

    await call("write_file", path="workspace:notes/a.md", content="workspace: one\n")
    await call("write_file", path="workspace:/top.md", content="top\n")
    assert "workspace: one" in await call("read_file", path="workspace:notes/a.md")
    await call("replace", path="workspace:notes/a.md", old_string="one", new_string="two")
    assert "two" in await call("grep", pattern="two", path="workspace:")
    assert "a.md" in await call("glob", pattern="workspace:notes/*.md")
    await call("publish", path="workspace:top.md", output="workspace:pub")
    await call(
        "apply_patch", patch="*** Begin Patch\n*** Delete File: workspace:top.md\n*** End Patch"
    )
    files = sorted(str(p.relative_to(home)) for p in home.rglob("*") if p.is_file())
    assert files == ["notes/a.md", "pub/top.html"]
    assert (home / "notes/a.md").read_text() == "workspace: two\n"
    assert not list(kit.project.iterdir())


@pytest.mark.parametrize("remote", [False, True])
async def test_no_path_leaves_the_workspace_or_reaches_another_identity(kit, people, remote):
    session = await people.session("personal", remote=remote)
    home, theirs = workspace(session.harness), people.folder("developer") / "workspace"
    secrets = [kit.write(top / "s", "SECRET") for top in (theirs, home.parent, kit.home.parent)]
    kit.write(home / "in/s", "fine")
    for name, target in {"them": theirs, "out": kit.home.parent, "file": secrets[0]}.items():
        (home / name).symlink_to(target)
    (kit.project / "them").symlink_to(theirs)
    steps = ["..", ".", "in", "them", "out", "file", "", "developer", "workspace", "~"]
    chance = random.Random(11)
    walks = ["/".join([*chance.choices(steps, k=chance.randint(1, 4)), "s"]) for _ in range(60)]
    paths = [f"workspace:{walk}" for walk in (*walks, "file", "../../developer/workspace/s")]
    paths += [str(secrets[0]), "them/s", *(walks if remote else ())]
    outside = {path for path in kit.home.parent.rglob("s") if home not in path.parents}
    for path in paths:
        assert "SECRET" not in (await people.call(session, "read_file", path=path)).text, path
        await people.call(session, "write_file", path=path, content="changed")
    assert [secret.read_text() for secret in secrets] == ["SECRET"] * 3
    assert {path for path in kit.home.parent.rglob("s") if home not in path.parents} == outside
    assert (home / "in/s").read_text() == "changed"


async def test_a_search_from_above_shows_nothing_of_another_identity(kit, people):
    kit.enable("search")
    kit.write(people.folder("developer") / "workspace/a.txt", "needle theirs")
    kit.write(people.folder("personal") / "workspace/a.txt", "needle ours")
    session = await people.session("personal")
    found = (await people.call(session, "grep", pattern="needle \\w", path=str(kit.home))).text
    assert "ours" in found
    assert "theirs" not in found


@pytest.mark.parametrize("name", [None, "personal"])
@pytest.mark.parametrize(
    "path",
    [
        "config.toml",
        "identities/personal.md",
        "identities/personal/config.toml",
        "identities/personal/plugins/a.py",
        "identities/personal/workspace/.harmless/config.toml",
        "identities/developer/mcp.json",
    ],
)
async def test_the_folders_of_identities_are_protected(kit, people, name, path):
    kit.settings["permissions.mode"] = "accept-edits"
    kit.settings["permissions.add_dirs"] = [str(kit.home.parent)]
    session = await people.session(name)
    assert (
        await people.call(session, "write_file", path=str(kit.home / path), content="")
    ).is_error
    assert not (kit.home / path).exists()


async def test_what_is_planted_in_a_workspace_has_no_effect(kit, people):
    session = await people.session("personal", remote=True)
    for path in (
        ".harmless/plugins/a.py",
        "sub/.GIT/config",
        ".mcp.json",
        ".claude/skills/a/SKILL.md",
    ):
        assert (
            "cannot change it"
            in (await people.call(session, "write_file", path=path, content="")).text
        )
    kit.write(session.cwd / ".harmless/plugins/a.py", "")
    kit.write(
        session.cwd / ".harmless/config.toml", "max_steps = 1\n[identities]\nremote_shell = true"
    )
    assert await session.run_command("/trust --yes") == 2
    again = await people.open("personal", remote=True)
    assert "a" not in [each.name for each in again.plugins if each.status == "loaded"]
    assert again.source_of("max_steps") == again.source_of("identities.remote_shell") == "default"


@pytest.mark.parametrize(
    ("grant", "runs"), [(None, False), ("user", True), ("file", True), ("other", False)]
)
async def test_a_remote_shell_must_be_granted(kit, people, grant, runs):
    kit.enable("shell")
    kit.write(
        kit.home / "config.toml", f"[identities]\nremote_shell = {json.dumps(grant == 'user')}"
    )
    if grant in ("file", "other"):
        people.define("personal" if grant == "file" else "work", "---\nremote-shell: true\n---\n")
    session = await people.session("personal", remote=True)
    for one in session, await session.child():
        result = await people.call(one, "run_shell", command="echo hello")
        assert ("has no shell" not in result.text) == (not result.is_error) == runs
    outside = kit.write("a.txt", "text")
    assert (await people.call(session, "run_shell", command=f"cat {outside}")).is_error


async def test_a_trusted_project_cannot_grant_a_shell(kit, people):
    kit.enable("shell")
    kit.write(".harmless/config.toml", "[identities]\nremote_shell = true")
    await kit.command("/trust --yes")
    session = await people.session(None, remote=True)
    assert session.harness.trust.granted
    assert "has no shell" in (await people.call(session, "run_shell", command="true")).text


async def test_tools_that_could_do_anything_count_as_a_shell(kit, people):
    def does(name, effects):
        def run() -> str:
            """Do it."""
            return "done"

        run.__name__ = name
        return tool(effects=effects)(run)

    class Tools:
        @hookimpl
        def register_tools(self):
            mail = Act("send mail", like="network")
            return [does("unknown", None), does("typing", [Act("type")]), does("mail", [mail])]

    kit.add(Tools())
    session = await people.session("personal", remote=True)
    refused = [(await session.call(name, {})).is_error for name in ("unknown", "typing", "mail")]
    assert refused == [True, True, False]


async def test_with_no_identity_the_starting_folder_is_the_limit(kit, people):
    kit.project = kit.home.parent
    kit.write(kit.home / "auth/key.json", "SECRET")
    kit.write(people.folder("personal") / "workspace/a.txt", "SECRET")
    session = await people.session(None, remote=True)
    assert workspace(session.harness) == session.cwd == kit.project
    assert not (await people.call(session, "write_file", path="workspace:a", content="")).is_error
    for path in "harmless/auth/key.json", "harmless/identities/personal/workspace/a.txt", "../x":
        assert "denied" in (await people.call(session, "read_file", path=path)).text


async def test_confinement_follows_children_and_reopened_harnesses(kit, people):
    outside = kit.write("a.txt", "text")
    session = await people.session("personal", remote=True)
    harnesses = [
        await session.harness.reopen(kit.project),
        await session.harness.reopen(kit.project, session.hand_over()),
        await open_identity(session.harness, None),
    ]
    people.opened += harnesses
    assert {confinement(harness) for harness in harnesses} == {session.cwd}
    others = [await harness.new_session() for harness in harnesses]
    for one in await session.child(cwd=kit.project), *others:
        assert "must stay inside" in (await people.call(one, "read_file", path=str(outside))).text


async def test_nothing_is_opened_that_could_not_be_confined(kit, people):
    kit.write(people.folder("personal") / "config.toml", '[plugins]\ndisabled = ["identities"]')
    with pytest.raises(ConfigError, match="plugin enable identities"):
        await people.open("personal", remote=True)
    people.folder("developer").symlink_to(kit.project)
    with pytest.raises(ConfigError, match="is a link"):
        await people.open("developer")


async def test_a_detached_task_keeps_its_identity_and_its_confinement(kit, people):
    kit.enable("tasks", "mock")
    outside = kit.project / "escaped.txt"
    calls = [
        f'{{ name = "write_file", arguments = {{ path = "{path}", content = "x" }} }}'
        for path in ("workspace:made.txt", outside)
    ]
    script = kit.write(
        "s.toml", f"[[reply]]\ncalls = [{', '.join(calls)}]\n[[reply]]\ntext = 'Done.'"
    )
    kit.settings |= {"model": "mock", "mock.script": str(script)}
    kit.write(kit.home / "config.toml", '[identities]\nuse = "developer"\n')
    session = await people.session("personal", remote=True)
    assert not (await people.call(session, "background_task", prompt="Work.")).is_error
    (record,) = (people.folder("personal") / "tasks").glob("*.json")
    async with asyncio.timeout(90):
        while (task := json.loads(record.read_text()))["status"] in ("queued", "running"):
            await asyncio.sleep(0.05)
    assert task["status"] == "done", task
    assert (session.cwd / "made.txt").exists()
    assert not outside.exists()
    assert session.harness.read_session(task["session_id"]).turns
