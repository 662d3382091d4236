import numpy as np
import pytest

from solver.files import read_problem
from solver.problem import BadInput, Limits
from tests.oracles import feasible_points

INF = np.inf
TEMPLATE = """NAME t
ROWS
 N cost
 {type} r
COLUMNS
 m 'MARKER' 'INTORG'
 x cost 1 r 2
 m 'MARKER' 'INTEND'
 y cost 3 r 0.1
{columns}RHS
{rhs}
BOUNDS
{bounds}
{more}ENDATA
"""


def read(type="L", columns="", rhs=" b r 5", bounds=" BV b y", more=""):
    text = TEMPLATE.format(type=type, columns=columns, rhs=rhs, bounds=bounds, more=more)
    return read_problem(text.encode(), "t.mps", Limits())


@pytest.mark.parametrize(
    ("type", "width", "bounds"),
    [
        ("L", "0.2", (-0.1, 0.1)),
        ("L", "-0.2", (-0.1, 0.1)),
        ("G", "-0.2", (0.1, 0.3)),
        ("E", "0.2", (0.1, 0.3)),
        ("E", "-0.2", (-0.1, 0.1)),
        ("G", "0", (0.1, 0.1)),
        ("E", "1e30", (0.1, INF)),
    ],
)
def test_a_range_is_measured_exactly_from_the_right_hand_side(type, width, bounds):
    problem = read(type, rhs=" b r 0.1", more=f"RANGES\n s r {width}\n")
    assert (problem.lower[0], problem.upper[0]) == bounds


def test_the_right_hand_side_of_the_objective_is_minus_its_constant():
    problem = read(rhs=" cost 4 r 5")
    assert (problem.offset, problem.upper[0], problem.sense) == (-4, 5, "min")


@pytest.mark.parametrize(("type", "rhs"), [("N", " b r 5"), ("L", " b r 1e30"), ("G", " b r -Infinity")])
def test_a_row_without_bounds_is_dropped(type, rhs):
    assert read(type, rhs=rhs).m == 0


@pytest.mark.parametrize(
    ("bounds", "values"),
    [
        (" BV y", {0, 1}),
        (" BV y 1", {0, 1}),
        (" BV b y 1 $ a comment", {0, 1}),
        (" UI y 1", {0, 1}),
        (" LI b y -0.5\n UP b y 1.5", {0, 1}),
        (" FX b y 1", {1}),
        (" UP b y 0", {0}),
        (" FX b y 0\n BV b y", {0}),
        (" BV b y\n LO b y 1", {1}),
        (" BV b y\n LO b y 1\n UP b y 0", set()),
    ],
)
def test_bounds_leave_a_variable_these_values(bounds, values):
    problem = read(bounds=bounds)
    assert problem.names == ["x", "y"]
    assert {x[1] for x in feasible_points(problem)} == values
    assert (problem.lower <= problem.upper).all()


def test_a_variable_fixed_at_another_value_is_a_constant():
    problem = read(rhs=" b r 0.3", bounds=" FX b y 3")
    assert (problem.names, problem.offset, problem.upper.tolist()) == (["x"], 9, [0])


def test_a_stated_sense_overrides_a_comment():
    text = "*SENSE:Minimize\nOBJSENSE\nMAX\n" + TEMPLATE.format(type="L", columns="", rhs="", bounds=" BV y", more="")
    assert read_problem(text.encode(), "t.mps", Limits()).sense == "max"


def test_columns_may_be_named_as_sections_are():
    problem = read(columns="RHS r 1\n OBJSENSE r 1\n *z r 1\n", bounds=" BV y\n BV RHS\n BV OBJSENSE\n BV *z")
    assert problem.names == ["x", "y", "RHS", "OBJSENSE", "*z"]


def test_lazy_constraints_are_constraints():
    assert read(columns=" y lazy 1\n", more="LAZYCONS\n G lazy\n").lower.tolist() == [-INF, 0]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"bounds": ""}, r"'y' \(continuous, 0 to inf\)"),
        ({"bounds": " UP b y 1"}, r"'y' \(continuous, 0 to 1\)"),
        ({"bounds": " BV b y\n LO b x 0"}, r"'x' \(integer, 0 to inf\)"),
        ({"bounds": " UI b y 2"}, r"'y' \(integer, 0 to 2\)"),
        ({"bounds": " SC b y 1"}, "'y' is semi-continuous"),
        ({"bounds": " FX b x 2\n FX b y 2"}, "no 0-1 variable"),
        ({"bounds": " FX b y 1e15"}, "over 1e15"),
        ({"bounds": " UP b y one"}, "line 13: expected a number, not 'one'"),
        ({"bounds": " XX b y"}, "not a type of bound"),
        ({"bounds": " BV b y\n FX other x 0"}, "second set"),
        ({"type": "X"}, "line 4: a row's type"),
        ({"rhs": " b r 1,5"}, "'1,5' must be a finite number"),
        ({"rhs": " b r 1e16"}, "at most 1e15"),
        ({"rhs": " b r -inf"}, "finite"),
        ({"rhs": " b r 1 r 2"}, "second value"),
        ({"columns": " z r nan\n"}, "finite"),
        ({"columns": " z r 1e-400\n"}, "too small"),
        ({"columns": " z r\n"}, "pairs of row and value"),
        ({"columns": " S1 s 'MARKER' 'SOSORG'\n"}, "line 10"),
        ({"more": "SOS\n S1 SOS s 1\n s x 1\n"}, "special ordered sets"),
        ({"more": "QCMATRIX r\n x y 1\n"}, "quadratic"),
        ({"more": "INDICATORS\n IF r x 1\n"}, "indicator"),
        ({"more": "CONES\n"}, "'CONES' is no section"),
        ({"more": "OBJSENSE\n UP\n"}, "MIN or MAX"),
        ({"more": "OBJNAME r\n"}, "not an N row"),
    ],
)
def test_a_refusal_names_its_cause(change, cause):
    with pytest.raises(BadInput, match=cause):
        read(**change)
