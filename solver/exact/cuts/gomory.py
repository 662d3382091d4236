"""Gomory's mixed-integer cuts, in exact integers.

The simplex only suggests multipliers for the tight rows. They are rounded to multiples of 1 / MODULUS, and any such
multiples give a true congruence, because the variables and the rows' slacks are all integers. The cut follows from
that. Variables that the LP sets above a half are complemented.
"""

import numpy as np

from solver.exact.cuts.found import Found, add_term, begin_cut, end_cut
from solver.exact.domain import Domain
from solver.exact.revised import Bases, Basis, Scratch, basis_in, express
from solver.kernel import hot, inner, signed
from solver.presolve.integers import common_divisor
from solver.problem import Floats, Longs

MODULUS = 720_720 * 2**10  # so that any fraction with a denominator up to 16 is exact
UNIT = 720_720 * 2**3  # the cut's right side, before it is scaled down
WIDEST_ROW, LARGEST_ENTRY = 2**27, 2**20  # with at most 2**11 tight rows, no sum here then passes 2**62
LARGEST = 10_000  # coefficient of a cut
NEGLIGIBLE = 500  # a coefficient this many times smaller than the largest is dropped


@inner
def _multiple(scratch: Scratch, i: int) -> int:
    multiplier = scratch.multipliers[i]
    return signed(np.rint((multiplier - np.rint(multiplier)) * MODULUS)) if abs(multiplier) < 1e9 else 0


@inner
def _add_row(domain: Domain, i: int, factor: int, way: int, sums: Longs) -> int:
    """Add a multiple of a row to the free variables' `sums`, and return that multiple of what its bound leaves them."""
    row, rows = domain.rows.lines[i], domain.rows
    for k in range(row.start, row.end if factor else row.start):
        sums[rows.indices[k]] += factor * rows.value[k]
    domain.tally[0].work += 5 + (factor != 0) * signed(row.end - row.start)
    return int(factor * ((row.lower if way > 0 else row.upper) - row.taken))


@inner
def _share(term: int, remainder: int) -> int:
    """The coefficient in the cut, rounded up, of an integer that has this one in the congruence."""
    term %= MODULUS
    return -max(-UNIT * term // remainder, -UNIT * (MODULUS - term) // (MODULUS - remainder))


@inner
def _derive(basis: Basis, scratch: Scratch, domain: Domain, x: Floats, sums: Longs) -> tuple[bool, int]:
    """Whether there is a cut `sums @ x >= bound` on the free variables, and the bound."""
    n, free, tight = len(x), domain.trail[domain.tally[0].fixed :], basis.tight[: basis.state[0].size]
    sums[:], remainder = 0, 0
    for v in tight:
        row, way, multiple = domain.rows.lines[v - n], signed(basis.members[v].way), _multiple(scratch, v - n)
        side = (row.lower if way > 0 else row.upper) - row.taken
        if multiple and (row.largest >= LARGEST_ENTRY or max(row.high - row.low, abs(side)) >= WIDEST_ROW):
            return False, 0
        remainder = (remainder + _add_row(domain, v - n, multiple, way, sums)) % MODULUS
    for j in free:
        remainder = (remainder - sums[j] * (x[j] > 0.5)) % MODULUS
    if not 0.02 < remainder / MODULUS < 0.98:
        return False, 0
    bound = UNIT
    for j in free:
        if sums[j] != 0:
            sums[j] = -_share(-sums[j], remainder) if x[j] > 0.5 else _share(sums[j], remainder)
            bound += min(sums[j], 0)
    for v in tight:
        row, way = domain.rows.lines[v - n], signed(basis.members[v].way)
        if row.lower < row.upper:
            bound += _add_row(domain, v - n, way * _share(-way * _multiple(scratch, v - n), remainder), way, sums)
    return True, bound


@inner
def _write(domain: Domain, x: Floats, sums: Longs, bound: int, longest: int, found: Found) -> None:
    """Scale the cut down to small integers, rounding outwards, and keep it unless it is too long."""
    free, upper, largest, divisor, length = domain.trail[domain.tally[0].fixed :], -bound, 0, 0, 0
    for j in free:
        upper += sums[j] * (x[j] > 0.5)
        sums[j] *= 1 if x[j] > 0.5 else -1
        largest, divisor = max(largest, abs(sums[j])), common_divisor(divisor, abs(sums[j]))
    unit = max(divisor, 1) if largest <= LARGEST * divisor else largest // LARGEST + 1
    begin_cut(found)
    for j in free:
        if sums[j] != 0:
            coefficient = (sums[j] + unit // 16) // unit if abs(sums[j]) > largest // NEGLIGIBLE else 0
            upper += max(coefficient * unit - sums[j], 0)
            add_term(found, signed(j), x[j] <= 0.5, coefficient)
            length += coefficient != 0
    if length <= longest:
        end_cut(found, upper // unit, x)


@hot
def find_gomory(
    bases: Bases, domain: Domain, variables: Longs, x: Floats, sums: Longs, until: int, found: Found
) -> None:
    """A cut for each of these fractional variables. `sums` is working space."""
    basis, tally = basis_in(bases, signed(0)), domain.tally[0]
    for j in variables:
        if tally.work < until and basis.members[j].way == 0:
            express(basis, bases.scratch, domain, j)
            possible, bound = _derive(basis, bases.scratch, domain, x, sums)
            if possible:
                _write(domain, x, sums, bound, 100 + (len(x) - tally.fixed) // 5, found)
            tally.work += 12 * (len(x) - tally.fixed)
