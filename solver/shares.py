"""Each searcher's share of the time, from what the solve has shown so far. A leading walk has a share of 1."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from solver.exact.proofs import TreeProof
from solver.guide import Lessons
from solver.schedule import Arm
from solver.search.commons import ROUGH, Commons
from solver.search.neighbourhoods import Recipe, likely, with_cuts, with_highs
from solver.search.runs import BRIEF
from solver.search.walks import KINDS, POLISHER, is_general
from solver.stop import WORK_A_SECOND

BEHIND = 0.25  # what a kind of walk keeps of its share for each kind that beats it
LEAST = 0.02  # so that a loser can come back
WINNING = 2.0  # what a neighbourhood gains by having just improved the incumbent
UNPAID = 0.1  # what an arm keeps of its share if it never paid on like problems
PAID = 6.0  # and what it gains if it alone paid
RUSH = 1e8  # the work, at most a tenth of the solve, in which walks from remembered points come before all else
EASY = 4e7  # the work in which most small problems get their best answer
LARGE = 60_000  # the work of a pass over a problem that will not

# An arm that pays only after a good run is given one first: this much work, or OPENING of the solve if that is less.
OPENING = 0.07
PLAIN_TREE = 3e7  # in which a tree on tableaux, given a good incumbent, proves most of what it ever will
FIRST_PASSES = 2e9  # in which branch and cut shows how fast its passes grow
HIGHS_ROOT = 7e8


def fading(amount: float, scale: float, power: int = 3) -> float:
    """Near 1 while the amount is below the scale, and then soon near 0."""
    return 1 / (1 + min(amount / scale, 1e30) ** power)


@dataclass(frozen=True)
class Shares:
    commons: Commons
    tree: TreeProof
    favourites: Sequence[str]  # the kinds of walk that the rows call for
    results: Mapping[str, list[float]]  # of each kind's runs; the same place in two lists means the same work
    earlier: Lessons  # of like problems

    def by_experience(self, share: Callable[[Arm], float], walk: str | None) -> Callable[[Arm], float]:
        """Time goes to the arms that paid on like problems, and to the others once this solve has outlasted those.

        The walks that the rows call for keep their own shares: shifting time among them was seen to do harm.
        """
        if not self.earlier.paid or share in (self.network, self.relaxation, self.variety):
            return share

        def weighted(arm: Arm) -> float:
            commons = self.commons
            needed = walk in self._leaders or (share == self.scout and not commons.familiar)
            if needed or not (commons.elite and (commons.informed or commons.remembered)):
                return share(arm)
            doubt = 1 - fading(commons.stop.work, 1.5 * self.earlier.work + 1)
            kept = min(UNPAID + doubt + self._winning(arm), 1) * (1 - 0.9 * self._rush)
            return share(arm) * (kept + PAID * self._paid(arm))

        return weighted

    @property
    def specialised(self) -> bool:
        """Whether the rows have a structure that some walks are made for. General methods seldom win there.

        That lapses if those walks find nothing.
        """
        stop = self.commons.stop
        failing = not self.commons.elite and stop.work > 1e8 + 400 * self.commons.pass_work
        return not (is_general(self.favourites) or failing)

    def network(self, arm: Arm) -> float:
        """A pass takes milliseconds however small the problem, so it waits to see whether the search needs it."""
        stop, size = self.commons.stop, self.commons.pass_work
        return float(size > LARGE or stop.work > EASY or stop.counted)

    def relaxation(self, arm: Arm) -> float:
        rough = self.commons.relaxed_error > ROUGH / 10
        return (20 if rough else 0.3) * fading(self.commons.waited, 0.5, 4)

    def scout(self, arm: Arm) -> float:
        if not (self.commons.informed and self.commons.elite):
            rush = 4 if self.commons.elite else 100  # a thread of its own, so that a first answer waits for no guide
            return 0.4 + rush * fading(arm.spent, 150 * self.commons.pass_work, 2 if self.commons.elite else 6)
        return (0.005 if self.specialised else 0.1) + (self._streak(arm) if arm.wins else arm.spent == 0) ** 4

    def fresh(self, arm: Arm) -> float:
        """On a familiar problem the last long run needs a whole thread too, or the final answer would be the worse."""
        commons = self.commons
        late = (
            commons.familiar
            * (arm.name in self.favourites and KINDS[arm.name].anneals)
            * min(4 * commons.stop.progress, 1)
        )
        boost = 1 + 3 * late * self.specialised / len(self.favourites)
        return self._kind(arm.name) * self._standing(arm.name) * commons.informed * boost

    def brief(self, arm: Arm) -> float:
        fit = fading(self.commons.pass_work, BRIEF / 80) / len(self.favourites)
        return (0.4 + self._paid(arm) + 2 * fading(arm.spent, 3 * BRIEF)) * fit * self.commons.informed

    def warm(self, name: str, arm: Arm) -> float:
        if self.commons.familiar and name in self._leaders and (self.commons.informed or self.commons.remembered):
            rush = self._rush * fading(arm.spent - arm.spent_at_win, 1e7 + 30 * self.commons.pass_work)
            return 0.3 + 4 * self._paid(arm) + self._streak(arm) + 30 * rush * (name == self._resumer)
        if name == POLISHER:
            return (0.2 + 2 * self._streak(arm)) * bool(self.commons.elite)
        if not self.commons.informed:
            return float(name == self.favourites[0] and "descent" not in self.results)  # as the scout
        share = self._kind(name)
        leading = share > 0.2 and (self.specialised or bool(self.commons.elite))
        return leading * share**2 * (1.0 if self.specialised else 0.2 * self._standing(name) + self._streak(arm))

    def dives(self, arm: Arm) -> float:
        if self.specialised:
            return LEAST * self.commons.informed
        return 0.1 + 0.5 * self._streak(arm) if self.commons.elite else 4.0

    def neighbourhood(self, recipe: Recipe, arm: Arm) -> float:
        commons, around_guide, by_highs = self.commons, recipe.choose is likely, recipe.solve is with_highs
        if not (commons.informed and (commons.elite or around_guide)):
            return 0.0
        if self.specialised:
            return self._stagnation**2 * 0.3 * self._long if by_highs else 0.03 + 0.5 * self._streak(arm)
        if around_guide and commons.elite and 3 * commons.belief.support > commons.problem.n:
            return 0.0  # it would be the whole problem
        if by_highs:
            share = 0.7 * self._long
        elif around_guide:
            wide = fading(15 * commons.problem.m, commons.problem.n, 1)  # the LP is then cheap, and says the most
            share = 0.2 + 2 * wide * self._opening(arm, 2e7 + 500 * commons.pass_work)
        else:
            share = 0.25 + 0.5 * self._long * (recipe.solve is with_cuts)
        return share * (1 if commons.elite else 3) + WINNING * self._streak(arm)

    def variety(self, arm: Arm) -> float:
        return (0.2 + 6 * self.commons.stop.progress) * bool(self.commons.elite)

    def prover(self, arm: Arm) -> float:
        commons, problem = self.commons, self.commons.problem
        if arm.name == "tree":
            small = fading(problem.m * (problem.n + 4 * problem.m), 300_000, 2)
            opening = (0.6 if self.specialised else 1.5) * self._opening(arm, FIRST_PASSES)
            later = opening + (0.1 + self._long) * self._urge(arm) + 10 * self._finishing
            return 10 * small * fading(arm.spent, PLAIN_TREE) + later * commons.informed
        if arm.name == "highs":
            fit = fading(problem.A.nnz, (30_000 if self.specialised else 300_000) * (1 + 10 * self._long), 1)
            affordable = commons.stop.share_of(HIGHS_ROOT) < 2 * OPENING
            opening = (4 if affordable else 0 if commons.elite else 1.5) * fading(arm.spent, HIGHS_ROOT)
            return fit * (opening + self._long * self._urge(arm)) * (1 - 0.9 * self._finishing)
        return 8.0  # the others are offered only where they are sure to be quick

    def _opening(self, arm: Arm, work: float) -> float:
        return min(fading(self.commons.stop.share_of(arm.spent), OPENING), fading(arm.spent, work))

    def _urge(self, arm: Arm) -> float:
        """To prove. Runs that keep ending on the incumbent's cost suggest that only the proof is missing."""
        urge = 0.08 + 0.4 * self._stagnation**2 if self.specialised else 1.0
        return (urge + min(self.commons.confirmations, 4) ** 2 / 4) * (1 + self._streak(arm))

    @property
    def _leaders(self) -> Sequence[str]:
        """The kinds of walk that the rows call for, and the one that polishes."""
        polishers = [POLISHER] if POLISHER in self.results else []
        return [*self.favourites, *polishers] if self.specialised else []

    @cached_property
    def _resumer(self) -> str:
        """The kind of walk that goes on from the remembered points first."""
        return POLISHER if POLISHER in self.results else self.favourites[0]

    @property
    def _rush(self) -> float:
        """From 1 at the start of a familiar problem, soon to 0."""
        stop = self.commons.stop
        return self.commons.familiar * min(fading(stop.work, RUSH, 4), fading(stop.progress, 0.1, 4))

    @property
    def _finishing(self) -> float:
        """Near 1 if the tree is likely to end in the time left, and in not much more than has gone by."""
        stop, left = self.commons.stop, min(self.tree.work_left, 1e30)
        return fading(left, 10 * stop.work + 1, 2) * fading(stop.share_of(left), max(2 - 2 * stop.progress, 0.01), 4)

    @property
    def _long(self) -> float:
        """From 0 at the start towards 1 after some seconds, which is how long HiGHS takes to pay."""
        return 1 - fading(self.commons.stop.work, 6 * WORK_A_SECOND, 1)

    @property
    def _stagnation(self) -> float:
        """The share of the work so far that has gone by since the incumbent last improved."""
        return 1 - self.commons.improved_at / (self.commons.stop.work + 1e7)

    def _streak(self, arm: Arm) -> float:
        return max(self._winning(arm), self._paid(arm) / 2)

    def _winning(self, arm: Arm) -> float:
        """From 1 just after the arm has improved the incumbent, towards 0 as it goes on without doing so."""
        patience = 5e6 + 40 * self.commons.pass_work + 0.3 * arm.spent_at_win
        return bool(arm.wins) * fading(arm.spent - arm.spent_at_win, patience, 1)

    def _paid(self, arm: Arm) -> float:
        return self.earlier.paid.get(arm.name, 0)

    def _kind(self, name: str) -> float:
        share = max(BEHIND ** sum(self._beats(rival, name) for rival in self.results), LEAST)
        return float(share if name in self.favourites else 0.3 * share)

    def _standing(self, name: str) -> float:
        """Of a general walk: less if others tie with it, and far less if it ends a good part of the gap behind."""
        results, commons, pool = self.results[name], self.commons, self.commons.board.pool
        if self.specialised or not results:
            return 1.0
        level = sum(other[: len(results)][-1:] == results[-1:] for other in self.results.values())
        behind = (results[-1] - commons.cost) / (pool.cost - pool.bound + 1e-300) if commons.elite else 0.0
        return (0.15 + 0.85 * fading(behind * len(results), 2, 2)) / math.sqrt(level)

    def _beats(self, rival: str, name: str) -> bool:
        """In the longest run that both have made. Short runs favour greed, so they cannot unseat a favourite."""
        theirs, own = self.results[rival], self.results[name]
        runs = min(len(theirs), len(own))
        if (rival in self.favourites) != (name in self.favourites) and (runs < 3 or theirs[runs - 1] == own[runs - 1]):
            return rival in self.favourites
        return runs > self.specialised and theirs[runs - 1] < own[runs - 1]
