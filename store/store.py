"""The way into a workspace: short DuckDB connections, one at a time."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex
from threading import Lock

import duckdb
from filelock import FileLock

from tagscout.core.errors import UserError
from tagscout.store import migrations

SETTINGS: dict = {"autoinstall_known_extensions": False}
NO_ROOM = [os.strerror(code) for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)]
DENIED = [os.strerror(code) for code in (errno.EACCES, errno.EROFS)]

_THREADS: dict[Path, Lock] = {}


@contextmanager
def turn(lock: Path) -> Iterator[None]:
    """Hold a lock file. Threads queue first, so that only one in each process polls for it."""
    with _THREADS.setdefault(lock, Lock()), FileLock(lock).acquire(poll_interval=0.003):
        yield


def workspace_path(workspace: str | os.PathLike[str] | None) -> Path:
    """The workspace that was named, else TAGSCOUT_WORKSPACE, else ./.tagscout."""
    return Path(workspace or os.environ.get("TAGSCOUT_WORKSPACE") or ".tagscout").expanduser().resolve()


class Store:
    """A workspace's folder. It is made by the first write."""

    def __init__(self, workspace: str | os.PathLike[str] | None = None) -> None:
        self.root = workspace_path(workspace)
        self.database = self.root / "store.duckdb"
        self._checked = False

    def exists(self) -> bool:
        return self.database.exists()

    def check(self) -> None:
        """Refuse, untouched, a workspace that this version cannot read."""
        if self.exists():
            with self.connect():
                pass

    @contextmanager
    def minding_room(self) -> Iterator[None]:
        """Tell a full or read-only disk in plain words. Python, Arrow and DuckDB differ in errors, not in text."""
        try:
            yield
        except (OSError, duckdb.Error) as error:
            if str(self.root) in str(error) and (denied := [cause for cause in DENIED if cause in str(error)]):
                raise UserError(
                    f"Cannot write to {self.root}: {denied[0]}. Even a reader takes a lock there. "
                    "Make it writable, or name a writable copy with --workspace."
                ) from None
            if not (cause := next((cause for cause in NO_ROOM if cause in str(error)), None)):
                raise
            raise UserError(
                f"Cannot write to {self.root}: {cause}. Nothing was lost. Make room on its disk, and try again."
            ) from None

    def make_folder(self) -> None:
        try:
            self.root.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UserError(f"{self.root} cannot be a workspace: {error.strerror}. Name another --workspace.") from None
        if not os.access(self.root, os.W_OK):
            raise UserError(f"{self.root} is read-only. Make it writable, or name another --workspace.")

    @contextmanager
    def connect(self, write: bool = False) -> Iterator[duckdb.DuckDBPyConnection]:
        """A connection; with `write`, one transaction, on disk when the block ends.

        A DuckDB writer locks out every other process, so all take turns: never compute in the block, nor nest it.
        """
        if write:
            self.make_folder()
        elif not self.exists():
            raise UserError(f"There is no workspace at {self.root}. Build one: tagscout run SOURCE")
        with self.minding_room(), turn(self.root / "store.lock"):
            if not self.exists():
                self._create()
            if not self._checked:
                self._migrate()
            with self._open(write) as db:
                yield db

    def stamp(self) -> bytes:
        """Differs after every `announce`: warm readers compare it instead of opening DuckDB."""
        try:
            return (self.root / "stamp").read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return b""

    def announce(self) -> None:
        """Tell warm readers to reload. Call it inside the transaction: they then wait for its end."""
        with (self.root / "stamp").open("r+b" if self.stamp() else "wb") as file:
            file.write(token_hex(8).encode())

    @contextmanager
    def _open(self, write: bool) -> Iterator[duckdb.DuckDBPyConnection]:
        with duckdb.connect(self.database, read_only=not write, config=SETTINGS) as db:
            db.begin()
            yield db
            db.commit()

    def _create(self) -> None:
        # Under another name first, so that a crash leaves no store without tables.
        draft = self.root / "draft.duckdb"
        for leftover in self.root.glob("draft.duckdb*"):
            leftover.unlink()
        with duckdb.connect(draft, config=SETTINGS) as db:
            migrations.create(db)
            db.execute("CHECKPOINT")
        draft.rename(self.database)

    def _migrate(self) -> None:
        try:
            with self._open(write=False) as db:
                steps = migrations.pending(db)
        except (duckdb.IOException, duckdb.CatalogException) as error:
            raise UserError(
                f"{self.database} cannot be opened: {str(error).splitlines()[0]} "
                "Close any program that has it open; if a newer tagscout wrote it, upgrade."
            ) from None
        if steps:
            with self._open(write=True) as db:
                for step in steps:
                    db.execute(step)
        self._checked = True
