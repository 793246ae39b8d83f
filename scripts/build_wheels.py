"""Build a release's wheels into a folder, by default `dist`.

`constraints.txt` beside them ties each of our names to its wheel, so that no index is asked for it.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from build import ProjectBuilder
from members import ROOT, members


def main(destination: Path) -> None:
    os.environ["HARMLESS_RELEASE"] = "1"
    for old in destination.glob("harmless*.whl"):
        old.unlink()
    print(ProjectBuilder(ROOT).build("wheel", destination))
    for member in members():
        # Each wheel must carry the licence, which the repository holds once.
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(shutil.copytree(member.folder, Path(folder, "member")))
            shutil.copy(ROOT / "LICENSE", copy)
            print(ProjectBuilder(copy).build("wheel", destination))
    wheels = sorted(destination.resolve().glob("harmless*.whl"))
    lines = (f"{w.name.partition('-')[0].replace('_', '-')} @ {w.as_uri()}\n" for w in wheels)
    (destination / "constraints.txt").write_text("".join(lines))


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else ROOT / "dist")
