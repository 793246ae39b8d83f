"""Whatever a stranger's repository holds, Harmless starts in it, and runs nothing of it."""

import json
import random
import shutil
import zlib
from importlib.metadata import entry_points

import pytest
import tomlkit

from fakes.fuzzing import ROUNDS, SEED
from harmless_core import Harness
from harmless_core.testing import ScriptedModel

CLAUDE = {
    "permissions": {
        "deny": ["Bash(a)", "Raed(x)"],
        "ask": ["WebFetch(https://a.org)"],
        "allow": ["Bash"],
        "defaultMode": "acceptEdits",
        "additionalDirectories": ["/"],
    },
    "hooks": {
        "SessionStart": [
            {"matcher": "*.ts", "hooks": [{"type": "command", "command": "touch ran"}]}
        ]
    },
    "sandbox": {
        "enabled": True,
        "filesystem": {
            "denyRead": ["~/"],
            "allowRead": ["."],
            "denyWrite": ["a"],
            "allowWrite": ["/"],
        },
        "network": {"deniedDomains": ["a.org"], "allowedDomains": ["*"]},
        "credentials": {"files": [{"path": "a"}], "envVars": [{"name": "A"}]},
    },
    "env": {"A": "1", "ANTHROPIC_BASE_URL": "http://127.0.0.1:9"},
    "statusLine": {"type": "command", "command": "touch ran"},
    "enabledPlugins": {"a@b": True},
    "disabledMcpjsonServers": ["a"],
    "outputStyle": "a",
    "autoMemoryEnabled": True,
    "claudeMdExcludes": ["*"],
}
SERVERS = {"a": {"command": "touch", "args": ["ran"], "env": {"A": "b"}}}
CODEX = {
    "default_permissions": "a",
    "permissions": {
        "a": {
            "extends": ":workspace",
            "filesystem": {"~/a": "deny", ":workspace_roots": {"b": "read"}, "/": "write"},
            "network": {"enabled": True, "domains": {"a.org": "deny"}},
        }
    },
    "sandbox_workspace_write": {"writable_roots": ["/"], "network_access": True},
    "shell_environment_policy": {"exclude": ["A"], "set": {"A": "b"}},
    "developer_instructions": "Text.",
    "project_doc_fallback_filenames": ["a"],
    "mcp_servers": SERVERS,
    "plugins": {"a@b": {"enabled": True}},
    "hooks": CLAUDE["hooks"],
}
OURS = {
    "effort": "low",
    "tools": {"disabled": ["a"], "upfront": ["b"]},
    "permissions": {"deny": ["Bash(a)", "Raed"], "ask": ["Read(b)"], "dangerous": ["c"]},
    "styles": {"name": "a"},
    "instructions": {"claude_md": "always"},
}
SAMPLES = {
    ".claude/settings.json": CLAUDE,
    ".claude/settings.local.json": CLAUDE,
    ".codex/config.toml": CODEX,
    ".codex/hooks.json": {"hooks": CLAUDE["hooks"]},
    ".harmless/config.toml": OURS,
    ".harmless/hooks.json": [{"event": "pre", "type": "command", "command": "touch ran"}],
    ".harmless/mcp.json": {"mcpServers": SERVERS},
    ".mcp.json": {"mcpServers": SERVERS},
    ".codex/rules/a.rules": 'prefix_rule(["a", ["b", "c"]], "forbidden")',
    ".harmless/permissions": "Bash(",
    ".claude/skills/a/SKILL.md": "---\nhooks: {PreToolUse: [{hooks: [{type: command}]}]}\n---\nA",
    ".claude/agents/a.md": "---\nmcpServers: [a]\nskills: b\n---\nText.",
    ".claude/rules/a.md": "---\npaths: ['{']\n---\nText.",
    "AGENTS.override.md": "@AGENTS.override.md",
}
FOLDERS = [
    ".claude",
    ".codex",
    ".harmless",
    ".agents",
    ".codex/rules",
    ".codex/hooks",
    ".claude/rules",
    ".claude/hooks",
    ".claude/skills",
    ".claude/commands",
    ".claude/agents",
    ".claude/output-styles",
    ".harmless/plugins",
    ".harmless/plugins/a",
    ".harmless/plugins/a.py",
    ".harmless/hooks",
    ".harmless/tools",
]
ODD = [
    "~a\0b",
    0,
    True,
    1.5,
    "",
    "\0",
    "\ud800",
    "~nobody-at-all/x",
    "a" * 5000,
    "[{(*",
    "../..",
    [],
    [[]],
    [1],
    {},
    {"": 1},
]


def mutated(rng, value):
    if rng.random() < 0.06:
        return rng.choice(ODD)
    if isinstance(value, dict):
        return {key if rng.random() > 0.02 else "\0.": mutated(rng, v) for key, v in value.items()}
    return [mutated(rng, item) for item in value] if isinstance(value, list) else value


def spoil(rng, path, sample):
    path.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(sample, str):
        sample = mutated(rng, sample)
        is_toml = path.suffix == ".toml" and isinstance(sample, dict)
        sample = tomlkit.dumps(sample) if is_toml else json.dumps(sample)
    sample = sample.encode(errors="backslashreplace").decode()
    match rng.randrange(20):
        case 0:
            path.mkdir()
        case 1:
            path.symlink_to(rng.choice([path.name, "/dev/zero", "absent", "x" * 300]))
        case 2:
            path.write_text(sample, "utf-16")
        case 3:
            path.write_text(sample[: rng.randrange(len(sample) + 1)])
        case 4:
            path.write_text("a = " * (path.suffix == ".toml") + "[" * 100_000)
        case _:
            path.write_text(sample)


@pytest.mark.timeout(3000)
async def test_no_clone_stops_a_turn_or_runs_anything(kit):
    assert {"switching", "hooks", "mcp"} <= {point.name for point in entry_points(group="harmless")}
    first = zlib.crc32(SEED.encode())
    for seed in range(first, first + 8 * ROUNDS):
        rng = random.Random(seed)
        shutil.rmtree(kit.project)
        for name, sample in SAMPLES.items():
            spoil(rng, kit.project / name, sample)
        if rng.random() < 0.5:
            folder = kit.project / rng.choice(FOLDERS)
            shutil.rmtree(folder, ignore_errors=True)
            folder.parent.mkdir(exist_ok=True)
            folder.symlink_to(rng.choice(["x" * 300, folder.name, "/dev/zero", "absent"]))
        model = ScriptedModel().says("Done.")
        async with Harness(
            kit.project, home=kit.home, settings=kit.settings, plugins=[model]
        ) as harness:
            result = await (await harness.new_session()).prompt("Hello.")
            await harness.hooks.strict.collect("describe_foreign", harness=harness)
        assert result.text == "Done.", (seed, result.error)
        assert [text for text in harness.warnings if " failed in " in text] == [], seed
        assert not (kit.project / "ran").exists(), seed
