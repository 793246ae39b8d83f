"""Parses a script's outline."""

from functools import cache, lru_cache
from typing import NamedTuple

import tree_sitter
import tree_sitter_bash

from .syntax import MAX_DEPTH, Unreadable

MAX_OUTLINE = 20_000


class Node(NamedTuple):
    """A construct, a token, or (as `phrase`) a placeholder."""

    type: str
    end: int
    children: tuple["Node", ...] = ()
    phrase: int = -1


@cache
def _language() -> "tree_sitter.Language":
    return tree_sitter.Language(tree_sitter_bash.language())


@lru_cache(maxsize=256)
def parse(outline: str) -> Node:
    """Lines of the same shape share an outline, so most are parsed only once."""
    if outline == " _0":
        return Node("phrase", len(outline), phrase=0)
    if len(outline) > MAX_OUTLINE:
        raise Unreadable("it has too many commands")
    root = tree_sitter.Parser(_language()).parse(outline.encode() + b"\n").root_node
    if root.has_error:
        raise Unreadable("it is not valid shell syntax")
    return _convert(root, outline, 0)._replace(end=-1)


def _convert(node: "tree_sitter.Node", outline: str, depth: int) -> Node:
    if depth > 3 * MAX_DEPTH:
        raise Unreadable("it is nested too deeply")
    kind, end = node.type, node.end_byte
    if kind == "command" or (node.is_named and not node.child_count and kind != "program"):
        text = outline[node.start_byte : end].strip()
        if not (text[:1] == "_" and text[1:].isdigit()):
            raise Unreadable("it is not valid shell syntax")
        return Node("phrase", end, phrase=int(text[1:]))
    children = node.children
    # A long chain of `&&` is a deep tree, which is laid flat here.
    tail: list[tree_sitter.Node] = []
    while kind == "list" and children[0].type == "list":
        tail += reversed(children[1:])
        children = children[0].children
    children = [*children, *reversed(tail)]
    converted = [_convert(child, outline, depth + 1) for child in children]
    if kind == "pipeline":
        if any(child.type == "list" for child in converted):
            raise Unreadable("part of it is not understood")
        converted = [n for c in converted for n in (c.children if c.type == kind else (c,))]
    return Node(kind, end, tuple(converted))
