import math
from dataclasses import replace

import numpy as np
import pytest

from model import families
from solver.options import Options
from solver.presolve import groundwork, presolve
from solver.presolve.groundwork import Groundwork, Groundworks
from solver.stop import Stop

STOP = Stop(math.inf)
COVER = families.cover(np.random.default_rng(0), 300, 40, 0.05)


def contents(reduced):
    left = reduced.problem
    return [part.tolist() for part in (reduced.kept, reduced.fixed, left.A.toarray(), left.lower, left.upper, left.c)]


def test_kept_groundwork_serves_other_costs_as_new_groundwork_would(monkeypatch):
    kept, rng = Groundworks(), np.random.default_rng(1)
    problems = [replace(COVER, c=rng.permutation(COVER.c)) for _ in range(4)]
    expected = [contents(presolve(problem, Options(), STOP)) for problem in problems]
    assert expected[0][0] != expected[1][0]
    kept.of("key", COVER, STOP)
    monkeypatch.delattr(Groundwork, "of")
    assert [contents(presolve(p, Options(), STOP, kept.of("key", p, STOP))) for p in problems] == expected


@pytest.mark.parametrize(
    "change", [{"lower": COVER.lower + 1}, {"upper": np.full(40, 2.0)}, {"A": COVER.A[::-1]}, {"A": COVER.A / 2}]
)
def test_other_constraints_under_the_same_key_get_their_own(change):
    kept, other = Groundworks(), replace(COVER, **change)
    kept.of("key", COVER, STOP)
    reduced = presolve(other, Options(), STOP, kept.of("key", other, STOP))
    assert contents(reduced) == contents(presolve(other, Options(), STOP))


def test_groundwork_past_the_limit_is_used_and_not_kept(monkeypatch):
    monkeypatch.setattr(groundwork, "KEPT_BYTES", 1000)
    reduced = presolve(COVER, Options(), STOP, Groundworks().of("key", COVER, STOP))
    assert contents(reduced) == contents(presolve(COVER, Options(), STOP))
