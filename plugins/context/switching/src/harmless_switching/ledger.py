"""The account of each file and key of theirs: used or not, and why."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from harmless_assets import Foreign, claude_home, codex_home
from harmless_hookspecs import Harness, is_inside, printable

_UNREAD = "Harmless does not read it"
# Caches, logs and databases, which nobody wrote to have an effect.
_OWN_RECORDS = (
    r"\.(?!credentials).*|.*\.(sqlite|lock|log).*|.*(cache|locks|snapshots|backups|_id)|version.json"
    r"|tmp|log|debug|telemetry|statsig|session-env|file-history|ide|todos"
)
_REASONS = {
    ".credentials.json": "Anthropic keeps that login for its own programs",
    "auth.json": "to use it, run `harmless login openai-codex`",
    "keybindings.json": "Harmless has keys of its own; see /help",
    "workflows": "they are JavaScript, which Harmless does not run",
    "plugins": "a plugin in it counts if their settings enable it, and you have agreed",
    "hooks": "scripts, which run when a hook names them",
}


def name_of(harness: Harness, path: Path) -> str:
    for base, prefix in ((harness.project, ""), (Path.home().resolve(), "~/")):
        if is_inside(path, [base]) and not (base == Path.home().resolve() and not prefix):
            return printable(prefix + str(path.relative_to(base)))
    return printable(str(path))


async def accounts(harness: Harness, own: Sequence[Foreign]) -> list[Foreign]:
    """The plugin that uses a thing knows best what became of it, so its word is the last."""
    answers = await harness.hooks.lenient.collect("list_foreign", harness=harness)
    rows = {(row.path, row.key): row for answer in (own, *answers) for row in answer}
    above = {folder for path, _ in rows for folder in (path, *path.parents)}
    rest = [
        Foreign(path, "", False, _REASONS.get(path.name, _UNREAD))
        for path in _entries(harness)
        if path not in above and not re.fullmatch(_OWN_RECORDS, path.name)
    ]
    return sorted([*rows.values(), *rest], key=lambda row: (row.path, not row.used))


def grouped(harness: Harness, rows: Sequence[Foreign]) -> list[tuple[bool, str]]:
    """Lines, in which keys or neighbouring files with the same fate stand together."""
    groups: dict[tuple[Path, bool, str, bool], list[str]] = {}
    for row in rows:
        own_folder = row.path.name.upper() == "SKILL.MD"
        folder = row.path if row.key else row.path.parents[own_folder]
        name = row.key or str(row.path.relative_to(folder))
        groups.setdefault((folder, row.used, row.why, bool(row.key)), []).append(name)
    lines = []
    for (folder, used, why, has_keys), names in groups.items():
        if folder == harness.project and not has_keys:
            subject = ", ".join(names)
        elif has_keys or names[1:]:
            subject = f"{name_of(harness, folder)}{'' if has_keys else '/'}: {', '.join(names)}"
        else:
            subject = name_of(harness, folder / names[0])
        text = f"{subject} ({why.rstrip('.')})"
        lines.append((used, printable(harness.scrub(text))))
    return lines


def _entries(harness: Harness) -> Iterator[Path]:
    own = [harness.project / name for name in (".claude", ".codex") if harness.has_project]
    for folder in dict.fromkeys((claude_home(), codex_home(), *own)):
        _, folders, files = next(os.walk(folder), ("", [], []))
        filled = (name for name in folders if glob.glob("*", root_dir=folder / name))
        yield from (folder / name for name in (*filled, *files))
