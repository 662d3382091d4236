"""Depth-first branch and bound, as a loop that can stop and go on at any node.

Where little is known of what a branch costs, it is first tried: a child is given a few pivots and then dropped.
"""

from typing import Any, NamedTuple

import numpy as np

from solver.exact.domain import Domain, bound_and_fix, fix, propagate, undo
from solver.exact.lp import Lp, inherit, is_dense, slots_of, solve
from solver.exact.simplex import CUT_OFF, PAUSED, stiffness
from solver.kernel import hot, inner, signed
from solver.presolve.integers import FREE, NO_BOUND, Records
from solver.problem import Bits, Floats

INTEGRAL = 1e-7  # a value of the LP this near to 0 or 1 is not branched on
TRIAL_LEVEL = 2**40  # deeper than any real node, and so no share of the tree
LONG_CHAIN = 5_000_000  # work of propagation, after which a node is left and taken up again

NODE = np.dtype(
    [
        ("fixed", "i8"),  # how many variables were fixed before its own
        ("variable", "i8"),
        ("value", "i8"),
        ("least", "i8"),  # a proved bound
        ("parent", "i8"),  # the slot of the LP to inherit
        ("slot", "i8"),
        ("objective", "f8"),  # of the parent's LP
        ("distance", "f8"),  # from the parent's point; 0 if nothing is to be learnt from this node
        ("level", "i8"),  # how many branches lead to it
        ("cursor", "i8"),  # the variables before this one are fixed
        ("tried", "i8"),  # how many of its branches have been
        ("checked", "i8"),  # how many variables were fixed when its bound was last proved
    ]
)
PROGRESS = np.dtype(
    [
        ("depth", "i8"),
        ("nodes", "i8"),
        ("paused", "?"),  # in the middle of an LP
        ("trials", "i8"),  # the most at one node
        ("reliable", "i8"),  # how often a branch must have been seen before it is no longer tried
        ("pivots", "i8"),  # of a trial
    ],
    align=True,
)
LOSS = np.dtype([("total", "f8"), ("count", "f8"), ("latest", "f8"), ("node", "i8")])


class Search(NamedTuple):
    nodes: Records  # a stack: the present node on top of those that wait
    progress: Records  # of one
    losses: Records  # by variable and value: what a unit of distance has cost; the last line is for all variables
    leanings: Floats  # if there are any, the search dives: it sets the variable whose value times this is largest
    reduced: Floats
    point: Bits  # the last one found


def new_search(domain: Domain) -> Search:
    n = len(domain.trail)
    search = Search(
        np.zeros(n + 2, NODE),
        np.zeros(1, PROGRESS),
        np.zeros((n + 1, 2), LOSS),
        np.empty(0),
        np.empty(n),
        np.full(n, FREE, np.int8),
    )
    search.nodes["least"][0] = domain.tally["least"][0]
    return search


@inner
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


@inner
def _is_worth_trying(search: Search, node: Any, j: int, value: int) -> bool:
    progress, loss = search.progress[0], search.losses[j, value]
    return bool(node.tried < progress.trials and loss.count < progress.reliable and loss.node <= progress.nodes)


@inner
def _promise(search: Search, node: Any, j: int, x: float) -> float:
    """Of raising the bound by branching on a variable: from its trials at this node, or else from its past."""
    score = (x * (1 - x)) ** 3
    for value in range(2):
        loss, usual = search.losses[j, value], search.losses[len(search.losses) - 1, value]
        prior = (usual.total + 1e-6) / (usual.count + 1)
        expected = (loss.total + prior) / (loss.count + 1) + prior * _is_worth_trying(search, node, j, value)
        score *= (loss.latest + 0.02 * prior if loss.node > search.progress[0].nodes else expected) ** 2
    return score


@inner
def _choose_fractional(search: Search, lp: Lp, domain: Domain, node: Any) -> int:
    """The free fractional variable to branch on, or -1. A tableau also says what moving it costs just here."""
    chosen, best, dense = -1, -1.0, is_dense(lp)
    for i in range(1, lp.tableaux.shapes[node.slot].height if dense else lp.bases.states[node.slot].size + 1):
        j = signed(lp.tableaux.basic[node.slot, i].label if dense else lp.bases.places[node.slot, 0, i - 1])
        if j >= 0 and domain.columns.lines[j].value == FREE and INTEGRAL < lp.x[j] < 1 - INTEGRAL:
            if len(search.leanings):
                score = lp.x[j] * search.leanings[j]
            else:
                score = _promise(search, node, j, lp.x[j])
                score *= stiffness(lp.tableaux, domain, node.slot, i) if dense else 1.0
            domain.tally[0].work += 10
            if score > best:
                chosen, best = j, score
    return chosen


@inner
def _learn(search: Search, node: Any, objective: float) -> None:
    latest = max(objective - node.objective, 0.0) / node.distance
    for line in (node.variable, len(search.losses) - 1):
        loss = search.losses[line, node.value]
        loss.total, loss.count, loss.latest = loss.total + latest, loss.count + 1, latest
    node.distance = 0.0


@inner
def _first_free(variables: Records, node: Any) -> int:
    while variables[node.cursor].value != FREE:
        node.cursor += 1
    return signed(node.cursor)


@inner
def _child(node: Any, j: int, value: int, x: float) -> None:
    node.variable, node.value, node.level, node.tried = j, value, node.level + 1, 0
    node.distance = abs(x - value) if INTEGRAL < x < 1 - INTEGRAL else 0.0


@inner
def _branch(search: Search, lp: Lp, domain: Domain, j: int) -> None:
    """Split the node on a variable, or begin a trial of it. The child to be seen first goes on top.

    The other child waits in the node's place, and keeps its LP. When the slots have run out the two share one, and the
    second begins from the first's last basis, or from an ancestor's tableau. The last slot is for trials.
    """
    nodes, progress = search.nodes, search.progress[0]
    nodes[progress.depth + 1] = nodes[progress.depth]
    first, node, x = nodes[progress.depth + 1], nodes[progress.depth], lp.x[j]
    first.fixed, first.parent, first.slot = domain.tally[0].fixed, node.slot, node.slot + 1
    progress.depth += 1
    for value in (1, 0):
        if INTEGRAL < x < 1 - INTEGRAL and _is_worth_trying(search, node, j, value):
            _child(first, j, value, x)
            first.level, node.tried, search.losses[j, value].node = TRIAL_LEVEL, node.tried + 1, progress.nodes + 1
            return
    value = signed(x > (INTEGRAL if len(search.leanings) else 0.5))
    _child(first, j, value, x)
    _child(node, j, 1 - value, x)
    node.fixed, first.slot = first.fixed, min(first.slot, slots_of(lp) - 2)
    node.parent = first.slot - 1 if is_dense(lp) else node.slot
    progress.nodes += 1


@inner
def _end_trial(search: Search, domain: Domain, alive: bool) -> None:
    progress = search.progress[0]
    trial = search.nodes[progress.depth]
    undo(domain, trial.fixed)
    if not alive:
        fix(domain, trial.variable, 1 - trial.value)
    progress.depth -= 1


@hot
def return_to_root(search: Search, domain: Domain) -> None:
    """Drop the open nodes for the one that they all come from. What was closed below it will be searched again."""
    progress, root = search.progress[0], search.nodes[0]
    if progress.depth > 0 and search.nodes[1].level < TRIAL_LEVEL:
        undo(domain, root.fixed)
        progress.depth, progress.paused, root.distance, root.level = 0, False, 0.0, root.level - 1


@hot
def explore(search: Search, lp: Lp, domain: Domain, work: int, greedy: bool) -> bool:
    """Search for about `work`, and say whether `search.point` is new.

    If `greedy`, each point lowers the limit and the search goes on; if not, it stops at the first.
    """
    tally, progress, variables = domain.tally[0], search.progress[0], domain.columns.lines
    until, found = tally.work + work, False
    while progress.depth >= 0 and tally.work < until and (greedy or not found):
        node = search.nodes[progress.depth]
        trial, alive = node.level == TRIAL_LEVEL, node.least <= tally.limit and propagate(domain, until)
        if alive and tally.queued:
            break
        fixed, tally.work = tally.fixed, tally.work + 30
        if alive:
            if not progress.paused:
                inherit(lp, domain, node.parent, node.slot)
            outcome, objective = solve(lp, domain, node.slot, until, progress.pivots if trial else NO_BOUND)
            if outcome == PAUSED:
                progress.paused = True
                break
            if node.distance > 0:
                _learn(search, node, float(tally.limit) if outcome == CUT_OFF else objective)
            node.parent, node.objective = node.slot, objective
            if outcome == CUT_OFF or objective > tally.limit or not (trial or (node.tried and fixed == node.checked)):
                node.least = max(node.least, bound_and_fix(domain, lp.prices, search.reduced))
                alive = node.least <= tally.limit and propagate(domain, tally.work + LONG_CHAIN)
                node.checked = tally.fixed
        progress.paused, complete = False, tally.fixed == len(variables)
        if alive and tally.queued:
            continue
        if trial:
            _end_trial(search, domain, alive)
            continue
        j = _choose_fractional(search, lp, domain, node) if alive else -1
        if alive and j < 0:
            if fixed < tally.fixed and not complete:  # the point may be out of date
                continue
            if _take_point(domain, lp.x, search.point):
                found = True
                if greedy:
                    tally.limit = -1
                    for k in range(len(variables)):
                        tally.limit += variables[k].cost * search.point[k]
                    continue
        if alive and not complete:
            _branch(search, lp, domain, j if j >= 0 else _first_free(variables, node))
        else:
            progress.depth, progress.nodes = progress.depth - 1, progress.nodes + 1
        if progress.depth >= 0:
            node = search.nodes[progress.depth]
            undo(domain, node.fixed)
            fix(domain, node.variable, node.value)
    return found
