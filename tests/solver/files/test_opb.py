from itertools import product

import numpy as np
import pytest

from solver.files import read_problem
from solver.problem import BadInput, Limits
from tests.oracles import holds


def read(text):
    return read_problem(text.encode(), "t.opb", Limits())


def test_random_files_mean_what_their_literals_say():
    rng = np.random.default_rng(0)
    for _ in range(50):
        weights, negated = rng.integers(-9, 10, (3, 4)), rng.random((3, 4)) < 0.4
        sums = [
            " ".join(f"{weights[i, j]:+} {'~' * int(negated[i, j])}x{j + 1}" for j in rng.permutation(4))
            for i in range(3)
        ]
        problem = read(f"min: {sums[0]};\n{sums[1]} >= -2;\n{sums[2]} <= 3 ;")
        for x in np.array(list(product((0, 1), repeat=4))):
            cost, first, second = (weights * (x ^ negated)).sum(axis=1)
            assert (problem.objective(x), holds(problem, x)) == (cost, first >= -2 and second <= 3)


@pytest.mark.parametrize(
    "text", ["2 x10 3 x2 = 1;", "+2*x10 +3*x2=1;", "* a comment\n+2 x10\n* another\n+3 x2 = +1\n;"]
)
def test_spellings_of_one_row(text):
    problem = read(text)
    assert (problem.names, problem.A.toarray().tolist(), problem.c.tolist()) == (["x2", "x10"], [[3, 2]], [0, 0])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("+1 x1 x2 >= 1;", "products"),
        ("+1 x1 >= 1", "cut short"),
        ("+1 x1 >= 1\n+1 x2 >= 1;", "line 2"),
        ("* #variable= 1 #constraint= 2\n+1 x1 >= 1;", "declares 2 constraints and has 1"),
        ("soft: 6;\n[2] +1 x1 >= 1;", "'soft' is not supported"),
        ("[2] +1 x1 >= 1;", "weight"),
        ("+1 x1 >= 1;\nmin: +1 x1;", "only the first statement"),
        ("+1 000 x1 >= 1;", "line 1"),
        ("+1\N{NO-BREAK SPACE}x1 >= 1;", "not the name of a variable"),
        ("+1 ~~x1 >= 1;", "not the name of a variable"),
        (f"+{2**64} x1 >= 1;", "at most 1e15"),
    ],
)
def test_a_refusal_names_its_cause(text, cause):
    with pytest.raises(BadInput, match=cause):
        read(text)
