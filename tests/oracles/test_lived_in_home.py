"""In a home folder that their own commands made, we send what they send and hold what they hold."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from fakes.vendors import Call, FakeVendor, Step

BIN = Path(os.environ["CLIENTS_BIN"])
NOWHERE = "http://127.0.0.1:9"
SERVER = """
import json, pathlib, sys
name = sys.argv[1]
pathlib.Path.home().joinpath(f"started-{name}").touch()
for line in sys.stdin:
    asked = json.loads(line)
    results = {
        "initialize": {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": name, "version": "1"},
            "instructions": f"MARK_{name}_instructions",
        },
        "tools/list": {"tools": [{"name": "look", "inputSchema": {"type": "object"}}]},
    }
    if "id" in asked:
        found = results.get(asked["method"])
        reply = {"result": found} if found else {"error": {"code": -32601, "message": "No."}}
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **reply}), flush=True)
"""


class Lenient(FakeVendor):
    """Their programs use betas that the strict one refuses."""

    def dialect_of(self, request):
        known = super().dialect_of(request)
        return known and SimpleNamespace(check=lambda *_: None, events=known.events)


def command(kit, program, *arguments, **variables):
    offline = {"HTTPS_PROXY": NOWHERE, "HTTP_PROXY": NOWHERE, "NO_PROXY": "127.0.0.1"}
    usual = {"HOME": str(Path.home()), "PATH": f"{BIN}:{os.environ['PATH']}"}
    quiet = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "IS_SANDBOX": "1"}
    done = subprocess.run(
        [BIN / program, *map(str, arguments)],
        cwd=kit.project,
        env=usual | offline | quiet | variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr + done.stdout


def guard(word):
    line = f"if grep -q 'touch {word}'; then echo No. >&2; exit 2; fi"
    return {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": line}]}]}


def skill(name, more=""):
    return f"---\nname: {name}\ndescription: MARK_{name}\n{more}---\nText."


@pytest.fixture
def write(kit):
    subprocess.run(["git", "init", "-q"], cwd=kit.project, check=True)

    def made(name, content):
        text = content if isinstance(content, str) else json.dumps(content)
        return kit.write(Path(name).expanduser(), text)

    made("~/server.py", SERVER)
    offer = {
        "name": "team",
        "owner": {"name": "Team"},
        "plugins": [{"name": "kit", "source": "./kit"}],
    }
    made("~/market/.claude-plugin/marketplace.json", offer)
    made("~/market/kit/.claude-plugin/plugin.json", {"name": "kit", "version": "1.0.0"})
    made("~/market/kit/skills/plugin/SKILL.md", skill("plugin"))
    made("~/market/kit/hooks/hooks.json", {"hooks": guard("made-plugin")})
    return made


def observed(kit, calls, run):
    """The marks that were sent, and the files that commands and servers made."""
    with Lenient([*(Step(calls=[call]) for call in calls), "Done."]) as vendor:
        run(vendor)
    made = [
        *kit.project.glob("made-*"),
        *Path.home().glob("made-*"),
        *Path.home().glob("started-*"),
    ]
    for path in made:
        path.unlink()
    sent = b"".join(request.data for request in vendor.requests).decode()
    return set(re.findall(r"MARK_(\w+)", sent)), {path.name for path in made}


def ours(kit, provider, model):
    def run(vendor):
        kit.write(kit.home / "config.toml", vendor.config(provider, model))
        assert kit.run("switching", "--yes").returncode == kit.run("trust", "--yes").returncode == 0
        done = kit.run("-p", "Hi", "--permission-mode", "always-approve")
        assert done.returncode in (0, 4), done.stderr

    return run


def test_claude_code(kit, write):
    memory = f"~/.claude/projects/{re.sub('[^A-Za-z0-9]', '-', str(kit.project))}/memory"
    texts = {
        "~/.claude/CLAUDE.md": "MARK_user @~/notes.md",
        "~/notes.md": "MARK_included",
        "~/.claude/rules/all.md": "MARK_userrule",
        "~/.claude/output-styles/pirate.md": "---\nname: Pirate\n---\nMARK_style",
        "~/.claude/skills/careful/SKILL.md": skill(
            "careful", f"hooks: {json.dumps(guard('made-skill'))}\n"
        ),
        "~/.claude/agents/helper.md": skill("helper"),
        f"{memory}/MEMORY.md": "MARK_memory",
        "CLAUDE.md": "MARK_project",
        ".claude/CLAUDE.md": "MARK_dotted",
        "CLAUDE.local.md": "MARK_local",
        ".claude/rules/all.md": "MARK_rule",
    }
    for name, text in texts.items():
        write(name, text)
    settings = {
        "env": {"FROM_SETTINGS": "MARK_env"},
        "outputStyle": "Pirate",
        "disabledMcpjsonServers": ["disabled"],
        "permissions": {"deny": ["Bash(touch made-rule)"], "allow": ["WebFetch(https://a.org/*)"]},
        "hooks": guard("made-hook") | {"PostToolUse": [{"matcher": "*.ts", "hooks": []}]},
    }
    write("~/.claude/settings.json", settings)
    for scope, name in (
        ("user", "user"),
        ("local", "local"),
        ("project", "project"),
        ("project", "disabled"),
    ):
        server = sys.executable, Path.home() / "server.py", name
        command(kit, "claude", "mcp", "add", "--scope", scope, name, "--", *server)
    command(kit, "claude", "plugin", "marketplace", "add", Path.home() / "market")
    command(kit, "claude", "plugin", "install", "kit@team")
    touched = (f"touch made-{name}" for name in ("freely", "rule", "hook", "plugin", "skill"))
    calls = [Call("Bash", {"command": line}) for line in ("sleep 3; echo $FROM_SETTINGS", *touched)]
    calls.insert(1, Call("Skill", {"skill": "careful"}))

    def theirs(vendor):
        key = {"ANTHROPIC_BASE_URL": vendor.root, "ANTHROPIC_API_KEY": "invented"}
        command(kit, "claude", "-p", "Hi", "--dangerously-skip-permissions", **key)

    their_marks, their_files = observed(kit, calls, theirs)
    our_marks, our_files = observed(kit, calls, ours(kit, "anthropic", "claude-sonnet-5-5"))
    assert their_files == {"made-freely", "started-user", "started-local", "started-project"}
    assert len(their_marks) >= 16
    assert (their_marks - our_marks, our_files) == (set(), their_files)


def test_codex(kit, write):
    texts = {
        "~/.codex/AGENTS.md": "MARK_replaced",
        "~/.codex/AGENTS.override.md": "MARK_user",
        "~/.agents/skills/own/SKILL.md": skill("own"),
        "AGENTS.md": "MARK_shadowed",
        "AGENTS.override.md": "MARK_project",
        "~/.codex/rules/default.rules": 'prefix_rule(["touch", "made-rule"], "forbidden")',
        ".codex/rules/team.rules": 'prefix_rule(["touch", "made-team"], "forbidden")',
        "~/.codex/hooks.json": {"hooks": guard("made-hook")},
        "~/.codex/config.toml": f"""
            check_for_update_on_startup = false
            analytics.enabled = false
            developer_instructions = "MARK_developer"
            sandbox_mode = "workspace-write"
            sandbox_workspace_write.exclude_slash_tmp = true
            shell_environment_policy.set.FROM_SETTINGS = "MARK_env"
            projects."{kit.project}".trust_level = "trusted"
        """,
    }
    for name, text in texts.items():
        write(name, text)
    command(
        kit, "codex", "mcp", "add", "user", "--", sys.executable, Path.home() / "server.py", "user"
    )
    command(kit, "codex", "plugin", "marketplace", "add", Path.home() / "market")
    command(kit, "codex", "plugin", "add", "kit@team")
    touched = (f"touch made-{name}" for name in ("freely", "rule", "team", "hook", "plugin"))
    lines = ("sleep 3; echo $FROM_SETTINGS", *touched, "touch ~/made-outside")
    calls = [Call("exec_command", {"cmd": line}) for line in lines]

    def profile(vendor):
        provider = f'model_providers.fake = {{ name = "fake", base_url = "{vendor.url}" }}'
        write("~/.codex/fake.config.toml", f'model = "any"\nmodel_provider = "fake"\n{provider}')
        return "exec", "-p", "fake", "Hi"

    def theirs(vendor):
        command(kit, "codex", *profile(vendor), "--dangerously-bypass-hook-trust")

    def by_profile(vendor):
        done = kit.run(*profile(vendor), "--permission-mode", "always-approve")
        assert done.returncode in (0, 4), done.stderr

    their_marks, their_files = observed(kit, calls, theirs)
    our_marks, our_files = observed(kit, calls, by_profile)
    assert their_files == {"made-freely", "started-user"}
    assert len(their_marks) >= 5
    assert (their_marks - our_marks, our_files) == (set(), their_files)
    assert not our_marks & {"replaced", "shadowed"}
