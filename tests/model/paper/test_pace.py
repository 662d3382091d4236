from contextlib import nullcontext
from itertools import chain, repeat
from types import SimpleNamespace

import pytest
import torch

from model.paper.pace import PIECE, TRIAL_PIECES, Pace
from solver.problem import BadInput


def read(pieces, seconds, refusal=None):
    """Read with a limit of 1 s, on a clock that each piece moves by the next of `seconds`. Gives the time taken."""
    stop = SimpleNamespace(time_limit=1.0, elapsed=0.0, cancelled=lambda: False)
    with pytest.raises(BadInput, match=refusal) if refusal else nullcontext():
        for _ in Pace(pieces * PIECE, stop).through([torch.zeros(pieces * PIECE)]):
            stop.elapsed += next(seconds)
    return stop.elapsed


def test_a_long_problem_is_refused_after_a_few_pieces_with_the_time_that_it_needs():
    refusal = r"too long .* to read in 1 s\. Its 28,800 tokens need at least 2\.000 s"
    assert read(900, repeat(0.002), refusal) == pytest.approx(TRIAL_PIECES * 0.002)


def test_a_slow_start_does_not_refuse_a_problem_that_fits():
    assert read(300, chain([0.1, 0.1], repeat(0.002))) == pytest.approx(0.796)


def test_a_reading_that_slows_down_is_given_up_before_the_deadline():
    assert read(300, chain([0.002], repeat(0.01)), "too long") < 0.9


def test_a_short_problem_is_read_however_late():
    assert read(5, chain([2], repeat(0.001))) == pytest.approx(2.004)
