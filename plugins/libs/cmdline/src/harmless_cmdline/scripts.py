"""The files that a line runs as code, and those that they run in turn."""

import os
import re
from collections.abc import Iterator, Mapping
from itertools import pairwise
from string import Template

from .findings import Command
from .spellings import INTERPRETER, SHELL
from .walker import analyse

_MOST_SCRIPTS = 200
_LARGEST = 200_000
_INLINE = ("-c", "-e", "--eval", "-p", "--print")
_VALUED = ("-W", "-X", "-o", "-O", "-I")
_PRELOADS = ("-r", "--require", "--import", "--loader")
_TAKE_A_FILE = ("awk", "gawk", "sed", "jq", "make")
_RECIPES = {
    "make": ("GNUmakefile", "makefile", "Makefile"),
    "just": ("justfile", "Justfile", ".justfile"),
    **dict.fromkeys(("npm", "pnpm", "yarn"), ("package.json",)),
}
_AFTER_EXPANSION = re.compile(r".*(?:[)}`]|\$\w+)/([^$`()]+)", re.DOTALL)
_SEARCH_PATH = re.compile(r"\bPATH=([^\s;&|\0]+)")
_PYTHON_IMPORT = re.compile(r"\b(?:from\s+\.?(\w+)|import\s+([\w, ]+))")
_SCRIPT_IMPORT = re.compile(r"""\b(?:from|import|require)\W{1,3}["'](\.\.?/[^"'\0]+)["']""")


def scripts_run(line: str, cwd: str, variables: Mapping[str, str], recipes: bool) -> list[str]:
    found: dict[str, None] = {}
    waiting = list(_of_line(line, cwd, cwd, variables, recipes))
    while waiting and len(found) < _MOST_SCRIPTS:
        if (path := os.path.normpath(waiting.pop(0))) not in found:
            found[path] = None
            waiting += _of_file(path, cwd, variables, recipes)
    return list(found)


def _of_file(path: str, cwd: str, variables: Mapping[str, str], recipes: bool) -> Iterator[str]:
    if os.path.isdir(path):
        yield from _existing([path], ["__main__.py", "index.js", "package.json"])
    if not (os.path.isfile(path) and os.access(path, os.R_OK)) or os.path.getsize(path) > _LARGEST:
        return
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        text = file.read()
    folder = os.path.dirname(os.path.realpath(path))
    first = text.partition("\n")[0] if text.startswith("#!") else ""
    if path.endswith(".py") or "python" in first:
        yield from _modules(text, folder)
    elif path.endswith((".js", ".mjs", ".cjs", ".ts")) or "node" in first:
        names = [n + end for n in _SCRIPT_IMPORT.findall(text) for end in ("", ".js", ".ts")]
        yield from _existing([folder], names)
    elif re.search(rf"\b{SHELL}\b", first) or not (first or "\0" in text or _is_recipe(path)):
        yield from _of_line(text, cwd, folder, variables, recipes)


def _is_recipe(path: str) -> bool:
    return any(os.path.basename(path) in names for names in _RECIPES.values())


def _of_line(
    line: str, cwd: str, folder: str, variables: Mapping[str, str], recipes: bool
) -> Iterator[str]:
    """`folder` is that of the script which holds the line."""
    found = analyse(line, cwd, variables)
    if fed := [command for command in found.commands if _takes_code_from_the_line(command)]:
        read = (*found.redirects, *(a for command in found.commands for a in command.accesses))
        yield from (a.path for a in read if a.kind == "read" and os.path.isfile(a.path))
    if any((command.program or "").startswith("python") for command in fed):
        yield from _modules(line, cwd)
    searched = [
        os.path.join(cwd, Template(place).safe_substitute(variables))
        for value in _SEARCH_PATH.findall(line)
        for place in value.replace('"', "").split(":")
    ]
    for command in found.commands:
        yield from _existing(searched, list(command.words[:1]))
        starts = [command.cwd] if command.cwd else [folder, cwd]
        for at in _positions(command):
            word = command.words[at]
            if at not in command.unknown:
                if command.cwd or os.path.isabs(word):
                    yield os.path.join(starts[0], word)
                else:
                    yield from _existing(starts, [word])
            # As in "$(dirname "$0")/lib.sh" and "$ROOT/check.sh".
            elif tail := _AFTER_EXPANSION.fullmatch(word.replace('"', "")):
                yield from _existing([folder, cwd], [tail[1]])
        for start in starts:
            yield from _implied(command, start, recipes)


def _takes_code_from_the_line(command: Command) -> bool:
    """As in `sh < a.sh`, `cat a.py | python3 -` and `eval "$(cat a.sh)"`."""
    program, words = command.program or "", command.words
    if program != "eval" and not INTERPRETER.fullmatch(program):
        return False
    code = [at for at in range(1, len(words)) if not words[at].startswith("-")][:1]
    is_computed = any(at in command.unknown and words[at].rstrip('"')[-1:] in ")`" for at in code)
    return is_computed or not code or words[1] == "-"


def _positions(command: Command) -> Iterator[int]:
    """Which of a command's words name code."""
    words, program = command.words, command.program or ""
    # `uv run check.py` needs no slash.
    if "/" in words[0] or words[0].endswith(".py"):
        yield 0
    if program in _TAKE_A_FILE:
        yield from (at for at in range(2, len(words)) if words[at - 1] in ("-f", "--file"))
    if not INTERPRETER.fullmatch(program):
        return
    for at, word in enumerate(words[1:], 1):
        if word in (*_INLINE, "-m") and not (word == "-e" and re.fullmatch(SHELL, program)):
            return
        if re.fullmatch(r"-[a-z]*c", word):
            return
        if words[at - 1] in _PRELOADS:
            yield at
        elif not (word.startswith("-") or word == "run" or words[at - 1] in _VALUED):
            yield at
            return


def _implied(command: Command, cwd: str, recipes: bool) -> Iterator[str]:
    """What a program takes from the folder that it runs in, unasked."""
    program, words = command.program or "", command.words
    if recipes:
        yield from _existing([cwd], list(_RECIPES.get(program, ())))
    if program in ("npx", "bunx", "pnpx") and recipes:
        yield from _existing([f"{cwd}/node_modules/.bin"], [w for w in words[1:] if "/" not in w])
    if not program.startswith(("python", "pypy")) or {"-I", "-P"} & set(words):
        return
    for option, value in pairwise(words):
        if option == "-c":
            yield from _modules(value, cwd)
        elif option == "-m":
            name, top = value.replace(".", "/"), value.partition(".")[0]
            inside = [f"{name}.py", f"{name}/__main__.py", f"{top}.py", f"{top}/__init__.py"]
            yield from _existing([cwd], inside)


def _modules(code: str, folder: str) -> Iterator[str]:
    names = [
        name for pair in _PYTHON_IMPORT.findall(code) for name in re.findall(r"\w+", ",".join(pair))
    ]
    return _existing([folder], [name + end for name in names for end in (".py", "/__init__.py")])


def _existing(folders: list[str], names: list[str]) -> Iterator[str]:
    return filter(os.path.isfile, (os.path.join(f, name) for f in folders for name in names))
