import math

import numpy as np

from benchmarks import awkward, whole_requests
from model.answer import Answer
from solver.options import Options
from solver.pool import Pool
from solver.problem import Problem
from solver.stop import Stop


def test_a_slice_of_whole_requests_has_no_wrong_claim():
    statuses, wrong = whole_requests.run(range(1015, 1040))
    assert wrong == []
    assert set(statuses) == {"optimal", "infeasible", "feasible", "unknown"}


def test_a_false_source_conflict_or_list_of_samples_is_noticed():
    problem = Problem.build([1, 2], [[1, 1]], upper=2)
    pool = Pool(problem, Options(samples=2, start=np.zeros(2, np.int8)), Stop(math.inf))
    pool.offer(np.zeros(2, np.int8), "start")
    pool.offer(np.ones(2, np.int8), "start")
    pool.close()
    faults = whole_requests.faults(Answer(pool, conflict=[0]), awkward.solved(problem))
    assert list(faults) == ["source", "conflict", "best samples"]
