"""The cosine of two photos' vectors."""

from dataclasses import dataclass

from tagscout.core.arrays import Floats, Sparse
from tagscout.core.protocols.looks import Looks
from tagscout.plugins.kernel.edges import NeighbourKernel


@dataclass(frozen=True)
class Cosine(NeighbourKernel):
    """max(0, xᵢ·xⱼ) between near neighbours. Costs O(nk)."""

    def weigh(self, looks: Looks, cosines: Sparse) -> Floats:
        return cosines.data
