"""Which Prefect server a flow reports to: the user's own, that of `tagscout serve`, or a temporary one."""

import atexit
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import cache
from tempfile import TemporaryFile
from threading import Lock

from filelock import FileLock, Timeout

from tagscout.core.errors import UserError
from tagscout.store.store import Store

PATIENCE = 15  # seconds that a process gets to stop by itself


class Server:
    """A Prefect server on loopback, in a process that ends with this one. It loads at once, and starts when asked."""

    def __init__(self, port: int = 0, whole: bool = False) -> None:
        """With `whole`, it has its UI and its scheduler. It takes any free port if `port` is not."""
        self._errors, self._lock, self._address = TemporaryFile(), Lock(), ""  # noqa: SIM115
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "tagscout.flows.server_process", str(port), str(int(whole))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            text=True,
            start_new_session=True,  # Ctrl-C must leave it time to record that the run was stopped
        )
        assert self.process.stdin and self.process.stdout
        self._tell, self._hear, self._started = self.process.stdin, self.process.stdout, False

    def address(self) -> str:
        """Where it will answer."""
        self._address = self._address or f"http://127.0.0.1:{self._answer()}"
        return self._address

    def start(self) -> str:
        """Wait until it answers. Returns its API's address."""
        with self._lock:
            api = f"{self.address()}/api"
            if not self._started:
                self._started = True
                with suppress(BrokenPipeError):  # the answer then says why
                    print(file=self._tell, flush=True)
                self._answer()
            return api

    def check(self) -> None:
        if self.process.poll() is not None:
            raise UserError(f"Prefect's server ended with status {self.process.returncode}. Start it again.")

    def stop(self) -> None:
        with suppress(BrokenPipeError):
            self._tell.close()
        end(self.process, PATIENCE if self._started else 0)

    def _answer(self) -> str:
        if line := self._hear.readline().strip():
            return line
        self._errors.seek(0)
        said = [line for line in self._errors.read().decode(errors="replace").splitlines() if "Error" in line]
        raise UserError(
            f"Prefect's server did not start ({said[-1].strip() if said else 'no reason given'}). It keeps its files "
            "in PREFECT_HOME, by default ~/.prefect: make room there, or name a fresh folder."
        )


def end(process: subprocess.Popen, patience: float = PATIENCE) -> None:
    """Wait for a process that was told to stop, and kill it if it does not."""
    try:
        process.wait(patience)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


@cache
def _temporary() -> Server:
    server = Server()
    atexit.register(server.stop)
    return server


def warm_up(store: Store) -> None:
    """Let the temporary server load while this process does, if it looks as if one will be needed."""
    if "prefect" not in sys.modules and not os.environ.get("PREFECT_API_URL") and not served_at(store):
        _temporary()


def configured() -> tuple[str | None, str | None]:
    """The API and the UI that PREFECT_API_URL or the user's Prefect profile names."""
    from prefect.settings import get_current_settings

    return get_current_settings().api.url, get_current_settings().ui_url


@contextmanager
def connected(store: Store, api: str | None = None) -> Iterator[None]:
    """Point Prefect at a server for the length of the block."""
    import httpx
    from prefect.settings import PREFECT_API_URL, temporary_settings

    api = api or configured()[0] or served_at(store) or _temporary().start()
    try:
        with nullcontext() if api == configured()[0] else temporary_settings({PREFECT_API_URL: api}):
            yield
    except (httpx.TransportError, RuntimeError) as error:
        if not isinstance(error.__cause__ if isinstance(error, RuntimeError) else error, httpx.HTTPError):
            raise
        raise UserError(
            f"The Prefect server at {api} does not answer. Start it, or unset PREFECT_API_URL and try again."
        ) from None


@contextmanager
def serving(store: Store) -> Iterator[None]:
    """Be the one `serve` of this workspace."""
    store.make_folder()
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(store.root / "serve.lock", timeout=1))
        except Timeout:
            raise UserError(f"{store.root} is being served already. Stop that `tagscout serve` first.") from None
        (address := store.root / "serve.url").unlink(missing_ok=True)
        stack.callback(address.unlink, missing_ok=True)
        yield


def advertise(store: Store, api: str) -> None:
    """Let runs on this workspace use the server of `serve`."""
    (store.root / "serve.url").write_text(api)


def served_at(store: Store) -> str | None:
    """The API of this workspace's `serve`. One that was killed leaves its address, but not its lock."""
    with suppress(OSError):
        api = (store.root / "serve.url").read_text()
        try:
            with FileLock(store.root / "serve.lock", timeout=0):
                return None
        except Timeout:
            return api
    return None
