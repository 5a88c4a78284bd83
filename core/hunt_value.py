"""φ and φ′: the matches to expect among the results after asking about a set of photos."""

import numpy as np

from tagscout.core.arrays import Floats, Ints
from tagscout.core.protocols.hunts import View

MOST_OUTCOMES = 1024  # enumerated; with more, as many are sampled
BLOCK = 1 << 21  # chances held at once


def phi(view: View, subsets: Ints) -> Floats:
    """For each row of `subsets`, a set of β unanswered places:

        φ′ = Σ_{S ⊂ subset} p(S) · (|Sₚ| + |S| + the sum of the k − |Sₚ| − |S| best unasked f, given S)

    where p(S) = Π_{i ∈ S} f(i) Π_{i ∉ S} (1 − f(i)), and Sₚ are the matches confirmed so far; without any it is φ.
    Source: Verroios, section 2.3. Cost: min(2^β, `MOST_OUTCOMES`) calls of f a subset. Sampled outcomes
    use the same seeded draws for every subset, so that subsets compare fairly.
    """
    size = subsets.shape[1]
    outcomes, sampled = min(2**size, MOST_OUTCOMES), 2**size > MOST_OUTCOMES
    draws = view.rng.random((outcomes, size))
    every = (np.arange(outcomes)[:, None] >> np.arange(size) & 1).astype(bool)
    values, step = [], max(1, BLOCK // (outcomes * len(view.chances)))
    for block in np.split(subsets, range(step, len(subsets), step)):
        chances = view.chances[block][:, None]
        said = draws < chances if sampled else np.broadcast_to(every, (len(block), *every.shape))
        weights = 1 / outcomes if sampled else np.where(said, chances, 1 - chances).prod(axis=2)
        asked, said = np.repeat(block, outcomes, axis=0), said.reshape(len(block) * outcomes, size)
        after = np.where(view.undecided, view.f(asked, said), view.beliefs * view.confirmed)
        np.put_along_axis(after, asked, said, axis=1)
        values.append((weights * top_sum(after, view.wanted).reshape(len(block), outcomes)).sum(axis=1))
    return np.concatenate(values)


def top_sum(values: Floats, count: int) -> Floats:
    """The sum of each row's `count` largest values."""
    rest = max(values.shape[1] - count, 0)
    return (np.partition(values, rest - 1, axis=1) if rest else values)[:, rest:].sum(axis=1)
