"""The searchers and provers of one solve."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from typing import cast

import numpy as np
from scipy.special import expit

from solver.credit import credit
from solver.exact import provers
from solver.exact.proofs import TreeProof
from solver.guide import Guide, Hints, Lessons
from solver.options import Options
from solver.pool import Pool
from solver.presolve import presolve
from solver.presolve.reduced import Board
from solver.problem import Bits, Problem
from solver.schedule import SLICE, Arm, Schedule
from solver.search.belief import Belief
from solver.search.commons import Commons
from solver.search.cores import rare_core
from solver.search.dives import dives
from solver.search.neighbourhoods import WITH_HIGHS, WITH_TREE, neighbourhoods
from solver.search.relaxation import Relaxation
from solver.search.runs import SETUP, Runs, scout
from solver.search.structure import Shape, shape_of
from solver.search.variety import variety
from solver.search.walks import KINDS, POLISHER, is_general, kinds_for
from solver.searcher import Searcher, Steps
from solver.shares import Shares
from solver.stop import Stop

CONVERGED = 1e-5  # the error of the relaxation
FEW_VARIABLES = 80  # the tree alone usually proves so few sooner than the searchers can be set up and tried
HEAD_START = 60_000_000  # work


def run(board: Board, propose: Callable[[], Guide] | None, hints: Hints, stop: Stop, threads: int) -> Lessons:
    """Search and prove until the pool is settled or `stop` says so. The others search while `propose` runs."""
    commons, problem = Commons(board, stop), board.problem
    commons.take(hints)
    if not commons.elite and (first := extreme(problem)) is not None:
        commons.offer(first)
    proofs = provers(board, stop)
    if problem.n <= FEW_VARIABLES:
        _give_head_start(proofs.get("table", proofs["tree"]), commons)
    shape = None
    if problem.n and problem.m and not board.pool.settled:
        shape = shape_of(problem, hints.lessons.shape)
        arms = list(_arms(commons, proofs, propose, hints.lessons, shape))
    else:
        arms = [Arm(name, prover, lambda arm: 1.0) for name, prover in proofs.items()]
    schedule = Schedule(arms, board.pool, stop)
    schedule.run(1 if stop.counted else threads)
    belief = commons.relaxed if commons.relaxed and commons.belief is commons.remembered else commons.belief
    rivals = commons.rivals.beside(commons.elite[0][1]) if commons.elite else []
    paid = credit(schedule.wins, schedule.settled_by, hints.lessons.paid)
    return Lessons(belief.guide.prices, paid, stop.work, rivals, shape)


def _give_head_start(prover: Searcher, commons: Commons) -> None:
    stop, until = commons.stop, commons.stop.work + HEAD_START
    while not (prover.finished or commons.board.pool.settled or stop()) and stop.work < until and stop.progress < 0.1:
        stop.spend(prover.step(SLICE))
    commons.adopt()


def _arms(
    commons: Commons, proofs: dict[str, Searcher], propose: Callable[[], Guide] | None, earlier: Lessons, shape: Shape
) -> Iterator[Arm]:
    board = commons.board
    rng = np.random.default_rng(board.pool.options.seed)
    favourites, others = kinds_for(commons.problem, shape)
    general = is_general(favourites)

    def runs_of(name: str, warm: bool, brief: bool = False) -> Runs:
        polisher = KINDS[POLISHER] if name in favourites and POLISHER in others else None
        return Runs(commons, KINDS[name], rng.spawn(1)[0], warm, general, polisher, brief)

    fresh = {name: runs_of(name, warm=False) for name in favourites + others}
    tree = cast(TreeProof, proofs["tree"])
    shares = Shares(commons, tree, favourites, {name: runs.results for name, runs in fresh.items()}, earlier)
    setup = SETUP * commons.pass_work

    def arm(
        name: str, steps: Iterable[int], share: Callable[[Arm], float], setup: float = setup, walk: str | None = None
    ) -> Arm:
        """The memory stores credit under the names."""
        return Arm(name, Steps(steps), shares.by_experience(share, walk), setup)

    if propose is not None and commons.stop.affords(6 * _network_work(commons.problem)):
        yield arm("network", _ask(commons, propose), shares.network, 1)
    yield arm("relaxation", _relax(commons), shares.relaxation)
    for name, runs in fresh.items():
        yield arm(name, runs, shares.fresh, walk=name)
        yield arm(f"warm {name}", runs_of(name, warm=True), partial(shares.warm, name), walk=name)
        if commons.familiar and not general and name in favourites and KINDS[name].anneals:
            yield arm(f"brief {name}", runs_of(name, warm=False, brief=True), shares.brief, walk=name)
    if "descent" in fresh:
        yield arm("scout", scout(commons, rng.spawn(1)[0], blind=not shares.specialised), shares.scout, setup / 2)
        yield arm("dives", dives(commons, rng.spawn(1)[0]), shares.dives, 2 * setup)
    for name, recipe in (WITH_TREE if commons.stop.counted else WITH_TREE | WITH_HIGHS).items():
        yield arm(
            name,
            neighbourhoods(commons, recipe, rng.spawn(1)[0]),
            partial(shares.neighbourhood, recipe),
            setup / 2 + min(recipe.budget, 1e8) / 30,
        )
    if board.pool.options.samples > 1:
        yield arm("variety", variety(commons, [KINDS[name] for name in favourites], rng.spawn(1)[0]), shares.variety)
    for name, prover in proofs.items():
        yield arm(name, _prove(commons, prover), shares.prover, setup + 5e6 * (name == "highs"))


def _prove(commons: Commons, prover: Searcher) -> Iterator[int]:
    with closing(prover):
        while not prover.finished:
            if isinstance(prover, TreeProof) and commons.relaxed:
                prover.prices = commons.relaxed.guide.prices
            work = prover.step(SLICE)
            commons.adopt()
            yield work


def extreme(problem: Problem) -> Bits | None:
    """All zeros or all ones, if it seems feasible: a first answer to many problems, however short the time."""
    for x in np.zeros(problem.n, np.int8), np.ones(problem.n, np.int8):
        activity = problem.A @ x if x.any() else 0.0
        if ((problem.lower <= activity) & (activity <= problem.upper)).all():
            return x
    return None


def _relax(commons: Commons) -> Iterator[int]:
    relaxation = Relaxation(commons.problem, commons.remembered.guide.prices if commons.remembered else None)
    while commons.relaxed_error > CONVERGED:
        target = 1.3 * relaxation.iterations + 40
        while relaxation.iterations < target:
            yield relaxation.advance()
        guide, error = relaxation.guide()
        if error < 2 * commons.relaxed_error:  # it swings between restarts
            commons.relaxed, commons.relaxed_error = Belief.of(guide, relaxation.x, 0.01), error
            commons.board.raise_bound_by_prices(guide.prices)


def _ask(commons: Commons, propose: Callable[[], Guide]) -> Iterator[int]:
    guide = propose()
    if np.isfinite(guide.scores).all() and np.isfinite(guide.prices).all():  # the kernels trust their order
        commons.proposed = Belief.of(guide, expit(guide.scores), 0.1)
    for x in guide.starts:
        commons.offer(x, "network")
    yield _network_work(commons.problem)


def _network_work(problem: Problem) -> int:
    return 1500 * (problem.n + problem.m) + 25 * len(problem.A.data)


def warm_up() -> None:
    """Compile or load every kernel of the search."""
    rng, options = np.random.default_rng(0), Options()
    problem = Problem.build(-rng.integers(1, 99, 40), rng.integers(1, 99, (4, 40)), upper=900)
    stop = Stop(math.inf, work_limit=1)
    commons = Commons(Board(presolve(problem, options, stop), Pool(problem, options, stop)), stop)
    x = np.zeros(commons.problem.n, np.int8)
    commons.offer(x)
    commons.recombine(x)
    kinds_for(commons.problem)
    rare_core(commons.problem, commons.problem.c, x, 1, 1)
    walks = [iter(Runs(commons, kind, rng, warm=True)) for kind in KINDS.values()]
    for steps in (
        _relax(commons),
        *walks,
        dives(commons, rng),
        neighbourhoods(commons, WITH_TREE["region"], rng),
    ):
        list(islice(steps, 4))
