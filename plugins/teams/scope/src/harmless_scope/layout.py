"""Where the files are, and reading and writing them."""

import os
import re
from pathlib import Path

from harmless_assets import AssetError, read_whole_text
from harmless_core import write_whole
from harmless_hookspecs import ConfigError, HarmlessError, is_inside
from harmless_plumbing import Lock

SPEC, JUDGMENTS = "SPEC.md", "judgments.json"
MOST_CHARACTERS = 4_000_000
_NAME = re.compile("[A-Za-z0-9]{1,100}")
_SECONDS_TO_WAIT = 30


def checked_name(kind: str, name: str) -> str:
    if not _NAME.fullmatch(name):
        raise ConfigError(f"{name!r:.110} cannot name a {kind}. Use up to 100 letters and digits.")
    return name


def mission_folder(root: Path, mission: str) -> Path:
    return root / "missions" / checked_name("mission", mission)


def slice_folder(root: Path, mission: str, name: str) -> Path:
    return mission_folder(root, mission) / "slices" / checked_name("slice", name)


def proof_file(folder: Path, name: str) -> Path:
    return folder / "proof" / f"{checked_name('proof', name)}.md"


def specified_in(folder: Path) -> list[str]:
    """The names of the missions or the slices in a folder."""
    names = (path.parent.name for path in folder.glob(f"*/{SPEC}"))
    return sorted(filter(_NAME.fullmatch, names))


def proofs_in(folder: Path) -> list[str]:
    names = (path.stem for path in folder.glob("proof/*.md") if path.is_file())
    return sorted(filter(_NAME.fullmatch, names))


def checked_text(kind: str, text: str) -> str:
    if len(text) > MOST_CHARACTERS // 4:
        raise ConfigError(f"The {kind} is over the limit of {MOST_CHARACTERS // 4:,} characters.")
    if re.search("[\0\ud800-\udfff]", text):
        raise ConfigError(f"The {kind} is not text. Give it as UTF-8.")
    if not text.strip():
        raise ConfigError(f"The {kind} is blank. Give it some text.")
    return re.sub("\r\n?", "\n", text)


def read_file(path: Path) -> str:
    try:
        return read_whole_text(path, MOST_CHARACTERS)
    except AssetError as error:
        raise HarmlessError(f"{path}: {error}.") from None


def confined(root: Path, path: Path) -> Path:
    """A cloned repository may hold links to anywhere."""
    if not is_inside(os.path.realpath(path), [root.resolve()]):
        raise HarmlessError(f"{path} leads out of the project through a link. Remove the link.")
    return path


def create(root: Path, path: Path, text: str) -> Path:
    with locked(root):
        if os.path.lexists(path):
            raise HarmlessError(
                f"{path} exists, and is never overwritten. Edit it, or use another name."
            )
        write_whole(confined(root, path), text.encode())
    return path


def locked(root: Path) -> Lock:
    """The lock is on the folder itself, so that no lock file is left in the repository."""
    return Lock(root, wait=_SECONDS_TO_WAIT, folder=True)
