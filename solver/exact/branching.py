"""Depth-first branch and bound, as a loop that can stop and go on at any node."""

from typing import Any, NamedTuple

import numpy as np

from solver.exact.domain import Domain, bound_and_fix, fix, propagate, undo
from solver.exact.simplex import PAUSED, SOLVED, Tableaux, inherit, solve
from solver.kernel import hot
from solver.presolve.integers import FREE, Positions, Records, signed
from solver.problem import Bits, Floats

INTEGRAL = 1e-7  # a value of the LP this near to 0 or 1 is not branched on
ENTERING, SOLVING, FINISHED = 0, 1, 2

NODE = np.dtype(
    [
        ("fixed", "i8"),  # how many variables were fixed before its own
        ("variable", "i8"),
        ("value", "i8"),
        ("least", "i8"),  # a proved bound
        ("parent", "i8"),  # the slot of the tableau to inherit
        ("slot", "i8"),
        ("objective", "f8"),  # of the parent's LP
        ("distance", "f8"),  # from the parent's point; 0 if nothing is to be learnt from this node
        ("cursor", "i8"),  # the variables before this place in the order are fixed
    ]
)
PROGRESS = np.dtype([("phase", "i8"), ("depth", "i8"), ("nodes", "i8")])
LOSS = np.dtype([("total", "f8"), ("count", "f8")])


class Search(NamedTuple):
    nodes: Records  # a stack: the present node on top of those that wait
    progress: Records  # of one
    losses: Records  # by variable and value: what a unit of distance has cost; the last line is for all variables
    order: Positions  # of branching when there is no LP
    wishes: Bits  # and the value to try first
    reduced: Floats
    point: Bits  # the last one found


def new_search(domain: Domain) -> Search:
    n = len(domain.trail)
    search = Search(
        np.zeros(n + 2, NODE),
        np.zeros(1, PROGRESS),
        np.zeros((n + 1, 2), LOSS),
        np.arange(n, dtype=np.uint32),
        (domain.columns.lines["cost"] < 0).view(np.int8),
        np.empty(n),
        np.full(n + 1, FREE, np.int8),
    )
    search.nodes["least"][0] = domain.tally["least"][0]
    return search


@hot
def _take_point(domain: Domain, x: Floats, point: Bits) -> bool:
    """Round the free variables, and copy the result to `point` if it is feasible, within the limit, and new."""
    tally, variables = domain.tally[0], domain.columns.lines
    fixed = tally.fixed
    for place in range(fixed, len(variables)):
        fix(domain, signed(domain.trail[place]), signed(x[domain.trail[place]] > 0.5))
    new = False
    if propagate(domain):
        new, point[len(variables)] = point[len(variables)] == FREE, 0
        for j in range(len(variables)):
            new |= point[j] != variables[j].value
            point[j] = variables[j].value
    undo(domain, fixed)
    return new


@hot
def _choose_fractional(search: Search, tableaux: Tableaux, domain: Domain, slot: int) -> int:
    """The free fractional variable whose branches promise to raise the bound most, or -1."""
    chosen, best, usual = -1, -1.0, search.losses[len(domain.trail)]
    down, up = (usual[0].total + 1e-6) / (usual[0].count + 1), (usual[1].total + 1e-6) / (usual[1].count + 1)
    for i in range(1, tableaux.shapes[slot].height):
        j = tableaux.basic[slot, i].label
        if j >= 0 and domain.columns.lines[j].value == FREE and INTEGRAL < tableaux.x[j] < 1 - INTEGRAL:
            x, loss = tableaux.x[j], search.losses[j]
            score = (
                x * (loss[0].total + down) / (loss[0].count + 1) * (1 - x) * (loss[1].total + up) / (loss[1].count + 1)
            )
            if score > best:
                chosen, best = j, score
    return chosen


@hot
def _learn(losses: Records, node: Any, objective: float) -> None:
    loss = max(objective - node.objective, 0.0) / node.distance
    for line in (node.variable, len(losses) - 1):
        losses[line, node.value].total += loss
        losses[line, node.value].count += 1
    node.distance = 0.0


@hot
def explore(search: Search, tableaux: Tableaux, domain: Domain, work: int, greedy: bool) -> bool:
    """Search for about `work`, and say whether `search.point` is new.

    If `greedy`, each point lowers the limit and the search goes on; if not, it stops at the first.
    """
    tally, progress, variables = domain.tally[0], search.progress[0], domain.columns.lines
    until, slots, found = tally.work + work, len(tableaux.shapes), False
    while progress.phase != FINISHED and tally.work < until and (greedy or not found):
        node = search.nodes[progress.depth]
        alive, j = node.least <= tally.limit, -1
        if progress.phase == ENTERING:
            progress.nodes += 1
            tally.work += 30
            alive = alive and propagate(domain)
            if alive and slots:
                inherit(tableaux, domain, node.parent, node.slot)
        if alive and slots:
            progress.phase = SOLVING
            outcome = solve(tableaux, domain, node.slot, until)
            if outcome == PAUSED:
                break
            progress.phase = ENTERING
            objective, fixed = tableaux.cells[node.slot, 0], tally.fixed
            if node.distance > 0:
                _learn(search.losses, node, objective if outcome == SOLVED else float(tally.limit))
            node.least = max(node.least, bound_and_fix(domain, tableaux.prices, search.reduced))
            alive = node.least <= tally.limit and propagate(domain)
            if alive:
                j = _choose_fractional(search, tableaux, domain, node.slot)
                if j < 0 and fixed < tally.fixed < len(variables):
                    node.parent = node.slot
                    continue
                node.objective = objective
        progress.phase = ENTERING
        if (
            alive
            and j < 0
            and (slots or tally.fixed == len(variables))
            and _take_point(domain, tableaux.x, search.point)
        ):
            found = True
            if greedy:
                tally.limit = -1
                for k in range(len(variables)):
                    tally.limit += variables[k].cost * search.point[k]
                continue
        if alive and tally.fixed < len(variables):
            if j < 0:
                while variables[search.order[node.cursor]].value != FREE:
                    node.cursor += 1
                j = search.order[node.cursor]
            x = tableaux.x[j] if slots else float(search.wishes[j])
            progress.depth += 1
            search.nodes[progress.depth] = node
            first = search.nodes[progress.depth]
            first.variable = node.variable = j
            first.value, node.value = x > 0.5, x <= 0.5
            first.distance = abs(x - first.value) if INTEGRAL < x < 1 - INTEGRAL else 0.0
            node.distance = 1 - first.distance if first.distance else 0.0
            first.parent, first.slot = node.slot, min(node.slot + 1, slots - 1)
            node.parent = node.slot if first.slot > node.slot else node.slot - 1
            node.fixed = tally.fixed
            fix(domain, j, first.value)
        elif progress.depth == 0:
            progress.phase = FINISHED
        else:
            progress.depth -= 1
            node = search.nodes[progress.depth]
            undo(domain, node.fixed)
            fix(domain, node.variable, node.value)
    return found
