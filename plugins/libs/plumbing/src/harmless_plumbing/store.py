"""A JSON file that is versioned, written whole, and changed under a lock."""

from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

from harmless_core import read_stored, write_private
from harmless_hookspecs import ConfigError, HarmlessError, to_json

from .locks import Lock

T = TypeVar("T")


class JsonFile(Generic[T]):
    """One record of a `kind` that has a `version` field.

    A file that cannot be used raises `error`, with `advice` as the next step. One from a later
    release raises `NewerFormat`.
    """

    def __init__(
        self,
        path: Path,
        kind: type[T],
        *,
        version: int = 1,
        lock: Path | None = None,
        advice: str = "Mend or delete it.",
        error: type[HarmlessError] = ConfigError,
    ) -> None:
        self.path, self._kind, self._version = path, kind, version
        self._lock, self._advice, self._error = lock, advice, error

    def read(self, on_damage: Callable[[str], object] | None = None) -> T | None:
        """None if it is missing. With `on_damage`, which is told, a damaged file is None too."""
        try:
            return read_stored(self.path, self._kind, version=self._version)
        except FileNotFoundError:
            return None
        except OSError as error:
            problem = f"{self.path} cannot be read: {error.strerror}. {self._advice}"
            raise self._error(problem) from None
        except ValueError as error:
            if on_damage is None:
                raise self.damaged(error) from None
            on_damage(str(self.damaged(error)))
            return None

    def damaged(self, cause: object) -> HarmlessError:
        """The error to raise for a record that fails a check of your own."""
        why = str(cause).rstrip(".")
        return self._error(f"{self.path} is damaged, and cannot be read: {why}. {self._advice}")

    def write(self, record: T) -> T:
        """Wholly or not at all, for its owner alone to read."""
        write_private(self.path, to_json(record, indent=2).encode())
        return record

    def locked(self, wait: float = 30, busy: HarmlessError | None = None) -> Lock:
        """Hold it from reading to writing, so that no other process's change is lost."""
        return Lock(self._lock or self.path.with_suffix(".lock"), wait=wait, busy=busy)
