"""The paper's assumption: people never err."""

from dataclasses import dataclass

import numpy as np

from tagscout.plugins.crowd.labelled import Labelled


@dataclass(frozen=True)
class Perfect:
    """One worker, who answers as the truth file says."""

    needs_truth = True

    def gather(self, truth: frozenset[int], rng: np.random.Generator) -> Labelled:
        return Labelled(truth, [0.0])
