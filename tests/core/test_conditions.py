import pytest

from fakes.plugins import allow_all, file_tools, plugin
from harmless_hookspecs import Event, StateKey, TurnEnded, Write, when

KEY = StateKey[int]("test.key", int, int)
LIVE = StateKey[list[int]]("test.live", list[int], list, "process")


CASES = {
    "setting": ({"setting": "tools"}, lambda kit, _: kit.harness.save_setting("tools.upfront", [])),
    "variable": ({"variable": ["NO_SUCH", "SOME"]}, lambda _, patch: patch.setenv("SOME", "1")),
    "file": ({"file": ".notes/*.md"}, lambda kit, _: kit.write(".notes/.a.md", "")),
    "file above": ({"file": "marker"}, lambda kit, _: kit.write("../marker", "")),
    "user_file": ({"user_file": "kept/*"}, lambda kit, _: kit.write(kit.home / "kept/a", "")),
}


def listening(kit, hook, *conditions):
    heard = []

    def function(session):
        heard.append(session)

    for condition in conditions:
        function = when(**condition)(function)
    kit.add(plugin(f"listener{id(heard)}", **{hook: function}))
    return heard


@pytest.mark.parametrize(("condition", "bring_about"), CASES.values(), ids=CASES)
async def test_a_hook_is_called_once_its_condition_holds(kit, monkeypatch, condition, bring_about):
    heard = listening(kit, "before_prompt", condition)
    kit.model.says("One.").says("Two.")
    await kit.ask()
    assert not heard
    bring_about(kit, monkeypatch)
    await kit.ask()
    assert len(heard) == 1


@pytest.mark.parametrize(("key", "empty", "full"), [(KEY, 0, 1), (LIVE, [], [1])])
async def test_state_counts_if_it_is_true_here_or_above(kit, key, empty, full):
    heard = listening(kit, "session_opened", {"state": key, "child": True, "how": "child"})
    session = await kit.session()
    session.state(key).set(empty)
    await session.child()
    session.state(key).set(full)
    child = await session.child()
    await child.fork()
    assert heard == [child]


async def test_all_of_one_condition_must_hold_and_any_of_several(kit):
    both = listening(kit, "on_event", {"event": TurnEnded, "project": False})
    either = listening(kit, "on_event", {"project": False}, {"event": TurnEnded})
    every = listening(kit, "on_event", {"event": Event})
    writes = listening(kit, "around_tool", {"effect": Write})
    changes = listening(kit, "check_tool_call", {"changes": True})
    kit.add(file_tools(), allow_all())
    kit.model.calls("poke", path="a").calls("peek", path="a").says("Done.")
    await kit.ask()
    assert (len(both), len(either), len(every), len(writes)) == (0, 1, len(kit.events), 1)
    assert changes == writes
    assert [result.text for result in kit.results] == ["written", "poked"]


@pytest.mark.parametrize(
    ("hook", "condition", "said"),
    [
        ("before_prompt", {"event": TurnEnded}, "{'event'}"),
        ("session_opened", {"hwo": "new"}, "{'hwo'}"),
        ("register_settings", {"project": True}, "takes no `when`"),
    ],
)
def test_a_condition_that_cannot_be_judged_fails_its_plugin(kit, hook, condition, said):
    kit.add(plugin(**{hook: when(**condition)(lambda: None)}))
    assert said in kit.harness.warnings[0]


async def test_a_hook_that_nobody_declares_has_no_implementations(kit):
    heard = listening(kit, "before_prompt", {"hook": "of_an_absent_plugin"})
    asked = listening(kit, "before_prompt", {"hook": "register_providers"})
    kit.model.says("One.")
    assert ((await kit.ask()).outcome, len(heard), len(asked)) == ("done", 0, 1)


async def test_a_home_is_no_glob(kit, monkeypatch):
    heard = listening(kit, "session_opened", {"file": "~/.netrc"})
    monkeypatch.setenv("HOME", str(kit.write(kit.home / "h[1]/.netrc", "").parent))
    session = await kit.session()
    assert heard == [session]
