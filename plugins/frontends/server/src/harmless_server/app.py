"""The application: its routes, its failures, and the files that it serves."""

import os
from pathlib import Path

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException
from starlette.staticfiles import StaticFiles

from harmless_hookspecs import HarmlessError
from harmless_identities import workspace

from . import acting, listing
from .hub import Hub
from .models import Failure, Json, Refused, status_of

_CLIENT = StaticFiles(directory=Path(__file__).with_name("client"))

# With no Trusted Types policy, the browser refuses to turn any string into markup or script.
_CLIENT_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
_CLIENT_HEADERS = {
    "content-security-policy": _CLIENT_POLICY,
    "cross-origin-opener-policy": "same-origin",
    "x-dns-prefetch-control": "off",
    "cache-control": "no-cache",
}
# Without allow-same-origin, a page has an origin of its own, and cannot see the client's storage.
_PUBLISHED_HEADERS = {
    "content-security-policy": "sandbox allow-scripts allow-popups allow-downloads",
    "cache-control": "no-cache",
}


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
    app.add_route("/", client_file)
    app.add_route("/_client/{path:path}", client_file)
    if hub.settings.publish:
        app.add_route("/{path:path}", published_file)
    return app


async def health() -> dict[str, str]:
    return {"status": "ok"}


def _complaint(error: RequestValidationError) -> str:
    found = (f"`{'.'.join(map(str, e['loc']))}`: {e['msg']}" for e in error.errors()[:5])
    return f"{'; '.join(found)[:400]}. /openapi.json describes what to send."


async def client_file(request: Request) -> Response:
    path = request.path_params.get("path", "index.html")
    response = await _CLIENT.get_response(_relative(path), request.scope)
    response.headers.update(_CLIENT_HEADERS)
    return response


async def published_file(request: Request) -> Response:
    hub: Hub = request.app.state.hub
    folder = workspace((await hub.profile(None)).harness) / "pub"
    if folder.is_symlink():
        raise HTTPException(404)
    files = StaticFiles(directory=folder, html=True, check_dir=False)
    response = await files.get_response(_relative(request.path_params["path"]), request.scope)
    response.headers.update(_PUBLISHED_HEADERS)
    return response


def _relative(path: str) -> str:
    if "\0" in path or any(part.startswith(".") for part in path.split("/")):
        raise HTTPException(404)
    return os.path.normpath(path.lstrip("/"))
