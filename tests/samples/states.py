"""A value for each key that a plugin keeps in a session's log."""

from importlib import import_module
from pathlib import Path

from harmless_hookspecs import StateKey

ROOT = Path(__file__).parents[2]

_LIMIT = {"skill": "deploy", "allowed": ["read_file"], "disallowed": ["run_shell"]}
_HOOKS = {
    "name": "careful",
    "path": "/sample/SKILL.md",
    "digest": "0a1b",
    "hooks": {"PreToolUse": []},
    "project": False,
    "environment": {},
    "approved": True,
}
_CONFINED = {"folder": "/sample/project", "hidden": ["/sample/harmless"]}
_AGENT = {"name": "scout", "description": "Looks.", "instructions": "Read.", "max_steps": 9}
_SENT = {"model": "local/qwen", "effort": "low", "at": 1.5, "tokens": 900, "caches": True}

STATES = {
    "checks.used": True,
    "compaction.carried": 2,
    "compaction.changed": ["menu.txt"],
    "compaction.summary": "The menu was changed.",
    "compaction.windows": {"local/qwen": 8192},
    "computer.frame": {"screen": [1920, 1080], "shown": [1280, 720]},
    "core.cwd": "/sample/project",
    "core.effort": "high",
    "core.model": "scripted/other",
    "core.origin": ["0a1b", 900, 4],
    "core.project": "/sample/project",
    "core.title": "states",
    "core.tools": ["read_file"],
    "crew.compacted": True,
    "edit.warned": ["/sample/project/menu.txt"],
    "evals.bounds": _CONFINED,
    "hooks.after_compaction": "Run the tests.",
    "instructions.folders": ["/sample/project/docs"],
    "instructions.rules": ["/sample/project/.harmless/rules/python.md"],
    "media.refused.v1": {"local/qwen": ["3f2a"]},
    "monitor.started": 3,
    "openrouter.consented": ["openrouter"],
    "openrouter.fusion": {"model": "openrouter/fusion", "before": "local/qwen"},
    "packs.given": {"name": "app", "situation": "post-compaction"},
    "paths.visits": 1,
    "permissions.added": ["/sample/other"],
    "permissions.mode": "accept-edits",
    "plan.on": True,
    "plan.text": "1. Read the menu.",
    "prompt.git_at_start": {"/sample/project": "branch main, no changes"},
    "prompt.given": {"append": "Be brief."},
    "read.attached": {"/sample/project/menu.txt": [1, "3f2a"]},
    "reflect.pulse": True,
    "review.latest": {
        "subject": "HEAD",
        "findings": [{"severity": "high", "text": "No price.", "file": "menu.txt", "line": 1}],
        "number": 1,
    },
    "router.fumble": "Three calls failed.",
    "router.held": True,
    "router.move": {"tier": "reasoning", "origin": {"model": "local/qwen", "effort": "low"}},
    "sandbox.floor": "workspace-write",
    "sandbox.isolation": _CONFINED,
    "sandbox.level": "read-only",
    "schedule.reminders": [{"id": "r1", "prompt": "Look again.", "at": "2099-04-05T09:00:00Z"}],
    "scope.judge": "dev-review@starter",
    "scope.root": "/sample/project",
    "sessions.title_asked": True,
    "shell.directory": {"workspace": "/sample/project", "directory": "/sample/project/docs"},
    "shell.exports": {"MENU": {"value": "tea", "approved": True}},
    "shell.jobs_started": 2,
    "ship.drafted": ["3f2a", "Change the menu"],
    "skills.guards": [_HOOKS],
    "skills.handed": [_LIMIT],
    "skills.handed_hooks": [_HOOKS],
    "skills.hooks": [_HOOKS],
    "skills.loaded": [{"name": "deploy", "text": "Push.", "limit": _LIMIT, "by_user": True}],
    "styles.chosen": {"name": "terse", "text": "Be brief.", "description": "Few words."},
    "subagents.role": {"agent": _AGENT, "tools": ["read_file"]},
    "tasks.quiet": True,
    "tasks.started": {"3f2a": "local"},
    "todo.items": [{"id": "2", "content": "Bake.", "status": "in_progress", "depends": ["1"]}],
    "undo.enabled": False,
    "usage.compacted": [4, 350],
    "usage.ledger": {"last": _SENT, "breaks": [{"cause": "model", "times": 1, "tokens": 900}]},
    "worktree.origin": "/sample/project",
}


def stored_keys():
    """By name, every key in the source that outlives a process."""
    keys = {}
    for source in (*ROOT.glob("h*/src"), *ROOT.glob("plugins/*/*/src")):
        for file in source.rglob("*.py"):
            if b"= StateKey" in file.read_bytes():
                name = ".".join(file.relative_to(source).with_suffix("").parts)
                found = vars(import_module(name.removesuffix(".__init__"))).values()
                keys |= {key.name: key for key in found if isinstance(key, StateKey)}
    return {name: key for name, key in keys.items() if key.scope != "process"}
