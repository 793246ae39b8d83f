"""What a question about a command says, and what its answers then allow."""

import re
import socket

import pytest

from fakes.sandboxes import BACKENDS
from fakes.vendors import Call, Step

ARMED = "y, n or a number"

pytestmark = pytest.mark.skipif(
    all(backend.problem for backend in BACKENDS.values()), reason="No sandbox holds here."
)


def shell(command, **more):
    return Step(calls=[Call("run_shell", {"command": command, **more})])


def test_from_a_prefix_to_the_better_mode_a_host_and_the_outside(bench, kit):
    with socket.create_server(("127.0.0.1", 0)) as server:
        host = f"127.0.0.1:{server.getsockname()[1]}"
        steps = shell("sh a.sh"), shell("touch made"), shell(f"curl -sm 9 http://{host}/")
        bench.vendor.then(*steps, shell("touch ../out", outside=True), "Finished.")
        terminal = bench.start("Go")

        def answer(shown, key):
            terminal.wait_for(re.compile(f"{shown}.*{ARMED}", re.S))
            terminal.press(key)

        answer(r"2\. Yes, and for the session: `sh a\.sh \*`", "2")
        answer(r"touch made.*5\. Yes, and switch to accept-edits", "5")
        answer(rf"Let this command connect to {host}\?.*WebFetch\(domain:{host}\)", "n")
        answer("Run this command outside the sandbox", "n")
        terminal.wait_for(re.compile(r"Finished\..*accept-edits \+ `sh a\.sh \*`", re.S))
    assert (kit.project / "made").exists()
    assert not (kit.project.parent / "out").exists()


def test_a_typed_command_runs_unconfined_unless_a_rule_holds_it(bench, kit):
    bench.configure('[permissions]\nmode = "accept-edits"\nask = ["Bash(mkdir *)"]\n')
    terminal = bench.start()
    terminal.enter("!touch ../out; echo $((6 * 7))")
    terminal.wait_for(re.compile(r"^42$", re.M))
    assert (kit.project.parent / "out").exists()
    terminal.enter("!mkdir asked")
    terminal.wait_for("asks about")
    assert not (kit.project / "asked").exists()
