"""The default prior: what the picture says about a tag."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from tagscout.core.arrays import Floats, Ints, State, ones, rows_of, unit
from tagscout.core.protocols.tags import Observed


@dataclass(frozen=True)
class Evidence:
    ridge: float = 1.0

    def fit(self, seen: Observed) -> State:
        tags, mean = seen.collection.tags, seen.index.vectors.mean(axis=0)
        x = seen.index.vectors - mean
        inverse = np.linalg.inv(x.T @ x + self.ridge * np.eye(x.shape[1], dtype=np.float32))
        weights = (ones(tags).T @ x) @ inverse
        spread = np.maximum((x @ weights.T).std(axis=0), 1e-9)
        weights /= spread[:, None]
        if len(seen.texts.tags):
            weights[seen.texts.tags] += unit(seen.texts.vectors) / (x @ seen.texts.vectors.T).std(axis=0)[:, None]
        rows = rows_of(tags)
        own = np.einsum("ij,ij->i", x @ inverse, x)[rows] / spread[tags.indices]
        typed = expit((np.einsum("ij,ij->i", x[rows], weights[tags.indices]) - own) / 2)
        return {"typed": typed, "weights": weights, "mean": mean}

    def guess(self, seen: Observed, learned: State, photos: Ints, tags: Ints) -> Floats:
        x = seen.index.vectors[photos] - learned["mean"]
        return expit(np.einsum("ij,ij->i", x, learned["weights"][tags]) / 2 - 2)
