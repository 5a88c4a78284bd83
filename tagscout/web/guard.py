"""Who may ask for what. Every request passes here before any route sees it."""

import re
from ipaddress import ip_address
from secrets import compare_digest
from urllib.parse import quote, urlencode
from zlib import crc32

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse, RedirectResponse
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

WORK = "/work/"
WITHOUT_TOKEN = ("/static/", WORK)  # a worker's address holds a key of its own
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


class Guard:
    """Without a token, only loopback names are served, which defeats DNS rebinding. With one, only its holder is."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self.app, self.token = app, token
        # Browsers share cookies between the ports of a host, so each token gets a cookie of its own.
        self.cookie = f"tagscout-{crc32((token or '').encode()):x}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        stop = None
        if scope["type"] == "http":
            request = Request(scope)
            stop = (self._stranger(request) if self.token else _foreign_host(request)) or _foreign_change(request)
        await (stop or self.app)(scope, receive, send_with_headers)

    def _stranger(self, request: Request) -> Response | None:
        path = request.scope["path"]
        if path.startswith(WITHOUT_TOKEN):
            return None
        if request.method == "GET" and self._is_token(request.query_params.get("token")):
            # The token moves to a cookie, out of the address bar and of whatever is copied from it.
            rest = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "token"])
            response = RedirectResponse(f"/{quote(path.lstrip('/'))}{'?' * bool(rest)}{rest}", 303)
            secure = request.scope["scheme"] == "https"
            response.set_cookie(self.cookie, str(self.token), 365 * 86400, secure=secure, httponly=True, samesite="lax")
            return response
        if self._is_token(request.cookies.get(self.cookie)):
            return None
        return PlainTextResponse("This page needs its token. Open the address that `tagscout serve` printed.", 401)

    def _is_token(self, given: str | None) -> bool:
        return given is not None and compare_digest(given.encode(), str(self.token).encode())


def _foreign_host(request: Request) -> Response | None:
    host = re.sub(r":\d+$", "", request.headers.get("host", "")).removeprefix("[").removesuffix("]")
    if is_loopback(host.lower()):
        return None
    return PlainTextResponse("This page answers only as localhost. For other names: tagscout serve --host", 403)


def _foreign_change(request: Request) -> Response | None:
    """Browsers name the origin of every POST. Scripts name none, and are not what another site can send."""
    if request.method in ("GET", "HEAD"):
        return None
    headers = request.headers
    own = {f"{scheme}://{headers.get('host')}" for scheme in ("http", "https")}
    if headers.get("origin") not in {None, *own} or headers.get("sec-fetch-site", "same-origin") != "same-origin":
        return PlainTextResponse("Changes are taken only from this page itself.", 403)
    return None
