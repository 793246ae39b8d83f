import json
import os

import pytest

from harmless_assets import AssetFolder
from harmless_hookspecs import hookimpl


async def listed(kit, flags=""):
    return {
        row["name"]: row for row in json.loads(await kit.command(f"/skill list --json {flags}"))
    }


class Bundles:
    def __init__(self, *folders):
        self.folders = folders

    @hookimpl(optionalhook=True)
    def register_asset_folders(self, kind):
        return self.folders if kind == "skills" else None


async def test_each_place_replaces_those_before_it(kit, make, isolated_home, tmp_path):
    vendors = [f".{name}/skills" for name in ("agents", "codex", "claude", "grok", "harmless")]
    kit.project = isolated_home / "project/inner"
    places = [tmp_path / "etc", *(isolated_home / v for v in vendors), kit.home / "skills"]
    places += [level / v for level in (kit.project.parent, kit.project) for v in vendors]
    paths = [make("same", folder=place) for place in places]
    for path in reversed(paths):
        assert (await listed(kit))["same"]["path"] == str(path)
        path.unlink()


async def test_bundles_rank_below_and_above_the_levels(kit, make, send, isolated_home):
    mine, theirs = isolated_home / "mine", kit.project / "theirs"
    kit.add(Bundles(AssetFolder(mine, "user", "u", mine), AssetFolder(theirs, "project", "p")))
    make("free", "Root ${CLAUDE_PLUGIN_ROOT}", folder=mine)
    make("a", folder=mine), make("a"), make("b"), make("b", folder=theirs)
    aliases = {name: row["aliases"] for name, row in (await listed(kit)).items()}
    assert aliases == {"a": [], "u:a": [], "u:free": ["free"], "p:b": ["b"]}
    assert f"Root {mine}" in await send("/u:free")


async def test_a_chat_has_only_the_users_skills(kit, make, isolated_home):
    make("local"), make("mine", "My way.", folder=isolated_home / ".claude/skills")
    chat = await kit.harness.reopen(None)
    kit.model.says("Yes.")
    await (await chat.new_session()).prompt("/mine")
    await chat.close()
    assert "My way." in kit.model.requests[0].system
    assert "local" not in kit.model.requests[0].system


async def test_with_no_skills_there_is_no_section_and_no_upfront_tool(kit):
    parts = await (await kit.session()).prompt_parts()
    assert [part for part in parts if part.plugin == "skills"] == []


IRREGULAR = [
    ("description: Use when: a file\\nchanges", "Use when: a file changes"),
    ("description: Fix issue #12 and more", "Fix issue #12 and more"),
    ("description: >\n  Two\n  lines", "Two lines"),
    ("description: |-\n  Two\n  lines\nargument-hint: [a] [b]", "Two lines"),
    ("description:\n  Next line", "Next line"),
    ("description: 'It''s \"so\"'", 'It\'s "so"'),
    ("Description: Größe 日本語\nmetadata:\n  description: no\ntags: [a]", "Größe 日本語"),
    (
        'description: Use: now\n\n<example>\nContext: x\nuser: "hi"\n</example>\nmodel: opus',
        'Use: now <example> Context: x user: "hi" </example>',
    ),
    ("description: " + "x" * 2000, "x" * 1536),
    ("description: One.\nwhen_to_use: Two.", "One. Two."),
    ("version: 1.10\ncolor: red", "First paragraph."),
]


@pytest.mark.parametrize("save", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
async def test_files_as_people_write_them(kit, save):
    body = "# Title\n\nFirst\nparagraph.\n\n---\n\nMore.\n"
    for number, (fields, _) in enumerate(IRREGULAR):
        kit.write(f".claude/skills/s{number}/SKILL.md", save(f"---\n{fields}\n---\n{body}"))
    rows = await listed(kit)
    for number, (_, description) in enumerate(IRREGULAR):
        assert rows[f"s{number}"]["description"] == description
    assert rows["s3"]["argument_hint"] == "[a] [b]"
    assert json.loads(await kit.command("/skill show s0 --json"))["body"] == body


async def test_names_and_folders(kit, make):
    kit.write(".claude/skills/group/pdf/skill.md", "---\nname: PDF Tools v2.0\n---\nRead PDFs.")
    kit.write(".claude/skills/group/pdf/agents/helper.md", "No agent, and no skill.")
    make("hidden", folder=".claude/skills/.system"), make("x", folder=".claude/skills/node_modules")
    (kit.project / ".claude/skills/group/loop").symlink_to("..")
    rows = await listed(kit)
    assert {name: row["aliases"] for name, row in rows.items()} == {"pdf-tools-v2-0": ["pdf"]}


async def test_a_bad_file_is_named_and_stops_nothing(kit, make, send):
    make("good")
    bad = [
        kit.write(".harmless/skills/open/SKILL.md", "---\nname: open\nNo end."),
        kit.write(".harmless/skills/wide/SKILL.md", "Text".encode("utf-16")),
        make("unsure", fields="disable-model-invocation: maybe"),
        make("blank", fields="allowed-tools:"),
        make("pipe"),
    ]
    bad[-1].unlink()
    os.mkfifo(bad[-1])
    assert "- good: A skill." in await send()
    assert list(await listed(kit)) == ["good"]
    for path in bad:
        assert sum(f"{path} is skipped" in notice for notice in kit.notices) == 1


async def test_a_projects_links_stay_in_the_project(kit, make, send, isolated_home):
    kit.enable("permissions")
    kit.settings["permissions.deny"] = ["Read(private.md)"]
    outside = make("outside", folder=isolated_home / "elsewhere", description="SECRET")
    inside = make("inside", folder="docs")
    targets = [outside, kit.write(".env", "SECRET"), kit.write("private.md", "SECRET")]
    skills = kit.project / ".claude/skills"
    for number, target in enumerate(targets):
        (skills / f"s{number}").mkdir(parents=True)
        (skills / f"s{number}/SKILL.md").symlink_to(target)
    (skills / "folder").symlink_to(outside.parent)
    (skills / "inside").symlink_to(inside.parent)
    (kit.project / ".agents").mkdir()
    (kit.project / ".agents/skills").symlink_to(outside.parent.parent)
    sent = await send()
    assert "- inside:" in sent
    assert "SECRET" not in sent
    assert "permission rule" in (await kit.call("skill", name="s2")).text


async def test_the_catalogue_keeps_to_its_budget_and_search_finds_the_rest(kit, make):
    kit.settings["skills.catalogue_tokens"] = 1000
    for number in range(300):
        make(f"task-{number}", description="Does a common thing. " * 10)
    make("zz", description="Counts zebras, a common thing.")
    parts = await (await kit.session()).prompt_parts()
    (text,) = [part.text for part in parts if part.name == "skills"]
    assert 3500 < len(text) <= 4000
    assert "zebra" not in text
    assert f"{301 - text.count('task-')} more" in text
    assert (await kit.call("skill", query="common zebra")).text.startswith("- zz:")


async def test_loadout(kit, make, isolated_home):
    make("a"), make("extra"), make("b", folder=isolated_home / ".claude/skills")
    kit.write(".harmless/loadout", "\ufeffA\r\n\r\nb\r\na\r\n")
    found = json.loads(await kit.command("/skill loadout --write --json"))
    assert found == {"present": ["a"], "missing": ["b"], "undeclared": ["extra"]}
    assert (kit.project / ".harmless/loadout.managed").read_text() == "a\n"
