"""Repositories that were laid out for other agents work with no file changed."""

import json
import subprocess

import pytest

from fakes.vendors import Call, FakeVendor, Step

VET = """#!/bin/sh
grep -q 'deploy' && { echo 'Deploys are frozen.' >&2; exit 2; }
exit 0
"""
VETTING = {"type": "command", "command": 'sh "${CLAUDE_PLUGIN_ROOT}/scripts/vet.sh"'}
CLAUDE_CODE = {
    "CLAUDE.md": "Prices are in cents.\n@docs/terms.md\n",
    "docs/terms.md": "A basket is never empty.\n",
    "src/cart.py": "total = 0\n",
    ".claude/rules/tone.md": "Write in plain words.\n",
    ".claude/rules/python.md": '---\npaths:\n  - "src/**/*.py"\n---\nAnnotate every function.\n',
    ".claude/skills/release/SKILL.md": (
        "---\nname: release\ndescription: Cut a release.\nallowed-tools: Bash(git tag:*)\n---\n"
        "Tag before publishing.\n"
    ),
    ".claude/commands/fix.md": "---\nargument-hint: [issue]\n---\nFix issue $ARGUMENTS now.\n",
    ".claude-plugin/marketplace.json": {
        "name": "shop",
        "owner": {"name": "The shop"},
        "plugins": [{"name": "freeze", "source": "./plugins/freeze"}],
    },
    "plugins/freeze/.claude-plugin/plugin.json": {"name": "freeze", "version": "1.0.0"},
    "plugins/freeze/hooks/hooks.json": {
        "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [VETTING]}]}
    },
    "plugins/freeze/scripts/vet.sh": VET,
    "plugins/freeze/commands/thaw.md": "Read ${CLAUDE_PLUGIN_ROOT}/scripts for $ARGUMENTS.\n",
    "plugins/freeze/skills/dates/SKILL.md": "---\ndescription: When a freeze ends.\n---\nMonday.\n",
}
CODEX = {
    "AGENTS.md": "Prices are in cents.\n",
    "api/AGENTS.md": "Handlers return JSON.\n",
    "api/app.py": "routes = []\n",
    ".agents/skills/migrate/SKILL.md": (
        "---\nname: migrate\ndescription: Change the schema.\n---\nBack up before $ARGUMENTS.\n"
    ),
    ".agents/skills/migrate/agents/openai.yaml": "interface:\n  display_name: Migrate\n",
    ".codex/skills/triage/SKILL.md": "---\ndescription: Sort bugs.\n---\nOldest first.\n",
    ".codex/config.toml": 'model = "another"\n',
    ".agents/plugins/marketplace.json": {
        "name": "shop",
        "plugins": [{"name": "notes", "source": {"source": "local", "path": "./plugins/notes"}}],
    },
    "plugins/notes/.codex-plugin/plugin.json": {"name": "notes", "skills": "./skills/"},
    "plugins/notes/skills/jot/SKILL.md": "---\ndescription: Take a note.\n---\nBe brief.\n",
}


class Repository:
    def __init__(self, kit, vendor):
        self.kit, self.vendor = kit, vendor

    def git(self, *words):
        return subprocess.check_output(["git", *words], cwd=self.kit.project, text=True)

    def lay_out(self, files):
        for path, content in files.items():
            self.kit.write(path, content if isinstance(content, str) else json.dumps(content))
        for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
            self.git(*words)

    def harmless(self, *words):
        done = self.kit.run(*words)
        assert done.returncode == 0, done.stderr
        assert str(self.kit.project) not in done.stderr, "A warning names one of the files."
        return done.stdout

    def skills(self):
        return {row["name"] for row in json.loads(self.harmless("skill", "list", "--json"))}

    def turn(self, prompt, *calls):
        """The text of the turn's first request, and of its last."""
        start = len(self.vendor.bodies)
        self.vendor.then(*(Step(calls=[call]) for call in calls), "Done.")
        self.harmless("--allow", "Bash(touch *)", "-p", prompt)
        first, last = self.vendor.bodies[start], self.vendor.bodies[start + len(calls)]
        return json.dumps(first["messages"]), json.dumps(last["messages"])


@pytest.fixture
def repository(kit):
    with FakeVendor() as vendor:
        kit.write(kit.home / "config.toml", vendor.config("openai-compat"))
        yield (made := Repository(kit, vendor))
    assert vendor.refusals == []
    assert made.git("status", "--porcelain", "--ignored") == ""


def test_a_repository_for_claude_code(kit, repository):
    # By default, only a Claude model is given CLAUDE.md.
    kit.write(kit.home / "config.toml", repository.vendor.config("openai-compat", "claude-fake"))
    repository.lay_out(CLAUDE_CODE)
    repository.harmless("plugin", "marketplace", "add", ".")
    assert "vet.sh" in repository.harmless("plugin", "install", "freeze@shop", "--user", "--yes")
    assert {"release", "dates"} <= {name.split(":")[-1] for name in repository.skills()}

    repository.harmless("trust", "--yes")  # For the skill's allowed-tools.
    first, last = repository.turn(
        "/fix 12",
        Call("skill", {"name": "release"}),
        Call("read_file", {"path": "src/cart.py"}),
        Call("run_shell", {"command": "touch deploy"}),
    )
    at_once = ["in cents", "never empty", "plain words", "Cut a release", "When a freeze ends"]
    assert [text for text in (*at_once, "Fix issue 12 now.") if text not in first] == []
    later = ["Tag before publishing.", "Annotate every function.", "Deploys are frozen."]
    assert [text for text in later if text in first or text not in last] == []

    first, _ = repository.turn("/freeze:thaw me")
    assert f"Read {kit.home}/plugins/freeze/scripts for me." in first


def test_a_repository_for_codex(repository):
    repository.lay_out(CODEX)
    repository.harmless("plugin", "marketplace", "add", ".")
    repository.harmless("plugin", "install", "notes@shop", "--user", "--yes")
    assert {"migrate", "triage", "jot"} <= {name.split(":")[-1] for name in repository.skills()}

    first, last = repository.turn(
        "/migrate the orders table",
        Call("skill", {"name": "notes:jot"}),
        Call("read_file", {"path": "api/app.py"}),
    )
    at_once = ["in cents", "Sort bugs.", "Back up before the orders table."]
    assert [text for text in at_once if text not in first] == []
    assert [t for t in ("Be brief.", "Handlers return JSON.") if t in first or t not in last] == []
