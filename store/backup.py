"""What people put in, as plain files: a JSON Lines file for each table, and the examples that they brought."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import pyarrow as pa

from tagscout.core.errors import UserError
from tagscout.store import identity, migrations
from tagscout.store.files import write_whole
from tagscout.store.store import Store

# A run makes these again. Every other table, present or future, is people's work.
REMADE = ["format", "outputs", "runs", "photos", "tags", "scores"]
MANIFEST = "backup.json"


def back_up(store: Store, folder: Path) -> dict[str, int]:
    """Write a new folder, whole or not at all. Returns each table's number of rows."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} exists already. Name a new folder, so that no earlier backup is lost.")
    with store.connect() as db:
        rows = {table: _lines(db, table) for table in _tables(db)}
        examples = _examples(db)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder.parent) as scratch:
            (draft := Path(scratch, "backup")).mkdir()
            for table, lines in rows.items():
                write_whole(draft / f"{table}.jsonl", "".join(lines).encode())
            for file in examples:
                write_whole(draft / file, (store.root / file).read_bytes())
            counts = {table: len(lines) for table, lines in rows.items()}
            write_whole(draft / MANIFEST, json.dumps({"format": migrations.current_version(), "rows": counts}).encode())
            draft.replace(folder)
    except OSError as error:
        raise UserError(f"Cannot back up to {folder}: {error}. Name a folder that can take it.") from None
    return counts


def restore(store: Store, folder: Path) -> dict[str, int]:
    """Fill a workspace in which nobody has worked yet, before or after its first run. All or nothing."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        version, counts = int(manifest["format"]), dict(manifest["rows"])
    except (OSError, ValueError, KeyError, TypeError):
        raise UserError(f"{folder} is not a backup. Name a folder that `tagscout backup` wrote.") from None
    if version > migrations.current_version():
        raise UserError(f"{folder} has format {version}, from a newer tagscout. Upgrade tagscout.")
    with store.connect(write=True) as db:
        if any(_count(db, table) for table in _tables(db)):
            raise UserError(f"{store.root} has hunts or verdicts of its own. Restore into a fresh --workspace.")
        try:
            _load(db, folder, counts)
            examples = {file: (folder / file).read_bytes() for file in _examples(db)}
        except (duckdb.DataError, duckdb.ProgrammingError, duckdb.IntegrityError, OSError, ValueError) as error:
            raise UserError(f"{folder} is damaged: {str(error).splitlines()[0]}. Restore another backup.") from None
        for file, content in examples.items():
            write_whole(store.root / file, content)
        for (source,) in db.execute("SELECT source FROM runs ORDER BY number DESC LIMIT 1").fetchall():
            identity.settle(db, db.sql("FROM photos").to_arrow_table(), source)
        store.announce()
    return counts


def _load(db: duckdb.DuckDBPyConnection, folder: Path, counts: dict[str, int]) -> None:
    for table in set(_tables(db)) & set(counts):
        lines = (folder / f"{table}.jsonl").read_bytes().splitlines()
        if len(lines) != counts[table]:
            raise ValueError(f"{table}.jsonl has {len(lines):,} rows, not {counts[table]:,}")
        db.register("lines", pa.table({"line": pa.array(lines, pa.binary()).cast(pa.string())}))
        shape = json.dumps(_columns(db, table))
        db.execute(f"INSERT INTO {table} SELECT unnest(from_json_strict(line, '{shape}')) FROM lines")


def _lines(db: duckdb.DuckDBPyConnection, table: str) -> list[str]:
    cells = ", ".join(f"{name}: {name}::{kind}" for name, kind in _columns(db, table).items())
    return [f"{line}\n" for (line,) in db.execute(f"SELECT to_json({{{cells}}}) FROM {table}").fetchall()]


def _columns(db: duckdb.DuckDBPyConnection, table: str) -> dict[str, str]:
    """Each column's type. JSON goes as text, so that it comes back to the letter."""
    return {name: kind.replace("JSON", "VARCHAR") for name, kind, *_ in db.execute(f"DESCRIBE {table}").fetchall()}


def _tables(db: duckdb.DuckDBPyConnection) -> list[str]:
    names = db.execute("SELECT table_name FROM duckdb_tables() ORDER BY ALL").fetchall()
    return [name for (name,) in names if name not in REMADE]


def _count(db: duckdb.DuckDBPyConnection, table: str) -> int:
    return db.execute(f"SELECT count(*) FROM {table}").fetchall()[0][0]


def _examples(db: duckdb.DuckDBPyConnection) -> list[str]:
    files = [file for (file,) in db.execute("SELECT DISTINCT file FROM examples WHERE file NOT NULL").fetchall()]
    if strays := [file for file in files if Path(file).parent != Path("examples")]:
        raise ValueError(f"{strays[0]} is not in the examples folder")
    return files
