"""The routes."""

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException

from harmless_hookspecs import HarmlessError

from . import acting, listing, pages
from .errors import Json, Refused, status_of
from .hub import Hub
from .models import Failure


def make_app(hub: Hub) -> FastAPI:
    def explain(request: Request, error: Exception) -> Response:
        if isinstance(error, RequestValidationError):
            error = Refused(400, _complaint(error))
        elif isinstance(error.__cause__, Refused):  # FastAPI wraps what reading a body raises.
            error = error.__cause__
        if isinstance(error, HarmlessError):
            return Json({"error": hub.harness.scrub(str(error))}, status_of(error))
        if isinstance(error, HTTPException):
            return Json({"error": f"{error.detail}."}, error.status_code, error.headers)
        return Json({"error": "This is a bug. The traceback is in the server's log."}, 500)

    app = FastAPI(
        title="Harmless",
        version="1",
        # These two pages load their scripts from another host.
        docs_url=None,
        redoc_url=None,
        default_response_class=Json,
        responses={"default": {"model": Failure}},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.hub = hub
    for kind in HarmlessError, HTTPException, RequestValidationError, Exception:
        app.add_exception_handler(kind, explain)
    for router in acting.router, listing.router:
        # This only describes the token. `Access` checks it.
        app.include_router(router, dependencies=[Depends(HTTPBearer(auto_error=False))])
    app.get("/healthz")(health)
    app.head("/healthz", include_in_schema=False)(health)
    app.add_route("/", pages.client_file)
    app.add_route("/_client/{path:path}", pages.client_file)
    if hub.settings.publish:
        app.add_route("/{path:path}", pages.published_file)
    return app


async def health() -> dict[str, str]:
    return {"status": "ok"}


def _complaint(error: RequestValidationError) -> str:
    found = (f"`{'.'.join(map(str, e['loc']))}`: {e['msg']}" for e in error.errors()[:5])
    return f"{'; '.join(found)[:400]}. /openapi.json describes what to send."
