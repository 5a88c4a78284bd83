"""The page as a server."""

import socket
from pathlib import Path

import uvicorn

from tagscout.store import keys
from tagscout.store.store import Store
from tagscout.web.app import page_app
from tagscout.web.guard import is_loopback


class _Server(uvicorn.Server):
    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        # asyncio leaves Nagle's algorithm on for a socket that `create_server` made: 40 ms more for every reply.
        for listener in sockets or ():
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        await super().startup(sockets)


def page_server(workspace: Path, host: str, port: int, prefect_url: str | None) -> tuple[uvicorn.Server, str]:
    """A server that has yet to be run, and the address to open. Beyond loopback, that address carries the token."""
    token = None if is_loopback(host) else keys.token(Store(workspace))
    # No access log: addresses hold the token and the workers' keys.
    config = uvicorn.Config(
        page_app(workspace, token, prefect_url),
        host=host,
        port=port,
        log_level="warning",
        access_log=False,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=3,
    )
    name = socket.gethostname() if host in ("", "0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    return _Server(config), f"http://{name}:{port}/" + (f"?token={token}" if token else "")
