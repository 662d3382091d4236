"""The way of a request. The routes, the jobs, the command line, training and the benchmarks all come through here."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import expit

from model import families
from model.answer import Answer
from model.bank import Bank
from model.checkpoint import shipped
from model.network import Network, Proposal
from model.recall import Recalled, recall
from model.sampling import draw, sample
from model.signature import digests
from solver import exact, portfolio
from solver.guide import Guide, Hints, Lessons
from solver.options import Options
from solver.pool import Pool
from solver.presolve import presolve
from solver.presolve.groundwork import Groundworks
from solver.presolve.reduced import Board
from solver.problem import Problem
from solver.stop import Stop

DRAWS = 4  # of the network's, for the search to start from
SLOW_PRESOLVE = 500_000  # non-zeros, from which a first answer should not wait for it

GROUNDWORKS = Groundworks()  # of this process


def answer(
    problem: Problem,
    options: Options,
    network: Network | None,
    bank: Bank | None,
    stop: Stop,
    threads: int = 1,
    watch: Callable[[Answer], None] = lambda found: None,
    tactics: Lessons | None = None,
) -> Answer:
    """Solve, with no bank if memory is off.

    `watch` is handed the answer so far, first while it is empty and then whenever more than its pool has changed.
    `tactics` are the checkpoint's, which serve where the memory has none.
    """
    pool = Pool(problem, options, stop)
    watch(Answer(pool))
    if skipped := at_once(pool, bank):
        return _explained(skipped, stop)

    recalled = recall(problem, bank) if bank else None
    found = Answer.after(recalled, pool, tactics or Lessons())
    watch(found)
    network = None if options.model == "none" else network
    proposal = network.propose(problem, recalled, stop) if network and _reads_as_sent(options) else None
    if proposal:
        found = replace(found, key=proposal.key)

    if options.method == "sample":
        assert proposal
        found = replace(found, probabilities=expit(proposal.scores))
        watch(found)
        sample(pool, proposal.scores, stop)
        return found

    if options.start is not None:
        pool.offer(options.start, "start")
    if recalled:
        recalled.offer(pool)
    if not pool.settled:
        found = replace(found, lessons=_search(found, recalled, proposal or network, stop, threads))
    return _explained(found, stop)


def at_once(pool: Pool, bank: Bank | None = None) -> Answer | None:
    """The answer, if an exact search finds it in about a millisecond. It needs no torch, thread or process."""
    if _reads_as_sent(pool.options):
        return None
    exact.solve_at_once(pool)
    if not pool.settled:
        return None
    digest = digests(pool.problem)[0] if bank else None
    return Answer(pool, repeat=bank is not None and any(f.signature.digest == digest for f in bank.fragments.values()))


def _reads_as_sent(options: Options) -> bool:
    return options.method == "sample" or options.model == "paper"


def _search(
    found: Answer, recalled: Recalled | None, guidance: Proposal | Network | None, stop: Stop, threads: int
) -> Lessons:
    """Presolve and run the portfolio, carrying advice into the reduced problem and lessons back out of it."""
    problem, options, known = found.pool.problem, found.pool.options, found.lessons
    if problem.A.nnz > SLOW_PRESOLVE and found.pool.best is None and (first := portfolio.extreme(problem)) is not None:
        found.pool.offer(first, "search")
    constraints = recalled and recalled.known_constraints
    reduced = presolve(problem, options, stop, GROUNDWORKS.of(constraints, problem, stop) if constraints else None)
    board = Board(reduced, found.pool)
    if found.pool.settled:
        return known

    def propose() -> Guide:
        if isinstance(guidance, Proposal):
            scores, prices = guidance.scores[reduced.kept], reduced.project_prices(guidance.prices)
        else:
            assert guidance is not None
            proposal = guidance.propose(reduced.problem, recalled and recalled.onto(reduced), stop)
            scores, prices = proposal.scores, proposal.prices
        rng = np.random.default_rng(options.seed)
        return Guide(scores, prices, tuple(draw(scores, options.temperature, rng) for _ in range(DRAWS)))

    hints = recalled.hints(reduced, known) if recalled else Hints(lessons=known)
    if options.start is not None:
        hints = replace(hints, starts=[reduced.project(options.start), *hints.starts])
    learnt = portfolio.run(board, propose if guidance else None, hints, stop, threads)
    prices = None if learnt.prices is None else reduced.restore_prices(learnt.prices, problem.m)
    return replace(learnt, prices=prices, rivals=[reduced.restore(y) for y in learnt.rivals])


def _explained(found: Answer, stop: Stop) -> Answer:
    if found.pool.options.explain and found.pool.status == "infeasible":
        return replace(found, conflict=exact.conflict(found.pool.problem, stop))
    return found


def warm_up() -> None:
    """Compile or load every kernel, and run both networks, so that no request waits for either."""
    exact.warm_up()
    exact.warm_up_highs()
    portfolio.warm_up()
    rng = np.random.default_rng(0)
    for problem in families.dense(rng, 8, 3), families.independent_set(rng, 40, 3):
        answer(problem, Options(method="sample"), shipped("graph").network, Bank(), Stop(np.inf))
    edits, bank = families.SERIES["edits"](lambda rng: families.auction(rng, 200, 40), rng), Bank()
    for _ in range(2):
        bank = bank.seen(answer(edits.send(None), Options(), None, bank, Stop(np.inf, work_limit=10**5)).fragment())
    answer(families.paper(rng, 3, 1), Options(method="sample"), shipped("paper").network, Bank("paper"), Stop(np.inf))
