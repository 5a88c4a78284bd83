"""Stages that make a test out of a collection: fewer photos, or fewer tags."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow.compute as pc

from tagscout.core.arrays import Ints
from tagscout.core.lists import regroup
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
    lists = ingested.photos["tags"].combine_chunks()
    tags, rows = pc.list_flatten(lists), pc.list_parent_indices(lists).to_numpy()
    encoded = tags.dictionary_encode()
    keys, folded = np.unique([fold(tag) for tag in encoded.dictionary.to_pylist()], return_inverse=True)
    pairs, pair = np.unique(rows * len(keys) + folded[encoded.indices.to_numpy()], return_inverse=True)
    kept = (np.random.default_rng(seed).random(len(pairs)) >= share)[pair]
    column = ingested.photos.schema.get_field_index("tags")
    fewer = regroup(tags.filter(kept), rows[kept], len(lists))
    return replace(ingested, photos=ingested.photos.set_column(column, "tags", fewer))


def _sample(photos: int, count: int, seed: int) -> Ints:
    return np.sort(np.random.default_rng(seed).permutation(photos)[:count])
