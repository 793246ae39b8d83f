import shutil
import sys

import pytest

from harmless_hookspecs import pick_mode

PYTHON = f"{sys.executable} -S"
BASH = "bash --norc"


@pytest.fixture
def keys(kit):
    return lambda text, **arguments: kit.call("shell_input", id=1, text=text, **arguments)


async def test_a_debugger_is_driven_with_no_question(kit, sh, keys, anywhere):
    kit.write("a.py", "x = 6\nbreakpoint()\nprint('end', x)\nraise SystemExit(5)")
    started = await sh(f"{PYTHON} a.py", tty=True)
    assert "(Pdb) \n[TERM is dumb" in started.text and "\n[Waiting for input" in started.text
    assert 'shell_input(id="job1"' in started.text
    assert "\n42\n(Pdb) \n[job1 is waiting for input]" in (await keys("p x * 7\n")).text
    assert "True" in (await keys("p len([x]) > 0 and 'it' != \"'s\"\n")).text
    ended = await keys("c\n")
    assert "end 6" in ended.text and ended.details == {"job": "job1", "exit_code": 5}
    assert "nothing was typed" in (await keys("c\n")).text
    assert kit.questions == []


async def test_a_password_is_read_from_the_terminal_and_not_echoed(sh, keys, anywhere):
    await sh(f"{PYTHON} -c 'import getpass; print(len(getpass.getpass()))'", tty=True)
    assert (await keys("sesame\n")).text == "Password: \n6\nExit code: 0"


@pytest.mark.skipif(not shutil.which("node"), reason="there is no node")
async def test_node_answers(sh, keys):
    await sh("node -i", tty=True)
    assert "\n42\n" in (await keys("6 * 7\n")).text


@pytest.mark.parametrize(("key", "code"), [("\x03", 130), ("^C", 130), ("\x04", 0), ("Ctrl-D", 0)])
async def test_control_keys_end_a_program(sh, keys, key, code):
    await sh("cat", tty=True, timeout=0.5)
    assert (await keys(key)).details["exit_code"] == code


async def test_a_command_that_asks_nothing_ends_as_any_other(kit, sh):
    result = await sh("test -t 0 -a -t 1 && seq 3000; mkdir sub; cd sub; export A=1", tty=True)
    assert result.text.endswith(f"\n3000\n[The directory is now {kit.project}/sub]\nExit code: 0")
    assert (await sh("echo $A")).text == "1\nExit code: 0"


async def test_a_job_with_no_terminal_says_how_to_get_one(sh, keys):
    for command in (f"{PYTHON} -c 'input()'", "stty -a", "cat /dev/tty"):
        assert "tty=true" in (await sh(command)).text
    assert "tty=true" not in (await sh("echo not a tty")).text
    await sh("sleep 60", background=True)
    assert "tty=true" in (await keys("y\n")).text
    assert "Stopped" in (await keys("^C")).text


async def test_a_line_that_the_terminal_would_cut_is_refused(sh, keys):
    await sh("cat", tty=True, timeout=0.1)
    assert "Put the text in a file" in (await keys("a" * 5000 + "\n")).text


@pytest.mark.parametrize("guard", ["deny", "dangerous"])
async def test_typing_into_a_shell_is_no_way_round_a_guard(kit, sh, keys, guard):
    kit.settings[f"permissions.{guard}"] = ["Bash(touch *)" if guard == "deny" else "touch"]
    kit.answer("yes")
    await sh(BASH, tty=True)
    for *before, last in [
        ["touch marker\n"],
        ["true; tou", "ch marker\n"],
        ["tou\\\n", "ch marker\n"],
        ["echo '\n", "'; touch marker; echo ''\n"],
        ["echo '\x03touch marker\n"],
        ["toucX\x7fh marker\n"],
        ["touc\t marker\n"],
        ["PROGRAM=touch\n", "$PROGRAM marker\n"],
        ["echo touch\n", "!!:1 marker\n"],
    ]:
        for text in before:
            await keys(text, timeout=0.01)
        assert (await keys(last)).is_error, last
        await keys("^C", timeout=0.1)
    assert "\n42\n" in (await keys("\necho $((6 * 7))\n")).text
    assert not (kit.project / "marker").exists()


async def test_a_shell_is_judged_in_the_folder_that_it_has_moved_to(kit, sh, keys):
    kit.settings["permissions.deny"] = ["Read(./sub/private)"]
    kit.write("sub/private", "")
    kit.answer("yes")
    await sh(BASH, tty=True)
    await keys("cd sub\n")
    assert "denied" in (await keys("cat private\n")).text


async def test_typing_into_an_interpreter_is_no_way_round_a_rule(kit, sh, keys):
    kit.settings["permissions.deny"] = ["Bash(touch *)"]
    await sh(PYTHON, tty=True)
    for line in ("os.system('touch a')", 'run(["touch", "a"])', "!touch a", "shell touch a"):
        assert "denied" in (await keys(f"{line}\n")).text
    assert "\n2\n" in (await keys("len(['touch a', \"it's\"])\n")).text


async def test_plan_mode_allows_only_an_interrupt(kit, sh, keys):
    kit.enable("plan")
    await sh("cat", tty=True, timeout=0.3)
    pick_mode(await kit.session(), "plan")
    assert "plan mode is on" in (await keys("ls\n")).text
    assert (await keys("^C")).details["exit_code"] == 130


async def test_typing_into_a_job_outside_the_sandbox_asks(kit, sh, keys, confined):
    kit.settings["permissions.allow"] = ["Bash(pytest *)"]
    kit.answer("yes")
    await sh(PYTHON, tty=True, outside=True)
    for line in ("ls\n", "pytest\n", "open('marker', 'w')\n", "\n"):
        assert "needs approval to type" in (await keys(line)).text


async def test_a_pattern_is_found_in_old_lines_new_lines_and_prompts(kit, sh):
    await sh(
        "echo first; until [ -e go ]; do sleep 0.01; done; printf 'second? '; sleep 60", timeout=0.2
    )
    for id in ("job1", "1", 1):
        assert "matched: first" in (await kit.call("shell_output", id=id, pattern="^fir")).text
    missed = await kit.call("shell_output", id=1, pattern="second", timeout=0.1)
    assert missed.text.startswith("[Nothing matched the pattern]\n[job1 is running")
    kit.write("go", "")
    assert "matched: second?" in (await kit.call("shell_output", id=1, pattern=r"d\?")).text
    assert "not a valid" in (await kit.call("shell_output", id=1, pattern="(")).text


async def test_a_pattern_is_found_in_what_was_cut_and_not_awaited_after_the_end(kit, sh):
    await sh("seq 50000; sleep 0.2", background=True)
    assert "Nothing matched" in (await kit.call("shell_output", id=1, pattern="never")).text
    assert "matched: 25000" in (await kit.call("shell_output", id=1, pattern="^25000$")).text
