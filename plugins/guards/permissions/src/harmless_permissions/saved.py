"""The rules that answering "always" has saved.

They are kept outside the project, so that one person's approvals are never committed for others,
and need no trust.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from harmless_hookspecs import Harness, Record
from harmless_plumbing import JsonFile


class _Saved(Record, frozen=True):
    version: Literal[1] = 1
    allow: tuple[str, ...] = ()


def saved_file(harness: Harness) -> Path:
    return harness.data_dir / "permissions" / f"{harness.project_key}.json"


def saved_rules(harness: Harness) -> tuple[str, ...]:
    return (_store(harness).read() or _Saved()).allow


def change_saved(harness: Harness, *, add: Iterable[str] = (), drop: str | None = None) -> None:
    with (store := _store(harness)).locked():
        rules = dict.fromkeys(rule for rule in (*saved_rules(harness), *add) if rule != drop)
        store.write(_Saved(allow=tuple(rules)))


def _store(harness: Harness) -> JsonFile[_Saved]:
    path = saved_file(harness)
    return JsonFile(path, _Saved, lock=path.with_name("lock"), advice="Mend or remove the file.")
