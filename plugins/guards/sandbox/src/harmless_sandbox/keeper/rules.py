"""What a command may do to a path."""

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container
    from typing import Any

# What packages bring along is never run from where it lies.
PACKAGE_FOLDERS = ("node_modules", "site-packages")
GIT_SETTINGS = ("config", "config.worktree")
_GIT_POINTERS = ("commondir", "gitdir")
_GIT_NESTS = ("modules", "worktrees")


class Paths:
    def __init__(self, paths: list[str]) -> None:
        self._paths = set(paths)

    def cover(self, path: str, *, is_link: bool = False) -> bool:
        """A link in place of a folder would decide what lies under it."""
        under = f"{path}/"
        above = is_link and any(each.startswith(under) for each in self._paths)
        return above or bool(deepest(path, self._paths))


class Rules:
    def __init__(self, given: "dict[str, Any]") -> None:
        self.layers: dict[str, str] = given["layers"]
        self.stand_ins: dict[str, bytes] = given["stand_ins"]
        self.suspect_names = [re.compile(name, re.DOTALL) for name in given["suspect_names"]]
        self.proxy_port: int | None = given["proxy_port"]
        self.repositories: tuple[str, ...] = given["repositories"]
        self.protected, self.locked = Paths(given["protected"]), Paths(given["locked"])
        self._names: dict[str, list[list[str]]] = {}
        for name in given["names"]:
            self._names.setdefault(name.partition("/")[0], []).append(name.split("/"))
        self._patterns = [name.split("*") for name in given["names"] if "*" in name]

    def layer(self, path: str) -> tuple[str, str]:
        """The deepest entry at or above a path, and what it says."""
        entry = deepest(path, self.layers)
        return entry, self.layers.get(entry, "read")

    def role(self, path: str, root: str, *, is_link: bool = False) -> str | None:
        """The end of a path in the workspace, if that makes git or another program act on it."""
        parts = path[len(root) + 1 :].lower().split("/")
        if root in self.repositories:
            parts.insert(0, ".git")
        if ".git" in parts:
            return _role_in_git(parts[len(parts) - parts[::-1].index(".git") :], is_link)
        if path.endswith("/HEAD"):  # Git would take its folder for a repository, settings and all.
            return "head"
        for at, part in enumerate(parts):
            if part in PACKAGE_FOLDERS:
                return None
            for name in self._names.get(part, ()):
                given = parts[at : at + len(name)]
                if given == name or (is_link and given == name[: len(given)]):
                    return "/".join(parts[at:])
        for start, end in self._patterns:
            if parts[-1].endswith(end) and parts[-1].startswith(start):
                return parts[-1]
        return None


def deepest(path: str, entries: "Container[str]") -> str:
    """The deepest entry at or above a path, or else nothing."""
    while path and path not in entries:
        path = path[: path.rfind("/")]
    return path


def _role_in_git(parts: list[str], is_link: bool) -> str | None:
    """A submodule's name may hold slashes, so its files are known by their own names alone."""
    role = "/".join([".git", *parts])
    if not parts or (is_link and parts[0] in _GIT_NESTS):
        return role
    if parts[0] not in _GIT_NESTS:
        special = parts[0] in ("hooks", *GIT_SETTINGS, *_GIT_POINTERS)
        return role if special else None
    special = "hooks" in parts or parts[-1] in (*GIT_SETTINGS, *_GIT_POINTERS)
    return role if special else None
