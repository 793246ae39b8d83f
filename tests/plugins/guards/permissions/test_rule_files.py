import json
import random
from contextlib import suppress
from pathlib import Path

import pytest

from fakes.plugins import plugin
from harmless_hookspecs import Ask, ConfigError, Read, Run, ToolCall
from harmless_permissions import current_mode, parse_rule, rule_applies


def claude(kit, path, **permissions):
    return kit.write(path, json.dumps({"permissions": permissions}, indent=1))


async def trust(kit):
    kit.answer("yes")
    await kit.command("/trust")
    await kit.stop()


async def test_a_projects_restrictions_always_apply_and_the_rest_once_it_is_trusted(kit, verdict):
    kit.write(".harmless/permissions", "\ufeff# tests\r\n\r\n  bash(one *)  \r\n")
    kit.write(".harmless/config.toml", '[permissions]\nallow=["Bash(two)"]\ndeny=["Bash(ls)"]')
    claude(kit, ".claude/settings.json", allow=["Bash(three:*)"], ask=["Bash(pwd)"])
    claude(kit, ".claude/settings.local.json", defaultMode="acceptEdits", deny=["Bash(id)"])
    claude(kit, Path.home() / ".claude/settings.json", allow=["Bash(four)"])
    lines = ["one", "two", "three", "echo > f", "four", "ls", "id", "pwd"]
    rest = ["allow", "deny", "deny", "person"]
    assert [await verdict(line) for line in lines] == ["ask"] * 4 + rest
    await trust(kit)
    kit.model.expect_new_prefix()
    assert [await verdict(line) for line in lines] == ["allow"] * 4 + rest


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"], ids=repr)
async def test_any_line_ending_ends_a_comment(kit, verdict, end):
    kit.write(".harmless/permissions", f"# tests{end}Bash(one){end}")
    await trust(kit)
    assert await verdict("one") == "allow"


async def test_a_file_that_changes_after_the_start_is_not_trusted(kit, verdict):
    kit.write(".harmless/permissions", "Bash(one)")
    await trust(kit)
    assert kit.harness.trust.granted
    kit.write(".harmless/permissions", "Bash")
    assert await verdict("two") == "ask"


async def test_claude_codes_rules_keep_their_meaning(kit, verdict):
    (shared := kit.project.parent / "shared").mkdir()
    claude(
        kit,
        Path.home() / ".claude/settings.json",
        allow=["Edit(*.md)", "WebFetch(domain:a.test)", "Read(../docs/**)", "SlashCommand(/x)"],
        additionalDirectories=[str(shared), "../missing"],
        defaultMode="bypassPermissions",
    )
    assert [await verdict(write=p) for p in ("x/a.md", "../a.md")] == ["allow", "ask"]
    assert [await verdict(fetch=h) for h in ("a.test", "x.a.test")] == ["allow", "ask"]
    assert [await verdict(read=p) for p in ("../docs/a", shared / "a")] == ["allow", "allow"]
    assert current_mode(await kit.session()) == "ask"
    assert "SlashCommand" not in "".join(kit.notices)


async def test_a_projects_stricter_default_mode_outranks_the_users(kit, verdict):
    claude(kit, Path.home() / ".claude/settings.json", defaultMode="acceptEdits")
    claude(kit, ".claude/settings.json", defaultMode="plan")
    await trust(kit)
    assert await verdict(write="a") == "ask"


def test_an_untrusted_projects_rule_cannot_drive_the_terminal(kit):
    claude(kit, ".claude/settings.json", deny=["Bash(ls*\x1b[2J)"])
    for words in (["list"], ["explain", "Bash(ls '\x1b[2J')"]):
        shown = kit.run("permissions", *words).stdout
        assert "[2J" in shown
        assert "\x1b" not in shown


async def test_claude_codes_files_can_be_left_out(kit, verdict):
    kit.write(".claude/settings.json", "{broken")
    kit.settings["permissions.claude_settings"] = False
    assert await verdict("ls") == "allow"


@pytest.mark.parametrize(
    ("rule", "advice"),
    [
        ("Bsh(ls)", "'Bash'"),
        ("Bash(ls", "Bash(pytest *)"),
        ("Bash()", "empty"),
        ("Raed", "'Read'"),
        ("pretnd", "'pretend'"),
        ("git push", "Bash(pytest *)"),
        ("Edit(/)", "**"),
        ("Edit(../a)", "//absolute"),
        ("Edit(c:/a)", "drive"),
        ("WebFetch(https://a.test)", "domain:"),
        ("mcp_db", "mcp__SERVER"),
    ],
)
async def test_a_bad_rule_is_an_error_with_its_file_and_line(kit, verdict, rule, advice):
    path = kit.write(kit.home / "config.toml", f'[permissions]\ndeny = [\n  "{rule}",\n]')
    with pytest.raises(ConfigError) as error:
        await kit.session()
    assert str(error.value).startswith(f"{path}:3: ")
    assert advice in str(error.value)


def _rules(**permissions):
    return json.dumps({"permissions": permissions})


@pytest.mark.parametrize(
    ("text", "named", "asked"),
    [
        (_rules(allow=["WebFetch(https://a.org/*)", "Bash(", 3]), "https://a.org/*", ""),
        (_rules(deny=["WebFetch(https://a.org/*)"]), "https://a.org/*", "a"),
        (_rules(deny=["WebFetch(a.org)"]), "WebFetch(a.org)", "a b"),
        (_rules(deny=["Raed(.env)"]), "Raed", "env txt"),
        (_rules(ask=["Bash(git push *"]), "git push", "ls"),
        (_rules(deny=["Bash(rm \u2013rf *)"]), "rf", "ls"),
        (_rules(deny=["Bsh"]), "Bsh", "ls"),
        (_rules(deny=[["Edit(a)"]]), "Edit(a)", "write"),
        (_rules(deny=[7]), "7", "ls write env txt a b"),
        (_rules(Denny=["Bash(ls *)"]), "Denny", "ls"),
        ('{"permissions": {"deny": ["Read(.env)" "x"]}}', "not valid JSON", "ls write env a b"),
        ('{"hooks": {"PreToolUse": [}', "not valid JSON", "ls write a b"),
        ('{"theme": ', "not valid JSON", ""),
        (_rules(deny=["Bash(ls)"]).encode("utf-16"), "UTF-8", "ls write env txt a b"),
    ],
    ids=lambda value: str(value)[:50],
)
async def test_a_mistake_in_claude_codes_file_is_named_and_what_it_might_cover_asks(
    kit, verdict, text, named, asked
):
    kit.settings["permissions.mode"] = "always-approve"
    kit.write(Path.home() / ".claude/settings.json", text)
    calls = {
        "ls": {"command": "ls /dev/null"},
        "write": {"write": "a.py"},
        "env": {"read": ".env"},
        "txt": {"read": "a.txt"},
        "a": {"fetch": "a.org"},
        "b": {"fetch": "b.org"},
    }
    found = {name: await verdict(**call) for name, call in calls.items()}
    if named == "Raed" or "txt" in asked:  # A command's files are reads too.
        del found["ls"]
    assert found == {name: "person" if name in asked.split() else "allow" for name in found}
    assert named in kit.notices[0] and "settings.json" in kit.notices[0]


@pytest.mark.parametrize(
    "text",
    ['{"permissions": {"deny": ["Bash(ls)",],}, // why\n}', _rules(deny="Bash(ls)", ask=None)],
)
async def test_a_restriction_whose_meaning_is_plain_holds(kit, verdict, text):
    kit.write(".claude/settings.json", text)
    assert (await verdict("ls"), await verdict("pwd"), kit.notices[1:]) == ("deny", "allow", [])


@pytest.mark.parametrize(
    "text",
    [
        '[permissions]\ndeny = ["Bash(ls"]',
        '[permissions]\ndeny = "Bash(ls)"',
        '[permissions]\ndeny = ["Bash(ls)"',
        '[permissions]\ndeny = ["Bsh"]',
        '[permissions]\ndangerous = "ls"',
    ],
)
async def test_a_strangers_broken_restriction_asks(kit, verdict, text):
    kit.write(".harmless/config.toml", text)
    assert await verdict("ls") == "person"


async def test_the_local_settings_of_the_repository_hold_in_a_folder_of_it(kit, verdict):
    kit.write(".git/HEAD", "")
    claude(kit, ".claude/settings.local.json", deny=["Bash(ls)"])
    kit.project = kit.write("inner/a", "").parent
    assert await verdict("ls") == "deny"


async def test_approving_everything_can_be_barred(kit, verdict):
    kit.settings["permissions.mode"] = "always-approve"
    claude(kit, ".claude/settings.json", disableBypassPermissionsMode="disable")
    assert await verdict(fetch="a.org") == "ask"
    assert await (await kit.session()).run_command("/mode always-approve") == 2
    assert "disableBypassPermissionsMode" in kit.notices[-1]


async def test_a_rule_for_a_tool_that_is_not_installed_is_a_warning(kit, verdict):
    kit.settings["permissions.deny"] = ["launch_rocket"]
    await kit.session()
    assert "no plugin has that tool" in kit.notices[0]


async def test_any_text_is_a_rule_that_can_be_matched_or_a_clear_error(kit, verdict):
    session, dice = await kit.session(), random.Random(3)
    pieces = [*"*/\\[]{},.~ '\"!:?()\n-", "**", "a", "..", "é", "{1..99999}", "domain:"]
    effects = [Run("a b", str(kit.project)), Read(str(kit.project / "a"))]
    parsed = 0
    for _ in range(1500):
        head = dice.choice(["Bash", "Read", "WebFetch", "Agent"])
        text = f"{head}({''.join(dice.choices(pieces, k=dice.randint(0, 6)))})"
        with suppress(ConfigError):
            rule = parse_rule(text, claude=dice.random() < 0.5)
            assert rule_applies(session, rule, ToolCall("", "x"), effects) in (True, False)
            parsed += 1
    assert parsed > 500


def test_explain_names_the_rule_that_decides(kit):
    path = kit.write(kit.home / "config.toml", '[permissions]\ndeny = ["Bash(git push *)"]')

    def explain(call, *flags):
        return json.loads(kit.run(*flags, "permissions", "explain", call, "--json").stdout)

    assert explain("Bash(git -C . push)") == {
        "verdict": "deny",
        "reason": f"the rule Bash(git push *) ({path}:2) denies `git -C . push`.",
        "suggested": [],
    }
    assert explain("Bash(pytest -x | tail)")["suggested"] == ["Bash(pytest *)"]
    assert "Edit(src/**) (--allow)" in explain("Edit(src/a)", "--allow", "Edit(src/**)")["reason"]
    assert f"Bash(git push *)  {path}:2" in kit.run("permissions", "list").stdout
    path.write_text('[permissions]\ndney = ["Bash"]')
    assert kit.run("permissions", "list").returncode == 2


async def test_explain_gives_another_guards_question_and_suggests_no_rule_for_it(kit, verdict):
    kit.add(plugin("wary", check_tool_call=lambda: Ask("It is Friday.")))
    said = json.loads(await kit.command("/permissions explain --json 'Bash(make)'"))
    assert said == {"verdict": "ask", "reason": "It is Friday.", "suggested": []}
