"""Finding out what goes into the manifest. Only the first start after a change does this."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from email.parser import HeaderParser
from functools import cache
from pathlib import Path

import msgspec
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from harmless_hookspecs import replace

from .. import __version__
from .declarations import Declaration, Hook, declaration_of, listed
from .fixed import has_fixed_answer, has_fixed_hooks
from .manifest import Entry
from .stand_ins import RECORDED

_KERNEL = "harmless_core"
_OURS = re.compile(r"harmless(?:[-_.](?:core|hookspecs))?(?![\w.-]).*[<>=]", re.IGNORECASE)
_IMPORT = re.compile(rb"^[ \t]*(?:from|import) +(\w+)", re.MULTILINE)


def entries_in(folder: str) -> tuple[list[Entry], list[str]]:
    """Our entry points in one folder of the import path, and those of its files that may change.

    `importlib.metadata` would raise for one damaged package, and so hide the others.
    """
    first: dict[str, Path] = {}
    for info in sorted(Path(folder).glob("*.*-info"), reverse=True):
        first.setdefault(canonicalize_name(info.stem.partition("-")[0]), info)
    entries = [entry for name, info in sorted(first.items()) for entry in _entries(name, info)]
    return entries, [str(file) for file in Path(folder).glob("*.egg-info/entry_points.txt")]


def recorded(plugin: object) -> Declaration:
    """Its declaration with the answers that are the same every time."""
    if not has_fixed_hooks(plugin):
        return Declaration(varies=True)
    declaration = declaration_of(plugin)
    whole = replace(declaration, hooks=tuple(_answered(plugin, h) for h in declaration.hooks))
    return msgspec.json.decode(msgspec.json.encode(whole), type=Declaration)


def sources_of(module: str) -> dict[str, list[str]]:
    """By package, the files whose code can have a say in what a module declares."""
    loaded: dict[str, list[str]] = {}
    for name, found in list(sys.modules.items()):
        if isinstance(file := getattr(found, "__dict__", {}).get("__file__"), str):
            loaded.setdefault(name.partition(".")[0], []).append(file)
    packages = list(dict.fromkeys([module.partition(".")[0], _KERNEL]))
    for package in packages:
        imported = {name for file in loaded.get(package, ()) for name in _imports(file)}
        packages += [
            name
            for name in sorted(imported - {*packages, *sys.stdlib_module_names})
            if name in loaded and _may_be_edited(name, loaded[name])
        ]
    return {package: loaded.get(package, []) for package in packages}


def _answered(plugin: object, hook: Hook) -> Hook:
    function = getattr(plugin, hook.attribute)
    if hook.name not in RECORDED or not has_fixed_answer(function):
        return hook
    kind, stand_in = RECORDED[hook.name]
    items: list[object] = listed(function(*[None] * len(hook.arguments)), kind, hook.name)
    return replace(hook, answer=tuple(map(stand_in, items)))


def _entries(distribution: str, info: Path) -> Iterator[Entry]:
    group = ""
    for line in map(str.strip, _text(info / "entry_points.txt").splitlines()):
        if line.startswith("["):
            group = line.strip("[]")
        elif group.startswith("harmless") and "=" in line and not line.startswith(("#", ";")):
            name, _, value = map(str.strip, line.partition("="))
            about = HeaderParser().parsestr(_text(info / "METADATA") or _text(info / "PKG-INFO"))
            unfit = _unfitness(about.get_all("Requires-Dist", []))
            yield Entry(group, name, value, distribution, about["Version"], unfit)


def _text(file: Path) -> str:
    try:
        return file.read_text("utf-8", "replace")
    except OSError:
        return ""


def _unfitness(requirements: Iterable[str]) -> str:
    for line in filter(_OURS.match, requirements):
        try:
            need = Requirement(line)
        except InvalidRequirement:
            return f"Its requirement {line!r} is not valid."
        applies = need.marker is None or need.marker.evaluate({"extra": ""})
        if applies and not need.specifier.contains(__version__, prereleases=True):
            return f"It needs {need.name}{need.specifier}, and this is Harmless {__version__}."
    return ""


def _may_be_edited(name: str, files: Iterable[str]) -> bool:
    """Other libraries change by an install, which shows in their folder."""
    return name.startswith("harmless") or not all(f"-packages{os.sep}" in file for file in files)


@cache
def _imports(file: str) -> set[str]:
    source = Path(file).read_bytes() if file.endswith(".py") and os.path.isfile(file) else b""
    return {name.decode() for name in _IMPORT.findall(source)}
