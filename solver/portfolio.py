"""The searchers and provers of one solve, and the share of time that each gets."""

import math
from collections.abc import Callable, Iterator
from itertools import islice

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
from solver.search.commons import ROUGH, Belief, Commons
from solver.search.cores import rare_core
from solver.search.dives import dives
from solver.search.relaxation import Relaxation
from solver.search.runs import Runs
from solver.search.variety import variety
from solver.search.walks import KINDS, kinds_for
from solver.searcher import Steps
from solver.stop import Stop

CONVERGED = 1e-5  # the error of the relaxation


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
        arms = [*_guides(commons, propose, hints), *_walks(commons, rng), *arms]
    Schedule(arms, board.pool, stop).run(1 if stop.counted else threads)
    wins = sum(arm.wins for arm in arms)
    paid = {arm.name: arm.wins / wins for arm in arms if arm.wins}
    return Lessons(commons.belief.guide.prices, paid)


def _guides(commons: Commons, propose: Callable[[], Guide] | None, hints: Hints) -> Iterator[Arm]:
    def relax() -> Iterator[int]:
        relaxation = Relaxation(commons.problem, hints.prices)
        while commons.relaxed_error > CONVERGED:
            target = 1.3 * relaxation.iterations + 50
            while relaxation.iterations < target:
                yield relaxation.advance()
            guide, error = relaxation.guide()
            commons.relaxed, commons.relaxed_error = Belief.of(guide, relaxation.x, 0.01), error

    def ask(propose: Callable[[], Guide]) -> Iterator[int]:
        guide = propose()
        commons.proposed = Belief.of(guide, expit(guide.scores), 0.1)
        for x in guide.starts:
            commons.offer(x, "network")
        yield 50 * commons.problem.A.nnz

    def relaxation_share(arm: Arm) -> float:
        return (20 if commons.relaxed_error > ROUGH / 5 else 0.5) / (1 + (commons.stop.progress / 0.15) ** 4)

    yield Arm("relaxation", Steps(relax()), relaxation_share)
    if propose is not None:
        yield Arm("network", Steps(ask(propose)), lambda arm: 1.0)


def _walks(commons: Commons, rng: np.random.Generator) -> Iterator[Arm]:
    favourites, others = kinds_for(commons.problem)
    fresh = {name: Runs(commons, KINDS[name], rng.spawn(1)[0], warm=False) for name in favourites + others}

    def beats(rival: str, name: str) -> bool:
        """In the longest run that both have made. Short runs favour greed, so they cannot unseat a favourite."""
        theirs, own = fresh[rival].results, fresh[name].results
        runs = min(len(theirs), len(own))
        if (rival in favourites) != (name in favourites) and (runs < 3 or theirs[runs - 1] == own[runs - 1]):
            return rival in favourites
        return runs > 1 and theirs[runs - 1] < own[runs - 1]

    def share(name: str) -> float:
        return max(0.25 ** sum(beats(rival, name) for rival in fresh), 0.02) * (1 if name in favourites else 0.3)

    for name, runs in fresh.items():
        yield Arm(name, Steps(runs), lambda arm: share(arm.name))
        warm = Steps(Runs(commons, KINDS[name], rng.spawn(1)[0], warm=True))
        yield Arm(f"warm {name}", warm, lambda arm, name=name: (share(name) > 0.2) * share(name) ** 2)
    if commons.board.pool.options.samples > 1:
        others_wanted = variety(commons, [KINDS[name] for name in favourites], rng.spawn(1)[0])
        yield Arm("variety", Steps(others_wanted), lambda arm: (0.2 + 6 * commons.stop.progress) * bool(commons.elite))
    if "descent" in fresh:
        yield Arm(
            "dives",
            Steps(dives(commons, rng.spawn(1)[0])),
            lambda arm: (0.02 if others else 0.3) * (1 if commons.elite else 3),
        )


def warm_up() -> None:
    """Compile or load every kernel of the search."""
    rng, options = np.random.default_rng(0), Options()
    problem = Problem.build(-rng.integers(1, 99, 40), rng.integers(1, 99, (4, 40)), upper=900)
    stop = Stop(math.inf, work_limit=1)
    commons = Commons(Board(presolve(problem, options, stop), Pool(problem, options, stop)), stop)
    relaxation = Relaxation(commons.problem)
    relaxation.advance()
    relaxation.guide()
    commons.offer(np.zeros(commons.problem.n, np.int8))
    commons.recombine(commons.elite[0][1])
    kinds_for(commons.problem)
    for steps in [*(Runs(commons, kind, rng, warm=True) for kind in KINDS.values()), dives(commons, rng)]:
        list(islice(steps, 3))
    rare_core(problem, problem.c, commons.elite[0][1], 1, 1)
