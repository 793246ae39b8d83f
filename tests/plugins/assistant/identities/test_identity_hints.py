import pytest

from harmless_hookspecs import Notice, Output

PLUGINS = ("tasks", "schedule", "team", "crew", "people", "machines", "reflect")


async def told(people, typed, identity="personal"):
    session, events = await people.session(identity), []
    session.subscribe(lambda _, event: events.append(event))
    await session.run_command(f"/{typed}")
    return "\n".join(event.text for event in events if isinstance(event, Notice | Output))


@pytest.mark.parametrize(
    ("typed", "suggested"),
    [
        ("task add work", "task drain"),
        ("task list", "task start"),
        ("task status abc", "task list"),
        ("schedule list", "schedule add"),
        ("schedule remove abc", "schedule list"),
        ("pulse", "pulse --deliver"),
        ("reflect keep abc", "reflect list"),
        ("team list", "team boot"),
        ("team seat abc", "team list"),
        ("crew status abc", "team list"),
        ("person list abc", "team list"),
        ("profile show abc", "profile list"),
        ("machine show abc", "machine list"),
    ],
)
async def test_a_suggested_command_keeps_the_identity(kit, people, typed, suggested):
    kit.enable(*PLUGINS)
    assert f"harmless --identity personal {suggested}" in await told(people, typed)


async def test_a_hint_escapes_the_default_identity_as_the_command_did(kit, people):
    kit.enable(*PLUGINS)
    assert "`harmless --identity none task drain`" in await told(people, "task add work", "none")


async def test_a_verb_on_another_machine_suggests_one_there(kit, people, tmp_path):
    kit.enable(*PLUGINS)
    await told(people, f"machine add lab {tmp_path}")
    refusal = await told(people, "machine call lab seat abc")
    assert "`harmless --identity personal machine call lab list`" in refusal


def test_undo_suggests_the_redo_of_the_same_identity(kit):
    kit.enable("identities", "checks", "patch", "undo")
    kit.write("name.txt", "old")
    kit.run("--identity", "developer", "refactor", "--rename", "old", "new", "--yes")
    undone = kit.run("--identity", "developer", "undo", "--yes")
    assert "`harmless --identity developer redo`" in undone.stdout, undone.stderr


async def test_only_commands_that_differ_by_identity_are_changed(kit, people):
    hint = "Run `harmless daemon`, `harmless --identity x task list` or `harmless -c usage`."
    hint += " It is harmless to try."
    assert kit.harness.hint(hint) == hint
    assert (await people.open("personal")).hint(hint) == hint.replace(
        "harmless -c", "harmless --identity personal -c"
    )
