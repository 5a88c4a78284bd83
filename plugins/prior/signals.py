"""The two signals of the evidence prior. Each is a product of a photo's vector with a direction for the tag."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from tagscout.core.arrays import Bools, Floats, Ints, Sparse, blocks, lookup, rows_of, sample, sums, unit, with_data
from tagscout.core.graphs import through
from tagscout.core.protocols.tags import Observed, TagTexts
from tagscout.plugins.prior.bursts import bursts
from tagscout.plugins.prior.context import AT_ONCE, Context, dots

SAMPLE = 16_384  # photos, for the mean and covariance
ACCEPTED = 2  # an accepted pair counts as this many typed ones
CONTRAST = 0.5  # the weight of the difference between a tag's photos and those that it was rejected on
SYNONYM = 0.7  # the cosine of two centred text vectors
AGREEING = 0.3  # and the correlation of their use signals
CROWD = 12  # a name this close to more others is one that the text tower cannot read


@dataclass(frozen=True)
class Space:
    """The photos' mean and covariance Σ, and A = (Σ + ridge · their mean variance · I)⁻¹."""

    mean: Floats
    covariance: Floats
    whitening: Floats

    @classmethod
    def of(cls, vectors: Floats, ridge: float) -> Self:
        centred = vectors - (mean := vectors.mean(axis=0))
        covariance = centred.T @ centred / len(centred)
        penalty = max(ridge * np.trace(covariance) / len(mean), 1e-6)
        return cls(mean, covariance, np.linalg.inv(covariance + penalty * np.eye(len(mean))).astype(np.float32))

    def standardise(self, directions: Floats) -> Floats:
        """Scale each row, in place, to a standard deviation of 1 over the photos. Returns the factors."""
        scales = np.zeros(len(directions), np.float32)
        for part, factors in zip(blocks(directions, AT_ONCE), blocks(scales, AT_ONCE), strict=True):
            variances = np.vecdot(part @ self.covariance, part)
            factors[variances > 1e-8] = variances[variances > 1e-8] ** -0.5
            part *= factors[:, None]
        return scales


@dataclass(frozen=True)
class Signals:
    """*Name*, A · (the tag's centred text vector), is what the model knows of the word.
    *Use*, A · Σᵢ yᵢ (xᵢ − mean), is a ridge regression onto the collection's own tags, and learns what no model knows.

    y is a photo's voice if it carries the tag, and a part of that for a synonym; verdicts change it (`_targets`).
    A carrier's *echo*, the part that its own burst has in its use signal, is taken out: no tag vouches for itself.
    """

    seen: Observed
    context: Context
    burst: Ints
    voices: Floats  # 1 / the size of its burst; 0 for a photo without features or tags
    carried: Floats  # y for each typed pair, per voice
    space: Space
    names: Ints  # each tag's row in `name`, or -1
    name: Floats
    use: Floats
    scales: Floats  # that standardised `use`
    synonyms: Sparse

    @classmethod
    def of(cls, seen: Observed, context: Context, ridge: float) -> Self:
        tags, vectors, present = seen.collection.tags, seen.index.vectors, seen.index.present
        tagged = np.flatnonzero(present & (np.diff(tags.indptr) > 0))
        # With few tagged photos, the untagged ones tell what is usual.
        usual = tagged if len(tagged) > AT_ONCE else np.flatnonzero(present)
        burst = bursts(seen, vectors[sample(usual, SAMPLE)].mean(axis=0))
        voices = np.zeros(len(burst), np.float32)
        voices[tagged] = 1 / np.bincount(burst[tagged])[burst[tagged]]
        space = Space.of(vectors[sample(_speakers(burst, usual), SAMPLE)], ridge)

        names = np.full(tags.shape[1], -1, np.int32)
        names[seen.texts.tags] = np.arange(len(seen.texts.tags))
        space.standardise(name := _distinct(seen.texts, ridge) @ space.whitening)

        carried, rejected = _targets(seen, voices)
        use = np.empty((tags.shape[1], vectors.shape[1]), np.float32)
        targets = (with_data(tags, carried * voices[rows_of(tags)]) + rejected).T.tocsr()
        for part in blocks(np.arange(len(use)), AT_ONCE):
            use[part] = (targets[part] @ vectors - targets[part].sum(axis=1)[:, None] * space.mean) @ space.whitening
        synonyms = _synonyms(seen, space, use[seen.texts.tags])
        use[seen.texts.tags] += synonyms[seen.texts.tags] @ use
        return cls(seen, context, burst, voices, carried, space, names, name, use, space.standardise(use), synonyms)

    @property
    def speakers(self) -> Ints:
        """One photo for each voice."""
        return _speakers(self.burst, np.flatnonzero(self.voices))

    def of_typed(self) -> tuple[Floats, Floats]:
        """2 × typed pairs: their name and use signals, the second without its echo. And each photo's unscaled echo."""
        tags, vectors, mean = self.seen.collection.tags, self.seen.index.vectors, self.space.mean
        members = csr_array((self.voices, (self.burst, np.arange(len(self.burst), dtype=np.int32))))
        photos, names = rows_of(tags), self.names[tags.indices]
        signals, echo = np.zeros((2, tags.nnz), np.float32), np.zeros(len(self.burst), np.float32)
        for pairs, rows, block, blended in self.context.by_block(self.seen, photos):
            blended -= mean
            named = names[pairs] >= 0
            signals[0, pairs[named]] = dots(blended, rows[named], self.name, names[pairs[named]])
            signals[1, pairs] = dots(blended, rows, self.use, tags.indices[pairs])
            among, places = np.unique(self.burst[block], return_inverse=True)
            echo[block] = np.vecdot(blended @ self.space.whitening, (members[among] @ vectors)[places] - mean)
        said = self.carried + through(with_data(tags, self.carried), self.synonyms, photos, tags.indices)
        signals[1] -= said * echo[photos] * self.scales[tags.indices]
        return signals, echo

    def of_sample(self, tags: Ints, photos: Ints) -> tuple[Floats, Bools]:
        """2 × tags × photos: their name and use signals. And whether each photo lacks each tag."""
        blended, names = self.context.vectors(self.seen, photos) - self.space.mean, self.names[tags]
        signals = np.zeros((2, len(tags), len(photos)), np.float32)
        signals[0, names >= 0] = self.name[names[names >= 0]] @ blended.T
        signals[1] = self.use[tags] @ blended.T
        return signals, self.seen.collection.tags[photos][:, tags].T.toarray() == 0


def _distinct(texts: TagTexts, ridge: float) -> Floats:
    """Text vectors whitened among the tags, as the photos are: what many names share says little of any one."""
    names = texts.centred(texts.vectors)
    if not len(names):
        return names
    # Fewer names than numbers have all their variance in that many directions, and the ridge must match it there.
    return unit(names @ Space.of(names, ridge * max(1, names.shape[1] / len(names))).whitening)


def _speakers(burst: Ints, photos: Ints) -> Ints:
    return np.sort(photos[np.unique(burst[photos], return_index=True)[1]])


def _targets(seen: Observed, voices: Floats) -> tuple[Floats, Sparse]:
    """y for the typed pairs, per voice, and for the rejected ones.

    A rejected photo is usually a near miss, so merely subtracting it would take away the thing itself. What the
    rejected lose, the tag's other photos gain: that adds only the difference between the two.
    """
    tags, verdicts = seen.collection.tags, seen.collection.verdicts
    photos, count = rows_of(tags), tags.shape[1]
    carried = np.where(lookup(verdicts, photos, tags.indices) > 0, ACCEPTED, 1)
    rejected = (verdicts.data < 0) & seen.index.present[rows_of(verdicts)]
    held, lost = sums(tags.indices, carried * voices[photos], count), sums(verdicts.indices, rejected * 1.0, count)
    moved = CONTRAST / np.maximum(held + lost, 1)
    losses = with_data(verdicts, -(rejected * (moved * held)[verdicts.indices]).astype(np.float32))
    return (carried * (1 + moved * lost)[tags.indices]).astype(np.float32), losses


def _synonyms(seen: Observed, space: Space, use: Floats) -> Sparse:
    """tags × tags: how far one's photos count for another. Both the names and the photos must be alike."""
    texts, count = seen.texts, len(seen.collection.vocabulary)
    names, links = unit(texts.centred(texts.vectors)), [np.zeros((2, 0), np.intp)]
    for part in blocks(np.arange(len(names)), AT_ONCE):
        close = names[part] @ names.T > SYNONYM
        one, other = np.nonzero(close & (close.sum(axis=1) <= CROWD)[:, None])
        links.append(np.stack([part[one], other]))
    one, other = np.hstack(links)
    space.standardise(use)
    agree = (one != other) & (dots(use @ space.covariance, one, use, other) > AGREEING)
    shares = agree * (dots(names, one, names, other) - SYNONYM) / np.float32(1 - SYNONYM)
    synonyms = csr_array((shares, (texts.tags[one], texts.tags[other])), shape=(count, count))
    return synonyms.minimum(synonyms.T)
