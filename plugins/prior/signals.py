"""The two signals of the evidence prior. Each is a product of a photo's vector with a direction for the tag."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from tagscout.core.arrays import Floats, Ints, Sparse, rows_of, sample, with_data
from tagscout.core.nearest import GATHERED
from tagscout.core.protocols.tags import Observed
from tagscout.plugins.prior.bursts import bursts

SAMPLE = 16_384  # photos, for the mean and covariance
AT_ONCE = 2048  # photos or tags


@dataclass(frozen=True)
class Context:
    """A photo is judged by its own vector blended with the mean of its k nearest, which has weight `weight`."""

    k: int
    weight: float

    def blend(self, seen: Observed, photos: Ints) -> Sparse:
        """Rows that sum to 1: times the collection's vectors, they give these photos' blended ones."""
        near = seen.neighbours.photos[photos, : self.k]
        shares = (near >= 0) * (self.weight / (1 + self.weight) / max(1, near.shape[1]))
        weights = np.c_[1 - shares.sum(axis=1), shares].astype(np.float32)
        columns = np.c_[photos, np.maximum(near, 0)].astype(np.int32)
        starts = np.arange(len(photos) + 1, dtype=np.int32) * columns.shape[1]
        return csr_array((weights.ravel(), columns.ravel(), starts), shape=(len(photos), len(seen.collection)))

    def vectors(self, seen: Observed, photos: Ints) -> Floats:
        return self.blend(seen, photos) @ seen.index.vectors

    def by_block(self, seen: Observed, photos: Ints) -> Iterator[tuple[Ints, Ints, Ints, Floats]]:
        """Some pairs' photos, a block at a time: its pairs, their rows in it, its photos and their vectors."""
        order = np.argsort(photos, kind="stable")
        starts = np.flatnonzero(np.diff(photos[order], prepend=-1))
        for pairs in np.split(order, starts[AT_ONCE::AT_ONCE]):
            block, rows = np.unique(photos[pairs], return_inverse=True)
            yield pairs, rows, block, self.vectors(seen, block)


def dots(left: Floats, rows: Ints, right: Floats, others: Ints) -> Floats:
    """left[rows] · right[others], row by row, without a copy of them all."""
    result = np.empty(len(rows), np.float32)
    for part in (slice(start, start + GATHERED // 4) for start in range(0, len(rows), GATHERED // 4)):
        result[part] = np.vecdot(left[rows[part]], right[others[part]])
    return result


@dataclass(frozen=True)
class Signals:
    """With Σ the covariance of the tagged photos' vectors and A = (Σ + ridge · mean variance · I)⁻¹:

    *name*, A · (the tag's text vector − the mean text vector), is what the model knows of the word;
    *use*, A · Σᵢ yᵢ (xᵢ − mean), is the ridge regression onto the collection's own tags.

    y is a photo's voice if it carries the tag, and −1 if the tag was rejected there. Both directions are scaled to
    a standard deviation of 1 over the photos. A carrier's *echo*, its burst's part in its own score, is taken out.
    """

    seen: Observed
    context: Context
    burst: Ints
    voices: Floats  # 1 / the size of its burst; 0 for a photo without features or tags
    mean: Floats
    covariance: Floats
    whitening: Floats  # A

    @classmethod
    def of(cls, seen: Observed, context: Context, ridge: float) -> Self:
        tagged = np.flatnonzero(seen.index.present & (np.diff(seen.collection.tags.indptr) > 0))
        burst = bursts(seen, seen.index.vectors[sample(tagged, SAMPLE)].mean(axis=0))
        voices = np.zeros(len(burst), np.float32)
        voices[tagged] = 1 / np.bincount(burst)[burst[tagged]]
        # With few tagged photos, the untagged ones tell what is usual.
        usual = tagged if len(tagged) > AT_ONCE else np.flatnonzero(seen.index.present)
        centred = seen.index.vectors[sample(_speakers(burst, usual), SAMPLE)]
        centred -= (mean := centred.mean(axis=0))
        covariance = centred.T @ centred / len(centred)
        penalty = max(ridge * np.trace(covariance) / len(mean), 1e-6)
        whitening = np.linalg.inv(covariance + penalty * np.eye(len(mean))).astype(np.float32)
        return cls(seen, context, burst, voices, mean, covariance, whitening)

    @cached_property
    def speakers(self) -> Ints:
        """One photo for each voice."""
        return _speakers(self.burst, np.flatnonzero(self.voices))

    @cached_property
    def name(self) -> Floats:
        """A direction for each tag that has a text vector."""
        return self._scaled(self.seen.texts.centred(self.seen.texts.vectors) @ self.whitening)[0]

    @cached_property
    def use(self) -> tuple[Floats, Floats]:
        """A direction for each tag, and the factor that scaled it."""
        tags, verdicts = self.seen.collection.tags, self.seen.collection.verdicts
        rejected = with_data(verdicts, np.minimum(verdicts.data, 0) * self.seen.index.present[rows_of(verdicts)])
        targets = (with_data(tags, self.voices[rows_of(tags)]) + rejected).T.tocsr()
        directions = np.empty((tags.shape[1], len(self.mean)), np.float32)
        scales = np.empty(tags.shape[1], np.float32)
        for part in (slice(start, start + AT_ONCE) for start in range(0, len(scales), AT_ONCE)):
            sums = targets[part] @ self.seen.index.vectors - targets[part].sum(axis=1)[:, None] * self.mean
            directions[part], scales[part] = self._scaled(sums @ self.whitening)
        return directions, scales

    def of_typed(self) -> tuple[Floats, Floats]:
        """2 × typed pairs: their name and use signals, the second without its echo. And each photo's unscaled echo."""
        tags, vectors, (use, scales) = self.seen.collection.tags, self.seen.index.vectors, self.use
        members = csr_array((self.voices, (self.burst, np.arange(len(self.burst)))))
        photos, names = rows_of(tags), self.names[tags.indices]
        signals, echo = np.zeros((2, tags.nnz), np.float32), np.zeros(len(self.burst), np.float32)
        for pairs, rows, block, blended in self.context.by_block(self.seen, photos):
            blended -= self.mean
            named = names[pairs] >= 0
            signals[0, pairs[named]] = dots(blended, rows[named], self.name, names[pairs[named]])
            signals[1, pairs] = dots(blended, rows, use, tags.indices[pairs])
            among, places = np.unique(self.burst[block], return_inverse=True)
            echo[block] = dots(
                blended @ self.whitening, np.arange(len(block)), members[among] @ vectors - self.mean, places
            )
        signals[1] -= echo[photos] * scales[tags.indices]
        return signals, echo

    def of_sample(self, tags: Ints, photos: Ints) -> tuple[Floats, Floats]:
        """2 × tags × photos: their name and use signals. And whether each photo lacks each tag."""
        blended, names = self.context.vectors(self.seen, photos) - self.mean, self.names[tags]
        signals = np.zeros((2, len(tags), len(photos)), np.float32)
        signals[0, names >= 0] = self.name[names[names >= 0]] @ blended.T
        signals[1] = self.use[0][tags] @ blended.T
        return signals, self.seen.collection.tags[photos][:, tags].T.toarray() == 0

    @cached_property
    def names(self) -> Ints:
        """Each tag's row in `name`, or -1."""
        names = np.full(len(self.seen.collection.vocabulary), -1, np.int32)
        names[self.seen.texts.tags] = np.arange(len(self.seen.texts.tags))
        return names

    def _scaled(self, directions: Floats) -> tuple[Floats, Floats]:
        deviations = np.sqrt(np.maximum(np.vecdot(directions @ self.covariance, directions), 0))
        scales = np.divide(1, deviations, out=np.zeros_like(deviations), where=deviations > 1e-4)
        return directions * scales[:, None], scales


def _speakers(burst: Ints, photos: Ints) -> Ints:
    return np.sort(photos[np.unique(burst[photos], return_index=True)[1]])
