"""The files that `evaluate` scores against. Only scoring and the simulated crowd ever see them."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from tagscout.core.errors import UserError, unknown
from tagscout.plugins.reader.tables import read_table

TRUTH_COLUMNS = {"id": ("photo", "file"), "entity": ("label", "concept", "tag")}
HUNT_COLUMNS = {"entity": ("label",), "example": ("photo", "id"), "budget": ("questions",), "results": ("k",)}


@dataclass(frozen=True)
class Labels:
    truth: dict[str, list[str]] | None
    hunts: list[dict[str, Any]] | None

    @classmethod
    def read(cls, truth: str | None, hunts: str | None, ids: Collection[str], encoding: str | None) -> Self:
        labelled = read_truth(Path(truth), ids, encoding) if truth else None
        return cls(labelled, read_hunts(Path(hunts), ids, labelled, encoding) if hunts and labelled else None)

    def within(self, ids: Collection[str]) -> "Labels":
        """What is left in a sample of the photos."""
        return Labels(
            self.truth and {entity: [p for p in photos if p in ids] for entity, photos in self.truth.items()},
            self.hunts and [hunt for hunt in self.hunts if hunt["example"] in ids],
        )


def read_truth(path: Path, ids: Collection[str], encoding: str | None) -> dict[str, list[str]]:
    """Each entity's photos, from rows of `id,entity`."""
    truth = defaultdict(set)
    for row in read_table(path, TRUTH_COLUMNS, ("id", "entity"), encoding).to_pylist():
        if row["entity"]:
            truth[row["entity"]].add(_photo(path, row, "id", ids))
    if not truth:
        raise UserError(f"{path} has no labels. It needs rows of id,entity.")
    return {entity: sorted(photos) for entity, photos in sorted(truth.items())}


def read_hunts(
    path: Path, ids: Collection[str], truth: dict[str, list[str]], encoding: str | None
) -> list[dict[str, Any]]:
    """Rows of `entity,example,budget,results`; the last two may be absent."""
    hunts = []
    for row in read_table(path, HUNT_COLUMNS, ("entity", "example"), encoding).to_pylist():
        if row["entity"] not in truth:
            raise UserError(f"{path}, row {row['row']}: {unknown('entity', row['entity'] or '', truth)}")
        counts = {name: _count(path, row, name) for name in ("budget", "results")}
        hunts.append({"entity": row["entity"], "example": _photo(path, row, "example", ids), **counts})
    if not hunts:
        raise UserError(f"{path} has no hunts. It needs rows of entity,example,budget,results.")
    return hunts


def _photo(path: Path, row: dict[str, Any], column: str, ids: Collection[str]) -> str:
    if row[column] not in ids:
        raise UserError(
            f"{path}, row {row['row']}: the source has no photo {row[column]!r}. Correct or remove the row."
        )
    return row[column]


def _count(path: Path, row: dict[str, Any], column: str) -> int | None:
    if not row[column]:
        return None
    whole, _, fraction = row[column].replace(",", ".").partition(".")
    if not whole.isdecimal() or fraction not in ("", "0", "00"):
        raise UserError(f"{path}, row {row['row']}: {column} is {row[column]!r}. Give a whole number from 0.")
    return int(whole)
