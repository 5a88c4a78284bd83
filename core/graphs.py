"""Graph Laplacians, and equation 6 of the tag-ranking paper as one sparse linear system."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array, diags_array, triu

from tagscout.core.arrays import Bools, Floats, Ints, Sparse, lookup, ones, rows_of, with_data

EDGES_AT_ONCE = 1 << 19
TOLERANCE = 1e-6  # of the residual, relative to t


def laplacian(graph: Sparse) -> Sparse:
    """L = I − D^-½ S D^-½ (eq. 2). A node without edges has a zero row, since eq. 1 charges it nothing."""
    return csr_array(diags_array((graph.sum(axis=1) > 0).astype(np.float32)) - normalised(graph))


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


@dataclass(frozen=True)
class Term:
    """A Laplacian over typed pairs: diag(`diagonal`) − `upper` − `upper`ᵀ."""

    diagonal: Floats
    upper: Sparse

    def __matmul__(self, w: Floats) -> Floats:
        return self.diagonal * w - self.upper @ w - self.upper.T @ w


def photo_term(tags: Sparse, photo_graph: Sparse) -> Term:
    """Lˣ ⊗ I on the typed pairs: it links one tag on two neighbouring photos. Costs edges × tags a photo."""
    graph = normalised(photo_graph)
    edges, numbered, marked = triu(graph, 1), with_data(tags, np.arange(1, tags.nnz + 1, dtype=np.int32)), _marked(tags)
    links = []
    for start in range(0, edges.nnz, EDGES_AT_ONCE):
        one, other, weights = (part[start : start + EDGES_AT_ONCE] for part in (edges.row, edges.col, edges.data))
        here, there = numbered[one].multiply(marked[other]), marked[one].multiply(numbered[other])
        links.append((here.data - 1, there.data - 1, weights[rows_of(here)]))
    return _term(graph, rows_of(tags), links)


def tag_term(tags: Sparse, tag_graph: Sparse) -> Term:
    """I ⊗ Lᵗ on the typed pairs: it links two tags on one photo. Costs Σ (tags on a photo)²."""
    graph = normalised(tag_graph)
    pairs, ends = np.arange(tags.nnz, dtype=np.int32), np.repeat(tags.indptr[1:], np.diff(tags.indptr))
    links = []
    for step in range(1, np.diff(tags.indptr).max(initial=0)):
        pairs = pairs[pairs + step < ends[pairs]]
        weights = lookup(graph, tags.indices[pairs], tags.indices[pairs + step])
        linked = np.flatnonzero(weights)
        links.append((pairs[linked], pairs[linked] + step, weights[linked]))
    return _term(graph, tags.indices, links)


def _marked(tags: Sparse) -> Sparse:
    return ones(tags).astype(np.int8)


def _term(graph: Sparse, nodes: Ints, links: list[tuple[Ints, Ints, Floats]]) -> Term:
    """`nodes` has each pair's node in the normalised `graph`."""
    diagonal = ((graph.sum(axis=1) > 0) - graph.diagonal()).astype(np.float32)[nodes]
    upper = csr_array((len(nodes), len(nodes)), dtype=np.float32)
    if links:
        one, other, weights = map(np.concatenate, zip(*links, strict=True))
        upper = csr_array((weights, (one, other)), shape=upper.shape, dtype=np.float32)
    return Term(diagonal, upper)


@dataclass(frozen=True)
class System:
    """Equation 6, min λx·tr(WᵀLˣW) + λt·tr(WLᵗWᵀ) + ‖W − T‖² over the typed pairs, as (I + λx·Lx + λt·Lt) w = t.

    The matrix is an M-matrix, so w ≥ 0 holds by itself. Its eigenvalues lie in [1, 1 + 2λx + 2λt].
    """

    terms: tuple[tuple[float, Term], ...]  # each with its λ

    @classmethod
    def of(cls, tags: Sparse, photo_graph: Sparse, tag_graph: Sparse, lambda_x: float, lambda_t: float) -> Self:
        views = (lambda_x, photo_term, photo_graph), (lambda_t, tag_term, tag_graph)
        return cls(tuple((weight, term(tags, graph)) for weight, term, graph in views if weight))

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
