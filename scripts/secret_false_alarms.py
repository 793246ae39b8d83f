"""Lists what the secrets plugin would mask in every version of every text file of repositories.

python scripts/secret_false_alarms.py CLONE...
"""

import subprocess
import sys
from collections.abc import Iterator

from harmless_secrets.teaching import find_unknown


def versions(clone: str) -> Iterator[tuple[str, str]]:
    git = "git", "-C", clone
    listing = "rev-list", "--objects", "--filter=object:type=blob", "--filter-provided-objects"
    names = subprocess.check_output([*git, *listing, "HEAD"])
    form = "--batch=%(objectsize) %(rest)"
    data = subprocess.check_output([*git, "cat-file", form], input=names)
    at = 0
    while at < len(data):
        start = data.index(b"\n", at) + 1
        size, _, path = data[at : start - 1].partition(b" ")
        content, at = data[start : start + int(size)], start + int(size) + 1
        if b"\0" not in content:
            yield path.decode(), content.decode(errors="replace")


def main(clones: list[str]) -> None:
    for clone in clones:
        lines: set[str] = set()
        alarms: dict[str, str] = {}
        for path, text in versions(clone):
            lines.update(text.split("\n"))
            for start, _, _ in find_unknown(text):
                line = text[text.rfind("\n", 0, start) + 1 :].partition("\n")[0]
                alarms.setdefault(line, path)
        print(f"{clone}: {len(alarms)} of {len(lines):,} distinct lines have a mask")
        for line, path in alarms.items():
            print(f"  {path}: {line.strip()[:160]}")


if __name__ == "__main__":
    main(sys.argv[1:])
