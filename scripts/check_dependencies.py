"""Check that each member declares every distribution that it imports, and no other.

What it needs without importing it goes in `runs-with`, in its `[tool.harmless]` table.
"""

import ast
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from importlib.metadata import packages_distributions
from pathlib import Path

from members import ROOT, Member, members

_BROUGHT_BY_THE_KERNEL = "harmless-hookspecs"


def names(requirements: Iterable[str]) -> set[str]:
    return {re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", r)[0]).lower() for r in requirements}


def imported(folder: Path) -> set[str]:
    found = set()
    for file in folder.glob("src/**/*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                found |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                found.add(node.module)
    return {name.partition(".")[0] for name in found} - sys.stdlib_module_names


def faults(member: Member, providers: Mapping[str, list[str]]) -> Iterator[str]:
    """`providers` gives the distributions that hold each top-level module."""
    extras = member.project.get("optional-dependencies", {}).values()
    declared = names([*member.project["dependencies"], *(r for extra in extras for r in extra)])
    used = set()
    for module in sorted(imported(member.folder) - {member.package}):
        wanted = names(providers.get(module, [module]))
        used |= wanted
        if not wanted & declared and wanted != {_BROUGHT_BY_THE_KERNEL}:
            yield f"imports {module}, so add {min(wanted)} to its dependencies"
    for name in sorted(declared - used - names(member.runs_with) - {"harmless-core"}):
        yield f"declares {name}, which it does not import. Drop it, or list it in runs-with"


def main() -> int:
    providers = packages_distributions()
    lines = [
        f"{member.folder.relative_to(ROOT)} {fault}"
        for member in members()
        for fault in faults(member, providers)
    ]
    print("\n".join(lines) or "Each member declares what it imports.")
    return bool(lines)


if __name__ == "__main__":
    sys.exit(main())
