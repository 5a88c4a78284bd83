"""Stages that make a test out of a collection: fewer photos, or fewer tags."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tagscout.core.arrays import Ints
from tagscout.core.errors import UserError
from tagscout.core.text import fold
from tagscout.tasks.ingest import Ingested
from tagscout.tasks.run import Run
from tagscout.tasks.stage import stage


@stage
def sample_photos(run: Run, ingested: Ingested, count: int, seed: int) -> Ingested:
    """Keep a random sample of the photos."""
    rows = _sample(len(ingested.photos), count, seed)
    return replace(ingested, photos=ingested.photos.take(rows), source_rows=ingested.source_rows[rows])


@stage
def sample_features(run: Run, features: dict[str, Any], count: int, seed: int) -> dict[str, Any]:
    """Keep the features of the same sample."""
    rows = _sample(len(features["present"]), count, seed)
    return features | {"vectors": features["vectors"][rows], "present": features["present"][rows]}


@stage
def hide_tags(run: Run, ingested: Ingested, share: float, seed: int) -> Ingested:
    """Remove a random share of the typed (photo, tag) pairs, in all their spellings."""
    if not 0 < share < 1:
        raise UserError(f"evaluation.hidden is {share}. Give a share between 0 and 1.")
    lists = ingested.photos["tags"].combine_chunks()
    tags, rows = pc.list_flatten(lists), pc.list_parent_indices(lists).to_numpy()
    encoded = tags.dictionary_encode()
    keys, folded = np.unique([fold(tag) for tag in encoded.dictionary.to_pylist()], return_inverse=True)
    pairs, pair = np.unique(rows * len(keys) + folded[encoded.indices.to_numpy()], return_inverse=True)
    kept = (np.random.default_rng(seed).random(len(pairs)) >= share)[pair]
    starts = np.r_[0, np.cumsum(np.bincount(rows[kept], minlength=len(lists)))].astype(np.int32)
    column = ingested.photos.schema.get_field_index("tags")
    fewer = pa.ListArray.from_arrays(starts, tags.filter(kept))
    return replace(ingested, photos=ingested.photos.set_column(column, "tags", fewer))


def _sample(photos: int, count: int, seed: int) -> Ints:
    if not isinstance(count, int) or count < 1:
        raise UserError(f"evaluation.photos is {count!r}. Give a whole number from 1, or null for all.")
    return np.sort(np.random.default_rng(seed).permutation(photos)[:count])
