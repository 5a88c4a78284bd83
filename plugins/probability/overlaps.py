"""What pairs of photos have in common: as numbers, and in words."""

import numpy as np
from scipy.sparse import csr_array

from tagscout.core.arrays import Floats, Ints, Sparse
from tagscout.plugins.probability.catalogue import KINDS, Catalogue, Profiles

MINUTE, HOUR, DAY = 60, 3600, 86400
NEAR_KM = 5  # farther apart, place is no reason


def seconds_apart(profiles: Profiles, rows: Ints, columns: slice = slice(None)) -> Floats:
    """From each of `rows` to each of `columns`; infinite where unknown."""
    apart = np.abs(profiles.taken_at[rows, None] - profiles.taken_at[columns]).astype(np.float32)
    return np.where(np.isnan(apart), np.inf, apart)


def km_apart(profiles: Profiles, rows: Ints, columns: slice = slice(None)) -> Floats:
    """From each of `rows` to each of `columns`, in a straight line; infinite where unknown."""
    points, squares = profiles.points, np.square(profiles.points).sum(axis=1)
    apart = (squares[rows, None] + squares[columns] - 2 * points[rows] @ points[columns].T).astype(np.float32)
    return np.where(np.isnan(apart), np.inf, np.sqrt(np.abs(apart)))


def compact(names: Sparse) -> tuple[Ints, Sparse]:
    """The names in use, and the matrix with those columns only: products then cost nothing for the others."""
    used, columns = np.unique(names.indices, return_inverse=True)
    return used, csr_array((names.data, columns, names.indptr), shape=(names.shape[0], len(used)))


def in_words(catalogue: Catalogue, profiles: Profiles, row: int, match: int, example: bool, alike: bool) -> str:
    """What `row` has in common with `match`, as in "same owner, 4 minutes after a confirmed photo"."""
    other = "the example" if example else "a confirmed photo"
    shared = np.intersect1d(*(profiles.names[[at]].indices for at in (row, match)))
    shared = shared[np.argsort(catalogue.uses(shared), kind="stable")]
    named = {kind: shared[catalogue.kind(shared) == number][:2] for number, kind in enumerate(KINDS)}
    parts = ["same owner"] if len(named["owner"]) else []
    labels = {
        "albums": "album",
        "people": "with",
        "groups": "group",
        "tags": "tagged",
        "words": "titled",
        "place": "in",
    }
    told = [
        f"{label} {' and '.join(map(catalogue.spelling, named[kind]))}"
        for kind, label in labels.items()
        if len(named[kind])
    ]
    parts += told[:2]

    links, later = [], profiles.taken_at[row] - profiles.taken_at[match]
    if (km := km_apart(profiles, np.array([row]))[0, match]) < NEAR_KM:
        links.append(f"{km:.1f} km from" if km >= 1 else f"{1000 * km:.0f} m from")
    if abs(later) < DAY:
        links.append(f"{_duration(abs(later))} {'after' if later > 0 else 'before'}" if later else "at the time of")
    if links:
        return ", ".join([*parts, *(["similar looks"] if alike else []), f"{' and '.join(links)} {other}"])
    if alike:
        return ", ".join([*parts, f"looks like {other}"])
    return f"{', '.join(parts)}, like {other}" if parts else f"close to photos that resemble {other}"


def _duration(seconds: float) -> str:
    length, unit = next(step for step in ((HOUR, "hour"), (MINUTE, "minute"), (1, "second")) if seconds >= step[0])
    count = round(seconds / length)
    return f"{count} {unit}{'s' * (count != 1)}"
