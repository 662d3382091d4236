"""Our claims against exact oracles, on seeded awkward problems. It fails if any status, value or bound is wrong.

python -m benchmarks.differential [PROBLEMS] [FIRST_SEED]
"""

import math
import sys
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from fractions import Fraction

from benchmarks.awkward import Case, case
from solver import exact, portfolio
from solver.exact.passes import Passes
from solver.exact.proofs import prove_with_highs, provers
from solver.exact.scope import Scope
from solver.guide import Hints
from solver.options import Options
from solver.pool import Pool
from solver.presolve import presolve
from solver.presolve.reduced import Board
from solver.searcher import Steps
from solver.stop import Stop

WORK = 100_000_000  # for one problem and one way


def _after_presolve(solve: Callable[[Board], object]) -> Callable[[Pool], None]:
    def both(pool: Pool) -> None:
        board = Board(presolve(pool.problem, pool.options, Stop(math.inf)), pool)
        if not pool.settled:
            solve(board)

    return both


def _by_our_provers(board: Board) -> None:
    """The table first, where there is one: the tree would else leave it nothing to prove."""
    for proof in reversed(provers(board, Stop(math.inf, work_limit=WORK)).values()):
        if not board.pool.settled:
            proof.step(WORK)


def _by_passes(board: Board) -> None:
    """Cuts and the revised simplex, which a problem so small would else never reach; they take no loose rows."""
    if board.stays_exact:
        Steps(Passes(Scope.whole(board), Stop(math.inf))).step(WORK)
    else:
        _by_our_provers(board)


def _by_highs(board: Board) -> None:
    with closing(Steps(prove_with_highs(board))) as proof:
        proof.step(5 * WORK)


# Each way gets one in so many of the seeds.
WAYS: dict[str, tuple[Callable[[Pool], None], int]] = {
    "at once": (exact.solve_at_once, 1),
    "presolve, table and tree": (_after_presolve(_by_our_provers), 1),
    "presolve and passes": (_after_presolve(_by_passes), 1),
    "presolve and HiGHS": (_after_presolve(_by_highs), 7),
    "whole portfolio": (_after_presolve(lambda board: portfolio.run(board, None, Hints(), Stop(0.2), 1)), 23),
}


def is_wrong(pool: Pool, truth: Case) -> bool:
    if truth.optimum is None:
        return bool(pool.solutions)
    costs = [Fraction(cost) for cost in truth.problem.costs.tolist()]
    forgiven = sum(map(abs, costs)) / 10**15 if any(cost.denominator > 1 for cost in costs) else 0
    if pool.best is not None:
        found = sum(cost for cost, chosen in zip(costs, pool.best.x, strict=True) if chosen)
        if found < truth.optimum or pool.cost != float(found):
            return True
        if pool.status == "optimal":
            return found > truth.optimum + forgiven or pool.bound != pool.cost
    return pool.bound > truth.optimum + forgiven


def run(seeds: range) -> tuple[dict[str, Counter[str]], list[tuple[int, str]]]:
    """How often each way gave each status, and the seeds and ways that were wrong."""
    statuses, wrong = {name: Counter[str]() for name in WAYS}, []
    for seed in seeds:
        truth = case(seed)
        for name, (solve, period) in WAYS.items():
            if seed % period == 0:
                solve(pool := Pool(truth.problem, Options(seed=seed), Stop(math.inf)))
                statuses[name][pool.status] += 1
                if is_wrong(pool, truth):
                    wrong.append((seed, name))
    return statuses, wrong


def main(problems: int = 100_000, first: int = 0) -> None:
    exact.warm_up_highs()
    statuses, wrong = run(range(first, first + problems))
    print("| Way | Problems | Optimal | Infeasible | Unproved | Wrong |\n|---|---|---|---|---|---|")
    for name, count in statuses.items():
        cells = count.total(), count["optimal"], count["infeasible"], count["feasible"] + count["unknown"]
        print(f"| {name} |", *(f"{cell:,} |" for cell in cells), sum(way == name for _, way in wrong), "|")
    if wrong:
        raise SystemExit(f"wrong, by seed: {wrong[:20]}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
