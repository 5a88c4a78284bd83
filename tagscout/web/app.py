"""The page's routes, put together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import PlainTextResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from tagscout.core.errors import UserError
from tagscout.web.guard import WORK, Guard
from tagscout.web.site import NoRun, Site
from tagscout.web.views import hunt, hunts, overview, photo, review, search, work

MOST_FORM_BYTES = 1 << 20


def page_app(workspace: Path, token: str | None = None, prefect_url: str | None = None) -> Guard:
    """The ASGI app. Without a `token` it answers on loopback names only."""
    site = Site(workspace, prefect_url, shared=token is not None)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        site.uploads.close()

    app = FastAPI(
        openapi_url=None,
        redirect_slashes=False,
        lifespan=lifespan,
        max_body_size=MOST_FORM_BYTES,
        telemetry={"auto_configure": False, "exclude": lambda _: True},  # addresses hold tags, ids and keys
    )
    app.state.site = site
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    for view in (overview, search, photo, review, hunts, hunt, work):
        app.include_router(view.routes)
    for kind in (UserError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _refusal)
    return Guard(app, token)


def _refusal(request: Request, error: Any) -> Response:
    """A page for a person who navigated here, and a line of text for a script."""
    site, for_worker = request.app.state.site, request.scope["path"].startswith(WORK)
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    elif isinstance(error, RequestValidationError):
        status, message = 400, " ".join(f"{part['loc'][-1]}: {part['msg']}." for part in error.errors()[:3])
    elif for_worker:  # the library's messages name paths and other photos
        status, message = 409, "That did not work. Reload the page, or ask whoever sent you this link."
    else:
        status, message = 400, str(error)
    if request.method != "GET" or "text/html" not in request.headers.get("accept", ""):
        return PlainTextResponse(message, status)
    if isinstance(error, NoRun) and not for_worker:
        return site.page("empty", message=message)
    return site.page("refused", status, message=message, for_worker=for_worker)
