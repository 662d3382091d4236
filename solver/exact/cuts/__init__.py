"""Cutting planes: rows that every wanted point keeps, and that the LP's point breaks."""

from collections.abc import Generator
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from solver.exact.cuts.cliques import find_cliques, new_conflicts
from solver.exact.cuts.found import Found, new_found
from solver.exact.cuts.gomory import find_gomory
from solver.exact.cuts.knapsacks import find_facets, new_lifting
from solver.exact.lp import Lp
from solver.exact.space import CALL, Space
from solver.presolve.integers import FREE
from solver.problem import Floats

EFFORT = 4_000_000  # the work of each separator in a round
FRACTIONAL = 0.01
MOST_GOMORY = 60
PARALLEL = 0.8  # the cosine from which the shallower of two cuts is left out
SKETCH = 128  # the dimensions to which cuts are hashed to compare them


class Separator:
    """Cuts for one set of variables, while rows come and go and ever more variables are fixed."""

    def __init__(self, n: int, rows: int) -> None:
        self._rows = rows  # that are not cuts
        self._conflicts, self._lifting = new_conflicts(n), new_lifting()
        self._rng = np.random.default_rng(0)

    def separate(self, space: Space, lp: Lp, room: int) -> Generator[int, None, tuple[csr_array, Floats]]:
        """The best cuts that fit in `room` non-zeros, and their upper bounds."""
        domain, x, found, rng = space.domain, lp.x, new_found(4 * room), self._rng
        doubt = np.minimum(x, 1 - x) * (domain.columns.lines["value"] == FREE)
        fractional = np.flatnonzero(doubt > FRACTIONAL)
        knapsacks = rng.permutation(np.flatnonzero(domain.rows.lines["largest"][: self._rows] > 1))
        values = np.r_[x[fractional], 1 - x[fractional]] * rng.uniform(0.7, 1, 2 * len(fractional))
        literals = np.r_[2 * fractional + 1, 2 * fractional][np.argsort(-values)]
        sources = fractional[np.argsort(-doubt[fractional] * rng.uniform(0.3, 1, len(fractional)))[:MOST_GOMORY]]
        for find in (
            partial(find_facets, self._lifting, domain, knapsacks, x, int(rng.integers(1000))),
            partial(find_cliques, self._conflicts, domain, literals, x),
            partial(find_gomory, lp.bases, domain, sources, x, np.empty(len(x), np.int64)),
        ):
            before = space.work
            find(before + EFFORT, found)
            yield space.work - before + CALL
        return _best(found, len(x), room)


def _best(found: Found, n: int, room: int) -> tuple[csr_array, Floats]:
    """The deepest for their length first, leaving out those that are nearly parallel to one that is taken."""
    count = int(found.cuts[0])
    start = found.start[: count + 1]
    cuts = csr_array((found.value[: start[-1]], found.indices[: start[-1]], start), shape=(count, n))
    cuts.sort_indices()
    lengths, hashes = np.diff(start), cuts.indices * np.int64(2654435761) >> 16
    sketches = csr_array(
        (cuts.data * (hashes & 2) - cuts.data, (hashes >> 2) % SKETCH, start), (count, SKETCH)
    ).toarray()
    sketches /= np.linalg.norm(sketches, axis=1, keepdims=True) + 1e-9
    taken, barred = [], np.zeros(count, np.bool_)
    for cut in np.argsort(-found.depth[:count] / (lengths + 10) ** 0.25).tolist():
        if not barred[cut] and lengths[cut] <= room:
            taken.append(cut)
            barred, room = barred | (sketches @ sketches[cut] > PARALLEL), room - lengths[cut]
    return cuts[taken], found.upper[taken]
