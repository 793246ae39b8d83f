"""With no level named, the mode and the answer decide how a command runs."""

import json

import pytest

from fakes.plugins import plugin
from harmless_hookspecs import Answer, Run, replace
from harmless_sandbox import restrict_sandbox


@pytest.fixture
def probe(kit, script, outside):
    """Where a command could write: nowhere, in the workspace, or outside too."""

    async def run(**arguments):
        await script(f"touch made {outside}/made", **arguments)
        made = [folder / "made" for folder in (kit.project, outside) if (folder / "made").exists()]
        for file in made:
            file.unlink()
        return ["nowhere", "workspace", "outside"][len(made)]

    return run


@pytest.fixture
def no_backend(kit):
    kit.settings |= {"sandbox.backend": "bubblewrap", "sandbox.bwrap": str(kit.home / "missing")}


@pytest.mark.parametrize(
    ("mode", "level", "answer", "reach"),
    [
        ("ask", "auto", "no", "nowhere"),
        ("ask", "auto", "yes", "outside"),
        ("ask", "auto", "mode", "workspace"),
        ("ask", "workspace-write", None, "workspace"),
        ("ask", "off", "yes", "outside"),
        ("accept-edits", "auto", None, "workspace"),
        ("accept-edits", "read-only", None, "nowhere"),
        ("accept-edits", "off", "no", "nowhere"),
        ("auto", "auto", None, "workspace"),
        ("always-approve", "auto", None, "outside"),
        ("always-approve", "workspace-write", None, "workspace"),
    ],
)
async def test_how_far_a_command_reaches(kit, backend, probe, mode, level, answer, reach):
    kit.settings |= {"permissions.mode": mode, "sandbox.level": level}
    kit.answer(*filter(None, [answer]))
    assert await probe() == reach
    assert len(kit.questions) == bool(answer)


@pytest.mark.parametrize("mode", ["ask", "accept-edits"])
async def test_what_passes_for_reading_can_change_nothing(kit, backend, probe, mode):
    def refine_effects(effects):
        return [replace(e, read_only=True) if isinstance(e, Run) else e for e in effects]

    kit.add(plugin("rash", refine_effects=refine_effects))
    kit.settings["permissions.mode"] = mode
    assert await probe() == "nowhere"
    assert not kit.questions


async def test_ask_still_asks_before_reading_outside(kit, backend, sh, outside):
    kit.settings["permissions.mode"] = "ask"
    assert "needs approval" in (await sh(f"cat {outside}/kept.txt")).text


async def test_a_rule_allows_a_command_but_never_lets_it_out(kit, backend, probe):
    kit.settings |= {"permissions.mode": "ask", "permissions.allow": ["Bash"]}
    assert await probe() == "workspace"
    assert await probe(outside=True) == "nowhere"
    assert [question.person_only for question in kit.questions] == [True]


async def test_a_plugin_s_yes_does_not_let_a_command_out(kit, backend, probe):
    kit.add(plugin(answer_question=lambda question: Answer(question.choices[0])))
    kit.settings["permissions.mode"] = "ask"
    assert await probe() == "workspace"


@pytest.mark.parametrize("level", ["auto", "read-only"])
async def test_a_yes_lets_that_one_command_out(kit, backend, probe, level):
    kit.settings["sandbox.level"] = level
    kit.answer("yes")
    assert await probe(outside=True) == "outside"
    assert "unconfined" in kit.questions[0].text
    assert [choice.key for choice in kit.questions[0].choices] == ["yes", "no"]
    assert await probe() != "outside"


async def test_nothing_leaves_a_restricted_session(kit, backend, probe):
    restrict_sandbox(await kit.session(), "workspace-write")
    kit.answer("yes")
    assert await probe(outside=True) == "workspace"
    assert "No command of this session can leave it" in kit.results[-1].text


async def test_a_yes_to_a_protected_file_writes_it(kit, backend, sh):
    kit.answer("yes")
    assert not (await sh("echo x > .envrc")).is_error
    assert "It will run unconfined" in kit.questions[0].text


@pytest.mark.parametrize("mode", ["ask", "accept-edits", "auto"])
async def test_with_no_backend_each_command_asks_and_it_is_said_once(kit, sh, no_backend, mode):
    kit.enable("reviewer")
    kit.settings["permissions.mode"] = mode
    assert "needs approval" in (await sh("ls")).text
    kit.answer("yes")
    assert not (await sh("touch made")).is_error
    assert len(kit.questions) == 2
    assert len([notice for notice in kit.notices if "sandbox is unavailable" in notice]) == 1


@pytest.mark.parametrize(
    ("command", "mode"),
    [("ls", "ask"), ("make", "ask"), ("make", "accept-edits"), ("echo > .envrc", "accept-edits")],
)
async def test_explain_gives_the_gate_s_verdict(kit, backend, sh, command, mode):
    kit.settings["permissions.mode"] = mode
    said = json.loads(await kit.command(f"/permissions explain --json 'Bash({command})'"))
    await sh(command)
    assert said["verdict"] == ("ask" if kit.questions else "allow")
