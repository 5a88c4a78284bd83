"""The Jaccard index."""

from tagscout.core.arrays import Floats
from tagscout.plugins.tag_kernel.cooccurrence import Cooccurrence


class Jaccard(Cooccurrence):
    """The photos that carry both tags, as a share of those that carry either."""

    def similarity(self, both: Floats, one: Floats, other: Floats, photos: int) -> Floats:
        return both / (one + other - both)
