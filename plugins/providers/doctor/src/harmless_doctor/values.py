"""What a check is, the hook that adds one, and the `[doctor]` table."""

# mypy: disable-error-code="empty-body"

from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Annotated, Literal

from msgspec import Meta

from harmless_hookspecs import Harness, Record, Value, hookspec

_Seconds = Annotated[float, Meta(gt=0)]


class Finding(Value, frozen=True):
    level: Literal["ok", "note", "warning", "fault"]
    text: str
    mend: str = ""
    """The next step, unless the text already gives it."""


class Check(Value, frozen=True):
    name: str
    run: Callable[[], Iterable[Finding] | Awaitable[Iterable[Finding]]]
    """Raising is a fault. A `HarmlessError` is shown in its own words."""


class DoctorSettings(Record, frozen=True):
    timeout: _Seconds = 20
    probe_timeout: _Seconds = 180
    release_url: str | None = None


@hookspec
def list_routes(harness: Harness) -> Mapping[str, str] | None:
    """Name the models that the plugin's settings use, by TABLE.KEY, to have them checked."""


@hookspec
def describe_foreign(harness: Harness) -> Iterable[tuple[bool, str]] | None:
    """Give lines about files written for other agents, each with whether the thing is used."""


@hookspec
def register_checks(harness: Harness) -> Iterable[Check]:
    """Add checks to `harmless doctor`. They run together, and must change nothing."""
