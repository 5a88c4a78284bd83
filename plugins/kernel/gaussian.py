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

    Without `sigma`, σ² is the mean squared distance over all pairs.
    """

    sigma: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_positive("kernel.sigma", self.sigma, nullable=True)

    def weigh(self, looks: Looks, cosines: Sparse) -> Floats:
        bandwidth = looks.index.mean_squared_distance() if self.sigma is None else self.sigma**2
        return np.exp(-np.maximum(2 - 2 * cosines.data, 0) / bandwidth)
