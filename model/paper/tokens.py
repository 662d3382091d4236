"""Problems as the paper core reads them: maximised, with `<=` rows, one number in [-1, 1] at a time."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from solver.problem import Floats, Problem

SEPARATOR = np.nan
FEATURES = 2  # of a token: its number, and whether it is the separator
GAIN = 4.0  # weights start within 0.08, so inputs within 1 would hardly move a gate


def rows(problem: Problem) -> Iterator[Tensor]:
    """`a_i1 ... a_in SEPARATOR b_i SEPARATOR` for each bound of each row. With no rows it is that of `0 <= 1`."""
    A = problem.A
    for i in range(problem.m):
        entries = slice(A.indptr[i], A.indptr[i + 1])
        for sign, bound in (1, problem.upper[i]), (-1, problem.lower[i]):
            if np.isfinite(bound):
                row = np.zeros(problem.n + 1)
                row[A.indices[entries]], row[-1] = A.data[entries], bound
                yield _separated(sign * row)
    if not _bounds(problem):
        yield _separated(np.r_[np.zeros(problem.n), 1])


def constraints(problem: Problem) -> Tensor:
    return torch.cat(list(rows(problem)))


def costs(problem: Problem) -> Tensor:
    return _scaled(-problem.costs)


def steps(problem: Problem) -> int:
    """How many tokens the encoder and the decoder read together."""
    return max(_bounds(problem), 1) * (problem.n + 3) + problem.n


def features(tokens: Tensor) -> Tensor:
    """(...) -> (..., FEATURES)"""
    return GAIN * torch.stack([tokens.nan_to_num(), tokens.isnan()], dim=-1)


def _bounds(problem: Problem) -> int:
    return int(np.isfinite(problem.lower).sum() + np.isfinite(problem.upper).sum())


def _scaled(numbers: Floats) -> Tensor:
    return torch.from_numpy(numbers / (np.abs(numbers).max() or 1)).float()


def _separated(row: Floats) -> Tensor:
    tokens, numbers = torch.full([len(row) + 2], SEPARATOR), _scaled(row)
    tokens[:-3], tokens[-2] = numbers[:-1], numbers[-1]
    return tokens
