"""The page as a server."""

import socket
from pathlib import Path
from typing import Any

import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from tagscout.store import keys
from tagscout.store.store import Store
from tagscout.web.app import page_app
from tagscout.web.guard import is_loopback


class _Prompt(H11Protocol):
    def connection_made(self, transport: Any) -> None:
        # asyncio leaves Nagle's algorithm on where `socket.create_server` made the listener: 40 ms on every reply.
        transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        super().connection_made(transport)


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
        http=_Prompt,
        ws="none",
        timeout_graceful_shutdown=3,
    )
    name = socket.gethostname() if host in ("", "0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    return uvicorn.Server(config), f"http://{name}:{port}/" + (f"?token={token}" if token else "")
