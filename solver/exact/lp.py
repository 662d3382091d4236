"""The linear relaxation at the nodes of a tree, by whichever simplex suits the problem."""

from typing import NamedTuple

import numpy as np

from solver.exact.domain import Domain
from solver.exact.revised import Bases, inherit_basis, new_bases, solve_basis
from solver.exact.simplex import MOST_CELLS, MOST_SLOTS, Tableaux, inherit_tableau, new_tableaux, solve_tableau
from solver.kernel import hot, inner
from solver.problem import Floats

SPARSE = 12  # cells of a tableau for each non-zero, from which the revised simplex is the faster
FEW_CELLS = 20_000


class Lp(NamedTuple):
    """Only one of the first two has any slots."""

    tableaux: Tableaux
    bases: Bases
    x: Floats  # of the free variables, after a solve
    prices: Floats


def suits_tableau(m: int, n: int, nonzeros: int) -> bool:
    return (m + 4) * (n + 1) <= min(FEW_CELLS + SPARSE * nonzeros, MOST_CELLS)


def new_lp(domain: Domain, most_bases: int = MOST_SLOTS, revised: bool = False) -> Lp:
    m, n = len(domain.queue), len(domain.trail)
    revised = revised or not suits_tableau(m, n, len(domain.rows.value))
    tableaux, bases = new_tableaux(domain, 0 if revised else MOST_SLOTS), new_bases(domain, most_bases * revised)
    return Lp(tableaux, bases, np.zeros(n), np.zeros(m))


@inner
def is_dense(lp: Lp) -> bool:
    return len(lp.tableaux.shapes) > 0


@inner
def slots_of(lp: Lp) -> int:
    return len(lp.tableaux.shapes) + len(lp.bases.states)


@hot
def inherit(lp: Lp, domain: Domain, parent: int, slot: int) -> None:
    if is_dense(lp):
        inherit_tableau(lp.tableaux, domain, parent, slot)
    else:
        inherit_basis(lp.bases, domain, parent, slot)


@hot
def solve(lp: Lp, domain: Domain, slot: int, until: int, most: int) -> tuple[int, float]:
    """The outcome and the objective."""
    if is_dense(lp):
        return solve_tableau(lp.tableaux, domain, slot, until, most, lp.x, lp.prices), lp.tableaux.cells[slot, 0]
    return solve_basis(lp.bases, domain, slot, until, most, lp.x, lp.prices), lp.bases.states[slot].objective
