"""Whether a point lies in the convex hull of a small knapsack's packings, and if not, a facet that shows it.

The point is written as a least total of packings, by a primal simplex that generates them as it needs them. If that
total passes 1, its prices are the facet. They are only advice: the caller finds the true right side.
"""

from typing import NamedTuple

import numpy as np

from solver.kernel import inner, signed
from solver.presolve.integers import Records
from solver.problem import Floats

MOST_ITEMS = 32
MOST_PACKINGS = 256  # on the front of weight against worth
OUTSIDE = 1.003

ITEM = np.dtype([("entry", "i8"), ("weight", "i8"), ("value", "f8"), ("price", "f8")])
PACKING = np.dtype([("weight", "i8"), ("worth", "f8"), ("items", "i8")])  # a bit for each


class Hull(NamedTuple):
    inverse: Floats  # with two more columns: the amounts of the packings, and the entering one
    fronts: Records  # two, used in turn
    work: Floats  # of one


def new_hull() -> Hull:
    return Hull(np.empty((MOST_ITEMS, MOST_ITEMS + 2)), np.zeros((2, MOST_PACKINGS), PACKING), np.zeros(1))


@inner
def _best_packing(hull: Hull, items: Records, room: int) -> tuple[float, int]:
    """Its worth and its items. The front has the packings that no lighter one is worth as much as."""
    old, new, count = hull.fronts[0], hull.fronts[1], 1
    old[0].weight, old[0].worth, old[0].items = 0, 0.0, 0
    for k in range(len(items)):
        item, without, within, kept = items[k], 0, 0, 0
        if item.price <= 1e-9:
            continue
        while without < count or (within < count and old[within].weight + item.weight <= room):
            takes = without == count or old[within].weight + item.weight < old[without].weight
            source, packing = old[within if takes else without], new[kept]
            packing.weight, packing.worth = source.weight + takes * item.weight, source.worth + takes * item.price
            packing.items = source.items | takes << k
            kept += kept == 0 or (packing.worth > new[kept - 1].worth + 1e-9 and kept + 1 < MOST_PACKINGS)
            within, without = within + takes, without + (not takes)
        hull.work[0] += 10 * count
        old, new, count = new, old, kept
    return old[count - 1].worth, old[count - 1].items


@inner
def is_outside(hull: Hull, items: Records, room: int) -> bool:
    """If it is, the items' prices are set. An item that does not fit is taken to fit alone."""
    size, inverse, amount, entering = len(items), hull.inverse, MOST_ITEMS, MOST_ITEMS + 1
    for k in range(size):
        inverse[k, :size] = 0.0
        inverse[k, k], inverse[k, amount] = 1.0, items[k].value
    for _ in range(10 * size):
        total = 0.0
        for k in range(size):
            total, items[k].price = total + inverse[k, amount], 0.0
            for i in range(size):
                items[k].price += inverse[i, k]
        if total < OUTSIDE:
            return False
        worth, chosen = _best_packing(hull, items, room)
        if worth < 1 + 1e-7:
            return True
        leaving, least = signed(0), np.inf
        for i in range(size):
            inverse[i, entering] = 0.0
            for k in range(size):
                inverse[i, entering] += inverse[i, k] * (chosen >> k & 1)
            if inverse[i, entering] > 1e-9 and inverse[i, amount] + 1e-12 < least * inverse[i, entering]:
                leaving, least = i, (inverse[i, amount] + 1e-12) / inverse[i, entering]
        for k in range(-1, size):
            place = amount if k < 0 else k
            moved = inverse[leaving, place] / inverse[leaving, entering]
            for i in range(size):
                inverse[i, place] = moved if i == leaving else inverse[i, place] - moved * inverse[i, entering]
        hull.work[0] += 4 * size * size
    return False
