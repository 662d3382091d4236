import math
from decimal import Decimal

import numpy as np
import pytest

from solver.files.numerals import as_text, read_number


def read(word):
    return read_number(as_text(word.encode() + b" "), 0)


def test_numbers_are_rounded_as_python_rounds_them():
    rng = np.random.default_rng(0)
    for value in (rng.normal(size=5_000) * 10.0 ** rng.integers(-30, 25, 5_000)).tolist():
        halfway = (Decimal(value) + Decimal(math.nextafter(value, math.inf))) / 2
        for word in (repr(value), f"{value:.12e}", f"{value:+.30f}", *(f"{halfway:.{k}E}" for k in (16, 17, 18, 25))):
            assert read(word) == (float(word), len(word))


@pytest.mark.parametrize(
    "word", ["0", "0e999", "1.", ".5", "007", "9007199254740993", "4503599627370497.5", "5e-324", "1e999", "9" * 400]
)
def test_edge_cases_are_rounded_as_python_rounds_them(word):
    assert read(word) == (float(word), len(word))


@pytest.mark.parametrize(("word", "value", "end"), [("2e", 2, 1), ("2e+x", 2, 1), ("1.5.2", 1.5, 3), ("3x", 3, 1)])
def test_a_number_ends_where_it_can_go_no_further(word, value, end):
    assert read(word) == (value, end)


@pytest.mark.parametrize("word", ["", "-", ".", "e5", "1e-400", "1e-" + "9" * 30, "0." + "0" * 400 + "1"])
def test_no_number_and_an_underflow_are_not_zero(word):
    assert math.isnan(read(word)[0])
