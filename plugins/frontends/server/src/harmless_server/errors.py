"""Failures as HTTP has them."""

from starlette.responses import JSONResponse

from harmless_hookspecs import ConfigError, HarmlessError, SessionInUse, to_json


class Refused(HarmlessError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def status_of(error: HarmlessError) -> int:
    if isinstance(error, Refused):
        return error.status
    return (
        409 if isinstance(error, SessionInUse) else 400 if isinstance(error, ConfigError) else 422
    )


class Json(JSONResponse):
    def render(self, content: object) -> bytes:
        return to_json(content).encode()
