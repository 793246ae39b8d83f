"""The files as they will be once the actions planned so far are done."""

import os

from msgspec import Struct

from .records import Change, Entry
from .scanning import Scanner


class _Node(Struct):
    real: bytes | None
    """Where it is on disk now."""
    entry: Entry | None = None
    known: bool = False
    inside: "dict[bytes, _Node]" = {}


class View:
    def __init__(self, scanner: Scanner) -> None:
        self._scanner, self._root = scanner, _Node(b"")

    def real(self, path: bytes) -> bytes | None:
        return self._node(path).real

    def entry(self, path: bytes) -> Entry | None:
        node = self._node(path)
        if not node.known and node.real is not None:
            node.entry, node.known = self._scanner.single(node.real or b"/"), True
        return node.entry

    def exists(self, path: bytes) -> bool:
        """It reads no content."""
        node = self._node(path)
        if node.known or not node.real:
            return node.entry is not None
        return self._scanner.is_reached(node.real) and os.path.lexists(node.real)

    def names(self, path: bytes) -> list[bytes]:
        node = self._node(path)
        listed = node.real and os.path.isdir(node.real) and os.access(node.real, os.R_OK)
        names = {*node.inside, *(os.listdir(node.real) if node.real and listed else ())}
        return [name for name in names if self.exists(path + b"/" + name)]

    def do(self, action: Change) -> None:
        node = self._node(action.path)
        if action.to:
            self._put(action.path, _Node(None))
            self._put(action.to, node)
        else:
            node.entry, node.known = action.after, True

    def _put(self, path: bytes, node: _Node) -> None:
        folder, name = os.path.split(path)
        self._node(folder).inside[name] = node

    def _node(self, path: bytes) -> _Node:
        node = self._root
        for name in filter(None, path.split(b"/")):
            if name not in node.inside:
                node.inside[name] = _Node(None if node.real is None else node.real + b"/" + name)
            node = node.inside[name]
        return node
