"""Global and local features together."""

from dataclasses import dataclass

import numpy as np

from tagscout.core.arrays import Floats, Sparse
from tagscout.core.errors import check_number
from tagscout.core.protocols.looks import Looks
from tagscout.plugins.kernel import sift
from tagscout.plugins.kernel.gaussian import Gaussian


@dataclass(frozen=True)
class Mixed(Gaussian):
    """(1 - local) · gaussian + local · sift_match (Zhuang and Hoi, section 4.1), at the cost of the latter.

    Where a photo has no pixels or keypoints, the Gaussian stands alone.
    """

    keypoints: int = 200
    local: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        sift.check("mixed", self.keypoints)
        check_number("kernel.local", self.local, most=1)

    def weigh(self, looks: Looks, cosines: Sparse) -> Floats:
        gaussian, matches = super().weigh(looks, cosines), sift.matches(looks, cosines, self.keypoints)
        return np.where(np.isnan(matches), gaussian, (1 - self.local) * gaussian + self.local * matches)
