"""Each connection's last rate-limit headers: held in memory, and saved now and then."""

import time
from urllib.parse import quote
from weakref import WeakKeyDictionary

from harmless_hookspecs import ConfigError, Harness, RateLimits, Value, replace
from harmless_plumbing import JsonFile


class Limits(Value, frozen=True):
    at: float
    """Seconds since 1970."""
    headers: dict[str, str]
    version: int = 1


_unsaved: "WeakKeyDictionary[Harness, dict[str, Limits]]" = WeakKeyDictionary()
_saved_at: "WeakKeyDictionary[Harness, float]" = WeakKeyDictionary()


def remember(harness: Harness, event: RateLimits) -> None:
    _unsaved.setdefault(harness, {})[event.connection] = Limits(time.time(), event.headers)


def latest(harness: Harness, connection: str) -> Limits | None:
    """From this process or another, whichever heard last."""
    found = [_unsaved.get(harness, {}).get(connection), _stored(harness, connection)]
    return max(filter(None, found), key=lambda limits: limits.at, default=None)


def save(harness: Harness, *, at_most_every: float = 0) -> None:
    if harness not in _unsaved or abs(time.time() - _saved_at.get(harness, 0)) < at_most_every:
        return
    _saved_at[harness] = time.time()
    for connection, limits in _unsaved[harness].items():
        if latest(harness, connection) is limits:
            masked = {harness.scrub(k): harness.scrub(v) for k, v in limits.headers.items()}
            _file(harness, connection).write(replace(limits, headers=masked))
    del _unsaved[harness]


def _stored(harness: Harness, connection: str) -> Limits | None:
    try:
        return _file(harness, connection).read()
    except ConfigError:
        return None  # The next reply replaces a damaged file.


def _file(harness: Harness, connection: str) -> JsonFile[Limits]:
    return JsonFile(harness.data_dir / "usage" / f"{quote(connection, safe='')}.json", Limits)
