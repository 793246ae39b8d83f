"""The source of Harmless, packed on the host, so that a container needs no access to it."""

import io
import json
import re
import subprocess
import tarfile
import tempfile
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from urllib.parse import unquote, urlsplit

_NEEDED = "pyproject.toml README.md LICENSE docs scripts hookspecs harmless_core plugins"


def own_source() -> str:
    """What this copy of Harmless was installed from."""
    origin = {}
    with suppress(PackageNotFoundError):
        origin = json.loads(distribution("harmless").read_text("direct_url.json") or "{}")
    if "vcs_info" in origin:
        return f"git+{origin['url']}@{origin['vcs_info']['commit_id']}"
    if "dir_info" in origin:
        return unquote(urlsplit(origin["url"]).path)
    raise ValueError("Say where the source of Harmless is: --ak source=FOLDER or source=git+URL.")


@cache
def packed(source: str) -> bytes:
    """Cached, so that every trial of a job gets the same code."""
    if not source.startswith("git+"):
        return _pack(Path(source).expanduser())
    found = re.fullmatch(r"git\+(\w+://[^/]*/[^@]*)(?:@(.+))?", source)
    if not found:
        raise ValueError("A git source looks like git+https://HOST/PATH, with @REF if you like.")
    with tempfile.TemporaryDirectory() as folder:
        fetch = ["fetch", "--depth=1", "--", found[1], found[2] or "HEAD"]
        for words in ["init"], fetch, ["checkout", "FETCH_HEAD"]:
            done = subprocess.run(["git", *words], cwd=folder, capture_output=True, text=True)
            if done.returncode:
                raise ValueError(f"The source of Harmless was not fetched. {done.stderr.strip()}")
        return _pack(Path(folder))


def _pack(root: Path) -> bytes:
    if not (root / "harmless_core").is_dir():
        raise ValueError(f"{root} is no checkout of Harmless. Name one with --ak source=FOLDER.")
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for name in _NEEDED.split():
            archive.add(root / name, name, filter=_unless_private)
    return data.getvalue()


def _unless_private(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
    """Such as a `.env` or a `.venv`."""
    return None if Path(member.name).name.startswith((".", "__pycache__")) else member
