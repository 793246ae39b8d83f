"""The menu under the input: commands after `/`, and files after `@`."""

import asyncio
import heapq
import os
import re
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import click
from prompt_toolkit.document import Document

from harmless_hookspecs import CommandLoader, HarmlessError
from harmless_process import GitError, GitReader, repository_root

from ..commands import BUILT_IN, EVERYDAY
from ..tab_manager import TabManager
from .rows import Entry, Row, listing, window

_MENTION = re.compile(r'(?<!\S)@(?:"([^"\n]*)|([^\s"]*))\Z')
_COMMAND = re.compile(r"/([\w:-]*)((?: +[\w-]*)*)\Z")
_FRESH_SECONDS = 10
_ROWS = 8
_MOST_WALKED = 20_000
_MOST_OFFERED = 50
_SKIPPED = {"node_modules", "__pycache__", "venv"}
_LONGEST_LISTING = 200_000_000
_LIST = "ls-files", "-z", "-co", "--exclude-standard"


async def project_files(folder: Path) -> list[str]:
    """Files and their folders, shortest path first, without those that git ignores."""
    listing = None
    if root := repository_root(folder):
        with suppress(OSError, GitError):  # A TimeoutError is an OSError.
            async with asyncio.timeout(10):
                git = GitReader(root, folder, os.environ)
                listing, _ = await git.read(*_LIST, limit=_LONGEST_LISTING)
    return await asyncio.to_thread(_with_folders, folder, listing)


def _with_folders(folder: Path, listing: bytes | None) -> list[str]:
    files = _walk(folder) if listing is None else os.fsdecode(listing).split("\0")[:-1]
    folders = {name[: name.rfind("/") + 1] for name in files} - {""}
    return sorted(sorted({*files, *folders}), key=len)


def _walk(folder: Path) -> list[str]:
    files: list[str] = []
    for parent, folders, names in islice(os.walk(folder), _MOST_WALKED):
        folders[:] = [name for name in folders if name[0] != "." and name not in _SKIPPED]
        inside = os.path.relpath(parent, folder)
        files += names if inside == "." else [f"{inside}/{name}" for name in names]
        if len(files) > _MOST_WALKED:
            break
    return files


def matching(files: Sequence[str], typed: str) -> list[str]:
    """Names that start with it, then paths that hold it, or else its letters in order."""
    word = typed.lower()
    found = [path for path in files if word in path.lower()]
    if not found:
        scattered = re.compile("".join(f"[^{c}]*+{c}" for c in map(re.escape, word[:100])), re.I)
        return list(islice(filter(scattered.match, files), _MOST_OFFERED))

    def rank(path: str) -> bool:
        path = path.lower()
        return not (path.startswith(word) or path.rstrip("/").rpartition("/")[2].startswith(word))

    return heapq.nsmallest(_MOST_OFFERED, found[:5000], key=rank)


def beside(folder: Path, typed: str) -> list[str]:
    """What completes a path that is spelt out, which may lead out of the project."""
    start = typed[: typed.rfind("/") + 1]
    with suppress(OSError, ValueError), os.scandir(folder / os.path.expanduser(start)) as entries:
        paths = (start + entry.name + "/" * entry.is_dir() for entry in entries)
        return heapq.nsmallest(_MOST_OFFERED, (path for path in paths if path.startswith(typed)))
    return []


class Offer(NamedTuple):
    label: str
    text: str
    """What takes the place of the word before the cursor."""
    note: str = ""


class Menu:
    def __init__(self, manager: TabManager) -> None:
        self.offers: list[Offer] = []
        self.index: int | None = None
        self.start = 0
        """Where the word that is completed begins."""
        self.is_command = False
        self._manager = manager
        self._search: asyncio.Task[None] | None = None
        self._notes: dict[str, str] = {}
        self._files: dict[Path, tuple[float, asyncio.Task[list[str]]]] = {}

    @property
    def chosen(self) -> Offer | None:
        return None if self.index is None else self.offers[self.index]

    def rest(self, document: Document) -> str:
        """What the chosen command would add to an input that ends at the cursor."""
        offer, typed = self.chosen, document.text[self.start :]
        if offer and self.is_command and document.is_cursor_at_the_end:
            return offer.label[len(typed) :] if offer.label.startswith(typed) else ""
        return ""

    def close(self) -> None:
        if self._search:
            self._search.cancel()
        self.offers, self.index = [], None

    def follow(self, before_cursor: str) -> None:
        if self._search:
            self._search.cancel()
        # The old offers stay in sight until the new ones come, but Enter must not take one.
        self.index, manager = None, self._manager
        if found := _COMMAND.match(before_cursor):
            self._search = manager.spawn(self._commands(found[1], found[2]), manager.tab)
        elif found := _MENTION.search(before_cursor, max(0, len(before_cursor) - 500)):
            self._search = manager.spawn(
                self._paths(found[1] or found[2] or "", found), manager.tab
            )
        else:
            self.close()

    @property
    def searching(self) -> bool:
        return bool(self._search and not self._search.done() and self.index is None)

    async def settled(self) -> None:
        while self._search and self.searching:
            await asyncio.wait([self._search], timeout=0.02)

    def move(self, step: int) -> None:
        place = self.index + step if self.index is not None else min(step, 0)
        self.index = place % len(self.offers)

    def rows(self, height: int) -> list[Row]:
        shown = window(len(self.offers), self.index, min(height, _ROWS))
        offers = (self.offers[place] for place in shown)
        entries = [Entry(o.label, o.note or self._notes.get(o.label, "")) for o in offers]
        chosen = None if self.index is None else self.index - shown.start
        return listing(self._manager.display, entries, chosen)

    def _offer(self, offers: list[Offer], start: int, *, command: bool, choose: bool) -> None:
        self.offers, self.start, self.is_command = offers, start, command
        self.index = 0 if offers and choose else None
        self._manager.display.changed()

    async def _commands(self, name: str, rest: str) -> None:
        commands = await self._manager.tab.session.harness.commands()
        if not rest:
            names = [other for other in {*BUILT_IN, *commands} if name.lower() in other]
            word = name.lower()
            names.sort(key=lambda n: (n != word, not n.startswith(word), n not in EVERYDAY, n))
            notes = {other: command.help for other, command in BUILT_IN.items()}
            offers = [Offer(f"/{n}", f"/{n} ", notes.get(n, "")) for n in names]
            starts = bool(names and word) and names[0].startswith(word)
            self._offer(offers, 0, command=True, choose=starts)
            await self._describe(commands)
            return
        *words, last = rest.split(" ")
        following: dict[str, str] = {}
        if name in BUILT_IN and not any(words):
            following = dict.fromkeys(BUILT_IN[name].words, "")
        elif name in commands and name not in BUILT_IN:
            try:
                following = _following(await asyncio.to_thread(commands[name]), words, last)
            except HarmlessError:
                following = {}
        offers = [Offer(w, f"{w} ", note) for w, note in following.items() if w.startswith(last)]
        self._offer(offers, len(f"/{name}{rest}") - len(last), command=True, choose=False)

    async def _describe(self, commands: Mapping[str, CommandLoader]) -> None:
        """In a thread, because the first summary after an upgrade has to be recorded."""
        if new := [name for name in commands if f"/{name}" not in self._notes]:
            notes = await asyncio.to_thread(lambda: {f"/{n}": commands[n].summary() for n in new})
            self._notes |= notes
            self._manager.display.changed()

    async def _paths(self, typed: str, found: re.Match[str]) -> None:
        folder = self._manager.tab.session.cwd
        if typed.startswith(("/", "~/", "./", "../")):
            paths = await asyncio.to_thread(beside, folder, typed)
        else:
            made, task = self._files.get(folder, (0.0, None))
            if task is None or (len(typed) < 2 and time.monotonic() - made > _FRESH_SECONDS):
                task = asyncio.create_task(project_files(folder))
                self._files[folder] = time.monotonic(), task
            paths = await asyncio.to_thread(matching, await asyncio.shield(task), typed)
        offers = [Offer(path, _mention(path)) for path in paths]
        near = bool(paths) and typed.lower() in paths[0].lower()
        self._offer(offers, found.start(), command=False, choose=near)


def _mention(path: str) -> str:
    spaced = any(character.isspace() for character in path)
    if path.endswith("/"):
        return f'@"{path}' if spaced else f"@{path}"
    return f'@"{path}" ' if spaced else f"@{path} "


def _following(command: click.Command, words: list[str], last: str) -> dict[str, str]:
    for word in filter(None, words):
        if word not in getattr(command, "commands", {}) and not last.startswith("-"):
            return {}
        command = getattr(command, "commands", {}).get(word, command)
    if last.startswith("-"):
        options = (p for p in command.params if isinstance(p, click.Option) and not p.hidden)
        return {max(option.opts, key=len): option.help or "" for option in options}
    if isinstance(command, click.Group):
        return {n: c.get_short_help_str(120) for n, c in command.commands.items() if not c.hidden}
    first = next((p for p in command.params if isinstance(p, click.Argument)), None)
    return dict.fromkeys(map(str, getattr(first.type, "choices", ())), "") if first else {}
