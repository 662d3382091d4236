import math

import pytest

from solver.credit import credit


def test_each_tenfold_fall_of_the_gap_counts_the_same():
    wins = [("", math.inf), ("far", 1100.0), ("first", 1010.0), ("second", 1001.0), ("last", 1000.0)]
    assert credit(wins, None, {}) == pytest.approx({"first": 0.25, "second": 0.25, "last": 0.5}, abs=0.002)


def test_a_solve_moves_the_earlier_shares_by_as_much_as_it_gained():
    earlier = {"old": 1.0}
    little, much = (credit([("", start), ("new", 1000.0)], None, earlier)["new"] for start in (1000.01, 2000.0))
    assert 0 < little < much < 0.5


@pytest.mark.parametrize("cost", [0.0, -5.0, math.inf])
def test_a_solve_that_improves_nothing_changes_nothing(cost):
    assert credit([("", cost)], None, {"old": 1.0}) == {"old": 1.0}
    assert credit([("", cost)], None, {}) == {}


def test_a_proof_counts_as_much_as_the_whole_search():
    assert credit([("", math.inf), ("walk", 7.0)], "tree", {}) == pytest.approx({"walk": 0.5, "tree": 0.5}, abs=0.01)
