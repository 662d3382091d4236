"""Good points that lie apart. The memory keeps them, so that one may still be good when the problem changes."""

import numpy as np

from solver.problem import Bits

APART = 0.05, 0.01  # the share of a point's ones that its rivals lack: if there are such points, and else
KEPT = 6  # at each distance


class Rivals:
    def __init__(self) -> None:
        self._tiers: list[list[tuple[float, Bits]]] = [[] for _ in APART]  # each cheapest first

    def add(self, x: Bits, cost: float) -> None:
        """In each tier, a point displaces those that are near it if it is cheaper than them all."""
        for share, tier in zip(APART, self._tiers, strict=True):
            least = max(share * np.count_nonzero(x), 1)
            near = [np.count_nonzero(x > y) < least for _, y in tier]
            if all(cost < other for (other, _), is_near in zip(tier, near, strict=True) if is_near):
                far = [member for member, is_near in zip(tier, near, strict=True) if not is_near]
                tier[:] = sorted([*far, (cost, x)], key=lambda member: member[0])[:KEPT]

    def beside(self, best: Bits) -> list[Bits]:
        """The farther ones first."""
        distinct = {id(x): x for tier in self._tiers for _, x in tier}
        return [x for x in distinct.values() if not np.array_equal(x, best)]
