"""Cuts from single rows.

A row is a knapsack of literals. With those that the LP sets to 1 packed, the fractional ones are few, and a facet of
their hull cuts the point off if anything does. Every other literal then gets the best coefficient that keeps the cut
true, found exactly from a table of the least weight that reaches each total.
"""

from typing import Any, NamedTuple

import numpy as np

from solver.exact.cuts.found import Found, add_term, begin_cut, end_cut
from solver.exact.cuts.hull import ITEM, MOST_ITEMS, Hull, is_outside, new_hull
from solver.exact.domain import Domain
from solver.kernel import hot, inner, signed
from solver.presolve.integers import FREE, NO_BOUND, Records
from solver.problem import Floats, Longs

WHOLE = 1e-6  # a value this near to 0 or 1 is taken for it
LARGEST_TOTAL = 2000
MOST_STEPS = 3_000_000  # of lifting one row
FINEST = 40  # denominator of a facet

CUT = np.dtype([("room", "i8"), ("upper", "i8"), ("top", "i8")])


class Lifting(NamedTuple):
    hull: Hull
    items: Records
    lightest: Longs  # the least weight of lifted literals whose coefficients add up to at least each total up to `top`
    cut: Records  # of one


def new_lifting() -> Lifting:
    return Lifting(new_hull(), np.empty(MOST_ITEMS, ITEM), np.zeros(LARGEST_TOTAL + 1, np.int64), np.zeros(1, CUT))


@inner
def _value(domain: Domain, x: Floats, k: int, sign: int) -> float:
    """Of the literal that strains the row at this entry; -1 if it is fixed."""
    j = domain.rows.indices[k]
    return -1.0 if domain.columns.lines[j].value != FREE else x[j] if sign * domain.rows.value[k] > 0 else 1 - x[j]


@inner
def _most(lifting: Lifting, room: int) -> int:
    total = signed(lifting.cut[0].top)
    while total > 0 and lifting.lightest[total] > room:
        total -= 1
    return total


@inner
def _take(lifting: Lifting, domain: Domain, k: int, sign: int, coefficient: int, top: int, found: Found) -> None:
    """Add a literal to the cut and to the table, which is kept up to a total of `top`."""
    cut, lightest, weight = lifting.cut[0], lifting.lightest, abs(domain.rows.value[k])
    if coefficient > 0:
        add_term(found, signed(domain.rows.indices[k]), sign * domain.rows.value[k] > 0, coefficient)
        top = min(cut.top + coefficient, top)
        for total in range(top, 0, -1):
            before = lightest[total] if total <= cut.top else NO_BOUND
            lightest[total] = min(before, lightest[max(total - coefficient, 0)] + weight)
        cut.top = top
    domain.tally[0].work += 2 * cut.top + 5


@inner
def _list_fractional(lifting: Lifting, domain: Domain, row: Any, sign: int, x: Floats) -> int:
    """And take the ones from the room. Returns how many there are, or 0 if too many."""
    count = 0
    for k in range(signed(row.start), signed(row.end)):
        value, weight = _value(domain, x, k, sign), abs(domain.rows.value[k])
        lifting.cut[0].room -= weight * (value > 1 - WHOLE)
        if WHOLE <= value <= 1 - WHOLE:
            if count == MOST_ITEMS:
                return 0
            item = lifting.items[count]
            item.entry, item.weight, item.value = k, weight, value
            count += 1
    return count


@inner
def _denominator(items: Records) -> int:
    for denominator in range(1, FINEST):
        error = 0.0
        for item in items:
            error += abs(max(item.price, 0.0) * denominator - np.rint(max(item.price, 0.0) * denominator))
        if error < 1e-4:
            return denominator
    return FINEST


@inner
def _begin(lifting: Lifting, domain: Domain, items: Records, sign: int, found: Found) -> bool:
    """Write the cut on the fractional items, and say whether it is broken. Without a facet, bar those too heavy."""
    cut, activity, lifting.hull.work[0] = lifting.cut[0], 0.0, 0.0
    if not is_outside(lifting.hull, items, cut.room):
        for item in items:
            item.price = item.weight > cut.room
    domain.tally[0].work += int(lifting.hull.work[0])
    cut.top, denominator = 0, _denominator(items)
    for item in items:
        coefficient = signed(np.rint(max(min(item.price, 1.0), 0.0) * denominator))
        _take(lifting, domain, item.entry, sign, coefficient, signed(LARGEST_TOTAL), found)
        activity += coefficient * item.value
    cut.upper = _most(lifting, cut.room)
    return bool(cut.room >= 0 and activity > 1.002 * cut.upper + 0.01)


@inner
def _separate(lifting: Lifting, domain: Domain, row: Any, sign: int, x: Floats, turn: int, found: Found) -> None:
    cut, length = lifting.cut[0], signed(row.end - row.start)
    cut.room = row.upper - row.low if sign > 0 else row.high - row.lower
    if cut.room >= row.high - row.low:
        return
    domain.tally[0].work += 3 * length
    begin_cut(found)
    items = lifting.items[: _list_fractional(lifting, domain, row, sign, x)]
    if not _begin(lifting, domain, items, sign, found) or cut.top * length > MOST_STEPS:
        return
    for step in range(length):  # unpack the ones, in an order that differs from turn to turn
        k = row.start + (step + turn * 7919) % length
        if _value(domain, x, k, sign) > 1 - WHOLE:
            cut.room += abs(domain.rows.value[k])
            coefficient = max(_most(lifting, cut.room) - cut.upper, 0)
            if cut.top + coefficient >= min(LARGEST_TOTAL, MOST_STEPS // length):
                return
            cut.upper += coefficient
            _take(lifting, domain, k, sign, coefficient, signed(LARGEST_TOTAL), found)
    cut.top = min(cut.top, cut.upper)
    for step in range(length):
        k = row.start + (step + turn * 7919) % length
        if -0.5 < _value(domain, x, k, sign) < WHOLE:
            coefficient = cut.upper - _most(lifting, cut.room - abs(domain.rows.value[k]))
            _take(lifting, domain, k, sign, coefficient, cut.upper, found)
    end_cut(found, cut.upper, x)


@hot
def find_facets(lifting: Lifting, domain: Domain, rows: Longs, x: Floats, turn: int, until: int, found: Found) -> None:
    for i in rows:
        for sign in (1, -1):
            if domain.tally[0].work < until:
                _separate(lifting, domain, domain.rows.lines[i], sign, x, turn, found)
