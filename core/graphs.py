"""Graph Laplacians, and equation 6 of the tag-ranking paper as one sparse linear system."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array, eye_array, triu

from tagscout.core.arrays import Bools, Floats, Ints, Sparse, batches, lookup, ones, rows_of, with_data

AT_ONCE = 1 << 21  # entries looked at
TOLERANCE = 1e-6  # of the residual, relative to t


def laplacian(graph: Sparse) -> Sparse:
    """L = I − D^-½ S D^-½ (eq. 2). A node without edges keeps its 1, as if its neighbours were all at 0."""
    return eye_array(graph.shape[0], dtype=np.float32, format="csr") - normalised(graph)


def normalised(graph: Sparse) -> Sparse:
    """D^-½ S D^-½."""
    degrees = graph.sum(axis=1, dtype=np.float64)
    scale = np.divide(1, np.sqrt(degrees), out=np.zeros(len(degrees)), where=degrees > 0).astype(np.float32)
    return with_data(graph, graph.data * np.repeat(scale, np.diff(graph.indptr)) * scale[graph.indices])


def within(graph: Sparse, groups: Ints) -> Sparse:
    """The graph without its edges between groups."""
    return kept(graph, groups[rows_of(graph)] == groups[graph.indices])


def kept(matrix: Sparse, keep: Bools) -> Sparse:
    """Only the entries that `keep` marks, in the same order."""
    starts = np.r_[0, np.cumsum(keep)][matrix.indptr].astype(matrix.indptr.dtype)
    return csr_array((matrix.data[keep], matrix.indices[keep], starts), shape=matrix.shape)


def strongest(matrix: Sparse, k: int) -> Sparse:
    """Each row's k largest entries, and any that tie with the last of them. Entries must not be negative."""
    bits = np.asarray(matrix.data, np.float32).view(np.uint32)  # these sort as the floats do
    rows = rows_of(matrix)
    ordered = np.sort(rows.astype(np.uint64) << np.uint64(32) | bits)
    last_kept = np.maximum(matrix.indptr[1:] - k, matrix.indptr[:-1])
    return kept(matrix, bits >= ordered[last_kept[rows]].astype(np.uint32))


def product(left: Sparse, right: Sparse) -> Sparse:
    """left @ right. SciPy would seek each row of `right` twice, which is slow once it outgrows the cache."""
    in_turn = csr_array((left.data, np.arange(left.nnz, dtype=np.int32), left.indptr), (left.shape[0], left.nnz))
    return in_turn @ right[left.indices]


def _between(graph: Sparse, one: Ints, other: Ints) -> Floats:
    """A symmetric graph's weight between each two nodes. SciPy may scan a row, so it is given the shorter one."""
    swap = graph.indptr[one + 1] - graph.indptr[one] > graph.indptr[other + 1] - graph.indptr[other]
    return lookup(graph, np.where(swap, other, one), np.where(swap, one, other))


def through(values: Sparse, tag_graph: Sparse, photos: Ints, tags: Ints) -> Floats:
    """For each (photo, tag): Σ over the photo's other tags, of their value there × their link to this tag."""
    sums = np.zeros(len(photos), np.float32)
    for part in batches(values.indptr[photos + 1] - values.indptr[photos], AT_ONCE) if tag_graph.nnz else ():
        own, asked = values[photos[part]], tags[part]
        rows = rows_of(own)
        if (asked == asked[0]).all():
            links = tag_graph[asked[:1]].toarray()[0, own.indices]
        else:
            links = _between(tag_graph, asked[rows], own.indices)
        sums[part] = np.bincount(rows, own.data * links * (own.indices != asked[rows]), len(asked))
    return sums


@dataclass(frozen=True)
class Term:
    """A Laplacian over typed pairs: diag(`diagonal`) − `upper` − `upper`ᵀ."""

    diagonal: Floats
    upper: Sparse

    @classmethod
    def of(cls, diagonal: Floats, links: Iterable[tuple[Ints, Ints, Floats]]) -> Self:
        none = np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros(0, np.float32)
        one, other, weights = map(np.concatenate, zip(none, *links, strict=True))
        return cls(diagonal, csr_array((weights, (one, other)), shape=(len(diagonal), len(diagonal))))

    def __matmul__(self, w: Floats) -> Floats:
        return self.diagonal * w - self.upper @ w - self.upper.T @ w


def photo_term(tags: Sparse, graph: Sparse) -> Term:
    """Lˣ ⊗ I on the typed pairs, from the normalised Sˣ: it links one tag on two neighbouring photos."""
    numbered, marked = with_data(tags, np.arange(1, tags.nnz + 1, dtype=np.int32)), ones(tags).astype(np.int8)
    edges = triu(graph, 1)

    def links(part: slice) -> tuple[Ints, Ints, Floats]:
        one, other = edges.row[part], edges.col[part]
        here, there = numbered[one].multiply(marked[other]), marked[one].multiply(numbered[other])
        return here.data - 1, there.data - 1, edges.data[part][rows_of(here)]

    return Term.of(1 - graph.diagonal()[rows_of(tags)], map(links, batches(np.diff(tags.indptr)[edges.row], AT_ONCE)))


def tag_term(tags: Sparse, graph: Sparse) -> Term:
    """I ⊗ Lᵗ on the typed pairs, from the normalised Sᵗ: it links two tags on one photo."""
    pairs = np.arange(tags.nnz, dtype=np.int32)
    later = np.repeat(tags.indptr[1:], np.diff(tags.indptr)) - pairs - 1  # how many follow each on its photo

    def links(part: slice) -> tuple[Ints, Ints, Floats]:
        one = np.repeat(pairs[part], later[part])
        other = one + np.arange(1, len(one) + 1) - np.repeat(np.cumsum(later[part]) - later[part], later[part])
        weights = _between(graph, tags.indices[one], tags.indices[other])
        linked = np.flatnonzero(weights)
        return one[linked], other[linked].astype(np.int32), weights[linked]

    return Term.of(1 - graph.diagonal()[tags.indices], map(links, batches(later, AT_ONCE)))


@dataclass(frozen=True)
class System:
    """Equation 6, min λx·tr(WᵀLˣW) + λt·tr(WLᵗWᵀ) + ‖W − T‖² over the typed pairs, as (I + λx·Lx + λt·Lt) w = t.

    The matrix is an M-matrix, so w ≥ 0 holds by itself. Its eigenvalues lie in [1, 1 + 2λx + 2λt].
    Assembly costs (photo edges × tags a photo) + Σ (tags on a photo)².
    """

    terms: tuple[tuple[float, Term], ...]  # each with its λ

    @classmethod
    def of(cls, tags: Sparse, photo_graph: Sparse, tag_graph: Sparse, lambda_x: float, lambda_t: float) -> Self:
        views = (lambda_x, photo_term, photo_graph), (lambda_t, tag_term, tag_graph)
        return cls(tuple((weight, term(tags, normalised(graph))) for weight, term, graph in views if weight))

    def __matmul__(self, w: Floats) -> Floats:
        return sum((weight * (term @ w) for weight, term in self.terms), w)

    def objective(self, w: Floats, t: Floats) -> float:
        return float(np.sum(w * (self @ w - 2 * t) + t * t, dtype=np.float64))

    def solve(self, t: Floats) -> Floats:
        """The optimum, by conjugate gradients with Jacobi's preconditioner: about ten products with the matrix."""
        from scipy.sparse.linalg import LinearOperator, cg

        t = np.asarray(t, np.float32)
        if not self.terms or not len(t):
            return t
        diagonal = 1 + sum(weight * term.diagonal for weight, term in self.terms)
        matrix = LinearOperator((len(t), len(t)), self.__matmul__, dtype=np.float32)
        jacobi = LinearOperator(matrix.shape, lambda residual: residual / diagonal, dtype=np.float32)
        return np.maximum(cg(matrix, t, t / diagonal, rtol=TOLERANCE, M=jacobi)[0], 0)
