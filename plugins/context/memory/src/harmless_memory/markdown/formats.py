"""Notes and topics as text."""

import hashlib
import json
import re
from datetime import UTC, datetime
from pathlib import PurePath

from harmless_assets import AssetError, parse_document, string_list
from harmless_hookspecs import MemoryNote, MemoryScope, one_line, replace
from harmless_plumbing import timestamp

from ..words import is_profile, tag_list

VERSION = 1
# A note inside a topic. The comments do not show in rendered Markdown.
_BLOCK = re.compile(
    r"^<!-- note v1 (?P<key>\w+) (?P<created>\S+)(?P<tags>[^\n>]*)--> *\n"
    r"(?P<text>(?:(?!<!-- /?note ).*\n)*)<!-- /note --> *$\n*",
    re.MULTILINE,
)
_MARK = re.compile(r"^<!-- /?note .*\n?", re.MULTILINE)


def observation_name(note: MemoryNote) -> str:
    return f"{re.sub('[-:]', '', note.created)}-{note.key}.md"


def observation_text(note: MemoryNote) -> str:
    fields = {"topic": note.topic, "tags": note.tags, "scope": note.scope, "created": note.created}
    head = "".join(f"{k}: {json.dumps(v, ensure_ascii=False)}\n" for k, v in fields.items() if v)
    return f"---\nversion: {VERSION}\n{head}---\n# {note.title}\n\n{note.body}\n"


def parse_observation(path: str, text: str, scope: MemoryScope, modified: float) -> MemoryNote:
    document, stem = parse_document(text), PurePath(path).stem
    fields = document.fields
    if fields.get("version", str(VERSION)) != str(VERSION):
        raise AssetError(f"its version is not {VERSION}; upgrade Harmless, or remove that line")
    if not document.body.strip():
        raise AssetError("it is empty")
    if not isinstance(topic := fields.get("topic", ""), str):
        raise AssetError("its topic must be one name")
    title, body = _split_title(document.body)
    named = re.fullmatch(r"\d{8}T\d{6}Z-([0-9a-f]{8})", stem)
    return MemoryNote(
        title or one_line(body, 70),
        body,
        _tags(fields.get("tags", [])),
        topic.strip(),
        scope,
        key=named[1] if named else hashlib.sha256(f"{stem}{title}{body}".encode()).hexdigest()[:8],
        created=_time(fields.get("created"), modified),
    )


def parse_topic(path: str, text: str, scope: MemoryScope, modified: float) -> list[MemoryNote]:
    """The topic with its own text, and then each note that was folded into it."""
    document, stem = parse_document(text), PurePath(path).stem
    title, body = _split_title(_BLOCK.sub("", document.body))
    topic = MemoryNote(
        title or stem,
        _MARK.sub("", document.body).strip() if is_profile(path) else body,
        _tags(document.fields.get("tags", [])),
        stem,
        scope,
        "profile" if is_profile(path) else "topic",
        path,
        _time(None, modified),
    )
    notes = [topic]
    for found in _BLOCK.finditer(text):
        note = MemoryNote(
            *_split_title(found["text"]), tag_list(found["tags"].split()), stem, scope
        )
        notes.append(replace(note, key=found["key"], created=found["created"]))
    return notes


def block(note: MemoryNote) -> str:
    body = re.sub("<(?=!-- /?note )", "&lt;", note.body)
    mark = " ".join([note.key, note.created, *note.tags])
    return f"<!-- note v{VERSION} {mark} -->\n## {note.title}\n\n{body}\n<!-- /note -->\n"


def without_blocks(text: str, keys: set[str]) -> str:
    return _BLOCK.sub(lambda found: "" if found["key"] in keys else found[0], text)


def first_line(text: str) -> str:
    found = re.search(r"(?m)^[ \t]*(?!#+ |<!--)\S.*", text)
    return one_line(found[0], 160) if found else ""


def _split_title(text: str) -> tuple[str, str]:
    first, _, rest = text.strip().partition("\n")
    heading = re.match(r"#+\s+(.*)", first)
    return (heading[1].strip(), rest.strip()) if heading else ("", text.strip())


def _tags(value: object) -> tuple[str, ...]:
    try:
        return tag_list(string_list(value))
    except AssetError as error:
        raise AssetError(f"its tags {error}") from None


def _time(written: object, modified: float) -> str:
    if not written:
        return timestamp(datetime.fromtimestamp(modified, UTC))
    try:
        moment = datetime.fromisoformat(str(written).strip().upper())
        return timestamp(moment.replace(tzinfo=moment.tzinfo or UTC))
    except (ValueError, OverflowError):
        raise AssetError(f"created is {written!r:.60}; write it as 2031-04-05") from None
