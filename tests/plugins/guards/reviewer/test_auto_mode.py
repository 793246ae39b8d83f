import asyncio
import json

import pytest

from fakes.plugins import file_tools, plugin
from harmless_hookspecs import ProviderError, Reply, hookimpl


@pytest.fixture(autouse=True)
def _auto(kit):
    kit.enable("permissions", "reviewer")
    kit.add(file_tools())
    kit.settings["permissions.mode"] = "auto"


async def poke(kit, *verdicts, path="a", folder="../"):
    """Whether the call ran. A request that the script has no reply for fails the turn."""
    kit.model.calls("poke", path=folder + path)
    for verdict in verdicts:
        kit.model.then(Reply(verdict) if isinstance(verdict, str) else verdict)
    kit.model.says("Done.")
    assert (await kit.ask("A secret prompt")).text == "Done."
    return not kit.results[-1].is_error


def classifier(function):
    return plugin("classifier", classify_call=hookimpl(optionalhook=True)(function))


async def test_the_reviewer_sees_the_call_and_not_the_conversation(kit):
    assert await poke(kit, " Allow\n")
    assert kit.questions == []
    (message,) = kit.model.requests[1].messages
    assert json.loads(message.text)["arguments"] == {"path": "../a"}
    assert "secret prompt" not in message.text + kit.model.requests[1].system


@pytest.mark.parametrize(
    "verdict",
    [
        "ask",
        "",
        "allow, I think",
        "do not allow",
        Reply("allow", stop="length"),
        ProviderError("x"),
    ],
    ids=repr,
)
async def test_anything_but_allow_asks(kit, verdict):
    assert not await poke(kit, verdict)
    assert len(kit.questions) == 1


async def test_rules_and_protected_paths_are_not_the_reviewers_to_judge(kit):
    kit.settings |= {"permissions.allow": ["Edit(a)"], "permissions.deny": ["Edit(b)"]}
    kit.settings["permissions.ask"] = ["Edit(c)"]
    ran = [await poke(kit, path=path, folder="") for path in ("a", "b", "c", ".git/config")]
    assert ran == [True, False, False, False]


async def test_what_accept_edits_allows_needs_no_review(kit):
    assert await poke(kit, folder="")


async def test_only_a_person_lets_a_command_out_of_the_sandbox(kit):
    kit.enable("shell", "sandbox")
    kit.add(classifier(lambda: "allow"))
    assert (await kit.call("run_shell", command="touch made", outside=True)).is_error
    assert len(kit.questions) == 1


async def test_it_has_no_say_in_other_modes(kit):
    await kit.command("/mode ask")
    assert not await poke(kit)


async def test_a_classifier_comes_first_and_may_abstain(kit):
    verdicts = {"a": "allow", "b": "deny", "c": None}
    kit.add(classifier(lambda call: verdicts[call.arguments["path"][-1]]))
    assert [await poke(kit), await poke(kit, path="b")] == [True, False]
    assert await poke(kit, "allow", path="c")


@pytest.mark.parametrize("failure", [lambda: 1 / 0, lambda: asyncio.sleep(60)])
async def test_a_classifier_that_fails_or_hangs_asks(kit, failure):
    kit.settings["reviewer.timeout"] = 0.05
    kit.add(classifier(failure))
    assert not await poke(kit)
    assert "no verdict" in "".join(kit.notices)


async def test_the_reviewer_can_be_another_model(kit):
    kit.settings["reviewer.model"] = "scripted/small"
    assert await poke(kit, "allow")
    assert [request.model.name for request in kit.model.requests] == ["model", "small", "model"]
