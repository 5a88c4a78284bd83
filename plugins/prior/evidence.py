"""The default prior: what a picture says about a tag, learned from the collection itself."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tagscout.core.arrays import Bools, Floats, Ints, State, lookup, rows_of, sample, sums, with_data
from tagscout.core.errors import check_number, check_positive, check_whole
from tagscout.core.protocols.tags import Observed
from tagscout.plugins.prior.context import Context, dots

NAME, USE = 1, 2  # the slopes' places in a tag's model, after its intercept
GROUP = 4096  # tags calibrated at once
CASES = 1 << 20  # sampled pairs for a group, within these photos a tag:
FEWEST, MOST = 128, 4096
DOUBT = 2  # a tag's AUC counts this many made-up uses at chance
UNSURE, SURE = 0.7, 0.85  # between these AUCs, untyped photos come to compete with typed ones


@dataclass(frozen=True)
class Evidence:
    """T = σ(1 + (log-odds that the tag is typed on such a picture − half its base log-odds) / 2).

    The log-odds come from two signals (`Signals`), weighed tag by tag (`calibration.fit`). Half the base rate is
    taken out, so that a tag is high where it is both likely and likelier than elsewhere. An untyped pair loses
    `untyped` in log-odds; where pictures predict the tag poorly, it also falls below every photo that carries it.
    Cost: d a pair, d² a photo and a tag, and 128 to 4,096 sampled photos a tag.
    """

    ridge: float
    shrinkage: float
    context: float
    k: int
    untyped: float

    def __post_init__(self) -> None:
        check_positive("prior.ridge", self.ridge)
        check_positive("prior.shrinkage", self.shrinkage)
        check_number("prior.context", self.context)
        check_whole("prior.k", self.k, 0)
        check_number("prior.untyped", self.untyped)

    def fit(self, seen: Observed) -> State:
        from tagscout.plugins.prior import calibration  # late: a search needs neither
        from tagscout.plugins.prior.signals import Signals

        tags, photos = seen.collection.tags, rows_of(seen.collection.tags)
        visible, accepted = seen.index.present[photos], lookup(seen.collection.verdicts, photos, tags.indices) > 0
        if not visible.any():
            return {"typed": np.where(accepted, 1, 0.5).astype(np.float32)}
        signals = Signals.of(seen, self._context, self.ridge)
        (carried, echo), speakers = signals.of_typed(), signals.speakers
        uses, everyone = sums(tags.indices, signals.voices[photos], tags.shape[1]), len(speakers)
        carriers = with_data(tags, np.arange(tags.nnz, dtype=np.int32)).T.tocsr()
        model, predictable = np.zeros((len(uses), 3), np.float32), np.full(len(uses), 0.5, np.float32)
        for group in _groups(uses, signals.names >= 0):
            theirs, others = carriers[group], sample(speakers, np.clip(CASES // len(group), FEWEST, MOST))
            voices, sampled = signals.voices[theirs.indices], signals.of_sample(group, others)
            cases = calibration.Cases(rows_of(theirs), voices, carried[:, theirs.data], *sampled, everyone)
            model[group] = calibration.fit(cases, self.shrinkage)
            # A photo or two cannot show, held out, that looking like them counts; it is taken on trust.
            model[group, USE] = np.maximum(model[group, USE], 0.5 / np.maximum(uses[group], 1))
            model[group, NAME] = np.maximum(model[group, NAME], 0)
            predictable[group] = calibration.held_out_auc(cases, model[group, 1:], DOUBT)

        base = calibration.base_odds(uses, everyone).astype(np.float32)
        odds = model[tags.indices, 0] + np.einsum("ij,ji->i", model[tags.indices, 1:], carried)
        typed = _score(np.where(visible, odds, base[tags.indices]) - base[tags.indices] / 2)
        lowest = np.ones(len(uses), np.float32)
        np.minimum.at(lowest, tags.indices, typed)
        typed[accepted] = 1

        weights = signals.use
        weights *= model[:, USE, None]
        weights[seen.texts.tags] += model[seen.texts.tags, NAME, None] * signals.name
        return {
            "typed": typed,
            "predictable": predictable,
            "weights": weights,
            "bias": model[:, 0] - base / 2 - weights @ signals.space.mean - self.untyped,
            "photo_echo": echo,
            "tag_echo": model[:, USE] * signals.scales,
            "ceiling": (uses > 0) * lowest ** np.clip((SURE - predictable) / (SURE - UNSURE), 0, 1),
        }

    def guess(self, seen: Observed, learned: State, photos: Ints, tags: Ints) -> Floats:
        if "weights" not in learned or not len(photos):
            return np.zeros(len(photos), np.float32)
        weights, odds = learned["weights"], np.empty(len(photos), np.float32)
        if len(photos) * (self.k + 1) > len(seen.collection) and (tags == tags[0]).all():
            odds[:] = self._context.blend(seen, photos) @ (seen.index.vectors @ weights[tags[0]])
        else:
            for pairs, rows, _, blended in self._context.by_block(seen, photos):
                odds[pairs] = dots(blended, rows, weights, tags[pairs])
        carried = lookup(seen.collection.tags, photos, tags) > 0
        odds += learned["bias"][tags] - carried * learned["photo_echo"][photos] * learned["tag_echo"][tags]
        return _score(odds) * learned["ceiling"][tags] * seen.index.present[photos]

    def describe(self, seen: Observed, learned: State, vector: Floats, near: Ints) -> Floats:
        if "weights" not in learned:
            return np.zeros(len(seen.collection.vocabulary), np.float32)
        blended = self._context.outside(seen, vector, near)
        return _score(learned["weights"] @ blended + learned["bias"]) * learned["ceiling"]

    @property
    def _context(self) -> Context:
        return Context(self.k, self.context)


def _score(odds: Floats) -> Floats:
    return 1 / (1 + np.exp(-np.clip(1 + odds / 2, -15, 15)))


def _groups(uses: Floats, named: Bools) -> Iterator[Ints]:
    """Tags that share a model: those with about as many uses, and all or none with a text vector."""
    kinds = np.where(uses > 0, 2 * np.clip(np.log2(np.maximum(uses, 1)) // 2, 0, 4) + named, -1)
    for kind in np.unique(kinds[kinds >= 0]):
        tags = np.flatnonzero(kinds == kind)
        yield from np.array_split(tags, 1 + len(tags) // GROUP)
