import math
import os
import signal
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
from scipy.sparse import block_diag

from model import families
from solver.exact import provers
from solver.exact.highs import SERVER, Highs
from solver.options import Options
from solver.pool import Pool
from solver.presolve import presolve
from solver.presolve.reduced import Board
from solver.problem import Problem
from solver.stop import Stop
from tests.oracles import optimum_by_highs, points_by_cost

HARD = families.knapsack(np.random.default_rng(0), 250, 30)


def by_highs(problem):
    pool, stop = Pool(problem, Options(), Stop(math.inf)), Stop(60)
    with closing(provers(Board(presolve(problem, pool.options, stop), pool), stop)["highs"]) as prover:
        while not (prover.finished or pool.settled or stop()):
            prover.step(10**6)
    return pool


def state_of(pid):
    return subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()[:1]


def comes_to(pid, states):
    deadline = time.monotonic() + 20
    while state_of(pid) not in states and time.monotonic() < deadline:
        time.sleep(0.02)
    return state_of(pid) in states


def started(problem):
    highs = Highs(problem)
    while not (highs.advance(0.01) or highs.finished):
        pass
    return highs


def test_it_proves_an_ordinary_problem():
    problem = families.cover(np.random.default_rng(0), 300, 100, 0.05)
    pool = by_highs(problem)
    assert (pool.status, pool.cost, pool.best.source) == ("optimal", optimum_by_highs(problem), "exact")


def test_an_answer_that_fails_the_check_is_cut_off():
    A = [[400_000_000_001, 600_000_000_000, 311_111_111_117, 523_456_789_012, 77_777_777_777, 255_555_555_551]]
    problem = Problem.build([-50, -60, -20, -41, -2, -19], A, upper=1e12)
    with closing(Highs(problem)) as highs:
        assert highs.advance(60)[-1].tolist() == [1, 1, 0, 0, 0, 0]
    pool = by_highs(problem)
    assert (pool.status, pool.cost) == ("optimal", points_by_cost(problem)[0][0])


def test_costs_beyond_the_safe_range_are_still_proved_exactly():
    rng = np.random.default_rng(1)
    for _ in range(4):
        weights = rng.integers(5, 30, 10)
        problem = Problem.build(-1e13 * weights - rng.integers(0, 9, 10), [weights], upper=50)
        pool = by_highs(problem)
        assert (pool.status, pool.cost) == ("optimal", points_by_cost(problem)[0][0])


def test_costs_with_all_their_digits_are_proved_despite_countless_ties():
    rng = np.random.default_rng(2)
    priced = Problem.build(-rng.random(10), rng.integers(5, 30, (2, 10)), upper=60)
    A = block_diag([priced.A, np.ones((1, 30))])
    pool = by_highs(Problem.build([*priced.c, *np.zeros(30)], A, [-np.inf, -np.inf, 15], [60, 60, 15]))
    assert (pool.status, pool.cost) == ("optimal", float(points_by_cost(priced)[0][0]))


def test_with_its_own_presolve_it_finds_points_and_claims_nothing():
    with closing(Highs(families.knapsack(np.random.default_rng(0), 20, 2), find=True)) as highs:
        assert highs.advance(60)
        assert (highs.finished, highs.bound) == (True, -np.inf)


def test_the_child_runs_only_while_it_is_advanced_and_ends_when_closed():
    with closing(started(HARD)) as highs:
        pid = highs._pid
        assert comes_to(pid, ["T"])
    assert comes_to(pid, [""])


def test_a_killed_child_claims_nothing_and_a_killed_server_is_replaced():
    with closing(started(HARD)) as highs:
        os.kill(highs._pid, signal.SIGKILL)
        highs.advance(60)
    assert (highs.finished, highs.solved, highs.bound < math.inf) == (True, False, True)
    SERVER._process.kill()
    SERVER._process.wait()
    assert by_highs(families.cover(np.random.default_rng(0), 300, 100, 0.05)).status == "optimal"


def test_nothing_outlives_a_killed_client_that_ran_among_a_users_modules(tmp_path):
    for name in "app", "model", "solver", "numpy", "highspy":
        (tmp_path / f"{name}.py").write_text("raise SystemExit('not ours')")
    script = (
        "import time; from tests.solver.exact.test_highs import HARD, SERVER, started; highs = started(HARD);"
        "print(highs._pid, SERVER._process.pid, flush=True); time.sleep(100)"
    )
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[3])}
    command = [sys.executable, "-P", "-c", script]
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE) as client:
        child, server = map(int, client.stdout.readline().split())
        client.kill()
    assert child > 0
    assert comes_to(child, ["", "Z"])
    assert comes_to(server, ["", "Z"])
