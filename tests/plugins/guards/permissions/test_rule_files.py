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


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"permissions": {"deny": [\n"Raed(.env)"]}}', r"json:2: .*'Read'"),
        ('{"permissions": {\n"denny": []}}', r"json:2: .*'deny'"),
        ('{"permissions": {"deny": "Bash"}}', "Expected `array`"),
        ('{\n"permissions": {,}}', "json:2: this is not valid JSON"),
    ],
)
async def test_mistakes_in_claude_codes_files(kit, verdict, text, message):
    kit.write(".claude/settings.json", text)
    with pytest.raises(ConfigError, match=message):
        await kit.session()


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
