"""Reading the instruction files that apply to a session, each once and within limits."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Literal

from harmless_assets import AssetError, Document, parse_document, read_text, string_list
from harmless_hookspecs import (
    HarmlessError,
    Place,
    Record,
    Section,
    Session,
    Value,
    is_inside,
    printable,
    replace,
)
from harmless_plumbing import real_path

from .places import CLAUDE_MD, RULES, files_in, folders_down_to, home, may_lead_to, rule_files

_LONGEST_FILE = 40_000
_LONGEST_TOTAL = 120_000
_DEEPEST_INCLUDE = 4
_MOST_RULES = 500

_TOO_LONG = f"it is cut at {_LONGEST_FILE:,} characters; shorten or split it"
_TOO_MUCH = f"all instructions together are over {_LONGEST_TOTAL:,} characters"
_FENCE = r"[ \t>]*(?:(?:[-*+]|\d+[.)])[ \t]+)?(`{3,}(?=[^`]*$)|~{3,})(.*)"
_SPAN = r"(?s)(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)"
_MENTION = r"(?<![^\s(\[*])@((?:\\ |[^\s`])+)"


def mentioned_paths(text: str) -> list[str]:
    """What follows each `@` that starts a word, outside code spans and fences."""
    if "@" not in text:
        return []
    paths = (
        mention.partition("#")[0].rstrip(".,;:!?)]*\"'").replace("\\ ", " ")
        for paragraph in "\n".join(_outside_fences(text)).split("\n\n")
        for mention in re.findall(_MENTION, re.sub(_SPAN, "`", paragraph))
    )
    return list(dict.fromkeys(filter(None, paths)))


def _outside_fences(text: str) -> Iterator[str]:
    opening = ""
    for line in text.split("\n"):
        fence = re.match(_FENCE, line)
        yield "" if opening or fence else line.strip()
        if fence and not opening:
            opening = fence[1]
        elif fence and fence[1].startswith(opening) and not fence[2].strip():
            opening = ""


class InstructionSettings(Record, frozen=True):
    claude_md: Literal["never", "always", "claude-models"] = "claude-models"


class Entry(Value, frozen=True):
    path: str
    status: Literal["loaded", "truncated", "waiting", "unused", "skipped"] = "loaded"
    detail: str = ""
    """What it applies to, or why it is unused."""
    characters: int = 0
    globs: tuple[str, ...] = ()
    problem: str = ""
    """Something that the user should mend."""


class Loader:
    def __init__(self, session: Session) -> None:
        self.sections: list[Section] = []
        self._entries: list[Entry] = []
        self._session, self._cwd = session, session.cwd
        self._sent: dict[tuple[int, int], Entry] = {}
        self._room = _LONGEST_TOTAL

    async def load(self, nested: Collection[str], matched: Collection[str]) -> None:
        """`nested` are the folders and `matched` the rules that tool calls have reached."""
        if not self._session.harness.has_project:
            return
        for folder in self._session.harness.config_dirs:
            await self._load_folder(folder, "", own=True)
        for folder in folders_down_to(self._cwd):
            await self._load_folder(folder, "")
        rules = sorted(islice(rule_files(self._cwd), _MOST_RULES + 1))
        for path in rules[:_MOST_RULES]:
            with self._skipping(path):
                await self._load_rule(path, matched)
        if len(rules) > _MOST_RULES:
            problem = f"only {_MOST_RULES} of its rules are read"
            self._entries.append(Entry(RULES, "truncated", problem=problem))
        for folder in sorted(map(Path, nested)):
            await self._load_folder(self._cwd / folder, printable(f"for files under {folder}/"))

    def report(self) -> list[Entry]:
        """One entry for each file. If any way to it worked, that one."""
        best = {entry.path: entry for entry in (*self._entries, *self._sent.values())}
        return list(best.values())

    def name_of(self, path: Path) -> str:
        for base, prefix in (self._cwd, ""), (home(), "~/"):
            if is_inside(path, [base]):
                return printable(prefix + str(path.relative_to(base)))
        return printable(str(path))

    async def _load_folder(self, folder: Path, scope: str, *, own: bool = False) -> None:
        for name, path in files_in(folder):
            entry = Entry(self.name_of(path), detail=scope)
            if name == CLAUDE_MD and (reason := await self._why_no_claude_md()):
                self._entries.append(replace(entry, status="unused", detail=reason))
                continue
            with self._skipping(path):
                if not self._is_repeat(path, entry):
                    allowed = own or may_lead_to(real_path(path), folder, self._cwd)
                    text, entry = await self._read(path, entry, allowed=allowed)
                    await self._send(path, text, entry, Place.INSTRUCTIONS)

    async def _load_rule(self, path: Path, matched: Collection[str]) -> None:
        allowed = is_inside(real_path(path), [self._cwd])
        text, entry = await self._read(path, Entry(self.name_of(path)), allowed=allowed)
        document = parse_document(text)
        entry = replace(entry, problem=entry.problem or document.problem)
        if globs := _globs(document):
            entry = replace(entry, detail=f"for files matching {', '.join(globs)}", globs=globs)
        if globs and entry.path not in matched:
            self._entries.append(replace(entry, status="waiting"))
        elif not self._is_repeat(path, entry):
            await self._send(path, document.body, entry, Place.RULES)

    async def _include(self, mention: str, source: Path, place: int, depth: int) -> None:
        path = Path(os.path.normpath(real_path(source).parent / os.path.expanduser(mention)))
        # Most are no paths at all: @param, @types/node, @someone.
        if os.path.isdir(path) or not (os.path.lexists(path) or path.suffix.lower() == ".md"):
            return
        entry = Entry(self.name_of(path), detail=f"included by {self.name_of(source)}")
        with self._skipping(path, entry.detail):
            if self._is_repeat(path, entry):
                return
            if depth > _DEEPEST_INCLUDE:
                raise AssetError(f"it is more than {_DEEPEST_INCLUDE} includes deep")
            text, entry = await self._read(
                path, entry, allowed=is_inside(real_path(path), [self._cwd])
            )
            await self._send(path, text, entry, place, depth)

    def _is_repeat(self, path: Path, entry: Entry) -> bool:
        if (first := self._sent.get(_identity(path))) is None:
            return False
        if first.path != entry.path:
            self._entries.append(Entry(entry.path, "unused", f"sent as {first.path}"))
            # The text was sent for some files only, and now holds for others too.
            if first.detail not in ("", entry.detail):
                self._add_section(entry, f"Those from {first.path} apply.", Place.INSTRUCTIONS)
        return True

    async def _read(self, path: Path, entry: Entry, *, allowed: bool) -> tuple[str, Entry]:
        files = self._session.files
        if not allowed:
            raise AssetError("it leads outside the project")
        if not await files.may_read(path):
            raise AssetError("a guard does not allow reading it")
        text, cut = await read_text(files, real_path(path), _LONGEST_FILE)
        if cut:
            entry = replace(entry, status="truncated", problem=_TOO_LONG)
        elif "\ufffd" in text:
            entry = replace(entry, problem="some of it is garbled; save it as UTF-8")
        return text.strip(), entry

    async def _send(self, path: Path, text: str, entry: Entry, place: int, depth: int = 0) -> None:
        if not text:
            self._entries.append(replace(entry, status="unused", detail="it is empty"))
            return
        if self._room <= 0:
            raise AssetError(_TOO_MUCH)
        if len(text) > self._room:
            text = text[: self._room]
            entry = replace(entry, status="truncated", problem=f"it is cut, as {_TOO_MUCH}")
        self._sent[_identity(path)] = entry = replace(entry, characters=len(text))
        self._entries.append(entry)
        ending = f"\n[Truncated. The rest is in {entry.path}.]" * (entry.status == "truncated")
        self._add_section(entry, text + ending, place)
        for mention in mentioned_paths(text):
            await self._include(mention, path, place, depth + 1)

    def _add_section(self, entry: Entry, body: str, place: int) -> None:
        heading = ", ".join(filter(None, (f"Instructions from {entry.path}", entry.detail)))
        text = f"{heading}:\n\n{body}"
        self._room -= len(text)
        # With a bare name, a file called "date" would displace another plugin's section.
        self.sections.append(Section(f"file {entry.path}", text, place))

    async def _why_no_claude_md(self) -> str:
        choice = self._session.harness.settings(InstructionSettings).claude_md
        if choice != "claude-models":
            return 'instructions.claude_md is "never"' if choice == "never" else ""
        try:
            model = (await self._session.model()).name
        except HarmlessError:  # The listing works with no model chosen.
            model = ""
        if re.search(r"(?i)(^|[/.])claude-", model):
            return ""
        return 'the model is not Claude; set instructions.claude_md to "always" to use it'

    @contextmanager
    def _skipping(self, path: Path, detail: str = "") -> Iterator[None]:
        """One bad file does not stop the rest."""
        try:
            yield
        except (AssetError, OSError) as error:
            why = f"it cannot be read: {error.strerror}" if isinstance(error, OSError) else error
            self._entries.append(Entry(self.name_of(path), "skipped", detail, problem=str(why)))


def _globs(rule: Document) -> tuple[str, ...]:
    if "paths" not in rule.fields:
        return ()
    try:
        globs = string_list(rule.fields["paths"])
    except AssetError as error:
        raise AssetError(f"`paths` {error}") from None
    if not globs:
        raise AssetError("`paths` is empty; list globs, or remove it to apply the rule always")
    return tuple(globs)


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
