"""The `[repomap]` table, what is kept about each file, and the cache that keeps it."""

import hashlib
import os
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta

from harmless_core import write_private
from harmless_hookspecs import Record, Session, Value
from harmless_plumbing import first_place

FEWEST_TOKENS, MOST_TOKENS = 100, 25_000
Tokens = Annotated[int, Meta(ge=FEWEST_TOKENS, le=MOST_TOKENS)]
# Raise it when the format changes, and when the same file would be outlined differently.
VERSION = 1


class RepomapSettings(Record, frozen=True):
    tokens: Tokens = 2000
    prompt: bool = False
    prompt_tokens: Tokens = 1000
    prompt_timeout: Annotated[float, Meta(gt=0, le=60)] = 2
    exclude: list[str] = []
    max_files: Annotated[int, Meta(ge=1)] = 20_000
    max_file_bytes: Annotated[int, Meta(ge=1, le=5_000_000)] = 500_000
    timeout: Annotated[float, Meta(gt=0, le=3600)] = 30


class Symbol(msgspec.Struct, frozen=True, array_like=True, gc=False):
    name: str
    line: int
    depth: int


class Entry(Value, frozen=True, omit_defaults=True):
    stamp: str
    """Differs once the file has changed."""
    skipped: str = ""
    """Why the file is not on the map."""
    language: str = ""
    symbols: list[Symbol] = []
    imports: list[str] = []
    """Words that rank other files. They are never shown."""


class _Stored(Value, frozen=True):
    version: int
    files: dict[str, Entry]


def project_folder(session: Session) -> Path:
    return session.harness.data_dir / "repomap" / session.harness.project_key


def cache_path(session: Session) -> Path:
    """One for each working folder, since a session may move to a worktree."""
    folder = first_place(session.harness, session.cwd)
    digest = hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]
    return project_folder(session) / f"{digest}.json"


def load(path: Path) -> dict[str, Entry] | None:
    """None if it is missing, damaged or of another version."""
    try:
        stored = msgspec.json.decode(path.read_bytes(), type=_Stored)
    except (OSError, ValueError, msgspec.DecodeError):
        return None
    return stored.files if stored.version == VERSION else None


def save(path: Path, files: dict[str, Entry]) -> None:
    """Needs no lock: the file is replaced whole, and each reader checks every entry's stamp."""
    write_private(path, msgspec.json.encode(_Stored(VERSION, files)))
