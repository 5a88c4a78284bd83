"""How a run's results differ from those published before."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tagscout.core.arrays import Ints, best, rows_of
from tagscout.library.snapshot import Snapshot

MOST_MOVED = 20


def census(photos: pa.Table) -> dict[str, int]:
    return {"photos": len(photos), "pictures": len(photos) - photos["pixels"].null_count}


def photo_changes(before: pa.Table, after: pa.Table) -> dict[str, int]:
    """How many photos were added, moved, edited, retagged and removed."""
    places = _places(after["id"], before["id"])
    stayed, old = after.filter(places >= 0), before.take(places[places >= 0])
    new, gone = after["pixels"].filter(places < 0), before["pixels"].filter(_places(before["id"], after["id"]) < 0)
    moved = min(int((_places(new, gone.drop_null()) >= 0).sum()), len(gone))

    def differing(ours: pa.ChunkedArray, theirs: pa.ChunkedArray) -> int:
        return pc.sum(pc.not_equal(ours.fill_null(""), theirs.fill_null("")), min_count=0).as_py()

    return {
        "added": len(new) - moved,
        "moved": moved,
        "edited": differing(stayed["pixels"], old["pixels"]),
        "retagged": differing(pc.binary_join(stayed["tags"], "\n"), pc.binary_join(old["tags"], "\n")),
        "removed": len(gone) - moved,
    }


def moved_tags(before: Snapshot | None, after: Snapshot) -> list[dict[str, Any]]:
    """The tags whose rank on their photo changed most: since the last run, or at first from their typed order."""
    tags, ranks = after.collection.tags, _ranks(after)
    photos, earlier = rows_of(tags), tags.data
    if before:
        old = before.collection
        rows = _places(after.photos["id"], before.photos["id"])[photos]
        columns = _places(after.collection.vocabulary.keys, old.vocabulary.keys)[tags.indices]
        ranked, earlier = old.tags.copy(), np.zeros(tags.nnz)
        ranked.data = _ranks(before)
        if (both := (rows >= 0) & (columns >= 0)).any():
            earlier[both] = ranked[rows[both], columns[both]]
    shift = np.abs(ranks - earlier) * (earlier > 0)
    pairs = best(shift, min(MOST_MOVED, int(np.count_nonzero(shift))))
    return [
        {
            "photo": photo,
            "tag": after.collection.vocabulary[tags.indices[at]],
            "was": int(earlier[at]),
            "now": int(ranks[at]),
        }
        for photo, at in zip(after.ids(photos[pairs]), pairs, strict=True)
    ]


def _ranks(snapshot: Snapshot) -> Ints:
    """Each typed pair's rank on its photo, from 1."""
    tags = snapshot.collection.tags
    photos, ranks = rows_of(tags), np.empty(tags.nnz, np.int32)
    # Scores lie in 0..1, so one nearly sorted key orders photos, then scores, then ties by typed position.
    order = np.argsort(2.0 * photos - snapshot.output("ranking")["scores"] + 1e-9 * tags.data, kind="stable")
    ranks[order] = np.arange(1, tags.nnz + 1) - tags.indptr[photos]
    return ranks


def _places(values: Any, among: Any) -> Ints:
    return np.asarray(pc.index_in(values, among).fill_null(-1))
