"""The `[hooks]` table, and the project's files that need trust."""

from harmless_hookspecs import Record

PROJECT_FILE = ".harmless/hooks.json"
SCRIPT_FOLDERS = (".claude/hooks", ".harmless/hooks")
# What scripts write beside themselves. Hooks never load this bytecode: see `processes`.
LEFTOVERS = ("**/__pycache__/*", "**/*.log", "**/*.jsonl", "logs/**/*.json", "logs/**/*.txt")


class HookSettings(Record, frozen=True):
    enabled: bool = True
    claude_settings: bool = True
