"""The searchers and provers of one solve, and the share of time that each gets."""

import math
from collections.abc import Callable, Iterator

import numpy as np
from scipy.special import expit

from solver.exact import provers
from solver.guide import Guide, Hints, Lessons
from solver.options import Options
from solver.pool import Pool
from solver.presolve import presolve
from solver.presolve.reduced import Board
from solver.problem import Problem
from solver.schedule import Arm, Schedule
from solver.search.commons import Belief, Commons
from solver.search.dives import dives
from solver.search.relaxation import Relaxation
from solver.search.runs import Runs
from solver.search.walks import kinds_for
from solver.searcher import Steps
from solver.stop import Stop

ROUGH, CONVERGED = 1e-2, 1e-5  # errors of the relaxation


def run(board: Board, propose: Callable[[], Guide] | None, hints: Hints, stop: Stop, threads: int) -> Lessons:
    """Search and prove until the pool is settled or `stop` says so. The others search while `propose` runs."""
    commons = Commons(board, stop)
    for x, source in hints.starts:
        commons.offer(x, source)
    arms = [Arm(name, prover, lambda arm: 0.2) for name, prover in provers(board, stop).items()]
    if board.problem.n == 0 or board.problem.m == 0:
        commons.offer((board.problem.c < 0).astype(np.int8), "exact")
    else:
        rng = np.random.default_rng(board.pool.options.seed)
        arms = [*_guides(commons, propose, hints), *_walks(commons, rng), Arm('dives', Steps(dives(commons, rng.spawn(1)[0])), lambda arm: 0.5 if not commons.elite else 0.1), *arms]
    Schedule(arms, board.pool, stop).run(1 if stop.work_limit < math.inf else threads)
    wins = sum(arm.wins for arm in arms)
    paid = {arm.name: arm.wins / wins for arm in arms if arm.wins}
    commons.arms = arms; board.pool.commons = commons  # DEBUG
    return Lessons(commons.belief.guide.prices, paid)


def _guides(commons: Commons, propose: Callable[[], Guide] | None, hints: Hints) -> Iterator[Arm]:
    def relax() -> Iterator[int]:
        relaxation = Relaxation(commons.problem, hints.prices)
        while commons.relaxed_error > CONVERGED:
            target = 1.3 * relaxation.iterations + 50
            while relaxation.iterations < target:
                yield relaxation.advance()
            commons.relaxed = Belief.of(relaxation.guide(), relaxation.x, 0.01)
            commons.relaxed_error = relaxation.error

    def ask(propose: Callable[[], Guide]) -> Iterator[int]:
        guide = propose()
        commons.proposed = Belief.of(guide, expit(guide.scores), 0.1)
        for x in guide.starts:
            commons.offer(x, "network")
        yield 50 * commons.problem.A.nnz

    def relaxation_share(arm: Arm) -> float:
        return (8 if commons.relaxed_error > ROUGH / 10 else 0.5) / (1 + (arm.spent / 5e7) ** 2)

    yield Arm("relaxation", Steps(relax()), relaxation_share)
    if propose is not None:
        yield Arm("network", Steps(ask(propose)), lambda arm: 1.0)


def _walks(commons: Commons, rng: np.random.Generator) -> Iterator[Arm]:
    kinds = kinds_for(commons.problem)
    fresh = {name: Runs(commons, kind, rng.spawn(1)[0], warm=False) for name, kind in kinds.items()}

    commons.fresh = fresh  # DEBUG

    def behind(name: str) -> int:
        """How many other kinds did better in the longest run that both have made."""
        own = fresh[name].results
        levels = ((min(len(own), len(other.results)) - 1, other.results) for other in fresh.values())
        return sum(level >= 1 and results[level] < own[level] for level, results in levels)

    for name, kind in kinds.items():
        yield Arm(name, Steps(fresh[name]), lambda arm: 0.25 ** behind(arm.name))
        warm = Steps(Runs(commons, kind, rng.spawn(1)[0], warm=True))
        yield Arm(f"warm {name}", warm, lambda arm, name=name: 0.7 * 0.1 ** behind(name) * (len(fresh[name].results) > 1))


def warm_up() -> None:
    """Compile or load every kernel of the search."""
    rng = np.random.default_rng(0)
    problem = Problem.build(-rng.integers(1, 99, 40), rng.integers(1, 99, (4, 40)), upper=900)
    options, stop = Options(), Stop(math.inf, work_limit=20_000_000)
    run(Board(presolve(problem, options, stop), Pool(problem, options, stop)), None, Hints(), stop, 1)
