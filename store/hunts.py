"""Stored hunts: their terms, examples and answers in append-only tables, and their leases beside them."""

import hashlib
import json
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex
from threading import Lock

from duckdb import DuckDBPyConnection

from tagscout.core.answers import Record, Shown, Terms
from tagscout.core.errors import UserError, unknown
from tagscout.core.leases import Lease
from tagscout.store import identity
from tagscout.store.files import write_whole
from tagscout.store.store import Store, turn

Edit = Callable[[Record], Record]
Pixels = Mapping[str, str | None]  # the hash of each photo that an edit names, for its lasting key
EXAMPLES = "examples ANTI JOIN removed_examples USING (hunt, number)"


def names(store: Store) -> list[str]:
    with store.connect() as db:
        return _names(db)


def example_name(path: Path) -> str:
    """Where in a workspace the copy of an outside file goes: it is named by its content."""
    return f"examples/{hashlib.sha256(path.read_bytes()).hexdigest()}{path.suffix.lower()}"


def keep_example(store: Store, path: Path) -> str:
    name = example_name(path)
    write_whole(store.root / name, path.read_bytes())
    return name


class StoredLedger:
    """One hunt in the store. A stamp file tells whether it changed, so that most reads need no connection."""

    def __init__(self, store: Store, name: str) -> None:
        self._store, self._name = store, name
        self._files = store.root / "hunts" / hashlib.sha256(name.encode()).hexdigest()[:32]
        self._known: tuple[bytes, Record] | None = None
        self._waiting: deque[tuple[Edit, Pixels, Future[tuple[Record, Record]]]] = deque()
        self._committing = Lock()

    def create(self, record: Record, pixels: Pixels) -> None:
        with self._store.connect(write=True) as db:
            if self._name in _names(db):
                raise UserError(f"There is already a hunt {self._name!r}. Resume it, or choose another name.")
            _append(db, self._name, None, record, pixels)
            self._files.with_suffix(".leases").unlink(missing_ok=True)
            stamp = self._announce()
        self._known = stamp, record

    def read(self) -> Record:
        known = self._known
        if known is None or known[0] != self._stamp():
            with self._store.connect() as db:
                known = self._known = self._stamp(), _read(db, self._name)
        return known[1]

    def amend(self, edit: Edit, pixels: Pixels) -> tuple[Record, Record]:
        """Apply `edit` to the latest record, and return the record before and after once that is on disk."""
        outcome: Future[tuple[Record, Record]] = Future()
        self._waiting.append((edit, pixels, outcome))
        with self._committing:
            if not outcome.done():
                self._commit()
        return outcome.result()

    @contextmanager
    def leases(self) -> Iterator[list[Lease]]:
        """The leases, to change while others wait. Losing them loses no work, so they stay out of DuckDB."""
        path = self._files.with_suffix(".leases")
        with self._store.minding_room(), turn(self._files.with_suffix(".lock")):
            yield (leases := self.standing_leases())
            write_whole(path, json.dumps(leases).encode(), durable=False)

    def standing_leases(self) -> list[Lease]:
        """The leases as last written, without waiting."""
        try:
            return [Lease(*lease) for lease in json.loads(self._files.with_suffix(".leases").read_bytes())]
        except (FileNotFoundError, ValueError):  # a power cut may leave it empty
            return []

    def _commit(self) -> None:
        """All waiting edits share one transaction, which is most of their cost. A refused one spoils no other."""
        jobs, made = [self._waiting.popleft() for _ in range(len(self._waiting))], {}
        try:
            with self._store.connect(write=True) as db:
                known, stamp = self._known, self._stamp()
                first = record = known[1] if known and known[0] == stamp else _read(db, self._name)
                pixels: dict[str, str | None] = {}
                for edit, theirs, outcome in jobs:
                    try:
                        before, record = record, edit(record)
                        made[outcome] = before, record
                        pixels |= theirs
                    except UserError as refusal:
                        outcome.set_exception(refusal)
                if record != first:
                    _append(db, self._name, first, record, pixels)
                    stamp = self._announce()
        except BaseException as failure:  # nothing was kept, and everyone must hear of it
            for *_, outcome in jobs:
                if not outcome.done():
                    outcome.set_exception(failure)
        else:
            self._known = stamp, record
            for outcome, records in made.items():
                outcome.set_result(records)

    def _stamp(self) -> bytes:
        path = self._files.with_suffix(".stamp")
        return self._store.stamp() + (path.read_bytes() if path.exists() else b"")

    def _announce(self) -> bytes:
        write_whole(self._files.with_suffix(".stamp"), token_hex(8).encode(), durable=False)
        return self._stamp()


def _names(db: DuckDBPyConnection) -> list[str]:
    return [name for (name,) in db.execute("SELECT DISTINCT hunt FROM hunts ORDER BY hunt").fetchall()]


def _read(db: DuckDBPyConnection, name: str) -> Record:
    terms = db.execute(
        "SELECT budget, results, note, overrides FROM hunts WHERE hunt = ? ORDER BY number DESC LIMIT 1", [name]
    ).fetchall()
    if not terms:
        raise unknown("hunt", name, _names(db))
    examples = db.execute(
        f"""SELECT coalesce(id, name), box, file, facts, present IS NOT false
           FROM {EXAMPLES} LEFT JOIN known_photos ON key = photo WHERE hunt = ? ORDER BY number""",
        [name],
    ).fetchall()
    answers = db.execute(
        """SELECT id, worker, said, present FROM answers JOIN known_photos ON key = photo WHERE hunt = ?
           QUALIFY number = max(number) OVER (PARTITION BY photo, worker) AND said <> 'withdrawn' ORDER BY number""",
        [name],
    ).fetchall()
    standing = {(photo, worker): said for photo, worker, said, present in answers if present}
    return Record(
        Terms(*terms[0]),
        [Shown(e, box and tuple(box), file, json.loads(facts), here) for e, box, file, facts, here in examples],
        standing,
        lost=len(answers) - len(standing),
    )


def _append(db: DuckDBPyConnection, name: str, before: Record | None, after: Record, pixels: Pixels) -> None:
    """Add the rows that lead from one record to the next."""
    earlier, had = (before.answers, before.examples) if before else ({}, [])
    examples = [example for example in after.examples if example not in had]
    answers = dict.fromkeys(earlier.keys() - after.answers.keys(), "withdrawn")
    answers |= {pair: said for pair, said in after.answers.items() if earlier.get(pair) != said}
    keys = identity.remember(db, pixels)

    def insert(table: str, **columns: list) -> None:
        if count := len(next(iter(columns.values()))):
            db.execute(
                f"""INSERT INTO {table} (hunt, number, {", ".join(columns)})
                    SELECT ?, count(*) + unnest(range(?)), {", ".join("unnest(?)" for _ in columns)}
                    FROM {table} WHERE hunt = ?""",
                [name, count, *columns.values(), name],
            )

    if before is None or before.terms != after.terms:
        insert("hunts", **{column: [value] for column, value in vars(after.terms).items()})
    if gone := [place for place, example in enumerate(had, 1) if example not in after.examples]:
        db.execute(
            f"""INSERT INTO removed_examples SELECT hunt, number FROM {EXAMPLES} WHERE hunt = ?
                QUALIFY row_number() OVER (ORDER BY number) IN ?""",
            [name, gone],
        )
    insert(
        "examples",
        photo=[None if example.file else keys[example.name] for example in examples],
        name=[example.name for example in examples],
        box=[example.box for example in examples],
        file=[example.file for example in examples],
        facts=[json.dumps(example.facts) for example in examples],
    )
    insert(
        "answers",
        photo=[keys[photo] for photo, _ in answers],
        worker=[worker for _, worker in answers],
        said=list(answers.values()),
    )
