"""What tag kernels share: counting the photos that two tags have in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, eye_array, vstack

from tagscout.core.arrays import Floats, Sparse, batches, ones, rows_of, with_data
from tagscout.core.errors import check_whole
from tagscout.core.graphs import product, strongest

PAIRS_AT_ONCE = 1 << 17


@dataclass(frozen=True)
class Cooccurrence(ABC):
    """Links each tag to its k most similar (None: all that it shares a photo with). Costs Σ (tags on a photo)²."""

    k: int | None

    def __post_init__(self) -> None:
        check_whole("tag_kernel.k", self.k, 1, nullable=True)

    @abstractmethod
    def similarity(self, both: Floats, one: Floats, other: Floats, photos: int) -> Floats:
        """From how many photos carry both tags, each of them, and how many there are."""

    def graph(self, tags: Sparse) -> Sparse:
        typed, carriers = with_data(tags, np.ones(tags.nnz, bool)), ones(tags).T.tocsr()
        uses = np.diff(carriers.indptr).astype(np.float32)
        blocks = [csr_array((0, len(uses)), dtype=np.float32)]
        for part in batches(np.diff(carriers.indptr), PAIRS_AT_ONCE):
            both = product(carriers[part], typed)
            alike = self.similarity(both.data, uses[part][rows_of(both)], uses[both.indices], tags.shape[0])
            block = with_data(both, alike.astype(np.float32))
            blocks.append(block if self.k is None else strongest(block, self.k + 1))  # one is the tag itself
        graph = vstack(blocks, format="csr").sorted_indices()
        return graph.maximum(graph.T).maximum(eye_array(len(uses), dtype=np.float32, format="csr"))
