"""The Gaussian kernel on global features."""

from dataclasses import dataclass

import numpy as np

from tagscout.core.arrays import Floats, Sparse
from tagscout.core.errors import check_positive
from tagscout.core.protocols.looks import Looks
from tagscout.plugins.kernel.edges import NeighbourKernel


@dataclass(frozen=True)
class Gaussian(NeighbourKernel):
    """exp(-‖xᵢ - xⱼ‖² / σ²) between near neighbours (Zhuang and Hoi, eq. 9). Costs O(nd + nk).

    Without `sigma`, σ² is the mean squared distance over all pairs, which for unit vectors is 2 - 2‖mean‖².
    """

    sigma: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_positive("kernel.sigma", self.sigma, nullable=True)

    def weigh(self, looks: Looks, cosines: Sparse) -> Floats:
        if self.sigma is None:
            mean = looks.index.vectors.sum(axis=0, dtype=np.float64) / max(1, looks.index.present.sum())
            bandwidth = max(2 - 2 * float(mean @ mean), 1e-4)  # rounding must not part identical photos
        else:
            bandwidth = self.sigma**2
        return np.exp(-np.maximum(2 - 2 * cosines.data, 0) / bandwidth)
