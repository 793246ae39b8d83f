"""The first syntax error in a program.

Every parser lags behind its language, so an error counts only if a second test agrees.
"""

import ast
import os
import re
import shutil
import subprocess
import warnings
from collections import Counter
from collections.abc import Iterator
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node

_PAIRS = {"(": ")", "[": "]", "{": "}"}
_SPELLINGS = {"${": "{", "\\{": "{"}
_LONGEST_WAIT = 2
# What Python has gained since its grammar's release: lazy imports, and defaults of type parameters.
_NEWEST_PYTHON = (
    r"(?m)(^[ \t]*)lazy (?=import |from )"
    r"|(\b(?:class|def|type) +\w+)\[(?:[^][]|\[(?:[^][]|\[[^][]*+\])*+\])*+\]"
)


def python(text: str) -> str | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(text)
    except SyntaxError as error:
        own = f"at line {error.lineno}: {error.msg}"
        if isinstance(error, IndentationError):
            return own
        # The grammar knows later versions of Python than this one.
        older = re.sub(_NEWEST_PYTHON, _without_novelty, text)
        if (root := _parse("python", older)).has_error:
            earliest = next(_errors(root), root).start_point.row
            return own if earliest <= (error.lineno or 0) else _place(root)
    return None


def _without_novelty(found: re.Match[str]) -> str:
    lines = "\n" * found[0].count("\n")
    return f"{found[2]}[T{lines}]" if found[2] else found[1]


def shell(text: str) -> str | None:
    bash = shutil.which("bash") or ""
    if not (_parse("bash", text).has_error and os.path.isabs(bash)):
        return None
    try:
        done = subprocess.run(
            [bash, "--norc", "-O", "extglob", "-n"],  # -n reads the script, and runs none of it.
            input=text.encode(),
            capture_output=True,
            env={},
            timeout=_LONGEST_WAIT,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    said = done.stderr.decode(errors="replace").partition("\n")[0].partition(": line ")[2]
    return f"at line {said}" if done.returncode and said else None


def brackets(language: str, text: str) -> str | None:
    """Syntax that is only too new for the grammar still closes each bracket that it opens."""
    if not (root := _parse(language, text)).has_error:
        return None
    counts = Counter(_SPELLINGS.get(token, token) for token in _tokens(root))
    for opening, closing in _PAIRS.items():
        surplus = counts[opening] - counts[closing]
        # After an error the grammar may misread strings and comments, so plain counting must agree.
        if surplus * (text.count(opening) - text.count(closing)) > 0:
            more, fewer = (opening, closing) if surplus > 0 else (closing, opening)
            return f"{_place(root)}: it has more {more} than {fewer}"
    return None


def _parse(language: str, text: str) -> "Node":
    library = import_module("tree_sitter")
    if language in ("typescript", "tsx"):
        grammar = getattr(import_module("tree_sitter_typescript"), f"language_{language}")
    else:
        grammar = import_module(f"tree_sitter_{language}").language
    root: Node = library.Parser(library.Language(grammar())).parse(text.encode()).root_node
    return root


def _place(root: "Node") -> str:
    first = next(_errors(root), root)
    start, end = first.start_point.row + 1, first.end_point.row + 1
    return f"near line {start}" if end - start < 2 else f"somewhere in lines {start}-{end}"


def _errors(root: "Node") -> Iterator["Node"]:
    waiting = [root]
    while waiting:
        if (node := waiting.pop()).is_error or node.is_missing:
            yield node
        waiting += [child for child in reversed(node.children) if child.has_error]


def _tokens(root: "Node") -> Iterator[str]:
    """Those in and beside the errors. What parsed is balanced already."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if node.has_error and node.child_count:
            waiting += node.children
        elif not (node.is_missing or node.is_named):
            yield node.type
