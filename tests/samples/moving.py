"""Copying a data folder and its project to another place, with the paths that they hold."""

import sqlite3
from contextlib import closing
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote

from msgspec import msgpack

NOWHERE = Path("/sample")
"""Where the checked-in files say that they are."""


def unpack(release, kit):
    """Make a release's sample the kit's data folder and project."""
    move(release, kit.home.parent, NOWHERE, kit.home.parent)
    (kit.home.parent / "other").mkdir()
    # The plugin that it names is not installed here.
    (kit.home / "bundles/packages.json").rename(kit.home / "packages.json")


def move(source, target, old, new):
    """Copy `source` to `target`. What named the folder `old` names `new` in the copy."""
    pairs = list(zip(_spellings(old), _spellings(new), strict=True))

    def changed(value):
        if isinstance(value, dict):
            return {key: changed(each) for key, each in value.items()}
        if isinstance(value, list):
            return [changed(each) for each in value]
        for before, after in pairs:
            if isinstance(value, bytes):
                value = value.replace(before.encode(), after.encode())
            elif isinstance(value, str):
                value = value.replace(before, after)
        return value

    for file in filter(Path.is_file, source.rglob("*")):
        copy = target / changed(str(file.relative_to(source)))
        copy.parent.mkdir(parents=True, exist_ok=True)
        data = file.read_bytes()
        if "checkpoints" in file.parts and file.parent.name in ("turns", "snapshots"):
            data = msgpack.encode(changed(msgpack.decode(data)))
        elif file.suffix != ".db":
            data = changed(data)
        copy.write_bytes(data)
        copy.chmod(0o644)


def drop_stat_cache(database):
    """Undo's record of inodes and times means nothing on another disk."""
    with closing(sqlite3.connect(database, isolation_level=None)) as opened:
        opened.executescript("DELETE FROM listings; VACUUM")


def _spellings(folder):
    workspace = sha256(bytes(folder / "project")).hexdigest()[:16]
    return str(folder), quote(str(folder), safe=""), workspace
