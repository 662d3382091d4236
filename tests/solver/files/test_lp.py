import numpy as np
import pytest

from solver.files import read_problem
from solver.problem import BadInput, Limits
from tests.oracles import feasible_points

INF = np.inf


def read(objective="x + 2 y", rows="", rest="Binaries\n x y"):
    return read_problem(f"Maximize\n {objective}\nSubject To\n {rows}\n{rest}\nEnd".encode(), "t.lp", Limits())


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("c:3x-2.5e-1y<=4", [(-INF, 3, -0.25, 4)]),
        ("x + - 2 y > - 1 \\ a comment <= 3", [(-1, 1, -2, INF)]),
        ("x =< 1\n y => 0\n x == 1", [(-INF, 1, 0, 1), (0, 0, 1, INF), (1, 1, 0, 1)]),
        ("c\n:\nx\n+\n2\ny\n=\n3", [(3, 1, 2, 3)]),
        ("a: x <= 1 b: y <= 2", [(-INF, 1, 0, 1), (-INF, 0, 1, 2)]),
        ("0.1 x + 0.2 x + y - y <= 1", [(-INF, 0.3, 0, 1)]),
        ("x + 0.1 <= 0.3", [(-INF, 1, 0, 0.2)]),
        ("3 >= x + y\n y >= 1", [(-INF, 1, 1, 3), (1, 0, 1, INF)]),
        ("3 >= x + y + 1 >= -2", [(-3, 1, 1, 2)]),
        ("-inf <= x <= 1\n y <= 1e30", [(-INF, 1, 0, 1)]),
        ("2 <= x <= 1", [(-INF, 1, 0, 1), (2, 1, 0, INF)]),
        ("0 >= 1\n - x <= 1", [(1, 0, 0, INF), (-INF, -1, 0, 1)]),
        ("x <= 1\nLazy Constraints\n y <= 0", [(-INF, 1, 0, 1), (-INF, 0, 1, 0)]),
    ],
)
def test_rows_are_read_as_written(rows, expected):
    problem = read(rows=rows)
    assert np.column_stack([problem.lower, problem.A.toarray(), problem.upper]).tolist() == list(map(list, expected))


def test_the_constants_of_the_objective_add():
    problem = read("obj: - 2 - y + 3 + x + 0.5")
    assert (problem.names, problem.c.tolist(), problem.offset) == (["y", "x"], [-1, 1], 1.5)


@pytest.mark.parametrize(
    ("rest", "values"),
    [
        ("Bounds\n y <= 1\nGenerals y", {0, 1}),
        ("Bounds\n 1 >= y\n -0.5 <= y\nIntegers\n y", {0, 1}),
        ("Bounds\n y free\n y >= 0\n y <= 1\nGeneral\n y", {0, 1}),
        ("Bounds\n -inf <= y <= +Infinity\nBin\n y", {0, 1}),
        ("Bin\n y\nBounds\n y >= 1", {1}),
        ("Bounds\n y = 0\nSemi-Continuous\nSOS", {0}),
    ],
)
def test_bounds_leave_a_variable_these_values(rest, values):
    assert {x[1] for x in feasible_points(read(rest=f"Binary\n x\n{rest}"))} == values


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"rest": "Binary\n x"}, r"'y' \(continuous, 0 to inf\)"),
        ({"rest": "Bounds\n y <= 1\n y free\nGeneral\n y\nBinary\n x"}, r"'y' \(integer, -inf to inf\)"),
        ({"rest": "Binary\n x y\nSemi-Continuous\n y"}, "'y' is semi-continuous"),
        ({"rest": "Binary\n x y\nSOS\n s: S1:: x:1 y:2"}, "special ordered sets"),
        ({"rest": "Binary\n x y\nGeneral Constraints\n g: x = MAX ( y )"}, "line 8"),
        ({"rest": "Binary\n x y\nEnd\nBounds\n x = 0"}, "follows End"),
        ({"rest": "Bounds\n 2 x <= 1"}, "one plain variable"),
        ({"rest": "Minimize\n x"}, "second objective"),
        ({"objective": "x y"}, "line 2: 'y' follows a variable"),
        ({"objective": "x * y"}, "quadratic"),
        ({"objective": "x +"}, "unfinished"),
        ({"objective": "1,5 x"}, "line 2"),
        ({"objective": "1 000 x"}, "line 2"),
        ({"objective": "inf x"}, "finite"),
        ({"objective": "1e-400 x"}, "too small"),
        ({"objective": "1e15 x + x"}, "over 1e15"),
        ({"rows": "x + [ y ^ 2 ] <= 1"}, "quadratic"),
        ({"rows": "x = 1 -> y >= 1"}, "indicator"),
        ({"rows": "x <= y"}, "move 'y' to the left"),
        ({"rows": "x <= 2 + y\n - x <= 3"}, "line 4"),
        ({"rows": "x + y\n c: x <= 1"}, "unfinished"),
        ({"rows": "0 <= x >= 1"}, "line 4"),
        ({"rows": "0 <= 2\n x + y <= 1"}, "line 5"),
        ({"rows": "x <> 1"}, "is not <=, >= or ="),
        ({"rows": "x >= 1e30"}, "finite"),
        ({"rows": "x <= 1000000000000001"}, "at most 1e15"),
    ],
)
def test_a_refusal_names_its_cause(change, cause):
    with pytest.raises(BadInput, match=cause):
        read(**change)
