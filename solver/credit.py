"""Which searchers paid: how much of the way to the final answer each of them went."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise

WIDEST, NARROWEST = 0.1, 1e-5  # the relative gaps between which progress counts
EARLIER = 15.0  # the progress that all earlier solves count for; a whole solve from nothing makes about 9
PROOF = 9.0  # what it counts for to end the solve
NEGLIGIBLE = 0.005


def credit(wins: Sequence[tuple[str, float]], settled_by: str | None, earlier: Mapping[str, float]) -> dict[str, float]:
    """Each searcher's share, from who brought the cost to what, who ended the solve, and the shares of earlier solves.

    Progress is in the logarithm of the gap to the final cost, so the first long steps and the last short ones count.
    """
    final = wins[-1][1]
    gaps = [min((cost - final) / (abs(final) or 1.0), WIDEST) if cost > final else 0.0 for _, cost in wins]
    progress = defaultdict(float, {name: EARLIER * share for name, share in earlier.items()})
    for (name, _), (before, after) in zip(wins[1:], pairwise(gaps), strict=True):
        progress[name] += math.log((before + NARROWEST) / (after + NARROWEST))
    if settled_by:
        progress[settled_by] += PROOF
    total = sum(progress.values())
    return {name: part / total for name, part in progress.items() if part > NEGLIGIBLE * total}
