import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import linprog

from model import families
from model.families import structured
from solver.exact import cuts
from solver.exact.passes import Passes
from solver.exact.root import Root
from solver.exact.scope import Scope
from solver.options import Options
from solver.pool import Pool
from solver.presolve import presolve
from solver.presolve.reduced import Board
from solver.problem import Problem
from solver.stop import Stop
from tests.oracles import optimum_by_highs, points_by_cost

FAMILIES = [
    (families.dense, (30, 12)),
    (families.knapsack, (30, 3)),
    (families.cover, (150, 80, 0.06)),
    (families.independent_set, (50,)),
    (families.auction, (60, 25)),
    (families.assignment, (14, 4)),
    (structured.partitioning, (120, 20)),
    (structured.bin_packing, (9, 4)),
    (structured.facility_location, (12, 5)),
    (structured.max_sat, (15, 80)),
]


def scope_of(problem, samples=1):
    stop = Stop(math.inf)
    return Scope.whole(Board(presolve(problem, Options(samples=samples), stop), Pool(problem, Options(), stop)))


@pytest.mark.parametrize(("family", "size"), FAMILIES)
@pytest.mark.parametrize("unit", [1, 0.01, math.pi])
def test_they_prove_the_optimum_and_no_bound_on_the_way_passes_it(family, size, unit):
    rng = np.random.default_rng(int(100 * unit))
    whole = family(rng, *size)
    optimum, scope = optimum_by_highs(whole) * unit, scope_of(replace(whole, c=whole.c * unit))
    pool = scope.board.pool
    for _ in Passes(scope, Stop(math.inf), prices=rng.normal(size=scope.problem.m)):
        assert pool.bound <= optimum + 1e-7
    assert pool.status == "optimal"
    assert pool.cost == pytest.approx(optimum)


def test_they_prove_an_optimum_in_cents_that_someone_else_finds_after_the_root():
    problem = Problem.build([0.1, 0.1, 0.1], [[1, 1, 0], [0, 1, 1], [1, 0, 1]], lower=1)
    scope = scope_of(problem, samples=2)
    for _ in Passes(scope, Stop(math.inf)):
        if scope.board.pool.bound > 0.19:
            scope.board.pool.offer(np.array([1, 1, 0], np.int8), "search")
    assert scope.board.pool.status == "optimal"


def test_rows_whose_bounds_could_outgrow_a_float_are_kept_from_them():
    A = np.array([[1, -1] * 10]) * (10**15 - np.random.default_rng(0).integers(10**14, size=20))
    board = scope_of(Problem.build(np.arange(20), A, 5, 10**13), samples=2).board
    assert board.reduced.exact
    assert not board.stays_exact


def test_they_prove_that_there_is_no_point():
    """Nine pigeons, eight holes, and a row for each pair that could share one."""
    x = np.arange(72).reshape(9, 8)
    pairs = [x[[a, b], hole] for hole in range(8) for a in range(9) for b in range(a)]
    A = [np.isin(np.arange(72), members) for members in [*x, *pairs]]
    scope = scope_of(Problem.build(np.arange(72) % 5, A, [1] * 9 + [0] * len(pairs), 1))
    list(Passes(scope, Stop(math.inf)))
    assert scope.board.pool.status == "infeasible"


@pytest.mark.parametrize(("family", "size"), [(families.auction, (600, 150)), (structured.scheduling, (25, 2))])
def test_the_root_has_the_bound_of_the_lp(family, size):
    scope = scope_of(family(np.random.default_rng(0), *size))
    problem, root = scope.problem, Root(scope)
    list(root.solve())
    A, bounds = np.vstack([problem.A.toarray(), -problem.A.toarray()]), np.r_[problem.upper, -problem.lower]
    relaxed = linprog(problem.c, A[np.isfinite(bounds)], bounds[np.isfinite(bounds)], bounds=(0, 1)).fun
    assert relaxed - 0.02 <= scope.board.pool.bound - problem.offset <= relaxed + 1


def test_every_separator_finds_cuts_and_none_loses_a_point(monkeypatch):
    rng, counts, points = np.random.default_rng(0), Counter(), []

    def checked(name, find):
        def both(*arguments):
            found, first = arguments[-1], arguments[-1].cuts[0]
            find(*arguments)
            for cut in range(first, found.cuts[0]):
                entries = slice(found.start[cut], found.start[cut + 1])
                assert (points[-1][:, found.indices[entries]] @ found.value[entries] <= found.upper[cut]).all()
                counts[name] += 1

        return both

    for name in "find_facets", "find_cliques", "find_gomory":
        monkeypatch.setattr(cuts, name, checked(name, getattr(cuts, name)))
    monkeypatch.setattr(Scope, "offer", lambda *_: None)  # with an incumbent, cuts may lose points that are no better
    for _ in range(600):
        largest, m = rng.choice([2, 10, 1000]), rng.integers(2, 8)
        A = rng.integers(rng.choice([0, -largest]), largest, (m, 13)) * (rng.random((m, 13)) < 0.6)
        activity, rooms = A @ (rng.random(13) < 0.3), rng.integers(0, largest, (2, m))
        lower = np.where(rng.random(m) < 0.3, activity - rooms[0], -np.inf)
        scope = scope_of(Problem.build(rng.integers(-99, 30, 13), A, lower, activity + rooms[1]), samples=2)
        if scope.problem.n and scope.problem.m:
            points.append(np.array([x for _, x in points_by_cost(scope.problem)]))
            root = Root(scope)
            list(root.solve())
            list(root.cut(Stop(math.inf)))
    assert len(counts) == 3
    assert min(counts.values()) > 100
