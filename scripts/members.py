"""The distributions in this repository."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[1]


class Member(NamedTuple):
    folder: Path
    project: dict[str, Any]
    runs_with: set[str]
    """The packages that it has installed for their tools, hooks or speed, and never imports."""

    @property
    def package(self) -> str:
        return str(self.project["name"]).replace("-", "_")

    @property
    def plugins(self) -> list[str]:
        return list(self.project.get("entry-points", {}).get("harmless", ()))

    @property
    def needs(self) -> set[str]:
        """The packages of the members that it declares."""
        names = (re.split(r"[^\w-]", line)[0] for line in self.project["dependencies"])
        return {name.replace("-", "_") for name in names if name.startswith("harmless-")}


@cache
def members() -> list[Member]:
    workspace = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["uv"]["workspace"]
    return [
        _member(file)
        for pattern in workspace["members"]
        for file in sorted(ROOT.glob(f"{pattern}/pyproject.toml"))
    ]


def _member(file: Path) -> Member:
    data = tomllib.loads(file.read_text())
    names = data.get("tool", {}).get("harmless", {}).get("runs-with", ())
    return Member(file.parent, data["project"], {name.replace("-", "_") for name in names})
