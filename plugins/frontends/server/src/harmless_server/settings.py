"""The `[server]` table, and the token."""

from typing import Annotated

from msgspec import Meta

from harmless_hookspecs import Record

TOKEN_VARIABLE = "HARMLESS_API_TOKEN"


class ServerSettings(Record, frozen=True):
    host: Annotated[str, Meta(min_length=1)] = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65535)] = 8420
    hosts: tuple[str, ...] = ()
    origins: tuple[str, ...] = ()
    publish: bool = False
    commands: tuple[str, ...] = ()
    max_body_bytes: Annotated[int, Meta(ge=1024)] = 1_000_000
    max_idle: Annotated[int, Meta(ge=0)] = 20
    idle_timeout: Annotated[float, Meta(gt=0)] = 1800
    question_timeout: Annotated[float, Meta(gt=0)] = 3600
