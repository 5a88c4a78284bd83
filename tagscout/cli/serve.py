"""The command that keeps running: the web page, the Prefect UI and the schedules."""

import signal
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import Event, Thread
from typing import Annotated

import typer

from tagscout.cli.common import Workspace, say
from tagscout.core.errors import UserError

commands = typer.Typer()


@commands.command(epilog="Example: tagscout serve --port 9000")
def serve(
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="The page's port. The Prefect UI takes the next one.")
    ] = 8420,
    host: Annotated[
        str, typer.Option(metavar="H", help="Where the page listens. Beyond loopback it asks for a token.")
    ] = "127.0.0.1",
    workspace: Workspace = None,
) -> None:
    """Serve the web page and the Prefect UI, and run the saved schedules.

    Ctrl-C stops it all. With PREFECT_API_URL set, that server is used instead of a new one.
    """
    from tagscout.flows import server
    from tagscout.store.store import Store

    (store := Store(workspace)).check()
    with ExitStack() as stack:
        stop = stack.enter_context(_until_interrupted())
        listener = stack.enter_context(_listen(host, port))
        stack.enter_context(server.serving(store))
        own, (api, ui) = None, server.configured()
        if api is None:
            own = server.Server(listener.getsockname()[1] + 1, whole=True)
            stack.callback(own.stop)
            ui = own.address()
        say(f"The page: {stack.enter_context(_page(store.root, host, listener, ui))}")

        from tagscout.flows.serve import run_schedules

        if not stop.is_set():
            server.advertise(store, api := own.start() if own else str(api))
            say(f"The Prefect UI: {ui}\nSaved schedules run until you press Ctrl-C.")
            with server.connected(store, api):
                run_schedules(store, stop, own)


@contextmanager
def _until_interrupted() -> Iterator[Event]:
    stop = Event()

    def interrupt(*_: object) -> None:
        Thread(target=stop.set).start()  # the thread that was interrupted may hold the event's lock

    before = {number: signal.signal(number, interrupt) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise UserError(f"Cannot listen on {host}, port {port}: {cause}. Choose another --port or --host.") from None


@contextmanager
def _page(workspace: Path, host: str, listener: socket.socket, prefect_url: str | None) -> Iterator[str]:
    from tagscout.web.server import page_server

    page, address = page_server(workspace, host, listener.getsockname()[1], prefect_url)
    thread = Thread(target=page.run, args=([listener],))
    thread.start()
    try:
        yield address
    finally:
        page.should_exit = True
        thread.join()
