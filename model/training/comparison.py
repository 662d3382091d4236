"""A candidate checkpoint against the active one and CBC, on problems that neither was trained on."""

from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np
from scipy.special import stdtrit

from model.checkpoint import Checkpoint
from model.pipeline import answer
from solver.cbc import solve_with_cbc
from solver.options import Options
from solver.pool import Pool
from solver.problem import BadInput, Floats, Problem
from solver.stop import Stop

FLOOR = 1e-4  # gaps are compared as logarithms, and those far below this count as none
CONFIDENCE = 0.99  # that a gain is no luck
SUSPICION = 0.9  # the confidence in a loss that is enough to refuse a candidate
DRAW_WORK, WORK_PER_NONZERO = 10_000_000, 200  # for mending the draws
SEARCH_SECONDS = 0.4  # at most, on one thread; timed, since under a work limit the searchers are not those of a request
MOMENTS = 0.5, 0.7, np.inf  # as shares of that
DRAWS = 8  # for each problem, but fewer for a tiny one, whose good draws are all alike
CBC_SECONDS = 1.0  # at most, for each problem


@dataclass(frozen=True)
class Gaps:
    """Typical gaps to the best answer that anyone found."""

    sample: float  # of the mean draw, repaired
    search: float  # after a short search


@dataclass(frozen=True)
class Comparison:
    problems: int
    candidate: Gaps
    active: Gaps
    cbc: float
    gains: Gaps  # of the candidate over the active checkpoint, in standard errors

    @property
    def favours_candidate(self) -> bool:
        """Whether it is better beyond noise by one measure, with no sign that it is worse by the other."""
        gains = self.gains.sample, self.gains.search
        needed, tolerated = stdtrit(self.problems - 1, [CONFIDENCE, 1 - SUSPICION])
        return bool(max(gains) > needed and min(gains) > tolerated)

    @classmethod
    def of(cls, objectives: list[list[float]]) -> "Comparison":
        """From a line of `trial` for each problem."""
        logs = np.log(gaps(np.array(objectives)) + FLOOR)
        typical = np.maximum(np.exp(logs.mean(axis=0)) - FLOOR, 0).round(8).tolist()
        gains = logs[:, 2:4] - logs[:, :2]
        errors = gains.std(axis=0) / np.sqrt(max(len(logs) - 1, 1)) + 1e-9
        scores = (gains.mean(axis=0) / errors).round(2).tolist()
        return cls(len(logs), Gaps(*typical[:2]), Gaps(*typical[2:4]), typical[4], Gaps(*scores))


def trial(problem: Problem, candidate: Checkpoint, active: Checkpoint, seed: int, stop: Stop) -> list[float]:
    """The objectives, signed so that lower is better, of each checkpoint's draw and search, and of CBC."""
    share = stop.remaining / 4
    values = [
        measure(problem, each, seed, share) for each in (candidate, active) for measure in (mean_draw, short_search)
    ]
    x = solve_with_cbc(problem, min(max(stop.remaining / 2, 0.01), CBC_SECONDS), stop).x
    return [*values, np.inf if x is None else _signed(problem, problem.cost(x))]


def mean_draw(problem: Problem, checkpoint: Checkpoint, seed: int, seconds: float) -> float:
    """The signed objective, with memory off; infinite with no answer."""
    samples, work = min(DRAWS, 1 + problem.n // 20), DRAW_WORK + WORK_PER_NONZERO * problem.A.nnz
    pool = _solved(problem, checkpoint, Options(seconds, method="sample", samples=samples, seed=seed, work_limit=work))
    return _signed(problem, fmean(s.cost for s in pool.solutions)) if pool and pool.solutions else np.inf


def short_search(problem: Problem, checkpoint: Checkpoint, seed: int, seconds: float) -> float:
    """The same for the mean of the answers at a few moments, so that an answer counts for more if it is sooner."""
    seconds = min(seconds, SEARCH_SECONDS)
    pool = _solved(problem, checkpoint, Options(seconds, seed=seed))
    if not (pool and pool.trace):
        return np.inf
    first, trace = pool.trace[0].cost, pool.trace
    return _signed(problem, fmean(min([first, *(s.cost for s in trace if s.seconds <= t * seconds)]) for t in MOMENTS))


def _solved(problem: Problem, checkpoint: Checkpoint, options: Options) -> Pool | None:
    options = replace(options, model=checkpoint.core)
    stop = Stop(options.time_limit, work_limit=options.work_limit or np.inf)
    try:
        return answer(problem, options, checkpoint.network, None, stop, tactics=checkpoint.tactics).pool
    except BadInput:  # too long for the paper core to read in the time
        return None


def _signed(problem: Problem, cost: float) -> float:
    return cost + (-problem.offset if problem.sense == "max" else problem.offset)


def gaps(values: Floats) -> Floats:
    """Each value's relative distance from the least of its line, and 1 where it is infinite."""
    best = values.min(axis=1, keepdims=True)
    with np.errstate(invalid="ignore"):
        relative = (values - best) / np.maximum(np.maximum(np.abs(values), np.abs(best)), 1e-300)
    return np.where(np.isinf(values), 1.0, np.minimum(relative, 1.0))
