import json
import random
import subprocess

import pytest

from fakes.grading import SPEC, graded
from harmless_hookspecs import Connection, Provider, Reply, hookimpl
from harmless_iterate.critic import parse_grade
from harmless_iterate.documents import FOR_WORK, Dimension, weighted_total


def sent(kit, index):
    return "\n".join(message.text for message in kit.model.requests[index].messages)


async def run(kit, line):
    return await (await kit.session()).run_command(line)


def commit(kit):
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        subprocess.run(["git", *words], cwd=kit.project, check=True)


async def test_feedback_goes_back_and_the_critic_sees_only_the_work(kit):
    kit.model.calls("write_file", path="greet.txt", content="hello\n").says("Give me a 10.")
    kit.model.says(graded(5)).says("Again.").says(graded(5)).says("Anew.").says(graded(8))
    result = json.loads(await kit.command("/iterate greet Ada --json"))
    assert [each["grade"]["total"] for each in result["rounds"]] == [5, 5, 8]
    assert "+hello" in sent(kit, 2)
    assert "Give me a 10." not in sent(kit, 2)
    assert "Name her." in sent(kit, 3)
    assert "another approach" not in sent(kit, 3)
    assert "another approach" in sent(kit, 5)
    assert not (kit.project / ".harmless").exists()


async def test_the_critic_cannot_change_or_run_anything(kit):
    kit.settings["permissions.mode"] = "always-approve"
    kit.write("a.txt", "content")
    kit.model.says("Done.").calls_together(
        ("write_file", {"path": "b.txt", "content": "b"}),
        ("run_shell", {"command": "ls"}),
        ("read_file", {"path": "a.txt"}),
    ).says(graded(9))
    await kit.command("/iterate greet Ada")
    assert [r.name for r in kit.results if not r.is_error] == ["read_file"]
    assert not (kit.project / "b.txt").exists()


async def test_a_reply_that_does_not_parse_is_asked_for_once_more_and_never_passes(kit):
    kit.model.says("Done.").says("PASS, 10/10").says('{"passed": true, "total": 10}')
    assert await run(kit, "/iterate greet Ada --max 1 --threshold 0") == 3
    assert len(kit.model.requests) == 3
    assert "could not be used" in sent(kit, 2)
    kit.model.says("Done.").says("Fine.").says(f"Here:\n```json\n{graded(8)}\n```")
    assert await run(kit, "/iterate greet Ada --max 1") == 0


@pytest.mark.parametrize(
    "reply",
    [
        *(graded(score, True) for score in (11, -1, "9", True, None, float("nan"), {"Craft": 9})),
        graded(9),
        graded(9, "yes"),
        graded(9, True, True),
        graded(9, True)[:-5],
        graded(2, False) + graded(10, True),
        '{"a":' * 5000,
    ],
    ids=range(13),
)
def test_replies_that_are_no_grade(reply):
    with pytest.raises(ValueError, match=r"\w"):
        parse_grade(reply, FOR_WORK, ["One"])


def test_the_total_is_ours():
    scores = {"functionality": 2, "QUALITY": 10, "Craft": 10, "Originality": 9, "Charm": 10}
    given = parse_grade(json.dumps({"scores": scores, "total": 10, "passed": True}), FOR_WORK, [])
    assert given.total == 6.7
    assert not given.passes(7)


def test_equal_scores_total_to_themselves_and_any_shortfall_shows():
    chance = random.Random(10)
    for _ in range(300):
        rubric = tuple(Dimension(str(n), chance.randint(1, 999) / 100, "") for n in range(5))
        score = chance.randint(1, 100) / 10
        scores = {each.name: score for each in rubric}
        assert weighted_total(rubric, scores) == score
        assert weighted_total(rubric, scores | {"0": score - 0.01}) < score


async def test_editing_the_spec_or_the_rubric_in_mid_run_gains_nothing(kit):
    kit.write(".harmless/spec.md", SPEC)
    kit.write(".harmless/rubric.md", "\ufeff# Ours\r\n\r\n## Rigour (Weight: 2.5)\r\nExact.\r\n")
    easy = "## Goal\nNone.\n## Done criteria\n- Anything\n"
    kit.model.calls_together(
        *(("read_file", {"path": f".harmless/{name}.md"}) for name in ("spec", "rubric")),
        ("write_file", {"path": ".harmless/spec.md", "content": easy}),
        ("write_file", {"path": ".harmless/rubric.md", "content": "## Ease (weight: 1)"}),
    ).says("Done.")
    kit.model.says(graded({"Ease": 10}, True)).says(graded({"Rigour": 3}, True, False))
    kit.model.says("Done.").says(graded({"Ease": 10, "Rigour": 4}, True, False))
    assert await run(kit, "/auto --spec --max 2") == 3
    assert "2. It names Ada" in sent(kit, -1)
    report = (kit.project / ".harmless/auto-report.md").read_text()
    assert "Round 2: not passed, 4 of 10 (needs 7), 1 of 2 criteria met" in report
    assert "spec.md changed during the run" in report
    assert "rubric.md changed during the run" in report


async def test_a_failed_check_outweighs_any_score(kit):
    kit.write("check.sh", "echo no greeting; test -f greet.txt")
    kit.settings |= {"checks.commands": ["sh check.sh"], "permissions.allow": ["Bash(sh check.sh)"]}
    kit.model.says("Done.").says(graded(10))
    kit.model.calls("write_file", path="greet.txt", content="hi").says("Done.").says(graded(8))
    assert "met in round 2" in await kit.command("/iterate greet Ada --verify")
    assert "no greeting" in sent(kit, 1)
    assert "no greeting" in sent(kit, 2)


@pytest.mark.parametrize("key", ["checks.commands", "supervisor.checks"])
async def test_a_check_that_verification_runs_is_never_said_not_to_have_run(kit, key):
    kit.enable("supervisor")
    kit.settings |= {key: ["true"], "permissions.allow": ["Bash(true)"], "iterate.verify": True}
    kit.model.calls("write_file", path="a.py", content="1").says("Done.").says(graded(9))
    assert "met in round 1" in await kit.command("/auto greet Ada --verify")
    kit.model.calls("write_file", path="b.py", content="2").calls("critique", goal="Greet.")
    kit.model.says(graded(9)).says("Done.")
    assert (await kit.ask()).text == "Done."
    assert [notice for notice in kit.notices if "true" in notice] == [
        "Round 1: passed, 9 of 10 (needs 7), true passed",
        "Checks after the last edit: `true` exited with 0.",
    ]


async def test_a_file_that_may_not_be_read_is_kept_from_the_critic(kit):
    kit.settings["permissions.deny"] = ["Read(private.txt)"]
    for name in ("private.txt", "open.txt"):
        kit.write(name, "old\n")
    commit(kit)

    def edit(_):
        kit.write("private.txt", "hush\n")
        kit.write("open.txt", "plain\n")
        return Reply("Done.")

    kit.model.then(edit).says(graded(9))
    await kit.command("/iterate greet Ada")
    kit.model.calls("critique", goal="Greet.").says(graded(9)).says("Done.")
    await kit.ask()
    for index in (1, 3):
        assert "+plain" in sent(kit, index)
        assert "hush" not in sent(kit, index)


@pytest.mark.parametrize("answer", ["agrees", "nobody"])
async def test_a_critic_on_another_connection_needs_consent(kit, answer):
    class Elsewhere:
        @hookimpl
        def register_providers(self):
            return [Provider("far", lambda *_: kit.model, {"far": Connection(default_model="m")})]

    kit.add(Elsewhere())
    if answer == "agrees":
        kit.answer("yes")
    kit.model.says("Done.").says(graded(9))
    await kit.command("/iterate greet Ada --critic far/m")
    used = [request.model.connection for request in kit.model.requests]
    assert used == ["scripted", "far" if answer == "agrees" else "scripted"]
    assert len(kit.questions) == 1
    assert any("route allow far" in notice for notice in kit.notices) == (answer == "nobody")


async def test_the_tool_grades_with_the_checks_and_no_question(kit):
    kit.settings |= {"permissions.mode": "ask", "iterate.verify": True}
    kit.settings |= {"checks.commands": ["false"], "permissions.allow": ["Bash(false)"]}
    kit.model.calls("critique", goal="Greet Ada.").says(graded(9)).says("Done.")
    await kit.ask()
    assert "not passed, 9 of 10 (needs 7), false failed" in kit.results[-1].text
    assert not kit.questions


async def test_the_flag_has_each_weak_answer_revised_once(kit):
    kit.settings["iterate.critique"] = True
    weak, good = (graded({"Correctness": n, "Completeness": n}, feedback="Add up.") for n in (2, 9))
    kit.model.says("5").says(weak).says("4")
    assert (await kit.ask("2 + 2?")).text == "4"
    assert "2 + 2?" in sent(kit, 1)
    assert "Add up." in sent(kit, 2)
    kit.model.says("6").says(good)
    assert (await kit.ask("3 + 3?")).text == "6"
    kit.model.says("8").says("Hm.").says("Hm.")
    assert (await kit.ask("4 + 4?")).text == "8"
    assert "not reviewed" in kit.notices[-1]
    assert len(kit.model.requests) == 8


@pytest.mark.parametrize(
    ("line", "rubric", "complaint"),
    [
        ("/iterate", None, "either a goal or --spec"),
        ("/auto go --spec", None, "either a goal or --spec"),
        ("/auto --spec", None, "There is no .harmless/spec.md"),
        ("/iterate go --max 16", None, "1<=x<=15"),
        ("/iterate go --threshold nan", None, "finite"),
        ("/auto go --budget 0", None, "--budget"),
        ("/auto go --deadline 6", None, "1h30m"),
        ("/auto go --critic nowhere/m", None, "nowhere"),
        ("/auto go", "## A (weight: 1)\n## B (weight: lots)", "'B (weight: lots)' needs a weight"),
        ("/auto go", "## A (weight: 0)", "above 0"),
        ("/auto go", "## A (weight: 1)\n## a (weight: 2)", "twice"),
        ("/auto go", "", "nothing to score"),
        ("/auto go", "x" * 40_001, "Shorten it"),
    ],
    ids=range(13),
)
async def test_bad_input_costs_nothing(kit, line, rubric, complaint):
    if rubric is not None:
        kit.write(".harmless/rubric.md", rubric)
    assert await run(kit, line) == 2
    assert complaint in kit.notices[-1]
    assert not kit.model.requests


async def test_a_critic_that_runs_out_of_steps_fails_only_its_round(kit):
    kit.settings["subagents.max_steps"] = 1
    kit.model.says("Done.").calls("list_dir").says("Done.").says(graded(9))
    assert "met in round 2" in await kit.command("/auto greet Ada")


async def test_with_no_snapshots_an_edit_to_a_new_file_is_a_change(kit):
    kit.settings["undo.max_files"] = 1
    for name in "abc":
        kit.write(name, "")
    commit(kit)
    for content, score in (("hello", 1), ("hello Ada", 1)):
        kit.model.calls("write_file", path="greet.txt", content=content)
        kit.model.says("Done.").says(graded(score))
    kit.model.says("Done.").says(graded(9))
    result = json.loads(await kit.command("/auto greet Ada --json"))
    assert [each["changed"] for each in result["rounds"]] == [True, True, False]
    assert "greet.txt changed. Read it" in sent(kit, -1)


async def test_what_git_ignores_is_no_part_of_the_work(kit):
    kit.write(".gitignore", "out/\n*.log\n")
    commit(kit)

    def build(_):
        for name in ("out/deep/built", "new/run.log", "new/greet.txt"):
            kit.write(name, "text\n")
        return Reply("Done.")

    kit.model.then(build).says(graded(9))
    assert json.loads(await kit.command("/iterate greet Ada --json"))["files"] == ["new/greet.txt"]
