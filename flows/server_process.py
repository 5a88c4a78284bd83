"""The process of a `Server`. Prefect's own launchers outlive a killed parent, and take orders from any web page.

It prints its port, loads, waits for a line, starts, prints a line, and stops when its input ends.
"""

import gc
import os
import socket
import sys
import time
from threading import Thread
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from starlette.types import ASGIApp, Receive, Scope, Send


def own_origin_only(app: "ASGIApp", port: int) -> "ASGIApp":
    """Refuse other sites' pages, by name too (DNS rebinding). CORS alone would hide the answer, but obey the order."""
    from starlette.responses import PlainTextResponse
    from starlette.websockets import WebSocketClose

    hosts = {f"{name}:{port}".encode() for name in ("127.0.0.1", "localhost")}
    origins = {None, *(b"http://" + host for host in hosts)}

    async def guarded(scope: "Scope", receive: "Receive", send: "Send") -> None:
        headers = dict(scope.get("headers", ()))
        if scope["type"] == "lifespan" or (headers.get(b"host") in hosts and headers.get(b"origin") in origins):
            await app(scope, receive, send)
        else:
            refusal = PlainTextResponse("Foreign origin.", 403) if scope["type"] == "http" else WebSocketClose()
            await refusal(scope, receive, send)

    return guarded


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError):
        return socket.create_server(("127.0.0.1", 0))


def main(port: int, whole: bool) -> None:
    listener = listen(port)
    print(port := listener.getsockname()[1], flush=True)
    os.environ.update(
        PREFECT_API_URL=f"http://127.0.0.1:{port}/api",
        PREFECT_SERVER_UI_API_URL="/api",
        PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS=f"http://127.0.0.1:{port}",
        PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL="ERROR",
        PREFECT_API_BLOCKS_REGISTER_ON_START=str(whole),
        # One by one, tasks are recorded so slowly that a server which ends with its run drops the last ones.
        PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE="1000",
        PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL="1",
    )
    gc.disable()  # loading makes a million objects and no garbage
    import uvicorn
    from filelock import FileLock
    from prefect.server.api.server import create_app
    from prefect.settings import get_current_settings

    app = own_origin_only(create_app(ephemeral=not whole, final=True), port)
    server = uvicorn.Server(uvicorn.Config(app, log_level="error", lifespan="on", timeout_graceful_shutdown=2))
    if not sys.stdin.readline():
        return
    thread = Thread(target=server.run, args=([listener],))
    (home := get_current_settings().home).mkdir(parents=True, exist_ok=True)
    with FileLock(home / "tagscout.lock"):  # two servers must not create one database at once
        thread.start()
        while thread.is_alive() and not server.started:
            time.sleep(0.01)
    gc.freeze()
    gc.enable()
    try:
        if server.started:
            print("ready", flush=True)
            sys.stdin.read()
    finally:
        server.should_exit = True
        thread.join()


if __name__ == "__main__":
    main(int(sys.argv[1]), bool(int(sys.argv[2])))
    os._exit(0)  # all is written, and the user would wait for Python to free every object
