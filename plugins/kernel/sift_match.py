"""The matching kernel on local features."""

from dataclasses import dataclass

import numpy as np

from tagscout.core.arrays import Floats, Sparse
from tagscout.core.protocols.looks import Looks
from tagscout.plugins.kernel import sift
from tagscout.plugins.kernel.edges import NeighbourKernel


@dataclass(frozen=True)
class SiftMatch(NeighbourKernel):
    """How well near neighbours' SIFT descriptors match (Zhuang and Hoi, eq. 10 and 11). Costs O(nk · keypoints²).

    A photo without pixels or keypoints has no edges.
    """

    keypoints: int = 200

    def __post_init__(self) -> None:
        super().__post_init__()
        sift.check("sift_match", self.keypoints)

    def weigh(self, looks: Looks, cosines: Sparse) -> Floats:
        return np.nan_to_num(sift.matches(looks, cosines, self.keypoints))
