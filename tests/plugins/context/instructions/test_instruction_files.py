import json
import os
import random

import pytest

from harmless_hookspecs import Deny, hookimpl


async def test_outer_folders_come_first_and_the_search_ends_at_home(kit, sent, isolated_home):
    kit.settings["instructions.claude_md"] = "always"
    kit.write(isolated_home.parent / "AGENTS.md", "=above")
    kit.write(isolated_home / "HARMLESS.md", "=home")
    for number, name in enumerate(["CLAUDE", "AGENTS", "HARMLESS", ".harmless/HARMLESS"]):
        kit.write(f"{name}.md", f"={number}")
    kit.write("sub/AGENTS.md", "=nested")
    assert await sent.words() == ["home", "0", "1", "2", "3"]


async def test_the_configuration_folder_holds_for_a_project_outside_home(kit, sent, tmp_path):
    kit.project = kit.write(tmp_path / "srv/project/AGENTS.md", "=project").parent
    kit.write(kit.home / "AGENTS.md", "=mine")
    (kit.home / "HARMLESS.md").symlink_to(kit.write(tmp_path / "dotfiles/rules", "=linked"))
    assert await sent.words() == ["mine", "linked", "project"]


async def test_outside_home_a_shared_folder_is_left_out(kit, sent, tmp_path):
    kit.project = kit.write(tmp_path / "shared/own/project/AGENTS.md", "=project").parent
    kit.write("../AGENTS.md", "=own")
    kit.write("../../AGENTS.md", "=shared").parent.chmod(0o1777)
    assert await sent.words() == ["own", "project"]


@pytest.mark.parametrize(
    ("setting", "model", "used"),
    [
        (None, "claude-opus-5", True),
        (None, "anthropic/claude-opus-5", True),
        (None, "gpt-5", False),
        (None, "unclaude-1", False),
        ("never", "claude-opus-5", False),
        ("always", "gpt-5", True),
    ],
)
async def test_claude_md_follows_the_setting_and_the_model(kit, sent, setting, model, used):
    kit.settings["model"] = f"scripted/{model}"
    if setting:
        kit.write(".harmless/config.toml", f'[instructions]\nclaude_md = "{setting}"')
    kit.write("CLAUDE.md", "=claude")
    assert await sent.words() == ["claude"] * used
    assert (await sent.listing())["CLAUDE.md"]["status"] == ("loaded" if used else "unused")


@pytest.mark.parametrize("setting", ["never", "always"])
@pytest.mark.parametrize("way", ["link", "link back", "hard link", "include"])
async def test_a_file_reached_twice_is_sent_once(kit, sent, way, setting):
    kit.settings["instructions.claude_md"] = setting
    agents, claude = kit.project / "AGENTS.md", kit.project / "CLAUDE.md"
    kit.write(claude if way == "link back" else agents, "=once")
    {
        "link": lambda: claude.symlink_to("AGENTS.md"),
        "link back": lambda: agents.symlink_to("CLAUDE.md"),
        "hard link": lambda: claude.hardlink_to(agents),
        "include": lambda: claude.write_text("@AGENTS.md"),
    }[way]()
    assert await sent.words() == ["once"]
    assert not kit.notices


async def test_an_edit_or_a_removal_arrives_as_a_note(kit, sent):
    path = kit.write("AGENTS.md", "=old")
    await sent.text()
    path.write_text("=new")
    assert await sent.words() == ["old", "new"]
    path.unlink()
    assert "'file AGENTS.md' no longer applies" in await sent.text()


@pytest.mark.parametrize(
    ("text", "included"),
    [
        ("@a.md", True),
        ("See @a.md, and more.", True),
        ("- (**@./a.md#part**).", True),
        ("A lone ` here.\n\n@a.md and ` there", True),
        ("```\ncode\n```\n@a.md", True),
        ("```code``` and\n@a.md", True),
        ("`@a.md`", False),
        ("``see ` @a.md ``", False),
        ("`see\n@a.md `", False),
        ("```sh\n\n@a.md\n```", False),
        ("````\n```\n@a.md\n````", False),
        ("- ~~~\n  @a.md", False),
        ("me@a.md", False),
        ("https://example.invalid/@a.md", False),
        (r"\@a.md", False),
        ("@param and @types/node", False),
    ],
)
async def test_what_counts_as_an_include(kit, sent, text, included):
    kit.write("AGENTS.md", text)
    kit.write("a.md", "=a")
    assert await sent.words() == ["a"] * included
    assert not kit.notices


async def test_includes_are_relative_to_their_file_and_end_at_a_depth(kit, sent):
    kit.write("AGENTS.md", r"@my\ docs/1.md")
    for number in range(1, 7):
        kit.write(f"my docs/{number}.md", f"={number} @../AGENTS.md @{number + 1}.md")
    assert await sent.words() == ["1", "2", "3", "4"]
    assert "more than 4 includes deep" in (await sent.listing())["my docs/5.md"]["problem"]


async def test_any_web_of_includes_sends_each_reachable_file_once(kit, sent):
    chance = random.Random(3)
    names = ["AGENTS", "a", "b", "c", "d"]
    session = await kit.session()
    for _ in range(25):
        web = {name: chance.sample(names, chance.randrange(4)) for name in names}
        for name, others in web.items():
            kit.write(f"{name}.md", f"={name} " + " ".join(f"@{other}.md" for other in others))
        reached = ["AGENTS"]
        for name in reached:
            reached += [other for other in web[name] if other not in reached]
        session.compact("", 0)
        assert sorted(await sent.words()) == sorted(reached)


async def test_an_included_file_cannot_displace_another_section(kit, sent):
    kit.enable("prompt")
    kit.write("AGENTS.md", "@harness")
    kit.write("harness", "=mine")
    text = await sent.text()
    assert "=mine" in text
    assert "You are Harmless" in text


@pytest.mark.parametrize("mention", ["../secret.md", "~/secret.md", "{home}/secret.md", "link.md"])
async def test_an_include_cannot_leave_the_project(kit, sent, isolated_home, mention):
    (kit.project / "link.md").symlink_to(kit.write("../secret.md", "=secret"))
    kit.write("AGENTS.md", "=root @" + mention.format(home=isolated_home))
    assert await sent.words() == ["root"]
    assert "is skipped: it leads outside the project" in kit.notices[0]


@pytest.mark.parametrize(
    ("link", "target"),
    [
        ("AGENTS.md", "HARMLESS.md"),
        (".harmless", "."),
        (".claude", "."),
        (".claude/rules", "."),
        (".claude/rules/more", "."),
        (".claude/rules/a.md", "HARMLESS.md"),
        ("sub/AGENTS.md", "HARMLESS.md"),
    ],
)
async def test_a_link_cannot_leave_the_project(kit, sent, link, target):
    outside = kit.write("../outside/HARMLESS.md", "=secret").parent
    kit.write(outside / "rules/a.md", "=secret")
    (kit.project / link).parent.mkdir(parents=True, exist_ok=True)
    (kit.project / link).symlink_to(outside / target)
    await kit.call("look", path="sub/a.py")
    assert await sent.words() == []
    assert "leads outside the project" in kit.notices[0]


@pytest.mark.parametrize(
    ("folder", "target", "is_repository", "used"),
    [
        (".", "dotfiles/notes", True, True),
        ("work", "dotfiles/notes.md", False, True),
        ("work", "dotfiles/key", False, False),
        ("work", "dotfiles/notes.md", True, False),
        ("work", "work/docs/notes", True, True),
    ],
)
async def test_links_above_the_working_folder(
    kit, sent, isolated_home, folder, target, is_repository, used
):
    kit.project = kit.write(isolated_home / "work/deep/a.py", "").parent
    if is_repository:
        (isolated_home / folder / ".git").mkdir()
    (isolated_home / folder / "AGENTS.md").symlink_to(kit.write(isolated_home / target, "=text"))
    assert await sent.words() == ["text"] * used


async def test_a_file_that_a_guard_denies_is_not_sent(kit, sent):
    class Guard:
        @hookimpl
        def check_tool_call(self, effects):
            return Deny("No.") if effects[0].path.endswith(".env") else None

    kit.add(Guard())
    kit.write("AGENTS.md", "=root @.env")
    (kit.project / "HARMLESS.md").symlink_to(kit.write(".env", "=secret"))
    assert await sent.words() == ["root"]
    assert "guard" in (await sent.listing())[".env"]["problem"]


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (os.mkfifo, "a pipe"),
        (os.mkdir, "a directory"),
        (lambda path: path.symlink_to(path), "symbolic links"),
        (lambda path: path.symlink_to("gone"), "No such file"),
        (lambda path: path.write_bytes(b"\x89PNG\0"), "binary"),
        (lambda path: path.write_text("=wide", "utf-16"), "save it as UTF-8"),
    ],
)
async def test_a_bad_file_is_named_once_and_the_rest_are_sent(kit, sent, make, reason):
    make(kit.project / "AGENTS.md")
    kit.write("HARMLESS.md", "\ufeff=good\r\nLine.\r\n")
    await sent.text()
    assert "HARMLESS.md:\n\n=good\nLine." in await sent.text()
    (notice,) = kit.notices
    assert notice.startswith("AGENTS.md is skipped")
    assert reason in notice


async def test_truncation_is_visible_to_the_model_and_the_user(kit, sent):
    kit.write("AGENTS.md", "@a.md @b.md @c.md " + "é" * 50_000)
    for name in "abc":
        kit.write(f"{name}.md", "é" * 40_000)
    text = await sent.text()
    assert 119_000 < text.count("é") <= 120_000
    assert "[Truncated. The rest is in AGENTS.md.]" in text
    statuses = [entry["status"] for entry in (await sent.listing()).values()]
    assert statuses == ["truncated", "loaded", "truncated", "skipped"]
    assert len(kit.notices) == 3


async def test_the_shell_command_needs_no_model_and_leaves_no_session(kit):
    kit.write("AGENTS.md", "Be kind. @gone.md")
    kit.write("harmless.md", "A page.")
    kit.write(".claude/rules/\x1b.md", "---\npaths: '*.py'\n---\nTypes.")
    assert kit.run("instructions").stdout.splitlines() == [
        "loaded     AGENTS.md  (17 characters)",
        "skipped    gone.md  (included by AGENTS.md; it cannot be read: No such file or directory)",
        r"waiting    .claude/rules/\x1b.md  (for files matching *.py)",
        "unused     harmless.md  (name it HARMLESS.md to use it)",
    ]
    assert json.loads(kit.run("instructions", "--json").stdout)[2]["globs"] == ["*.py"]
    assert not list(kit.home.rglob("messages.jsonl"))


async def test_claude_codes_other_files_and_codexs_override(kit, sent):
    kit.settings["instructions.claude_md"] = "always"
    for name in ("CLAUDE.local.md", ".claude/CLAUDE.md", "AGENTS.md", "AGENTS.override.md"):
        kit.write(name, f"={name.replace('.', '').replace('/', '')}")
    kit.write(".claude/rules/above.md", "=above")
    kit.write(".claude/rules/inner.md", "---\npaths: [inner/*.py]\n---\n=scoped")
    kit.write("inner/AGENTS.override.md", "\n")
    kit.write("inner/AGENTS.md", "=inner")
    kit.write("inner/deep/.claude/rules/a.md", "---\npaths: ['*.txt']\n---\n=nested")
    kit.write("inner/.claude/rules/barred.md", "=barred")
    kit.settings["instructions.exclude"] = ["**/barred.md"]
    kit.project /= "inner"
    kit.enable("read")
    first = ["claudeCLAUDEmd", "CLAUDElocalmd", "AGENTSoverridemd", "inner", "above"]
    assert await sent.words() == first
    for name in ("a.py", "deep/a.txt"):
        await kit.call("read_file", path=str(kit.write(name, "")))
    assert await sent.words() == [*first, "scoped", "nested"]


@pytest.mark.parametrize(
    ("text", "is_told"), [("Use tabs.", True), ("# Notes\n@AGENTS.md\n", False), (None, False)]
)
async def test_a_claude_md_that_is_left_out_gets_a_notice(kit, sent, text, is_told):
    agents = kit.write("AGENTS.md", "=agents")
    if text:
        kit.write("CLAUDE.md", text)
    else:
        (kit.project / "CLAUDE.md").symlink_to(agents)
    await sent.words()
    assert ["instructions.claude_md always" in text for text in kit.notices] == [True] * is_told
