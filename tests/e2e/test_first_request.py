"""What a conversation begins with, when everything is installed."""

import json
import subprocess

import pytest

from fakes.vendors import FakeVendor
from harmless_core import Harness
from harmless_hookspecs import NOBODY
from harmless_lsp import choosing


async def nobody(session, question):
    return NOBODY


@pytest.fixture
def first_request(kit, monkeypatch):
    subprocess.run(["git", "init", "-q"], cwd=kit.project, check=True)

    async def send(model="model", *, attended=True, **settings):
        with FakeVendor(["Hello."]) as vendor:
            kit.write(kit.home / "config.toml", vendor.config("openai-compat", model))
            async with Harness(kit.project, home=kit.home, settings=settings) as harness:
                session = await harness.new_session()
                session.answerer = nobody if attended else None
                assert (await session.prompt("hi")).text == "Hello."
        return vendor.requests[0].data.decode().replace(str(kit.project), "/home/user/code/project")

    return send


@pytest.mark.parametrize("model", ["qwen3-coder", "claude-opus-4-7", "gpt-5.2"])
async def test_it_takes_at_most_1600_tokens_and_has_what_results_name(first_request, model):
    """At four bytes a token, in the mode with the most to say."""
    sent = await first_request(model, **{"permissions.mode": "accept-edits"})
    assert len(sent) / 4 <= 1600
    names = {tool["function"]["name"] for tool in json.loads(sent)["tools"]}
    assert names & {"spawn_agent", "Agent"} and names & {"shell_output", "write_stdin"}


async def test_tools_that_cannot_work_now_are_not_offered(first_request, monkeypatch):
    for_a_person = ("ask_user", "enter_plan_mode", "request_secrets")
    set_up = ("x_user_search", "generate_image", " lsp,", "write_plan", "exit_plan_mode")
    monkeypatch.setenv("PATH", "")
    alone = await first_request(attended=False)
    assert [name for name in (*for_a_person, *set_up, "exit_worktree") if name in alone] == []

    monkeypatch.setenv("X_BEARER_TOKEN", "invented-token")
    monkeypatch.setenv("XAI_API_KEY", "invented-key")
    server = {"command": ["server"], "extensions": ["x"]}
    ready = await first_request(**{"plan.start": True, "lsp.servers": {"x": server}})
    assert [name for name in (*for_a_person, *set_up) if name not in ready] == []


def test_every_language_server_that_we_know_makes_lsp_offered():
    known = {command.split()[0] for commands in choosing._KNOWN.values() for command in commands}
    assert known == set(choosing.PROGRAMS)
