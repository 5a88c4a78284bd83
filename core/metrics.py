"""How results are scored."""

from dataclasses import dataclass, field

import numpy as np

from tagscout.core.arrays import Bools, Floats


@dataclass(frozen=True)
class Scores:
    """Figures for each case: a query, or a hunt. Two configs with the same cases are compared pair by pair."""

    cases: list[str]
    figures: dict[str, Floats]  # a value for each case
    overall: dict[str, float] = field(default_factory=dict)  # figures that are not a mean over cases
    curve: Floats | None = None  # cases × (budget + 1): matches after each number of answers, or NaN


def average_precision(hits: Bools, relevant: int) -> float:
    """The mean precision at each of the `relevant` items; those missing from the ranking count as 0."""
    ranks = np.flatnonzero(hits) + 1
    return float((np.arange(1, len(ranks) + 1) / ranks).sum() / relevant)


def auc(right: Floats, wrong: Floats) -> float:
    """The chance that a right item scores above a wrong one; a tie counts half."""
    wrong = np.sort(wrong)
    below = np.searchsorted(wrong, right, "left") + np.searchsorted(wrong, right, "right")
    return float(below.mean() / 2 / len(wrong))


def mean_and_error(values: Floats) -> tuple[float, float | None]:
    """The mean and its standard error, which one value does not have."""
    error = float(np.std(values, ddof=1) / len(values) ** 0.5) if len(values) > 1 else None
    return float(np.mean(values)), error
