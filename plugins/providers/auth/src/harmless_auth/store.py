"""One private file for each connection, with its login and its key."""

import os
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote, unquote

from harmless_hookspecs import ConfigError, HarmlessError, Harness, Value, replace
from harmless_plumbing import JsonFile

_LOCK_SECONDS = 60


class Login(Value, frozen=True, omit_defaults=True):
    flow: str
    origin: str
    """The only place to which the access token goes."""
    access_token: str = ""
    refresh_token: str = ""
    token_url: str = ""
    """The only place to which the refresh token goes."""
    client_id: str = ""
    expires_at: float | None = None
    renew_at: float | None = None
    account: str = ""
    """For people to read."""
    account_id: str = ""
    scope: str = ""
    """What was granted, which may be less than the flow asked for."""
    refused: bool = False
    """The issuer turned down the latest refresh."""
    borrowed: bool = False
    """The token stays in another program's file."""

    def __repr__(self) -> str:
        return f"Login(flow={self.flow!r})"


class Key(Value, frozen=True):
    origin: str
    secret: str

    def __repr__(self) -> str:
        return f"Key(origin={self.origin!r})"


class Stored(Value, frozen=True):
    login: Login | None = None
    key: Key | None = None
    version: int = 1


class Store:
    """An overlay uses the user's file for a connection, until it has one of its own."""

    def __init__(
        self, harness: Harness, name: str, top: Path | None = None, *, advice: str = ""
    ) -> None:
        # Weak, since a store is kept for as long as its harness lives.
        self._weak = weakref.ref(harness)
        self.name = name
        self._advice = advice or f"Run `harmless login {name}` to replace it."
        self._tops = [top] if top else list(reversed(harness.data_dirs))
        self._paths = [top / "auth" / f"{quote(name, safe='')}.json" for top in self._tops]

    @property
    def _harness(self) -> Harness:
        harness = self._weak()
        assert harness
        return harness

    @property
    def path(self) -> Path:
        return next(filter(os.path.exists, self._paths), self._paths[0])

    def mask_all(self) -> None:
        for top in self._tops:
            with suppress(HarmlessError):
                Store(self._harness, self.name, top).read()

    @property
    def _file(self) -> JsonFile[Stored]:
        return JsonFile(self.path, Stored, advice=self._advice)

    def read(self, on_damage: Callable[[str], object] | None = None) -> Stored:
        """Whatever is read is masked from then on."""
        self._mask(stored := self._file.read(on_damage) or Stored())
        return stored

    def read_or_empty(self) -> Stored:
        return self.read(on_damage=lambda _: None)

    def change(self, **fields: Login | Key | None) -> Stored:
        """Returns what was there. It waits for the lock, so call it in a thread."""
        own = Store(self._harness, self.name, self._tops[0])
        if self.path != own.path and not any(fields.values()):
            raise ConfigError(
                f"What is stored for {self.name} is shared by all your identities. "
                "To remove it for all, put `--identity none` before the command."
            )
        with own.locked():
            before = own.read_or_empty()
            own.write(replace(before, **fields))
        return before

    def write(self, stored: Stored) -> None:
        self._mask(stored)
        if not (stored.login or stored.key):
            self.path.unlink(missing_ok=True)
            return
        with suppress(FileNotFoundError):
            self.path.chmod(0o600)  # A write keeps the mode, which someone may have loosened.
        self._file.write(stored)

    @contextmanager
    def locked(self) -> Iterator[None]:
        try:
            with self._file.locked(_LOCK_SECONDS):
                yield
        except OSError as error:
            raise HarmlessError(f"{self.path} cannot be written: {error.strerror}.") from None

    def _mask(self, stored: Stored) -> None:
        if stored.key:
            self._harness.add_secret(f"{self.name} key", stored.key.secret)
        if stored.login:
            mask(self._harness, self.name, stored.login)


def mask(harness: Harness, name: str, login: Login) -> None:
    harness.add_secret(f"{name} token", login.access_token)
    harness.add_secret(f"{name} refresh token", login.refresh_token)


def stored_names(harness: Harness) -> list[str]:
    paths = (path for top in harness.data_dirs for path in top.glob("auth/*.json"))
    return sorted({unquote(path.stem) for path in paths})
