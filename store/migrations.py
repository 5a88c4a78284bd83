"""The store's format version, and the way from each older one."""

from importlib.resources import files

from duckdb import DuckDBPyConnection

from tagscout.core.errors import UserError

# MIGRATIONS[i] is the SQL that takes version i + 1 to version i + 2.
MIGRATIONS: list[str] = []


def current_version() -> int:
    return len(MIGRATIONS) + 1


def create(db: DuckDBPyConnection) -> None:
    db.execute(files("tagscout.store").joinpath("schema.sql").read_text(encoding="utf-8"))
    db.execute("INSERT INTO format VALUES (?)", [current_version()])


def pending(db: DuckDBPyConnection) -> list[str]:
    """The statements that bring a store up to date. One from a newer tagscout is refused."""
    [(version,)] = db.execute("SELECT version FROM format").fetchall()
    if version > current_version():
        raise UserError(
            f"This workspace has format {version}, and this tagscout reads up to {current_version()}. Upgrade tagscout."
        )
    steps = MIGRATIONS[version - 1 :]
    return [*steps, f"UPDATE format SET version = {current_version()}"] if steps else []
