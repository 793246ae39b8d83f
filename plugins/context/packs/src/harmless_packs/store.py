"""Finding packs, and reading what is inside one and nothing else."""

import os
from pathlib import Path

from harmless_hookspecs import did_you_mean, is_inside
from harmless_plumbing import real_path

from .manifest import PackError, parse_manifest

MOST_CHARACTERS = 2_000_000
_MANIFEST = "PACK.md"


def pack_names(project: Path) -> list[str]:
    """The folders under `packs/` that have a manifest, sorted."""
    return sorted(_manifests(project))


def _manifests(project: Path) -> dict[str, Path]:
    # In reverse order PACK.md comes last, so it wins over a pack.md beside it.
    found = sorted(project.glob("packs/*/[Pp][Aa][Cc][Kk].[Mm][Dd]"), reverse=True)
    return {path.parent.name: path for path in found}


class Pack:
    def __init__(self, project: Path, name: str) -> None:
        manifests = _manifests(project)
        if name not in manifests:
            hint = did_you_mean(name, manifests) or f" A pack is packs/NAME/{_MANIFEST}."
            raise PackError(f"There is no pack named {name!r}.{hint}")
        self.name = name
        self._folder = os.path.realpath(manifests[name].parent)
        if not is_inside(self._folder, [os.path.realpath(project)]):
            raise PackError(f"packs/{name} leads out of the project. Copy the pack into it.")
        self.shown = f"packs/{name}/{manifests[name].name}"
        self.text = self.read(manifests[name].name)
        self.manifest = parse_manifest(self.text, self.shown)

    def locate(self, file: str) -> Path:
        path, shown = real_path(Path(self._folder, file)), f"packs/{self.name}/{file}"
        if not is_inside(path, [self._folder]):
            raise PackError(f"{shown} is a link that leads out of the pack. Copy the file into it.")
        if not os.path.isfile(path):
            raise PackError(f"{shown} is missing or is not a regular file. Check its name.")
        return path

    def read(self, file: str) -> str:
        shown = f"packs/{self.name}/{file}"
        try:
            with self.locate(file).open(encoding="utf-8-sig") as stream:
                text = stream.read(MOST_CHARACTERS + 1)
        except OSError as error:
            raise PackError(f"{shown} cannot be read: {error.strerror}.") from None
        except UnicodeDecodeError:
            raise PackError(f"{shown} is not UTF-8 text. Save it as UTF-8.") from None
        if "\0" in text:
            raise PackError(f"{shown} is binary or UTF-16. Save it as UTF-8.")
        if len(text) > MOST_CHARACTERS:
            raise PackError(f"{shown} has over {MOST_CHARACTERS:,} characters. Split it.")
        return text
