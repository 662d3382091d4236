import json
import math
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import block_diag

from app.parsing import RequestLimits, SolveOptions, parse_body
from benchmarks import awkward, differential
from model import families
from solver.exact import TreeProof, conflict, provers, solve_at_once
from solver.options import Options
from solver.pool import Pool
from solver.presolve import presolve
from solver.presolve.reduced import Board
from solver.problem import Problem
from solver.stop import Stop
from tests.oracles import feasible_points, optimum_by_brute_force, points_by_cost

LINES = (Path(__file__).parents[2] / "cases" / "requests.jsonl").read_text().splitlines()
SOLVABLE = [case for case in map(json.loads, LINES) if "status" in case["expect"]]


def by_tree(problem, work=2 * 10**9, **options):
    pool, stop = Pool(problem, Options(**options), Stop(math.inf)), Stop(math.inf, work_limit=work)
    tree = TreeProof(Board(presolve(problem, pool.options, stop), pool), stop)
    while not (pool.settled or stop()):
        stop.spend(tree.step(10**6))
    return pool


@pytest.mark.parametrize("case", SOLVABLE, ids=lambda case: case["name"])
def test_every_solvable_case_is_proved_by_the_tree_alone(case):
    problem = parse_body(json.dumps(case["request"]).encode(), RequestLimits(), SolveOptions).problem
    pool = by_tree(problem)
    assert pool.status == case["expect"]["status"]
    if pool.best:
        assert problem.objective(pool.best.x) == pytest.approx(case["expect"]["objective"], rel=1e-15, abs=0)


def test_a_slice_of_the_differential_run_has_no_wrong_claim():
    statuses, wrong = differential.run(range(1500))
    assert wrong == []
    assert all(count["optimal"] + count["infeasible"] > 0.9 * count.total() for count in statuses.values())


def test_the_differential_run_notices_each_kind_of_wrong_claim():
    problem = Problem.build([1, 2], [[1, 1]], lower=1)
    for point, bound in ([0, 1], math.inf), (None, math.inf), (None, 1.5):
        pool = Pool(problem, Options(), Stop(math.inf))
        if point:
            pool.offer(np.array(point, np.int8), "search")
        pool.raise_bound(bound)
        assert differential.is_wrong(pool, awkward.Case(problem, 1))


def test_the_fast_oracle_agrees_with_the_plain_one():
    rng = np.random.default_rng(0)
    for problem in (awkward.small(rng, 4) for _ in range(200)):
        assert sorted(x.tolist() for _, x in points_by_cost(problem)) == [x.tolist() for x in feasible_points(problem)]


def test_problems_like_the_papers_are_settled_at_once():
    rng = np.random.default_rng(1)
    for problem in (families.paper(rng, n=7) for _ in range(40)):
        solve_at_once(pool := Pool(problem, Options(), Stop(1)))
        assert (pool.settled, problem.objective(pool.best.x)) == (True, optimum_by_brute_force(problem))


def test_a_large_problem_is_not_tried_at_once():
    solve_at_once(pool := Pool(families.knapsack(np.random.default_rng(0), 2000, 20), Options(), Stop(1)))
    assert (pool.status, pool.bound) == ("unknown", -math.inf)


@pytest.mark.parametrize("distance", [1, 2, 4])
@pytest.mark.parametrize("samples", [3, 40])
def test_each_sample_is_the_best_that_keeps_its_distance_from_those_before(samples, distance):
    rng = np.random.default_rng(samples + distance)
    for _ in range(40):
        problem = replace(awkward.small(rng, 7), c=rng.integers(-9, 10, 7).astype(float))
        pool, left = by_tree(problem, samples=samples, min_distance=distance), points_by_cost(problem)
        assert pool.settled
        for solution in pool.solutions:
            assert solution.cost == left[0][0]
            left = [(cost, x) for cost, x in left if np.count_nonzero(x != solution.x) >= distance]
        assert len(pool.solutions) == samples or not left
        assert all(np.count_nonzero(a.x != b.x) >= distance for a, b in combinations(pool.solutions, 2))


def test_independent_blocks_are_proved_one_by_one():
    rng = np.random.default_rng(2)
    parts = [families.knapsack(rng, 12, 3) for _ in range(40)]
    c, upper = (np.concatenate([getattr(part, name) for part in parts]) for name in ("costs", "upper"))
    pool = by_tree(Problem.build(c, block_diag([part.A for part in parts]), upper=upper), work=10**8)
    assert (pool.status, pool.cost) == ("optimal", sum(points_by_cost(part)[0][0] for part in parts))


def test_a_problem_of_one_row_is_proved_by_a_table():
    proved = 0
    for truth in (awkward.knapsack(np.random.default_rng(seed)) for seed in range(60)):
        pool, stop = Pool(truth.problem, Options(), Stop(math.inf)), Stop(math.inf)
        if table := provers(Board(presolve(truth.problem, pool.options, stop), pool), stop).get("table"):
            table.step(10**10)
            proved += pool.settled
        assert not differential.is_wrong(pool, truth)
    assert proved > 20


def test_the_estimate_of_the_work_left_ends_near_the_truth():
    problem = families.knapsack(np.random.default_rng(0), 60, 10)
    pool = Pool(problem, Options(), Stop(math.inf))
    proof, estimates = TreeProof(Board(presolve(problem, pool.options, stop := Stop(math.inf)), pool), stop), []
    work = []
    while not proof.finished:
        estimates.append(proof.work_left)
        work.append(proof.step(1))
    late = 3 * len(estimates) // 4
    assert estimates[0] == math.inf
    assert 0.1 < estimates[late] / sum(work[late:]) < 10


def only(problem, rows):
    return replace(problem, A=problem.A[rows], lower=problem.lower[rows], upper=problem.upper[rows])


def test_a_conflict_cannot_hold_but_can_without_any_one_row():
    rng = np.random.default_rng(3)
    problems = [problem for problem in (awkward.small(rng, 6) for _ in range(300)) if not points_by_cost(problem)]
    conflicts = [conflict(problem, Stop(math.inf)) for problem in problems]
    for problem, rows in zip(problems, conflicts, strict=True):
        assert not points_by_cost(only(problem, rows))
        assert all(points_by_cost(only(problem, [i for i in rows if i != gone])) for gone in rows)
    assert max(map(len, conflicts)) > 2


def test_a_small_conflict_is_found_among_thousands_of_rows():
    graph = families.independent_set(np.random.default_rng(4), 1000)
    both = np.zeros((2, graph.n))
    both[[0, 1], graph.A[[77]].indices] = 1
    A = np.vstack([graph.A.toarray(), both])
    problem = Problem.build(graph.c, A, [*graph.lower, 1, 1], [*graph.upper, 1, 1])
    assert conflict(problem, Stop(math.inf)) == [77, graph.m, graph.m + 1]


def test_a_conflict_is_found_in_a_problem_too_large_for_the_trees_lp():
    jobs = families.assignment(np.random.default_rng(5), 400, 8)
    few = np.ones((1, jobs.n))
    problem = Problem.build(jobs.c, np.vstack([jobs.A.toarray(), few]), [*jobs.lower, -np.inf], [*jobs.upper, 20])
    rows = conflict(problem, Stop(120))
    assert (len(rows), rows[-1]) == (22, jobs.m)


def test_out_of_time_the_conflict_is_every_row():
    assert conflict(Problem.build([1], [[1], [1], [1]], [1, 0, 0], [1, 0, 1]), Stop(0)) == [0, 1, 2]
