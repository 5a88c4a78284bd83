"""Equation 6 for pairs that nobody typed, and the choice of its λ by how well that recovers hidden tags."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from tagscout.core.arrays import Floats, Ints, Sparse, lookup, rows_of, sample, with_data
from tagscout.core.graphs import System, kept, normalised, photo_term, tag_term, through
from tagscout.core.protocols.tags import Problem

GRID_X, GRID_T = (0, 0.1, 0.5), (0, 0.1, 0.3, 1)  # the last of each is the paper's
PAIRS = 25_000  # a larger collection is tried on a part with about this many
HIDDEN = 0.15  # of them
FEWEST_HIDDEN = 30
RIVALS = 4  # for each hidden pair
PRICE = 0.015  # the AUC that a λ of 1 must earn


@dataclass(frozen=True)
class Support:
    """What the graphs give a pair, by eq. 8: the w that it would take if it were added and the others held still."""

    photo_graph: Sparse  # both normalised
    tag_graph: Sparse
    tag_diagonal: Floats  # of Lᵗ

    def extend(self, w: Sparse, lambda_x: float, lambda_t: float, t: Floats, photos: Ints, tags: Ints) -> Floats:
        """w for untyped pairs with the prior `t`, given w for the typed ones."""
        if lambda_x and 4 * len(photos) > w.shape[0] and (tags == tags[0]).all():  # a search of the whole collection
            t = t + lambda_x * (self.photo_graph @ w[:, tags[:1]].toarray())[photos, 0]
        elif lambda_x:
            near = self.photo_graph[photos]
            rows = rows_of(near)
            t = t + lambda_x * np.bincount(rows, near.data * lookup(w, near.indices, tags[rows]), len(photos))
        if lambda_t:
            t = t + lambda_t * through(w, self.tag_graph, photos, tags)
        return t / (1 + lambda_x + lambda_t * self.tag_diagonal[tags])


def choose(problem: Problem, photo_graph: Sparse, lambda_x: float | None, lambda_t: float | None) -> dict[str, Any]:
    """Fill in each λ that is None, and report the held-out AUC there and at the grid's smallest.

    Some typed pairs are hidden, from the tag graph too. Each should then outscore the same tag on other photos.
    Part of any gain is people's habit of typing tags together, which does not show that a typed tag is right. So λ
    has a price, and the smallest within a standard error of the best net gain wins.
    """
    grid = list(product(GRID_X if lambda_x is None else [lambda_x], GRID_T if lambda_t is None else [lambda_t]))
    grid.sort(key=sum)
    wins = _wins(problem, photo_graph, grid) if len(grid) > 1 else None
    if wins is None:
        return {"lambda_x": grid[0][0], "lambda_t": grid[0][1]}
    net = wins - PRICE * np.sum(grid, axis=1, keepdims=True)
    behind = net[net.mean(axis=1).argmax()] - net
    chosen = np.argmax(behind.mean(axis=1) <= behind.std(axis=1) / np.sqrt(wins.shape[1]))
    figures = {"held_out_auc": float(wins[chosen].mean()), "with_lambda_0": float(wins[0].mean())}
    return {"lambda_x": grid[chosen][0], "lambda_t": grid[chosen][1], **figures}


def _wins(problem: Problem, photo_graph: Sparse, grid: list[tuple[float, float]]) -> Floats | None:
    """grid × hidden pairs: the share of its rivals that each outscores. None if there are too few to tell."""
    part, rng = _part(problem), np.random.default_rng(0)
    initial = with_data(problem.collection.tags, problem.initial)[part]
    hidden = rng.random(initial.nnz) < HIDDEN
    left = kept(initial, ~hidden)
    hidden &= np.bincount(left.indices, minlength=left.shape[1])[initial.indices] > 0  # else nothing can find it
    if hidden.sum() < FEWEST_HIDDEN:
        return None
    # Rivals are drawn as hidden pairs are, by pair: having many tags is then no advantage.
    photos = np.c_[rows_of(initial)[hidden], rng.choice(rows_of(initial), (hidden.sum(), RIVALS))].ravel()
    tags = np.repeat(initial.indices[hidden], 1 + RIVALS)
    lacking = (lookup(initial, photos, tags) == 0).reshape(-1, 1 + RIVALS)[:, 1:]
    t = problem.prior.guess(problem, problem.learned, part[photos], tags)

    tag_graph = normalised(problem.tag_kernel.graph(left))
    support = Support(normalised(photo_graph)[part][:, part], tag_graph, 1 - tag_graph.diagonal())
    terms, wins = (photo_term(left, support.photo_graph), tag_term(left, tag_graph)), []
    for lambdas in grid:
        w = System(tuple(view for view in zip(lambdas, terms, strict=True) if view[0])).solve(left.data)
        scores = support.extend(with_data(left, w), *lambdas, t, photos, tags).reshape(-1, 1 + RIVALS)
        wins.append(0.5 + np.mean(np.sign(scores[:, :1] - scores[:, 1:]) * lacking, axis=1) / 2)
    return np.array(wins)


def _part(problem: Problem) -> Ints:
    """The tagged photos; of many, some and their neighbours, so that the photo graph has edges among them."""
    tags = problem.collection.tags
    tagged = np.flatnonzero(np.diff(tags.indptr))
    if tags.nnz <= PAIRS:
        return tagged
    wanted = max(1, len(tagged) * PAIRS // tags.nnz)
    seeds = sample(tagged, max(1, wanted // (1 + problem.neighbours.photos.shape[1])))
    near = np.intersect1d(problem.neighbours.photos[seeds], tagged)
    return np.union1d(near, sample(tagged, max(0, wanted - len(near))))
