import pytest

from harmless_hookspecs import Attended, Note


async def test_loading_keeps_the_prefix_and_survives_compaction_and_resume(kit, make, send):
    make("tidy", "Sweep $ARGUMENTS.")
    assert "Sweep" not in await send()
    await kit.call("skill", name="tidy", arguments="the floor")
    first, last = kit.model.requests[0], kit.model.requests[-1]
    assert (last.system, last.tools) == (first.system, first.tools)
    assert any(isinstance(m, Note) and "Sweep the floor." in m.text for m in last.messages)
    (await kit.session()).compact("Earlier work.", 0)
    await kit.restart()
    await send()
    assert "Sweep the floor." in kit.model.requests[-1].system


@pytest.mark.parametrize(
    ("fields", "body", "typed", "expected"),
    [
        ("", "Do $ARGUMENTS!", "it's  \"so", "Do it's  \"so!"),
        ("", "Plain.", "x", "Plain.\n\nARGUMENTS: x"),
        ("", r"$1 $ARGUMENTS[0] $2 \$1 $1.50 $HOME", '"a b" c', "c a b $2 $1 $1.50 $HOME"),
        ("arguments: [old, new]", "<$old|$new>", "a", "<a|>"),
        ("", "`awk '{print $1}'`", "a b", "`awk '{print $1}'`"),
        ("argument-hint: [n]", "`gh pr view $0`", "7", "`gh pr view 7`"),
        pytest.param("", "<$1>", "a" * 60_000 + " 'b c'", "<'b>", id="too long for quotes"),
        ("", "<$ARGUMENTS>", "$0 ${CLAUDE_SKILL_DIR}", "<$0 ${CLAUDE_SKILL_DIR}>"),
    ],
)
async def test_arguments(kit, make, send, fields, body, typed, expected):
    make("go", body, fields)
    assert expected in await send(f"/go {typed}")
    assert (await kit.session()).transcript[0].text == f"/go {typed}"


async def test_commands_of_claude_and_codex(kit, make, send, isolated_home):
    kit.write(".claude/commands/git/tidy.md", "\ufeffTidy $ARGUMENTS in ${CLAUDE_PROJECT_DIR}\r\n")
    kit.write(isolated_home / ".codex/prompts/fix.md", "Fix $1 in $FILE for $$5")
    kit.write(".claude/commands/both.md", "The command."), make("both", "The skill.")
    assert (await send("/git:tidy up")).endswith(f"Tidy up in {kit.project}")
    assert "Fix typo in a b for $5" in await send('/prompts:fix typo FILE="a b"')
    assert "The skill." in await send("/both")
    assert "create AGENTS.md" in await send("/init")
    assert (await send("/tmp is full")).endswith("/tmp is full")


async def test_who_may_invoke(kit, make, send):
    make("deploy", "Ship.", "disable-model-invocation: Yes")
    make("lore", "Once.", "user-invocable: off")
    assert "deploy" not in await send()
    assert "only the user" in (await kit.call("skill", name="deploy")).text
    assert "Only the model" in (await kit.ask("/lore")).error
    assert "Ship." in await send("/deploy")


async def test_a_menu_has_the_skills_and_a_built_in_wins(kit, make):
    make("go", "Go <$ARGUMENTS>", "argument-hint: [where]"), make("skill")
    assert "go" not in await kit.harness.commands()
    (await kit.session()).emit(Attended())
    commands = await kit.harness.commands()
    assert commands["go"]().help == "[where] A skill."
    assert "list" in commands["skill"]().commands
    kit.model.says("Gone.")
    await kit.command('/go --far  5" away')
    assert 'Go <--far  5" away>' in kit.model.requests[0].system


async def test_ones_own_command_replaces_a_built_in_that_starts_work_but_no_guard(kit, make):
    kit.enable("checks", "plan")
    make("fix", "Fix issue $ARGUMENTS"), make("plan", "Change everything")
    kit.model.says("Fixed.")
    await kit.command("/fix 12")
    await kit.command("/plan")
    [request] = kit.model.requests
    assert "Fix issue 12" in request.system and "Change everything" not in request.system


async def test_inline_commands_go_through_the_gate(kit, make, send):
    kit.enable("shell", "permissions")
    body = "A !`echo one` B\n```!\necho two\n```\n!`touch made`"
    make("go", body, "allowed-tools: Bash(touch *), Bash", ".claude/skills")
    assert "A one B\ntwo\n[No output from `touch made`" in await send("/go")
    assert len(kit.questions) == 1
    assert not (kit.project / "made").exists()


@pytest.mark.parametrize(
    "typed", ["; touch made", "$(touch made)", " !`touch made`", "x\ntouch made", '" > made "']
)
async def test_arguments_add_no_command(kit, make, send, typed):
    kit.enable("shell", "permissions")
    kit.settings["permissions.mode"] = "always-approve"
    make("go", 'Say $ARGUMENTS\n!`echo "got $ARGUMENTS"`')
    await send(f"/go {typed}")
    assert not (kit.project / "made").exists()
    assert "\ngot a b" in await send("/go a b")


async def test_its_own_files_need_no_question(kit, make, send, isolated_home):
    kit.enable("read", "permissions")
    kit.settings["permissions.deny"] = ["Read(~/.claude/skills/go/key.txt)"]
    folder = make("go", folder=isolated_home / ".claude/skills").parent
    kit.write(folder / "notes.md", "Notes."), kit.write(folder / "key.txt", "Key.")
    (folder / "out").symlink_to(kit.write(isolated_home / "diary", "Diary."))
    await send("/go")
    assert "Notes." in (await kit.call("read_file", path=str(folder / "notes.md"))).text
    assert "denied" in (await kit.call("read_file", path=str(folder / "key.txt"))).text
    assert kit.questions == []
    assert "needs approval" in (await kit.call("read_file", path=str(folder / "out"))).text


async def test_learn_skill(kit, send):
    learned = {"name": "brew", "description": 'Tea: "hot" #1', "body": "Boil water."}
    assert "needs approval to write" in (await kit.call("learn_skill", **learned)).text
    kit.answer("yes")
    await kit.call("learn_skill", **learned)
    sent = await send("/brew")
    assert '- brew: Tea: "hot" #1' in sent
    assert "Boil water." in sent
    assert "exists" in (await kit.call("learn_skill", **learned)).text
    assert "a name is" in (await kit.call("learn_skill", **learned | {"name": "../x"})).text


@pytest.mark.parametrize("body", ["Do $ARGUMENTS.", "Do it."])
async def test_arguments_past_the_limit(kit, make, body):
    make("go", body)
    assert "too long" in (await kit.call("skill", name="go", arguments="a" * 500_001)).text
