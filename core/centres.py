"""k-means centres of unit vectors, and each vector's claims on them.

A claim is the product with a centre, less a quarter of that with the vector's own centre. Without that discount,
photos of rare things, far from every centre, would have a strong claim on none.
"""

from functools import partial
from math import isqrt

import numpy as np
from scipy.sparse import csr_array

from tagscout.core.arrays import Floats, Ints, blocks, unit
from tagscout.core.protocols.running import Spread
from tagscout.core.rough import Rough

STEPS, DISCOUNT, JOB = 6, 0.25, 256


def fit_centres(points: Floats, count: int, spread: Spread) -> Floats:
    """Near centres come together, so that work which goes through them in order finds its rows still in cache."""
    centres = _k_means(points, count, spread)
    regions, _ = _homes(_k_means(centres, isqrt(count), spread), centres, spread)
    return centres[np.argsort(regions, kind="stable")]


def claims_of(centres: Rough, points: Floats) -> tuple[Ints, Floats]:
    """Each point's own centre, and its claims on all."""
    claims = centres.products(points)
    homes, at_home = _largest(claims)
    claims -= DISCOUNT * at_home[:, None]
    return homes, claims


def ladders(centres: Floats, points: Floats, few: int, many: int, spread: Spread) -> Floats:
    """Three levels of these points' claims on each centre: the mean of the `few` strongest, the level that half as many
    reach, and the one that `many` reach. A level is -inf where the points are too few.
    """
    climb = partial(_ladders, Rough.of(points), _homes(centres, points, spread)[1], few, many)
    return np.hstack(list(spread(climb, blocks(centres, JOB))))


def _ladders(points: Rough, at_home: Floats, few: int, many: int, centres: Floats) -> Floats:
    claims = points.products(centres) - DISCOUNT * at_home
    if (needed := max(few, many) + 1) < len(at_home):
        claims = np.partition(claims, -needed)[:, -needed:]
    claims = np.sort(claims)[:, ::-1]
    levels = np.c_[claims, np.full(len(centres), -np.inf)].take([few // 2, many], axis=1, mode="clip")
    return np.c_[claims[:, :few].mean(axis=1), levels].T


def _k_means(points: Floats, count: int, spread: Spread) -> Floats:
    """Spherical k-means. A centre that loses all its points stays where it was."""
    centres, numbers = points[:count], np.arange(len(points))
    for _ in range(STEPS):
        homes, _ = _homes(centres, points, spread)
        members = csr_array((np.ones(len(points), np.float32), (homes, numbers)), shape=(count, len(points)))
        centres = unit(members @ points + 1e-3 * centres)
    return centres


def _homes(centres: Floats, points: Floats, spread: Spread) -> tuple[Ints, Floats]:
    """Each point's nearest centre, and its product with it."""
    homes, products = zip(*spread(partial(_nearest, Rough.of(centres)), blocks(points, JOB)), strict=True)
    return np.concatenate(homes), np.concatenate(products)


def _nearest(centres: Rough, points: Floats) -> tuple[Ints, Floats]:
    return _largest(centres.products(points))


def _largest(products: Floats) -> tuple[Ints, Floats]:
    """Each row's largest entry: its column, and its value."""
    columns = products.argmax(axis=1)
    return columns, products[np.arange(len(products)), columns]
