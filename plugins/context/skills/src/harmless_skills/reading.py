"""One skill or command, read from its file."""

import os
import re
from collections.abc import Callable
from typing import Any, TypeVar

from harmless_assets import (
    AssetError,
    Document,
    Source,
    boolean,
    check_keys,
    parse_definition,
    plain_key,
    read_disk_text,
    tool_list,
)
from harmless_hookspecs import Value, printable

T = TypeVar("T")

LONGEST_FILE = 60_000
LONGEST_DESCRIPTION = 500
_LIMITS = ("disallowed-tools", "disable-model-invocation")
_ALLOWING = ("allowed-tools", "tools")
"""Limits in our own folders. In other vendors' they approve, and have no effect."""
_OTHERS = ("name", "description", "when_to_use", "argument-hint", "arguments", "user-invocable")
_NOT_ASCII = re.compile(r"[^a-z0-9]+")


class Skill(Value, frozen=True):
    """A command is a skill of one file."""

    name: str
    description: str
    path: str
    source: Source
    aliases: tuple[str, ...] = ()
    """More names, each of which it has if no other skill does."""
    hint: str = ""
    arguments: tuple[str, ...] = ()
    for_model: bool = True
    for_user: bool = True
    allowed: tuple[str, ...] | None = None
    """Set only where it is a limit."""
    disallowed: tuple[str, ...] = ()
    linked: bool = False
    problem: str = ""

    @property
    def is_command(self) -> bool:
        return self.source.kind == "commands"


def slug(text: str) -> str:
    """A name in another script keeps its letters."""
    text = text.lower()
    return (_NOT_ASCII.sub("-", text).strip("-") or re.sub(r"\W+", "-", text))[:64].strip("-")


def read_document(path: str, source: Source) -> tuple[Document, bool]:
    text, cut = read_disk_text(path, LONGEST_FILE)
    limits = (*_LIMITS, *_ALLOWING) if source.ours else _LIMITS
    document = parse_definition(text, limits)
    check_keys(document.fields, limits, (*_OTHERS, *_ALLOWING))
    return document, cut


def read_skill(path: str, source: Source, linked: bool) -> Skill:
    document, _ = read_document(path, source)
    fields = {plain_key(key): value for key, value in document.fields.items()}

    def field(key: str, read: Callable[..., T], *default: object) -> T:
        try:
            return read(fields.get(plain_key(key), ""), *default)
        except AssetError as error:
            raise AssetError(f"its {key} {error}") from None

    described = f"{field('description', _text)} {field('when-to-use', _text)}".strip()
    if not (description := described or _first_paragraph(document.body)):
        raise AssetError("it is empty")
    given = field("name", _text) if source.kind == "skills" else ""
    name, *aliases = _names(path, source, given)
    renamed = f"its name {given!r:.80} is not lower-case words with hyphens, so it is /{name}"
    ignored = "only an agent has a sandbox, so its own limits nothing" * ("sandbox" in fields)
    return Skill(
        name,
        description[:LONGEST_DESCRIPTION],
        path,
        source,
        tuple(aliases),
        hint=field("argument-hint", _text)[:100],
        arguments=tuple(field("arguments", _names_of_arguments)),
        for_model=not field("disable-model-invocation", boolean, False),
        for_user=field("user-invocable", boolean, True),
        allowed=_allowed(fields) if source.ours else None,
        disallowed=tuple(field("disallowed-tools", tool_list)),
        linked=linked,
        problem=document.problem or ignored or (renamed if given != slug(given) else ""),
    )


def _names(path: str, source: Source, given: str) -> list[str]:
    folder, file = os.path.split(path)
    is_folder = file.lower() == "skill.md"
    own = slug(os.path.basename(folder) if is_folder else os.path.splitext(file)[0])
    if not (name := slug(given) or own):
        raise AssetError("it has no name with a letter or a digit in it")
    names = [name, own] if own else [name]
    if source.kind == "commands":
        above = os.path.dirname(folder) if is_folder else folder
        groups = above[len(str(source.folder.path)) :].split(os.sep)
        names.insert(0, ":".join([*filter(None, map(slug, groups)), name]))
    if source.codex:
        names.append(f"prompts:{name}")
    if bundle := slug(source.folder.bundle):
        names = [*(f"{bundle}:{other}" for other in names), *names]
    return list(dict.fromkeys(names))


def _allowed(fields: dict[str, Any]) -> tuple[str, ...] | None:
    if (key := next((key for key in _ALLOWING if plain_key(key) in fields), None)) is None:
        return None
    if (value := fields[plain_key(key)]) == "":
        raise AssetError(f"its {key} is blank; write [] for no tools, or remove it for all")
    try:
        return tuple(tool_list(value))
    except AssetError as error:
        raise AssetError(f"its {key} {error}") from None


def _names_of_arguments(value: object) -> list[str]:
    if isinstance(value, list):  # Some files describe each one in a map.
        value = [item.get("name", "") if isinstance(item, dict) else item for item in value]
    return tool_list(list(value) if isinstance(value, dict) else value)


def _text(value: object) -> str:
    """One line, safe to show. YAML takes `[draft]` for a list and `a: b` for a map."""
    if isinstance(value, list):
        value = " ".join(f"[{_text(item)}]" for item in value[:20] if isinstance(item, str))
    elif isinstance(value, dict):
        value = " ".join(f"{key}: {item}" for key, item in value.items() if isinstance(item, str))
    line = " ".join(str(value)[:2000].replace("\\n", " ").split())
    return line if line.isprintable() else printable(line)


def _first_paragraph(body: str) -> str:
    """A heading serves only if there is nothing else."""
    prose = re.sub(r"(?m)^(#+ .*|---+)$", "", body).strip()
    return _text(re.split(r"\n\s*\n", prose or body.strip().lstrip("# "), maxsplit=1)[0])
