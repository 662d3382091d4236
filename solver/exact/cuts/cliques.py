"""Clique cuts: at most one of some literals, any two of which propagation shows to exclude each other.

Literal `2j + v` says that x[j] = v.
"""

from typing import NamedTuple

import numpy as np

from solver.exact.cuts.found import Found, add_term, begin_cut, end_cut
from solver.exact.domain import Domain, fix, propagate, undo
from solver.kernel import hot, inner, signed
from solver.presolve.integers import FREE
from solver.problem import Bits, Floats, Longs

MOST_WORDS = 2**21
MOST_ADDED = 40  # literals of value 0 in one clique
BROKEN = 1.02


class Conflicts(NamedTuple):
    """What is known of each literal stays true while variables are fixed and the limit falls."""

    table: Longs  # a line of bits for each probed literal: those that it excludes. Line 0 is empty.
    line: Longs  # of each literal, or 0; the last entry is how many are in use
    common: Longs  # the literals that exclude all of the clique so far
    used: Bits  # the literals in a cut of this round


def new_conflicts(n: int) -> Conflicts:
    words = n // 32 + 1
    table = np.zeros((min(2 * n + 1, MOST_WORDS // words), words), np.int64)
    return Conflicts(table, np.zeros(2 * n + 1, np.int64), np.empty(words, np.int64), np.zeros(2 * n, np.int8))


@inner
def _probe(conflicts: Conflicts, domain: Domain, literal: int, until: int) -> bool:
    """Give the literal its line, if there is room and time. Returns False if it cannot hold at all."""
    tally = domain.tally[0]
    if conflicts.line[literal] or conflicts.line[-1] + 1 >= len(conflicts.table) or tally.work >= until:
        return True
    conflicts.line[literal] = conflicts.line[-1] = conflicts.line[-1] + 1
    fixed = tally.fixed
    fix(domain, literal >> 1, literal & 1)
    possible = propagate(domain, until)
    for j in domain.trail[fixed + 1 : tally.fixed]:
        other = 2 * signed(j) + 1 - domain.columns.lines[j].value
        conflicts.table[conflicts.line[literal], other >> 6] |= 1 << (other & 63)
    undo(domain, fixed)
    return possible


@inner
def _join(conflicts: Conflicts, domain: Domain, literal: int, until: int, found: Found) -> None:
    _probe(conflicts, domain, literal, until)
    add_term(found, literal >> 1, literal & 1 == 1, signed(1))
    excluded = conflicts.table[conflicts.line[literal]]
    for word in range(len(excluded)):
        conflicts.common[word] &= excluded[word]
    domain.tally[0].work += len(excluded) // 2 + 10


@inner
def _may_join(conflicts: Conflicts, domain: Domain, literal: int) -> bool:
    return (
        bool(conflicts.common[literal >> 6] >> (literal & 63) & 1) and domain.columns.lines[literal >> 1].value == FREE
    )


@hot
def find_cliques(conflicts: Conflicts, domain: Domain, literals: Longs, x: Floats, until: int, found: Found) -> None:
    """Grow a clique from each of the fractional `literals`, which come likeliest first."""
    conflicts.used[:] = 0
    for first in literals:
        if domain.tally[0].work >= until or conflicts.used[first]:
            continue
        begin_cut(found)
        if not _probe(conflicts, domain, first, until):
            add_term(found, first >> 1, first & 1 == 1, signed(1))
            end_cut(found, signed(0), x)
            continue
        conflicts.common[:], total = -1, 0.0
        for turn in range(-1, len(literals)):
            literal = first if turn < 0 else literals[turn]
            if _may_join(conflicts, domain, literal):
                _join(conflicts, domain, literal, until, found)
                total += x[literal >> 1] if literal & 1 else 1 - x[literal >> 1]
        domain.tally[0].work += len(literals)
        if total > BROKEN:
            _complete(conflicts, domain, until, found)
            end_cut(found, signed(1), x)


@inner
def _complete(conflicts: Conflicts, domain: Domain, until: int, found: Found) -> None:
    """Note the clique's literals as used, and add others that the LP would else turn to."""
    for k in range(found.start[found.cuts[0]], found.start[found.cuts[0] + 1]):
        conflicts.used[2 * found.indices[k] + (found.value[k] > 0)] = 1
    added = 0
    for word in range(len(conflicts.common)):
        for literal in range(64 * word, 64 * word + 64 * (conflicts.common[word] != 0)):
            if added < MOST_ADDED and _may_join(conflicts, domain, literal):
                _join(conflicts, domain, literal, until, found)
                added += 1
