"""The paper's prior."""

from dataclasses import dataclass

import numpy as np

from tagscout.core.arrays import Floats, Ints, State, rows_of
from tagscout.core.protocols.tags import Observed


@dataclass(frozen=True)
class Uniform:
    """T = 1 / (tags on the photo) for a typed pair, and 0 for any other (Zhuang and Hoi, section 3.1)."""

    def fit(self, seen: Observed) -> State:
        tags = seen.collection.tags
        return {"typed": (1 / np.diff(tags.indptr)[rows_of(tags)]).astype(np.float32)}

    def guess(self, seen: Observed, learned: State, photos: Ints, tags: Ints) -> Floats:
        return np.zeros(len(photos), np.float32)

    def describe(self, seen: Observed, learned: State, vector: Floats, near: Ints) -> Floats:
        return np.zeros(len(seen.collection.vocabulary), np.float32)
