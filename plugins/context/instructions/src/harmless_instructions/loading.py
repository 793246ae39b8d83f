"""Reading the instruction files that apply to a session, each once and within limits."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Literal

from harmless_assets import AssetError, Document, parse_document, read_text, string_list
from harmless_hookspecs import (
    HarmlessError,
    Harness,
    Place,
    Record,
    Section,
    Session,
    Value,
    hookspec,
    is_inside,
    printable,
    replace,
)
from harmless_plumbing import real_path

from .globs import matches
from .mentions import mentioned_paths
from .places import (
    AGENTS_MD,
    FOR_CLAUDE,
    OVERRIDE,
    RULES,
    files_in,
    folders_down_to,
    has_rules,
    home,
    may_lead_to,
    rule_files,
)

_LONGEST_FILE = 40_000
_LONGEST_TOTAL = 120_000
_DEEPEST_INCLUDE = 4
_MOST_RULES = 500

_TOO_LONG = f"it is cut at {_LONGEST_FILE:,} characters; shorten or split it"
_TOO_MUCH = f"all instructions together are over {_LONGEST_TOTAL:,} characters"
_ANYWHERE = Path("/")
_NOT_CLAUDE = "the model is not Claude"


class InstructionSettings(Record, frozen=True):
    claude_md: Literal["never", "always", "claude-models"] = "claude-models"
    exclude: tuple[str, ...] = ()
    """Globs for the full paths of files that are not to be sent."""
    fallback_names: tuple[str, ...] = ()
    """In a folder with no AGENTS.md, the first of these takes its place."""


class InstructionHooks:
    @staticmethod
    @hookspec
    def register_instructions(harness: Harness) -> Iterable[Path] | None:
        """Add the user's own instruction files, and folders of rules. They come first."""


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
        self._left_out: list[Path] = []
        self._session, self._cwd = session, session.cwd
        self._sent: dict[tuple[int, int], Entry] = {}
        self._room, self._rules_left = _LONGEST_TOTAL, _MOST_RULES
        self._settings = session.harness.settings(InstructionSettings)
        self.bases: dict[str, Path] = {}
        """For each rule that waits, the folder at which its globs start."""

    async def load(self, nested: Collection[str], matched: Collection[str]) -> None:
        """`nested` are the folders and `matched` the rules that tool calls have reached."""
        if not self._session.harness.has_project:
            return
        harness, cwd = self._session.harness, self._cwd
        for added in await harness.hooks.collect("register_instructions", harness=harness):
            for path in added:
                if path.is_dir():
                    await self._load_rules(path, cwd, matched, own=True)
                else:
                    await self._load_file(path, "", own=True)
        for folder in harness.config_dirs:
            await self._load_folder(folder, "", own=True)
        for folder in folders_down_to(cwd):
            await self._load_folder(folder, "")
            if has_rules(folder):
                await self._load_rules(folder / RULES, folder, matched)
        for folder in sorted(map(Path, nested)):
            scope = printable(f"for files under {folder}/")
            await self._load_folder(cwd / folder, scope)
            await self._load_rules(cwd / folder / RULES, cwd / folder, matched, scope)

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
        files = dict(files_in(folder, self._settings.fallback_names))
        for name, path in files.items():
            reason = await self._why_no_claude_md() if name in FOR_CLAUDE else ""
            if name == AGENTS_MD and OVERRIDE in files and await self._has_text(files[OVERRIDE]):
                reason = f"{OVERRIDE} takes its place"
            if reason:
                self._entries.append(Entry(self.name_of(path), "unused", reason))
                self._left_out += [path] * reason.startswith(_NOT_CLAUDE)
            else:
                allowed = may_lead_to(real_path(path), folder, self._cwd)
                await self._load_file(path, scope, own=own, allowed=allowed)

    async def _load_file(self, path: Path, scope: str, *, own: bool, allowed: bool = True) -> None:
        entry = Entry(self.name_of(path), detail=scope)
        with self._skipping(path):
            if not (self._is_excluded(path) or self._is_repeat(path, entry)):
                text, entry = await self._read(path, entry, allowed=own or allowed)
                await self._send(path, text, entry, Place.INSTRUCTIONS, own=own)

    async def _load_rules(
        self, top: Path, base: Path, matched: Collection[str], scope: str = "", *, own: bool = False
    ) -> None:
        boundary = _ANYWHERE if own else self._cwd if is_inside(base, [self._cwd]) else base
        rules = sorted(islice(rule_files(top, boundary), self._rules_left + 1))
        if len(rules) > self._rules_left:
            problem = f"only {_MOST_RULES} rules are read"
            self._entries.append(Entry(self.name_of(top), "truncated", problem=problem))
            rules.pop()
        self._rules_left -= len(rules)
        for path in (path for path in rules if not self._is_excluded(path)):
            with self._skipping(path):
                allowed = is_inside(real_path(path), [boundary])
                entry = Entry(self.name_of(path), detail=scope)
                text, entry = await self._read(path, entry, allowed=allowed)
                document = parse_document(text)
                entry = replace(entry, problem=entry.problem or document.problem)
                if globs := _globs(document):
                    start = "" if base == self._cwd else f" in {self.name_of(base)}"
                    detail = f"for files matching {', '.join(globs)}{start}"
                    entry = replace(entry, detail=detail, globs=globs)
                if globs and entry.path not in matched:
                    self._entries.append(replace(entry, status="waiting"))
                    self.bases[entry.path] = base
                elif not self._is_repeat(path, entry):
                    await self._send(path, document.body, entry, Place.RULES, own=own)

    async def _include(self, mention: str, source: Path, place: int, depth: int, own: bool) -> None:
        path = Path(os.path.normpath(real_path(source).parent / os.path.expanduser(mention)))
        # Most are no paths at all: @param, @types/node, @someone.
        if os.path.isdir(path) or not (os.path.lexists(path) or path.suffix.lower() == ".md"):
            return
        entry = Entry(self.name_of(path), detail=f"included by {self.name_of(source)}")
        with self._skipping(path, entry.detail):
            if self._is_excluded(path) or self._is_repeat(path, entry):
                return
            if depth > _DEEPEST_INCLUDE:
                raise AssetError(f"it is more than {_DEEPEST_INCLUDE} includes deep")
            inside = is_inside(real_path(path), [self._cwd])
            text, entry = await self._read(path, entry, allowed=own or inside)
            # A project's file gains no reach by being included from one of the user's.
            await self._send(path, text, entry, place, depth, own=own and not inside)

    async def left_out(self) -> list[str]:
        """The files for Claude that this model does not get, and that say something more."""
        names = []
        for path in self._left_out:
            with suppress(AssetError, OSError):
                text, _ = await read_text(self._session.files, path, _LONGEST_FILE)
                is_stub = re.fullmatch(r"\s*+(?:#.*+)?(?:\s|@(?:\./)?AGENTS\.md)*+", text)
                names += [] if is_stub or _identity(path) in self._sent else [self.name_of(path)]
        return names

    async def _has_text(self, path: Path) -> bool:
        with suppress(AssetError):
            return bool((await read_text(self._session.files, path, _LONGEST_FILE))[0].strip())
        return False

    def _is_excluded(self, path: Path) -> bool:
        globs = [os.path.expanduser(glob) for glob in self._settings.exclude]
        if found := bool(globs) and matches(globs, str(path).lstrip("/")):
            self._entries.append(Entry(self.name_of(path), "unused", "instructions.exclude has it"))
        return found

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

    async def _send(
        self, path: Path, text: str, entry: Entry, place: int, depth: int = 0, *, own: bool
    ) -> None:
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
            await self._include(mention, path, place, depth + 1, own)

    def _add_section(self, entry: Entry, body: str, place: int) -> None:
        heading = ", ".join(filter(None, (f"Instructions from {entry.path}", entry.detail)))
        text = f"{heading}:\n\n{body}"
        self._room -= len(text)
        # With a bare name, a file called "date" would displace another plugin's section.
        self.sections.append(Section(f"file {entry.path}", text, place))

    async def _why_no_claude_md(self) -> str:
        choice = self._settings.claude_md
        if choice != "claude-models":
            return 'instructions.claude_md is "never"' if choice == "never" else ""
        try:
            model = (await self._session.model()).name
        except HarmlessError:  # The listing works with no model chosen.
            model = ""
        if re.search(r"(?i)(^|[/.])claude-", model):
            return ""
        return f'{_NOT_CLAUDE}; set instructions.claude_md to "always" to use it'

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
