"""Real trials of Harbor, with a local environment and a scripted model. They measure no skill."""

import json
import shutil
import socket
from pathlib import Path

import pytest
from harbor.cli.main import app
from harbor.models.trial.result import TrialResult
from harbor.utils.trajectory_validator import TrajectoryValidator
from typer.testing import CliRunner

from fakes.vendors import Call, FakeVendor, Step

KEY = "invented-for-this-trial-0123456789"
INSTRUCTION = "/help me: write 'it' in \"$(touch pwned)\" `touch pwned` \\n é\n--version\n"


def shell(command, **more):
    return Step(calls=[Call("run_shell", {"command": command, **more})])


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    # Or the adapter would install them, and this environment shares the machine's /usr.
    assert [name for name in ("bwrap", "curl", "git", "rg", "uv") if not shutil.which(name)] == []
    return tmp_path_factory.mktemp("installed")


@pytest.fixture
def trial(tmp_path, installed, monkeypatch):
    """Run `harbor run` on a task that `check` verifies. Only the first trial installs."""
    monkeypatch.syspath_prepend(Path(__file__).parent)
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.chdir(tmp_path)

    def run(script, check, *flags, model="anthropic/claude-sonnet-5-5", seconds=60):
        files = {
            "instruction.md": INSTRUCTION,
            "task.toml": f"[agent]\ntimeout_sec = {seconds}\n",
            "environment/Dockerfile": "FROM scratch\n",
            "tests/test.sh": f"#!/bin/bash\n! ({check})\necho $? >/logs/verifier/reward.txt",
        }
        for name, text in files.items():
            (path := tmp_path / "task" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        ready = (installed / "harmless/venv").exists()
        with FakeVendor(script, key=KEY) as vendor:
            line = (
                f"run --path task --agent harmless_harbor:Harmless --model {model} --quiet --yes "
                f"--base-url {vendor.url} --ak skip_install={ready} --env local_environment:Local "
                f"--ek root={tmp_path}/root --ek installed={installed}"
            )
            done = CliRunner().invoke(app, [*line.split(), *flags], catch_exceptions=False)
        assert done.exit_code == 0, done.output
        (file,) = tmp_path.glob("jobs/*/*/result.json")
        result = TrialResult.model_validate_json(file.read_text())
        validator, trajectory = TrajectoryValidator(), file.with_name("agent") / "trajectory.json"
        assert validator.validate(trajectory), (validator.errors, result.exception_info)
        # Harbor masks its own copy of the logs, so look at the environment's.
        logs = [*tmp_path.glob("root/logs/**/*"), *installed.glob("harmless/*")]
        assert [log for log in logs if log.is_file() and KEY.encode() in log.read_bytes()] == []
        return result, json.loads(trajectory.read_text()), vendor

    return run


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def test_a_task_is_solved_and_its_servers_outlive_the_run(trial):
    ports = free_port(), free_port()
    serve, ask = "python3 -m http.server -b 127.0.0.1 {}", "curl -sf 127.0.0.1:{}/a.txt"
    script = [
        Step(calls=[Call("write_file", {"path": "a.txt", "content": "it"})]),
        shell(f"nohup {serve.format(ports[0])} >/dev/null 2>&1 &"),
        shell(serve.format(ports[1]), background=True),
        shell(f"env; until {ask.format(ports[0])} && {ask.format(ports[1])}; do sleep .1; done"),
        Step("They are ", stop="length"),
        "running.",
    ]
    check = " && ".join([*map(ask.format, ports * 2), "[ ! -e pwned ]"])
    result, trajectory, vendor = trial(script, check, "--ak", "reasoning_effort=high")
    assert (result.exception_info, vendor.refusals) == (None, [])
    assert result.verifier_result.rewards == {"reward": 1}
    (prompt,) = (step["message"] for step in trajectory["steps"] if step["source"] == "user")
    assert prompt.strip() == INSTRUCTION.strip()
    assert (vendor.requests[0].path, vendor.bodies[0]["model"]) == (
        "/v1/messages",
        "claude-sonnet-5-5",
    )
    assert KEY.encode() not in vendor.requests[-1].data
    spent, requests = result.agent_result, len(vendor.requests)
    tokens = spent.n_input_tokens, spent.n_cache_tokens, spent.n_output_tokens
    assert tokens == (100 * requests, 60 * requests, 10 * requests)
    assert spent.cost_usd > 0 and spent.metadata["outcome"] == "done"
    assert result.agent_info.version == trajectory["agent"]["version"]


def test_a_timeout_stops_the_agent_and_leaves_a_trajectory(trial):
    check = "pid=$(cat pid) && ! grep -q sleep /proc/$pid/cmdline"
    script = [shell("sh -c 'echo $$ >pid; exec sleep 60'")]
    result, trajectory, _ = trial(script, check, model="openai/gpt-4o", seconds=5)
    assert result.exception_info.exception_type == "AgentTimeoutError"
    assert result.verifier_result.rewards == {"reward": 1}
    (step,) = (step for step in trajectory["steps"] if step["source"] == "agent")
    assert step["observation"]["results"][0]["extra"]["is_error"]
    assert result.agent_result.cost_usd == pytest.approx(40 * 2.5e-6 + 60 * 1.25e-6 + 10 * 1e-5)


@pytest.mark.parametrize(
    ("last", "error", "code"),
    [
        ([Step(status=401, body={"error": f"No: {KEY}"})], "AgentAuthenticationError", 1),
        (["", "", ""], "NonZeroAgentExitCodeError", 1),
        ([shell("echo Connection refused")] * 3, None, 3),
    ],
)
def test_a_run_that_fails_says_whose_fault_it_was(trial, last, error, code):
    result, trajectory, _ = trial([shell("true"), *last], "true", "--ak", "max_steps=4")
    assert (result.exception_info and result.exception_info.exception_type) == error
    assert result.agent_result.metadata["exit_code"] == code
    assert any(step.get("tool_calls") for step in trajectory["steps"])
