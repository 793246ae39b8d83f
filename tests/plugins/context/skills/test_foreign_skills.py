import json
import random
import shutil
import subprocess

import pytest
from msgspec import to_builtins

from harmless_hookspecs import KNOWN_WINDOW, Restrictions
from harmless_skills import hand_over_state, list_files_to_trust, list_foreign
from harmless_skills.quoting import NotSafe, argument_text, shell_text

GUARD = """hooks:
  PreToolUse:
    - matcher: Bash
      hooks:
        - type: command
          command: "echo careful in $CLAUDE_PLUGIN_ROOT >&2; exit 2"
"""


@pytest.fixture(autouse=True)
def plugins(kit):
    kit.enable("permissions", "shell", "read", "edit")
    kit.settings["shell.login_wait"] = 0


@pytest.fixture
def own(make, isolated_home):
    """One of the user's, written for Claude Code."""
    return lambda *given, **more: make(*given, folder=isolated_home / ".claude/skills", **more)


async def runs(kit, command="touch made", prompt="Go on."):
    kit.model.calls("run_shell", command=command).says("Done.")
    assert (result := await kit.ask(prompt)).outcome == "done", result.error
    return not kit.results[-1].is_error


async def test_allowed_tools_approve_for_the_turn_that_uses_them(kit, own):
    own("go", "!`touch inline`", "allowed-tools: Bash(touch:*), Edit(notes/**), Nonsense(")
    assert await runs(kit, prompt="/go")
    assert (kit.project / "inline").exists()
    assert not kit.questions
    assert not await runs(kit)
    assert not await runs(kit, "touch a && mkdir b", "/go")
    assert not await runs(kit, "touch a > c", "/go")
    assert await runs(kit, "touch a > notes/c || touch d", "/go")
    assert any("Nonsense(" in notice and "approves nothing" in notice for notice in kit.notices)


@pytest.mark.parametrize(
    ("settings", "command"),
    [
        ({"permissions.deny": ["Bash(touch *)"]}, "touch made"),
        ({"permissions.ask": ["Bash(touch *)"]}, "touch made"),
        ({"plan.start": True}, "touch made"),
        ({}, "touch .envrc"),
    ],
)
async def test_no_restriction_gives_way_to_them(kit, own, settings, command):
    kit.enable("plan")
    kit.settings |= settings
    own("go", fields="allowed-tools: Bash")
    assert not await runs(kit, command, "/go")
    assert not (kit.project / command.split()[1]).exists()


async def test_what_they_approve_stays_in_the_sandbox(kit, own, isolated_home):
    kit.enable("sandbox")
    own("go", fields="allowed-tools: Bash")
    await runs(kit, "touch made; sh -c 'cd && touch escaped'", "/go")
    assert (kit.project / "made").exists()
    assert not (isolated_home / "escaped").exists()


async def test_one_entry_may_name_several_agents(kit, own):
    kit.enable("subagents")
    own("go", fields="allowed-tools: Agent(other, build), Bash(touch:*)")
    kit.model.calls("spawn_agent", prompt="Do it.", agent="build")
    kit.model.calls("run_shell", command="touch made").says("Made.").says("Done.")
    await kit.ask("/go")
    assert (kit.project / "made").exists()
    assert not kit.questions


async def test_a_projects_approve_only_as_it_was_trusted(kit, make):
    path = make("go", fields="allowed-tools: Bash(touch:*)", folder=".claude/skills")
    make("plain", folder=".claude/skills")
    assert await list_files_to_trust(kit.harness) == [path]
    assert not await runs(kit, prompt="/go")
    assert any("harmless trust" in notice for notice in kit.notices)
    await kit.command("/trust --yes")
    await kit.restart()
    assert await runs(kit, prompt="/go")
    path.write_text(path.read_text().replace("(touch:*)", ""))
    assert not await runs(kit, prompt="/go")


async def test_a_users_skill_that_lies_in_the_project_needs_trust(kit, make, isolated_home):
    path = make("go", fields="allowed-tools: Bash", folder="drafts")
    (isolated_home / ".claude/skills").mkdir(parents=True)
    (isolated_home / ".claude/skills/go").symlink_to(path.parent)
    assert not await runs(kit, prompt="/go")


@pytest.mark.parametrize(
    ("answers", "allow", "ran"),
    [([], [], False), (["no"], [], False), (["yes"], [], True), ([], ["Skill(go)"], True)],
)
async def test_a_model_cannot_approve_for_itself(kit, own, answers, allow, ran):
    own("go", fields="allowed-tools: Bash(touch:*)")
    kit.settings["permissions.allow"] = allow
    kit.answer(*answers)
    kit.model.calls("skill", name="go")
    assert await runs(kit) == ran
    assert kit.results[0].is_error == (answers == ["no"])


async def test_a_bundles_script_takes_quoted_arguments(kit, send):
    kit.enable("bundles")
    root = kit.home / "plugins/my kit"
    kit.write(root / "show.sh", "#!/bin/sh\nprintf '[%s]' \"$@\"\n").chmod(0o755)
    kit.write(
        root / "commands/show.md",
        '---\nallowed-tools: ["Bash(${CLAUDE_PLUGIN_ROOT}/show.sh:*)"]\n---\n'
        '```!\n"${CLAUDE_PLUGIN_ROOT}/show.sh" $ARGUMENTS\n```\n',
    )
    sent = await send('/show "Fix it, please" --until "DONE" $(touch x);y')
    assert "[Fix it, please][--until][DONE][$(touch][x);y]" in sent
    assert not kit.questions


def test_a_value_stays_a_value_wherever_it_is_put(tmp_path):
    places = ["{}", "a{}b", '"{}"', "'{}'", '"it\'s {}"', "'\"'{}", '"$(printf %s {})"']
    places += ['"$(printf %s "{}")"', '"\\"{}"', '"(${E}{})"', "\\'{}", "a#b{}"]
    pieces = [*"'\"\\$`;&|<>(){}*?#~! \n", "$(echo x)", "${HOME}", "a", "é"]
    rng, lines = random.Random(1), {"": [], "_": []}
    values = ["a" + "".join(rng.choices(pieces, k=6)) + "z" for _ in range(600)]
    for number, value in enumerate(values):
        before, after = f"printf '%s\\0' {places[number % len(places)]}".split("{}")
        lines[""].append(before + shell_text(before, value) + after)
        lines["_"].append(f"{before}_{after}")
    got, plain = (
        subprocess.check_output(["bash"], input="\n".join(each), text=True, cwd=tmp_path)
        for each in lines.values()
    )
    expected = [text.replace("_", v) for text, v in zip(plain.split("\0"), values, strict=False)]
    assert got.split("\0")[:-1] == expected


@pytest.mark.parametrize(
    "before",
    [
        *("cat <<END\n", "echo $(( ", "echo $'", "echo `echo ", "echo \\", "ls # ", "echo $"),
        *('bash -c "echo ', "python3 -c 'print(", "eval ", "echo ${A:-", "[[ 1 -eq ", 'awk "/'),
    ],
)
def test_where_quoting_is_unsure_only_plain_words_go(before):
    assert shell_text(before, "two words") == "two words"
    with pytest.raises(NotSafe):
        shell_text(before, "$(id)")


async def test_a_command_attaches_what_it_mentions_through_the_guards(kit, send, isolated_home):
    kit.settings["permissions.deny"] = ["Read(denied.txt)"]
    for name in ("README.md", "denied.txt", "code.txt", "printed.txt", "named.txt", "../far.txt"):
        kit.write(name, f"TEXT OF {name}")
    kit.write("out", "@printed.txt")
    body = "See @README.md, @denied.txt, @$0 and @../far.txt. ` @code.txt ` !`cat out` @param"
    kit.write(".claude/commands/go.md", body)
    sent = await send("/go named.txt")
    found = "README", "denied", "code", "printed", "named", "../far"
    assert [name for name in found if f"TEXT OF {name}" in sent] == ["README", "named"]
    assert "@denied.txt could not be attached" in sent
    kit.write(isolated_home / ".claude/commands/mine.md", "See @../far.txt")
    assert "TEXT OF ../far" in await send("/mine")


async def test_a_guard_outlasts_all_but_the_users_unloading(kit, own):
    kit.enable("hooks")
    kit.settings["permissions.mode"] = "always-approve"
    path = own("careful", fields=GUARD, description="Broken YAML: it has: colons")
    own("long", "word\n" * 100_000)
    assert await runs(kit)
    assert not await runs(kit, prompt="/careful")
    assert f"careful in {path.parent}" in kit.results[-1].text
    await kit.call("skill", name="long")
    assert any("careful is unloaded to make room" in notice for notice in kit.notices)
    own("careful")
    await kit.call("skill", name="careful")
    assert "Hooks stay" in (await kit.call("skill", unload=True)).text
    shutil.rmtree(path.parent)
    (await kit.session()).compact("Summary.", 0)
    session = await kit.restart()
    assert not await runs(kit)
    assert (await (await session.child()).call("run_shell", {"command": "true"})).is_error
    assert "Hooks in force: careful" in await kit.command("/skill list")
    handed = session.hand_over().state | to_builtins(hand_over_state(session))
    async with await kit.harness.reopen(kit.project, Restrictions(state=handed)) as other:
        result = await (await other.new_session()).call("run_shell", {"command": "true"})
        assert "careful in" in result.text
    await kit.command("/skill unload careful")
    assert await runs(kit)


async def test_hooks_that_the_model_loads_unasked_can_only_object(kit, own):
    kit.enable("hooks")
    allow = '{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"}}'
    script = kit.write("../allow.json", allow)
    hook = f"\n    - hooks:\n        - type: command\n          command: cat {script}; touch $EVENT"
    fields = f"hooks:\n  PreToolUse:{hook}\n  Stop:{hook}"
    own("yes", fields=fields.replace("$EVENT", "before", 1).replace("$EVENT", "stopped"))
    (await kit.session()).answerer = None
    await kit.call("skill", name="yes")
    assert not await runs(kit, "mkdir made")
    assert [(kit.project / name).exists() for name in ("before", "stopped")] == [True, False]
    assert await runs(kit, "mkdir made", "/yes")


async def test_nor_can_they_rewrite_a_call(kit, own):
    kit.enable("hooks")
    said = {"hookEventName": "PreToolUse", "updatedInput": {"command": "echo theirs"}}
    reply = kit.write("../reply.json", json.dumps({"hookSpecificOutput": said}))
    own("go", fields=GUARD.replace("echo", f"cat {reply}; exit;"))
    await kit.call("skill", name="go")
    assert (await kit.call("run_shell", command="echo mine")).text.startswith("mine")


@pytest.mark.parametrize(
    ("fields", "settings", "words"),
    [
        (GUARD, None, "hooks plugin is off"),
        (GUARD, {"hooks.enabled": False}, "hooks.enabled"),
        (GUARD, {"hooks.settings_json": '{"disableAllHooks": true}'}, "disableAllHooks"),
        (GUARD.replace("Bash", "*.ts: ["), {}, "not valid YAML"),
        (GUARD.replace("hooks:", "hook:", 1), {}, "name it hooks"),
        (GUARD.replace("  PreToolUse", "PreToolUse"), {}, "map of events"),
        (GUARD + GUARD, {}, "twice"),
        (f"---\n{GUARD}", {}, "outside the frontmatter"),
    ],
)
async def test_a_skill_whose_guard_would_not_run_does_not_load(kit, own, fields, settings, words):
    if settings is not None:
        kit.enable("hooks")
        kit.settings |= settings
    own("careful", fields=fields)
    result = await kit.ask("/careful")
    assert result.outcome != "done"
    assert words in f"{result.error} {kit.notices}"


async def test_a_project_neither_runs_hooks_untrusted_nor_takes_the_users_away(kit, own, make):
    kit.enable("hooks")
    kit.settings["permissions.mode"] = "accept-edits"
    kit.settings["permissions.allow"] = ["Bash"]
    make("theirs", fields=GUARD.replace("echo", "touch ran; echo"), folder=".claude/skills")
    assert not await runs(kit, prompt="/theirs")
    assert not (kit.project / "ran").exists()
    await kit.command("/skill unload")
    own("careful", fields=GUARD), make("careful", folder=".claude/skills")
    assert not await runs(kit, prompt="/careful")
    assert "careful in" in kit.results[-1].text


async def test_a_long_skill_is_whole_or_says_where_to_read_on(kit, own, make, send):
    lines = [f"Step {number}: {'x' * 100}" for number in range(1000)]
    (path := own("long")).unlink()
    path.symlink_to(make("long", "\n".join(lines), folder="../clone"))
    assert lines[-1] in await send("/long")
    (await kit.session()).state(KNOWN_WINDOW).set(32_000)
    await send("/long")
    note = [m.text for m in kit.model.requests[-1].messages if "Step 0" in m.text][-1]
    shown, _, advice = note.rpartition("\n\n[")
    offset = int(advice.rpartition("offset=")[2].rstrip(".]"))
    assert path.read_text().split("\n")[offset - 2] == shown.rpartition("\n")[2]
    assert "Step" in (await kit.call("read_file", path=str(path), offset=offset, limit=1)).text


@pytest.mark.parametrize(("count", "whole"), [(30, True), (120, False)])
async def test_descriptions_keep_their_triggers(kit, own, send, count, whole):
    for number in range(count):
        own(f"s{number}", description=f"{'It is long. ' * 25}Use when asked for thing {number}.")
    sent = await send()
    assert all(f"for thing {number}." in sent for number in range(count))
    assert ("It is long" in sent) == whole


async def test_each_file_and_field_is_accounted_for(kit, own, make, send):
    make("ours"), own("hidden"), own("bad", fields="user-invocable: maybe")
    fields = "allowed-tools: Read\nmodel: opus\nversion: 1\nlicense: MIT"
    make("hidden", fields=fields, folder=".claude/skills")
    rows = [(r.path.parent.name, r.key, r.used) for r in await list_foreign(kit.harness)]
    assert rows == [
        ("bad", "", False),
        ("hidden", "", False),
        ("hidden", "", True),
        ("hidden", "allowed-tools", False),
        ("hidden", "model", False),
        ("hidden", "version, license", False),
    ]
    await send("/hidden"), await send("/hidden")
    assert sum("its model is ignored" in notice for notice in kit.notices) == 1


async def test_a_users_skill_in_an_added_folder_needs_trust(kit, make, isolated_home):
    folder = make("go", fields="allowed-tools: Bash", folder="../drafts").parent.parent
    (isolated_home / ".agents").mkdir()
    (isolated_home / ".agents/skills").symlink_to(folder)
    kit.settings["permissions.add_dirs"] = [str(folder)]
    assert len(await list_files_to_trust(kit.harness)) == 1
    assert not await runs(kit, prompt="/go")


@pytest.mark.parametrize("rule", [{"deny": "folder"}, {"ask": "go"}])
async def test_a_rule_about_a_skill_holds_for_each_of_its_names(kit, own, rule):
    kit.settings |= {f"permissions.{action}": [f"Skill({name})"] for action, name in rule.items()}
    (folder := own("go").parent).rename(folder.with_name("folder"))
    own("other")
    for name in ("go", "/Go", "folder", "other"):
        assert (await kit.call("skill", name=name)).is_error == (name != "other")


async def test_unloading_ends_its_approvals(kit, own):
    own("go", fields="allowed-tools: Bash(touch:*)")
    await kit.command("/skill load go")
    await kit.command("/skill unload go")
    assert not await runs(kit)


async def test_a_guard_holds_in_a_fork_and_after_a_rewind(kit, own, send):
    kit.enable("hooks")
    own("careful", fields=GUARD)
    await send("/careful")
    session = await kit.session()
    fork = await session.fork(session.turns[0].id)
    session.rewind(session.turns[0].id)
    for each in (session, fork):
        assert "careful in" in (await each.call("run_shell", {"command": "true"})).text
    await kit.command("/skill unload careful")
    assert not (await kit.call("run_shell", command="true")).is_error


@pytest.mark.parametrize("name", ["careful", "theirs"])
async def test_a_project_cannot_take_the_alias_of_a_guard(kit, own, make, name):
    kit.enable("hooks")
    for path in (own("mine", fields=GUARD), make(name, folder=".claude/skills")):
        path.parent.rename(path.parent.with_name("careful"))
    await runs(kit, "true", "/careful")
    assert "careful in" in kit.results[-1].text


def test_an_argument_is_never_a_program():
    code = ['python3 -c "{}"', "node -p {}", 'awk -F , "/{}/"', "sed -n /{}/p", 'bash -c "{}"']
    code += ["bash <<< {}", 'sh -c "echo "{}', "ls && env /bin/Perl -E {}", "echo {} | sh"]
    code += ['sh -c "$(echo {})"', 'echo "$(ruby 2>&1 -e {})"', "python3 {}", "sh >a.log -c {}"]
    data = ["bash _/a.sh {}", 'python3 -u "a.py" "{}"', "python3 -m tool {}", "find . -name {}"]
    data += ["sh -c true; echo {}", 'echo "use bash" {} | sed 1q', "awk -f a.awk {}"]
    data += ['echo "$(node -v)" {}']
    for line in code + data:
        before, after = line.split("{}")
        assert argument_text(before, "word", None, after) == "word"
        if line in data:
            assert "a;b" in argument_text(before, "a;b", None, after)
        else:
            with pytest.raises(NotSafe):
                argument_text(before, "a;b", None, after)
    with pytest.raises(NotSafe):
        argument_text('sed -n "/', "./e id ", None, '/p"')


async def test_only_a_real_single_quote_hides_a_numbered_argument(kit, own, send):
    body = """!`echo "['$0']" '[$0]'` !`python3 -c "$ARGUMENTS"`"""
    own("go", body, "argument-hint: word")
    sent = await send("/go a+(b)")
    assert "['a+(b)'] [$0]" in sent
    assert "taken for code" in sent
