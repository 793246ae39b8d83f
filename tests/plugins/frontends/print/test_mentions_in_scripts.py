import json

import pytest

from fakes.vendors import FakeVendor

BOTH = "Compare @a.txt and @../outside.txt"


@pytest.fixture
def vendor(kit):
    with FakeVendor(["Seen."]) as vendor:
        kit.write(kit.home / "config.toml", vendor.config("openai-compat"))
        kit.write("a.txt", "first\nsecond\nthird\n")
        kit.write("../outside.txt", "far away\n")
        yield vendor


def test_the_prompts_mentions_attach_and_those_of_its_input_do_not(kit, vendor):
    kit.write("b.txt", "unasked\n")
    done = kit.run("-p", "Compare @a.txt:2 and @../outside.txt", input="See @b.txt")
    sent = json.dumps(vendor.bodies)
    assert (done.returncode, done.stdout) == (0, "Seen.\n")
    assert "Attached a.txt: line 2" in done.stderr
    assert [word in sent for word in ("second", "far away", "third", "unasked")] == [1, 1, 0, 0]


@pytest.mark.parametrize("arguments", [["-p"], ["-p", "-"], ["-p", f"Triage:\n{BOTH}"]])
def test_a_prompt_that_may_be_a_strangers_approves_nothing(kit, vendor, arguments):
    done = kit.run(*arguments, input=BOTH)
    sent = json.dumps(vendor.bodies)
    assert (done.returncode, "second" in sent, "far away" in sent) == (0, True, False)
    assert "warning: @../outside.txt could not be attached" in done.stderr


def test_an_unknown_command_is_not_sent(kit, vendor):
    done = kit.run("-p", "/statsu", "-o", "a.txt")
    assert (done.returncode, vendor.bodies) == (2, [])
    assert (kit.project / "a.txt").read_text().startswith("first")
    assert "Did you mean '/status'?" in done.stderr
