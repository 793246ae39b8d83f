"""The map and a query's hits, as text within a token budget."""

import asyncio
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection, Mapping

from harmless_hookspecs import Session, ToolError, Value, counted, is_inside, printable

from .indexing import Index
from .ranking import Ranked, by_importance, by_query
from .records import Entry, RepomapSettings

_CHARACTERS_PER_TOKEN = 4
_LONGEST_QUERY = 500
_MOST_HITS = 25
_SYMBOLS_PER_FILE = 6
_PROMPT_HEADING = "The project's main files and names as this conversation began:\n"


class Shown(Value, frozen=True):
    path: str
    language: str
    symbols: list[dict[str, str | int]]


class View(Value, frozen=True):
    text: str
    files: list[Shown]
    left_out: int
    unfinished: str | None


async def view(session: Session, query: str, path: str, tokens: int | None) -> View:
    if len(query) > _LONGEST_QUERY:
        raise ToolError(f"The query is over {_LONGEST_QUERY} characters long. Give a few words.")
    place = session.resolve(path or ".")
    if not (is_inside(place, [session.cwd]) and place.exists()):
        raise ToolError(f"{path!r} is not a file or folder in the project, {session.cwd}.")
    index = await Index(session).refresh()
    room = (tokens or session.harness.settings(RepomapSettings).tokens) * _CHARACTERS_PER_TOKEN
    prefix = "".join(f"{part}/" for part in place.relative_to(session.cwd).parts)
    return await asyncio.to_thread(_render, index, query.strip(), prefix, room)


async def prompt_text(session: Session) -> str:
    settings = session.harness.settings(RepomapSettings)
    index = await Index(session).refresh(settings.prompt_timeout)
    if not index.files:
        return ""
    index.unfinished = index.unfinished and "Only part of the project was indexed."
    room = settings.prompt_tokens * _CHARACTERS_PER_TOKEN - len(_PROMPT_HEADING)
    return _PROMPT_HEADING + (await asyncio.to_thread(_render, index, "", "", room)).text


def _render(index: Index, query: str, prefix: str, room: int) -> View:
    files = {path: entry for path, entry in index.files.items() if f"{path}/".startswith(prefix)}
    ending = [f"[{index.unfinished}]"] if index.unfinished else []
    if query:
        ranked, opening = by_query(files, query), []
        nothing = "No path, symbol or heading matches. File contents are not searched."
    else:
        # Imports from outside the folder count too.
        ranked = [file for file in by_importance(index.files) if file.path in files]
        opening, nothing = _overview(files, prefix, room // 5), "There are no files to map."
    more = "[{:,} more files. Narrow it with a query or a path.]"
    room -= sum(len(line) + 1 for line in (*opening, *ending, more.format(len(ranked))))
    draw = _hit_lines if query else _map_lines

    def fits(shown: list[Ranked], symbols: int) -> bool:
        return sum(len(line) + 1 for line in draw(shown, symbols)) <= room

    most = min(len(ranked), _MOST_HITS if query else room // 2)
    shown = ranked[: _largest(lambda n: fits(ranked[:n], _SYMBOLS_PER_FILE), 0, most)]
    symbols = _SYMBOLS_PER_FILE
    if len(shown) == len(ranked):
        symbols = _largest(lambda n: fits(shown, n), symbols, 500)
    else:
        ending.insert(0, more.format(len(ranked) - len(shown)))
    lines = [*opening, *draw(shown, symbols)] if ranked else [nothing]
    data = [
        Shown(f.path, f.language, [{"name": s.name, "line": s.line} for s in f.symbols[:symbols]])
        for f in shown
    ]
    text = "\n".join([*lines, *ending])
    return View(text, data, len(ranked) - len(shown), index.unfinished or None)


def _largest(fits: Callable[[int], bool], low: int, high: int) -> int:
    return low + bisect_left(range(low + 1, high + 1), True, key=lambda n: not fits(n))


def _overview(files: Mapping[str, Entry], prefix: str, room: int) -> list[str]:
    languages = Counter(entry.language for entry in files.values() if entry.language)
    kinds = ", ".join(f"{name} {count:,}" for name, count in languages.most_common(4))
    lines = [counted(len(files), "file") + (f": {kinds}" if kinds else "")]
    deep, shallow = (_folders(files, prefix, depth) for depth in (2, 1))
    folders = deep if len(", ".join(deep)) <= room else shallow
    count = _largest(lambda n: len(", ".join(folders[:n])) <= room, 0, len(folders))
    if count:
        rest = ["..."] if count < len(folders) else []
        lines.append(f"Folders: {', '.join([*sorted(folders[:count]), *rest])}")
    return lines


def _folders(paths: Collection[str], prefix: str, depth: int) -> list[str]:
    """Each with its number of files, the fullest first."""
    sizes = Counter("/".join(path[len(prefix) :].split("/")[:-1][:depth]) for path in paths)
    return [f"{name}/ {size}" for name, size in sizes.most_common() if name]


def _map_lines(files: list[Ranked], most: int) -> list[str]:
    lines, current = [], ""
    for file in sorted(files, key=lambda file: file.path.rpartition("/")):
        folder, _, name = file.path.rpartition("/")
        if folder != current:
            lines.append(f"{(current := folder)}/")
        names = [symbol.name for symbol in file.symbols[:most]]
        lines.append(_line(f"  {name}" if folder else name, names, len(file.symbols)))
    return lines


def _hit_lines(files: list[Ranked], most: int) -> list[str]:
    return [
        _line(f.path, [f"{s.name}:{s.line}" for s in f.symbols[:most]], len(f.symbols))
        for f in files
    ]


def _line(label: str, names: list[str], total: int) -> str:
    rest = f" +{total - len(names)}" if total > len(names) else ""
    return printable(f"{label}: {', '.join(names)}{rest}" if names else label)
