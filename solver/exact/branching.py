"""Depth-first branch and bound, as a loop that can stop and go on at any node."""

from typing import Any, NamedTuple

import numpy as np

from solver.exact.domain import Domain, bound_and_fix, fix, propagate, undo
from solver.exact.simplex import PAUSED, SOLVED, Tableaux, inherit, solve, stiffness
from solver.kernel import hot
from solver.presolve.integers import FREE, NO_BOUND, Positions, Records, signed
from solver.problem import Bits, Floats

INTEGRAL = 1e-7  # a value of the LP this near to 0 or 1 is not branched on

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
        ("level", "i8"),  # how many branches lead to it
        ("cursor", "i8"),  # the variables before this place in the order are fixed
    ]
)
PROGRESS = np.dtype([("depth", "i8"), ("nodes", "i8"), ("paused", "?")])  # `paused` in the middle of an LP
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
        np.full(n, FREE, np.int8),
    )
    search.nodes["least"][0] = domain.tally["least"][0]
    return search


@hot
def _take_point(domain: Domain, x: Floats, point: Bits) -> bool:
    """Round the free variables to `x`, and copy the result to `point` if it is feasible, within the limit, and new."""
    variables, fixed = domain.columns.lines, domain.tally[0].fixed
    for place in range(fixed, len(variables)):
        fix(domain, signed(domain.trail[place]), signed(x[domain.trail[place]] > 0.5))
    new = False
    if propagate(domain, NO_BOUND):
        new = len(variables) == 0
        for j in range(len(variables)):
            new |= point[j] != variables[j].value
            point[j] = variables[j].value
    undo(domain, fixed)
    return new


@hot
def _choose_fractional(losses: Records, tableaux: Tableaux, domain: Domain, slot: int) -> int:
    """The free fractional variable whose branches promise to raise the bound most, or -1.

    It weighs what branching on the variable has cost before with what moving it costs in this tableau.
    """
    chosen, best, usual = -1, -1.0, losses[len(losses) - 1]
    for i in range(1, tableaux.shapes[slot].height):
        j = tableaux.basic[slot, i].label
        if j >= 0 and domain.columns.lines[j].value == FREE and INTEGRAL < tableaux.x[j] < 1 - INTEGRAL:
            score = (tableaux.x[j] * (1 - tableaux.x[j])) ** 3 * stiffness(tableaux, domain, slot, i)
            for value in range(2):
                prior = (usual[value].total + 1e-6) / (usual[value].count + 1)
                score *= ((losses[j, value].total + prior) / (losses[j, value].count + 1)) ** 2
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
def _next_in_order(order: Positions, variables: Records, node: Any) -> int:
    while variables[order[node.cursor]].value != FREE:
        node.cursor += 1
    return signed(order[node.cursor])


@hot
def _branch(nodes: Records, depth: int, j: int, x: float, slots: int) -> None:
    """Split the node on variable `j`: the child nearer to `x` goes on top, and the other waits in its place.

    The waiting child keeps the tableau. When the slots have run out, it will use an ancestor's instead.
    """
    nodes[depth + 1] = nodes[depth]
    first, second = nodes[depth + 1], nodes[depth]
    first.variable = second.variable = j
    first.value, second.value = x > 0.5, x <= 0.5
    if INTEGRAL < x < 1 - INTEGRAL:
        first.distance, second.distance = abs(x - first.value), abs(x - second.value)
    first.parent, first.slot = second.slot, min(second.slot + 1, slots - 1)
    second.parent = first.slot - 1
    first.level = second.level = second.level + 1


@hot
def explore(search: Search, tableaux: Tableaux, domain: Domain, work: int, greedy: bool) -> bool:
    """Search for about `work`, and say whether `search.point` is new.

    If `greedy`, each point lowers the limit and the search goes on; if not, it stops at the first.
    """
    tally, progress, variables = domain.tally[0], search.progress[0], domain.columns.lines
    until, slots, found = tally.work + work, len(tableaux.shapes), False
    while progress.depth >= 0 and tally.work < until and (greedy or not found):
        node, j = search.nodes[progress.depth], -1
        alive = node.least <= tally.limit and propagate(domain, until)
        if alive and tally.queued:
            break
        if alive and slots:
            if not progress.paused:
                inherit(tableaux, domain, node.parent, node.slot)
            outcome, fixed = solve(tableaux, domain, node.slot, until), tally.fixed
            if outcome == PAUSED:
                progress.paused = True
                break
            objective = tableaux.cells[node.slot, 0]
            if node.distance > 0:
                _learn(search.losses, node, objective if outcome == SOLVED else float(tally.limit))
            node.parent, node.objective = node.slot, objective
            node.least = max(node.least, bound_and_fix(domain, tableaux.prices, search.reduced))
            alive = node.least <= tally.limit and propagate(domain, NO_BOUND)
            j = _choose_fractional(search.losses, tableaux, domain, node.slot) if alive else -1
            if alive and j < 0 and fixed < tally.fixed < len(variables):  # the point may be out of date
                progress.paused = False
                continue
        progress.paused, complete = False, tally.fixed == len(variables)
        progress.nodes += 1
        tally.work += 30
        if alive and j < 0 and (slots or complete) and _take_point(domain, tableaux.x, search.point):
            found = True
            if greedy:
                tally.limit = -1
                for k in range(len(variables)):
                    tally.limit += variables[k].cost * search.point[k]
                continue
        if alive and not complete:
            j = j if j >= 0 else _next_in_order(search.order, variables, node)
            node.fixed = tally.fixed
            _branch(search.nodes, progress.depth, j, tableaux.x[j] if slots else float(search.wishes[j]), slots)
            progress.depth += 1
        else:
            progress.depth -= 1
        if progress.depth >= 0:
            node = search.nodes[progress.depth]
            undo(domain, node.fixed)
            fix(domain, node.variable, node.value)
    return found
