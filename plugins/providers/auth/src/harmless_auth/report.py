"""What each connection would sign its requests with. Nothing is sent, run or refreshed."""

from datetime import UTC, datetime

from harmless_hookspecs import ConfigError, HarmlessError, Harness, Value, did_you_mean, replace
from harmless_plumbing import timestamp

from .flows import Method
from .sources import Kind, find_source, held_back
from .store import Login, Store
from .tokens import borrow, expired, flow_of, has_passed
from .vendors import flow_for


class Status(Value, frozen=True):
    connection: str
    source: Kind | None = None
    place: str = ""
    """The variable, setting or file that it comes from."""
    account: str = ""
    expires_at: str | None = None
    renews: bool = False
    """The token is refreshed when it is about to expire."""
    problem: str | None = None
    """What is wrong, and how to mend it."""
    sign_in: str | None = None
    """The title of its sign-in, if it has one."""
    methods: tuple[Method, ...] = ("key",)
    """The ways that `log_in` offers, the usual one first."""


async def statuses(harness: Harness) -> list[Status]:
    return [await status(harness, name) for name in await harness.connections()]


async def sign_in_choices(harness: Harness) -> list[Status]:
    """The connections that can sign in with an account, and not only with a key."""
    return [row for row in await statuses(harness) if row.sign_in]


async def known_name(harness: Harness, name: str) -> str:
    connections = await harness.connections()
    if name not in connections:
        # The name is not repeated: it may be a key that was typed in the wrong place.
        raise ConfigError(
            f"There is no such connection.{did_you_mean(name, connections)} The connections are: "
            f"{', '.join(connections) or 'none'}. To add one: `harmless login VENDOR --as NAME`."
        )
    return name


async def status(harness: Harness, name: str) -> Status:
    connection = (await harness.connections())[await known_name(harness, name)]
    row = Status(name)
    if (flow := await flow_for(harness, connection)) and flow.methods:
        row = replace(row, sign_in=flow.title, methods=(*flow.methods, "key"))
    try:
        stored = Store(harness, name).read()
        row = replace(row, problem=held_back(name, connection, stored))
        if source := find_source(harness, name, connection, stored):
            row = replace(row, source=source.kind, place=source.place)
            if source.login:
                row = await _with_login(harness, row, source.login)
    except HarmlessError as error:
        row = replace(row, problem=str(error))
    return row


async def _with_login(harness: Harness, row: Status, login: Login) -> Status:
    flow = await flow_of(harness, row.connection, login)
    if login.borrowed:
        login = borrow(harness, row.connection, flow, login)
        row = replace(row, place=flow.other_program.path if flow.other_program else "")
    renews = bool(login.refresh_token) and not login.refused
    if has_passed(login.expires_at) and not renews:
        row = replace(row, problem=str(expired(row.connection)))
    if login.expires_at is not None:
        ends = datetime.fromtimestamp(login.expires_at, UTC)
        row = replace(row, expires_at=timestamp(ends))
    return replace(row, account=login.account, renews=renews)
