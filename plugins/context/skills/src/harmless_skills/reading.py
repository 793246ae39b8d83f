"""One skill or command, read from its file."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from harmless_assets import (
    AssetError,
    Document,
    Source,
    boolean,
    check_keys,
    parse_definition,
    parse_document,
    plain_key,
    read_disk_text,
    tool_list,
)
from harmless_hookspecs import Value, printable

T = TypeVar("T")

LONGEST_FILE = 60_000
"""What a listing reads of a file, and the most that `learn_skill` writes."""
LONGEST_DESCRIPTION = 1536
_LONGEST_WHOLE = 1_000_000
GUARDS = ("PreToolUse", "PermissionRequest", "UserPromptSubmit")
BUILT_IN_FOLDER = Path(__file__).parent / "commands"
_LIMITS = ("disallowed-tools", "disable-model-invocation")
_ALLOWING = ("allowed-tools", "tools")
"""Limits in our own folders. In other vendors' they approve in advance."""
_OTHERS = ("name", "description", "when_to_use", "argument-hint", "arguments", "user-invocable")
_USED = {plain_key(key) for key in (*_LIMITS, *_OTHERS, "allowed-tools", "hooks")}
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
    approves: tuple[str, ...] = ()
    """Its `allowed-tools`, where they are no limit."""
    hooks: dict[str, Any] = {}
    ignored: tuple[str, ...] = ()
    """The fields that Harmless does nothing with."""

    @property
    def guards(self) -> bool:
        return any(event in self.hooks for event in GUARDS)

    @property
    def is_command(self) -> bool:
        return self.source.kind == "commands"


def slug(text: str) -> str:
    """A name in another script keeps its letters."""
    text = text.lower()
    return (_NOT_ASCII.sub("-", text).strip("-") or re.sub(r"\W+", "-", text))[:64].strip("-")


def whole_text(path: str) -> tuple[str, bool]:
    """And whether it is cut, for being longer than any window."""
    return read_disk_text(path, _LONGEST_WHOLE)


def document_of(text: str, source: Source) -> Document:
    if source.folder.path == BUILT_IN_FOLDER:  # Every start reads it, and the checks are slow.
        return parse_document(text)
    limits = (*_LIMITS, *_ALLOWING) if source.ours else _LIMITS
    document = parse_definition(text, (*limits, "hooks"))
    check_keys(document.fields, limits, (*_OTHERS, *_ALLOWING))
    return document


def body_of(skill: Skill) -> str:
    return document_of(whole_text(skill.path)[0], skill.source).body


def hooks_in(text: str, document: Document | None = None) -> dict[str, Any]:
    """A fault elsewhere in the frontmatter does not lose them. One of their own raises."""
    document = document or parse_definition(text, ("hooks",))
    head = text[: len(text) - len(document.body)]
    for key, value in document.fields.items():
        if key != "hooks" and isinstance(value, dict) and any(e in value for e in GUARDS):
            raise AssetError(f"its field {key!r:.60} holds hooks; name it hooks")
    if document.problem and (block := re.search(r"(?im)^hooks *:.*\n(?:(?:[ \t#].*)?\n)*", head)):
        document = parse_document(f"---\n{block[0]}---\n")
        if document.problem:
            raise AssetError("its hooks are not valid YAML, so they would not run; mend them")
    hooks = document.fields.get("hooks") or {}
    if any(event.lower() in document.fields for event in GUARDS) or not isinstance(hooks, dict):
        raise AssetError("its hooks must be a map of events, indented under `hooks:`")
    return hooks


def read_skill(path: str, source: Source, linked: bool) -> Skill:
    return parse_skill(read_disk_text(path, LONGEST_FILE)[0], path, source, linked)[0]


def parse_skill(text: str, path: str, source: Source, linked: bool) -> tuple[Skill, str]:
    """With its body."""
    document = document_of(text, source)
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
    used = _USED | {"tools"} if source.ours else _USED
    skill = Skill(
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
        approves=() if source.ours else _approved(fields.get("allowedtools", "")),
        hooks=hooks_in(text, document),
        ignored=tuple(_text(key) for key in document.fields if plain_key(key) not in used),
    )
    return skill, document.body


def _approved(value: object) -> tuple[str, ...]:
    """Approving less does no harm, so what is not text is kept as an item that is no rule."""
    try:
        return tuple(tool_list(value))
    except AssetError:
        items = value if isinstance(value, list) else [value]
        return tuple(item if isinstance(item, str) else str(item)[:200] for item in items)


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
    line = " ".join(str(value)[:4000].replace("\\n", " ").split())
    return line if line.isprintable() else printable(line)


def _first_paragraph(body: str) -> str:
    """A heading serves only if there is nothing else."""
    prose = re.sub(r"(?m)^(#+ .*|---+)$", "", body).strip()
    return _text(re.split(r"\n\s*\n", prose or body.strip().lstrip("# "), maxsplit=1)[0])
