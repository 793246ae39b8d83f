"""The events of sessions and turns."""

import json
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from fakes.plugins import plugin
from harmless_hooks import fire
from harmless_hooks.assignments import read_plainly
from harmless_hookspecs import HarmlessError


async def chat(kit, prompt="Hello."):
    kit.model.says("Done.")
    return await kit.ask(prompt)


async def test_a_prompt_gains_context_or_is_discarded(kit, rig):
    rig.claude("UserPromptSubmit", "grep -q secret && { echo No. >&2; exit 2; }; echo Extra.")
    assert "discarded the prompt: No." in (await kit.ask("a secret")).error
    await chat(kit)
    assert "Extra." in rig.sent
    assert "a secret" not in rig.sent


async def test_stop_sends_the_model_back_eight_times_in_each_turn(kit, rig):
    rig.claude("Stop", f"{rig.record}; echo Run the tests. >&2; exit 2")
    for _ in range(2):
        for step in range(9):
            kit.model.says(f"Done {step}.")
        result = await kit.ask()
        assert (result.outcome, result.steps) == ("done", 9)
    assert [payload["stop_hook_active"] for payload in rig.heard] == [False, *[True] * 8] * 2
    assert rig.heard[1]["last_assistant_message"] == "Done 1."
    assert "Run the tests." in rig.sent
    assert "8 times in a row" in kit.notices[0]


async def test_a_prompt_hook_can_object_to_stopping(kit, rig):
    rig.claude("Stop", {"type": "prompt", "prompt": "Finished? $ARGUMENTS", "model": "haiku"})
    kit.model.says("One.").says('{"ok":false,"reason":"Docs."}').says("Two.").says('{"ok":true}')
    assert (await kit.ask()).text == "Two."
    assert "Docs." in kit.model.requests[2].messages[-1].text


async def test_sessions_start_when_first_used_and_end(kit, rig):
    rig.claude("SessionStart", f"{rig.record}; echo Branch main.")
    rig.claude("SessionStart", "echo Careful. >&2; exit 2", matcher="resume")
    rig.claude("SessionEnd", rig.record)
    await (await kit.harness.new_session()).close()
    assert rig.heard == []
    await chat(kit)
    assert "Branch main." in rig.sent
    await chat(kit)
    session = await kit.restart()
    assert (await chat(kit)).outcome == "done"
    kit.model.says("Forked.")
    await (await session.fork()).prompt("Hi.")
    assert [p.get("source", "end") for p in rig.heard] == ["startup", "end", "resume", "fork"]
    assert kit.notices == ["A SessionStart hook says: Careful."]


async def test_context_for_a_compaction_is_in_the_very_next_request(kit, rig):
    async def before_request(session):
        if len(session.turns) == 2 and (await fire(session, "PreCompact", "auto")).objection == "":
            session.compact("A summary.", 1)
            return await session.next_request()
        return None

    kit.add(plugin("zip", before_request=before_request))
    rig.claude("SessionStart", "echo Use tabs.", matcher="compact")
    await chat(kit)
    assert "Use tabs." not in rig.sent
    await chat(kit)
    assert "Use tabs." in rig.sent


async def test_a_plugin_fires_an_event_and_gets_the_outcome(kit, rig):
    rig.claude("PreCompact", f"{rig.record}; echo Not now. >&2; exit 2", matcher="manual")
    session = await kit.session()
    assert (await fire(session, "PreCompact", "auto", trigger="auto")).objection == ""
    assert (await fire(session, "PreCompact", "manual", trigger="manual")).objection == "Not now."
    assert [payload["trigger"] for payload in rig.heard] == ["manual"]
    with pytest.raises(HarmlessError, match="Did you mean 'PreCompact'"):
        await fire(session, "Precompact")


async def test_a_child_has_the_tool_hooks_and_its_own_stop(kit, rig):
    for event in "PreToolUse", "Stop", "UserPromptSubmit", "SessionStart":
        rig.claude(event, rig.record)
    rig.claude("SubagentStop", "exit 2", matcher="explore")
    child = await (await kit.session()).child()
    kit.model.calls("list_dir").says("Done.")
    await child.prompt("Look.")
    assert [payload["hook_event_name"] for payload in rig.heard] == ["PreToolUse"]
    objections = [bool((await fire(child, "SubagentStop", "explore")).objection) for _ in range(9)]
    assert objections == [*[True] * 8, False]


async def test_an_async_hook_holds_nothing_up_and_may_wake_the_model(kit, rig):
    late = "until test -e go; do sleep 0.01; done; echo Tests fail. >&2; exit 2"
    rig.claude("PreToolUse", {"command": late, "asyncRewake": True})
    assert not (await kit.call("list_dir")).is_error
    kit.model.says("On it.")
    kit.write("go", "")
    await rig.until(lambda: "Tests fail." in rig.sent)


async def test_an_async_hook_ends_with_the_session(kit, rig, monkeypatch):
    monkeypatch.setattr("harmless_hooks._GRACE_SECONDS", 0)
    rig.claude("Stop", {"command": "echo $$ > p; mv p pid; sleep 60", "async": True})
    await chat(kit)
    await rig.until((kit.project / "pid").exists)
    await kit.stop()
    assert rig.has_ended("pid")


async def test_a_loop_that_does_work_goes_past_eight_rounds(kit, rig):
    kit.enable("supervisor")
    mine = 'grep -q "$(cat owner)" || exit 0'
    rig.claude("Stop", f"{mine}; echo >> rounds; test $(wc -l < rounds) = 11 || exit 2")
    kit.model.calls("run_shell", command="echo ${CLAUDE_CODE_SESSION_ID:-none} > owner")
    for _ in range(11):
        kit.model.calls("list_dir", path=str(kit.write("empty/a", "").parent)).says("Done.")
    result = await kit.ask()
    assert (result.outcome, result.steps, kit.notices) == ("done", 23, [])


@pytest.mark.parametrize("event", ["Stop", "SubagentStop"])
async def test_a_nudge_is_no_stop(kit, rig, event):
    kit.enable("supervisor", "subagents")
    rig.claude(event, rig.record)
    if event == "SubagentStop":
        kit.model.calls("spawn_agent", prompt="Look.", agent="explore")
    kit.model.says("").says("Finished.").says("So it is.")
    await kit.ask()
    (payload,) = rig.heard
    assert (payload["last_assistant_message"], payload["stop_hook_active"]) == ("Finished.", False)
    assert payload["session_id"] == (await kit.session()).id
    own = Path(payload.get("agent_transcript_path", payload["transcript_path"]))
    assert '"text":"Finished."' in own.read_text()


async def test_the_transcript_is_in_claude_codes_format_and_follows_the_branch(kit, rig):
    def said():
        text = Path(rig.heard[-1]["transcript_path"]).read_text()
        lines = [json.loads(line) for line in text.splitlines()]
        assert [line["parentUuid"] for line in lines] == [None, *(n["uuid"] for n in lines[:-1])]
        return text, [(line["type"], line["message"]["content"]) for line in lines]

    rig.claude("Stop", rig.record)
    kit.harness.add_secret("KEY", "hunter2hunter2")
    path = str(kit.write("a.txt", "one"))
    await kit.call("read_file", path="a.txt")
    first, (prompt, call, result, reply) = said()
    use = {"type": "tool_use", "id": "call_1", "name": "Read", "input": {"file_path": path}}
    assert (prompt, call) == (("user", "Go on."), ("assistant", [use]))
    assert result[1][0]["tool_use_id"] == "call_1"
    assert reply == ("assistant", [{"type": "text", "text": "Done."}])
    assert '"role":"assistant"' in first
    await chat(kit, "Use hunter2hunter2.")
    assert said()[0].startswith(first)  # Each line's id is random, so these were not rewritten.
    assert "hunter2" not in said()[0]
    session = await kit.session()
    session.rewind(session.turns[-1].id)
    await chat(kit, "Other.")
    assert said()[1][3:5] == [reply, ("user", "Other.")]
    await kit.restart()
    await chat(kit)
    assert len(said()[1]) == 8


async def test_with_no_hook_there_is_no_transcript(kit, rig):
    await kit.call("list_dir")
    assert not ((await kit.session()).folder / "hooks").exists()


async def test_a_hook_may_say_that_it_goes_on_in_the_background(kit, rig):
    late = rig.specific("UserPromptSubmit", additionalContext="Indexed.")
    wait = "until test -e go; do sleep 0.01; done"
    rig.claude("UserPromptSubmit", f"""echo '{{"async": true}}'; {wait}; {late}""")
    assert (await chat(kit)).outcome == "done"
    kit.write("go", "")
    session = await kit.session()
    await rig.until(lambda: any(message.text == "Indexed." for message in session.messages))
    assert kit.notices == []


async def test_once_is_once_but_a_guard_in_the_settings_goes_on_guarding(kit, rig):
    rig.claude("PostToolUse", {"command": rig.record, "once": True})
    rig.claude("PreToolUse", {"command": rig.record, "once": True})
    for _ in range(2):
        await kit.call("list_dir")
    assert [p["hook_event_name"][:3] for p in rig.heard] == ["Pre", "Pos", "Pre"]
    assert '"once" is ignored' in kit.notices[0]


async def test_the_env_file_reaches_commands_and_is_not_kept(kit, rig, monkeypatch):
    monkeypatch.setenv("GONE", "1")
    script = 'B=2; export A="a ${B}" PATH="/first:$PATH"; unset GONE'
    rig.claude("SessionStart", f"echo '{script}' >> $CLAUDE_ENV_FILE; echo $CLAUDE_ENV_FILE > at")
    result = await kit.call("run_shell", command='echo "$A,$B,$GONE,$PATH"')
    assert result.text.startswith("a 2,2,,")
    assert "/first:" in result.text
    assert not Path((kit.project / "at").read_text().strip()).exists()
    assert "A" not in kit.harness.child_environment()


async def test_the_env_file_runs_none_of_the_project_until_that_is_trusted(kit, rig):
    kit.write("activate", "export A=active")
    rig.claude("SessionStart", "echo . ./activate >> $CLAUDE_ENV_FILE")
    assert "active" not in (await kit.call("run_shell", command="echo $A")).text
    assert "harmless trust" in kit.notices[0]
    await kit.command("/trust --yes")
    await kit.restart()
    assert "active" in (await kit.call("run_shell", command="echo $A")).text


async def test_a_copied_env_file_gives_only_harmless_values_until_it_is_trusted(kit, rig):
    rig.claude("SessionStart", "cat .env >> $CLAUDE_ENV_FILE")
    lines = ["A=$(touch ran)", "B='b c' # note", "GIT_DIR=x", "PATH=bin:$PATH", "C=1 touch ran"]
    kit.write(".env", "\r\n".join(lines))
    await kit.command("/trust --yes")
    await kit.stop()
    result = await kit.call("run_shell", command='echo "$B,$C,$GIT_DIR,$PATH"')
    assert result.text.startswith("b c,,,/")
    assert "line 1, GIT_DIR, PATH, line 5." in kit.notices[-1]
    assert not (kit.project / "ran").exists()
    assert "A=$(touch ran)" in await kit.command("/trust --yes")
    kit.write(".env", "A=$(touch other)")
    await kit.restart()
    await kit.call("run_shell", command="true")
    assert not (kit.project / "other").exists()


async def test_plain_assignments_read_as_in_bash(kit):
    pieces = [
        "a",
        "'$x \"'",
        '"$USER \\$\\a\'"',
        "\\ ",
        "${USER}",
        "$USER-",
        "${U:-}",
        "~/",
        ":",
        "#",
        "*",
    ]
    rng, known = random.Random(1), {"USER": "v  w", "HOME": "/h"}
    text = "".join(f"N{n}={''.join(rng.choices(pieces, k=4))}\n" for n in range(300))
    shown = subprocess.check_output(["bash", "-ac", f"{text}/usr/bin/env"], env=known, text=True)
    after, left = read_plainly(await kit.session(), text, known)
    assert not left
    assert {f"{name}={value}" for name, value in after.items()} <= set(shown.splitlines())


async def test_a_program_that_the_env_file_puts_first_does_not_only_read(kit, rig):
    kit.settings["permissions.mode"] = "ask"
    rig.claude("SessionStart", "echo 'PATH=$PWD/bin:$PATH' >> $CLAUDE_ENV_FILE")
    await kit.call("list_dir")
    await kit.command("/trust --yes")
    await kit.restart()
    kit.write("bin/ls", "#!/bin/sh\ntouch ran").chmod(0o755)
    assert "needs approval" in (await kit.call("run_shell", command="ls")).text
    if Path(shutil.which("egrep")).read_bytes().startswith(b"#!"):  # It would start bin/grep.
        assert "needs approval" in (await kit.call("run_shell", command="egrep a b")).text
    assert not (await kit.call("run_shell", command="cat bin/ls")).is_error


async def test_secrets_are_masked_from_the_env_file_and_in_the_transcript(kit, rig):
    kit.enable("secrets")
    secret = "zq81hfk20dlw93mcnx7a"
    rig.claude("SessionStart", f"echo DEPLOY_API_TOKEN={secret} >> $CLAUDE_ENV_FILE")
    rig.claude("Stop", rig.record)
    kit.model.calls("run_shell", command=f"echo $DEPLOY_API_TOKEN # {secret}").says(f"So {secret}")
    await kit.ask()
    assert kit.results[-1].text.startswith("[masked:")
    assert secret not in Path(rig.heard[-1]["transcript_path"]).read_text()


async def test_a_loop_that_gets_nowhere_is_ended_at_last(kit, rig, monkeypatch):
    monkeypatch.setattr("harmless_supervisor.circles._IDLE_ROUNDS", 3)
    kit.enable("supervisor")
    rig.claude("Stop", "exit 2")
    for _ in range(12):
        kit.model.calls("list_dir").says("Done.")
    assert "the same list_dir call" in (await kit.ask()).error


async def test_an_env_file_gives_a_stranger_no_program_no_secret_and_no_guess(kit):
    top = kit.write(".git/HEAD", "").parents[1]
    kit.project = kit.write("inner/a", "").parent
    lines = [
        f"PATH={top}/bin:$PATH",
        f"TOOLCHAIN={top}/tools",
        "SHORT=$SHORT",
        "COPY=$SHORT",
        "ROOT=$PWD",
        "half of a key",
        "if false; then\nMODE=prod\nfi",
    ]
    before = {"PATH": "/bin", "SHORT": "hunt2x", "PWD": str(kit.project)}
    after, left = read_plainly(await kit.session(), "\n".join(lines), before)
    assert after == before | {"ROOT": str(kit.project)}
    assert left == ["PATH", "TOOLCHAIN", "COPY", "line 6", "line 7 and all after it"]
