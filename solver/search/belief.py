"""A guide as the searchers use it."""

from dataclasses import dataclass, replace

import numpy as np

from solver.guide import Guide
from solver.problem import Floats


@dataclass(frozen=True, eq=False)
class Belief:
    """A guide, with how many variables it doubts and how many it gives some chance of being 1."""

    guide: Guide
    doubtful: int
    support: int

    @classmethod
    def of(cls, guide: Guide, x: Floats, margin: float) -> "Belief":
        return cls(guide, int(np.count_nonzero((x > margin) & (x < 1 - margin))), int(np.count_nonzero(x > margin)))

    def with_scores(self, scores: Floats) -> "Belief":
        return replace(self, guide=Guide(scores, self.guide.prices))
