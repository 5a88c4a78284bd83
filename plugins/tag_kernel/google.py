"""The Google distance (Zhuang and Hoi, eq. 12)."""

import numpy as np

from tagscout.core.arrays import Floats
from tagscout.plugins.tag_kernel.cooccurrence import Cooccurrence


class Google(Cooccurrence):
    """exp(−d), with d = (max(log f(a), log f(b)) − log f(a, b)) / (log n − min(log f(a), log f(b))).

    f counts photos. Two tags that are both on every photo give 0 / 0, taken as d = 0.
    """

    def similarity(self, both: Floats, one: Floats, other: Floats, photos: int) -> Floats:
        apart, room = np.log(np.maximum(one, other) / both), np.log(photos / np.minimum(one, other))
        return np.exp(-np.divide(apart, room, out=np.zeros_like(apart), where=room > 0))
