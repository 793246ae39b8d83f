"""A list of a log's records that need not all stay in memory."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TypeVar, cast, overload

from harmless_hookspecs import HarmlessError

from .entries import Entry, decode

T = TypeVar("T", bound=Entry)

UNLOGGED = -1


class LoggedList(Sequence[T]):
    """What is unloaded is read from the log again whenever it is asked for."""

    def __init__(self, log: Path) -> None:
        self._log = log
        self.offsets = array("q")
        self._held: dict[int, T] = {}

    def append(self, item: T, offset: int) -> None:
        self._held[len(self)] = item
        self.offsets.append(offset)

    def unload(self, but_last: int = 0) -> None:
        first = len(self) - but_last
        self._held = {
            index: item
            for index, item in self._held.items()
            if index >= first or self.offsets[index] == UNLOGGED
        }

    def __len__(self) -> int:
        return len(self.offsets)

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> list[T]: ...
    def __getitem__(self, index: int | slice) -> T | list[T]:
        at = range(len(self))[index]
        if isinstance(at, range):
            return list(self._items(at))
        return self._held[at] if at in self._held else self[at : at + 1][0]

    def __iter__(self) -> Iterator[T]:
        return self._items(range(len(self)))

    def __reversed__(self) -> Iterator[T]:
        return self._items(reversed(range(len(self))))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, LoggedList | list) and list(self) == list(other)

    def _items(self, indices: Iterable[int]) -> Iterator[T]:
        with ExitStack() as stack:
            file = None
            for index in indices:
                if (item := self._held.get(index)) is None:
                    try:
                        file = file or stack.enter_context(self._log.open("rb"))
                        file.seek(self.offsets[index])
                        item = cast(T, decode(file.readline()))
                    except (OSError, ValueError) as error:
                        raise HarmlessError(
                            f"{self._log} was changed or removed while its session was open "
                            f"({error}). Resume the session, or start another."
                        ) from None
                yield item
