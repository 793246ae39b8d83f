"""The intent of a project, its missions and their slices, and the files that hold them."""

import os
import re
from pathlib import Path

from harmless_assets import AssetError, read_whole_text
from harmless_core import write_whole
from harmless_hookspecs import ConfigError, HarmlessError, Value, did_you_mean, is_inside
from harmless_plumbing import Lock, composed, is_name, twin_of

SPEC, JUDGMENTS = "SPEC.md", "judgments.json"
MOST_CHARACTERS = 4_000_000
_LONGEST_NAME = 100
_SECONDS_TO_WAIT = 30
_INTENT = re.compile(r"\s*#[ \t]+intent[ \t]*\n", re.IGNORECASE)
_SPECIFICATION = re.compile(r"^[ \t]*#[ \t]+specification[ \t]*$", re.IGNORECASE | re.MULTILINE)


def _is_usable(name: str) -> bool:
    return len(name) <= _LONGEST_NAME and is_name(name)


def checked_name(kind: str, name: str) -> str:
    if not _is_usable(name := composed(name)):
        raise ConfigError(
            f"{name!r:.110} cannot name a {kind}. "
            "Use up to 100 letters and digits, with _, - or dots among them."
        )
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
    return sorted(filter(_is_usable, map(composed, names)))


def proofs_in(folder: Path) -> list[str]:
    names = (path.stem for path in folder.glob("proof/*.md") if path.is_file())
    return sorted(filter(_is_usable, map(composed, names)))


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


def create(root: Path, path: Path, text: str, folder: Path | None = None) -> Path:
    """The new name is that of the `folder` of a mission or a slice, or else the file's."""
    named = folder or path
    with locked(root):
        if twin := twin_of(named.name, (each.name for each in named.parent.glob("*"))):
            raise HarmlessError(
                f"{named.name} differs only in case from {named.with_name(twin)}, and on macOS "
                "they would be one. Use another name."
            )
        if os.path.lexists(path):
            raise HarmlessError(
                f"{path} exists, and is never overwritten. Edit it, or use another name."
            )
        write_whole(confined(root, path), text.encode())
    return path


def locked(root: Path) -> Lock:
    """The lock is on the folder itself, so that no lock file is left in the repository."""
    return Lock(root, wait=_SECONDS_TO_WAIT, folder=True)


class Slice(Value, frozen=True):
    mission: str
    name: str
    project_intent: str
    mission_intent: str
    intent: str
    items: tuple[str, ...]
    """The first is item 1."""


def add_project(root: Path, intent: str) -> Path:
    return create(root, root / SPEC, _section("Intent", intent))


def add_mission(root: Path, name: str, intent: str) -> Path:
    folder = mission_folder(root, name)
    _project_intent(root)
    return create(root, folder / SPEC, _section("Intent", intent), folder)


def add_slice(root: Path, mission: str, name: str, intent: str, specification: str) -> Path:
    folder = slice_folder(root, mission, name)
    _project_intent(root)
    _mission_intent(root, mission)
    text = f"{_section('Intent', intent)}\n{_section('Specification', specification)}"
    return create(root, folder / SPEC, text, folder)


def read_slice(root: Path, mission: str, name: str) -> Slice:
    folder = slice_folder(root, mission, name)
    above = _project_intent(root), _mission_intent(root, mission)
    path = _existing("slice", folder)
    intent, *rest = _parts(root, path)
    items = [line.strip() for part in rest for line in part.split("\n") if line.strip()]
    if len(rest) != 1 or not items:
        raise HarmlessError(f"{path} needs one `# Specification`, then an item on each line.")
    return Slice(mission, name, *above, intent, tuple(items))


def list_slices(root: Path, mission: str | None = None) -> list[tuple[str, str]]:
    """Each as its mission and its name."""
    if mission is not None:
        _mission_intent(root, mission)
    missions = [mission] if mission else specified_in(root / "missions")
    return [(m, name) for m in missions for name in specified_in(root / "missions" / m / "slices")]


def _section(heading: str, text: str) -> str:
    text = checked_text(heading.lower(), text).strip()
    if _SPECIFICATION.search(text):
        raise ConfigError(f"The {heading.lower()} has a `# Specification` line. Leave it out.")
    return f"# {heading}\n\n{text}\n"


def _project_intent(root: Path) -> str:
    if not (root / SPEC).exists():
        raise HarmlessError(f"{root} has no {SPEC}. Write one with `harmless scope project`.")
    return _only_intent(root, root / SPEC)


def _mission_intent(root: Path, mission: str) -> str:
    return _only_intent(root, _existing("mission", mission_folder(root, mission)))


def _existing(kind: str, folder: Path) -> Path:
    if not (folder / SPEC).exists():
        hint = did_you_mean(folder.name, specified_in(folder.parent))
        raise ConfigError(
            f"There is no {kind} {folder.name!r}.{hint} `harmless scope {kind}` adds one."
        )
    return folder / SPEC


def _only_intent(root: Path, path: Path) -> str:
    intent, *rest = _parts(root, path)
    if rest:
        raise HarmlessError(f"{path} has a `# Specification`. Move that to a slice.")
    return intent


def _parts(root: Path, path: Path) -> list[str]:
    """The intent, and what follows each `# Specification`."""
    text = read_file(confined(root, path))
    heading = _INTENT.match(text)
    parts = [
        part.strip() for part in _SPECIFICATION.split(text[heading.end() :] if heading else "")
    ]
    if not parts[0]:
        raise HarmlessError(f"{path} must start with `# Intent` and some text. Edit it.")
    return parts
