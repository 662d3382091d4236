"""Each searcher's share of the time, from what the solve has shown so far. A leading walk has a share of 1."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from solver.exact.proofs import TreeProof
from solver.schedule import Arm
from solver.search.commons import ROUGH, Commons
from solver.stop import WORK_A_SECOND

BEHIND = 0.25  # what a kind of walk keeps of its share for each kind that beats it
FIRST_TRIAL = 3e7  # work in which the tree, given a good incumbent, proves most of what it ever will
HIGHS_TRIAL = 7e8  # and in which HiGHS gets through its root
OPENING = 0.07  # the share of the solve in which a search by the LP can show whether it leads anywhere
LEAST = 0.02  # so that a loser can come back


@dataclass(frozen=True)
class Shares:
    commons: Commons
    tree: TreeProof
    favourites: Sequence[str]  # the kinds of walk that the rows call for
    results: Mapping[str, list[float]]  # of each kind's runs; the same place in two lists means the same work
    paid: Mapping[str, float]  # in earlier solves of like problems

    @property
    def specialised(self) -> bool:
        """Whether the rows have a structure that some walks are made for. General methods seldom win there.

        That lapses if those walks find nothing.
        """
        stop = self.commons.stop
        failing = not self.commons.elite and stop.work > 1e8 + 400 * self.commons.pass_work
        return len(self.favourites) <= 2 and not failing

    def relaxation(self, arm: Arm) -> float:
        rough = self.commons.relaxed_error > ROUGH / 10
        return (20 if rough else 0.3) / (1 + (2 * self.commons.waited) ** 4)

    def scout(self, arm: Arm) -> float:
        if not (self.commons.informed and self.commons.elite):
            return 0.4 + 4 / (1 + (arm.spent / self.commons.pass_work / 200) ** 2)
        return (0.005 if self.specialised else 0.1) + (self._streak(arm) if arm.wins else arm.spent == 0) ** 4

    def fresh(self, arm: Arm) -> float:
        return self._kind(arm.name) * self._standing(arm.name) * self.commons.informed

    def warm(self, arm: Arm) -> float:
        name = arm.name.removeprefix("warm ")
        if not self.commons.informed:
            return float(name == self.favourites[0] and "descent" not in self.results)  # as the scout
        share = self._kind(name)
        leading = share > 0.2 and (self.specialised or bool(self.commons.elite))
        return leading * share**2 * (1.0 if self.specialised else 0.2 * self._standing(name) + self._streak(arm))

    def dives(self, arm: Arm) -> float:
        if self.specialised:
            return LEAST * self.commons.informed
        return 0.1 + 0.5 * self._streak(arm) if self.commons.elite else 2.0

    def neighbourhood(self, arm: Arm) -> float:
        around_guide, with_highs = arm.name.endswith("likely"), arm.name.startswith("highs")
        if not (self.commons.informed and (self.commons.elite or around_guide)):
            return 0.0
        if self.specialised:
            return self._stagnation**2 * 0.3 * self._long if with_highs else 0.03 + 0.5 * self._streak(arm)
        if around_guide and self.commons.elite and 3 * self.commons.belief.support > self.commons.problem.n:
            return 0.0  # it would be the whole problem
        if with_highs:
            return (0.7 if self.commons.elite else 2.0) * self._long + 2 * self._streak(arm)
        if around_guide:
            problem = self.commons.problem
            wide = problem.n / (problem.n + 15 * problem.m)  # the LP is then cheap, and says the most
            return 4 * wide * self._opening(arm, 2e7 + 500 * self.commons.pass_work) + (0.2 if self.commons.elite else 0.7) + 2 * self._streak(arm)
        if arm.name.startswith("cuts"):
            return 0.2 + 0.5 * self._long + 2 * self._streak(arm)
        return (0.25 if self.commons.elite else 0.5) + 2 * self._streak(arm)

    def variety(self, arm: Arm) -> float:
        return (0.2 + 6 * self.commons.stop.progress) * bool(self.commons.elite)

    def prover(self, arm: Arm) -> float:
        problem = self.commons.problem
        if arm.name == "tree":
            small = 1 / (1 + (problem.m * (problem.n + 4 * problem.m) / 300_000) ** 2)
            trial = 10 * small / (1 + (arm.spent / FIRST_TRIAL) ** 3)
            opening = (0.6 if self.specialised else 1.5) * self._opening(arm, 2e9)
            return trial + (opening + (0.1 + self._long) * self._urge(arm) + 10 * self._finishing) * self.commons.informed
        if arm.name == "highs":
            fit = 1 / (1 + len(problem.A.data) / (30_000 if self.specialised else 300_000) / (1 + 10 * self._long))
            affordable = not self.commons.elite or self.commons.stop.share_of(HIGHS_TRIAL) < 2 * OPENING
            trial = 4 * affordable / (1 + (arm.spent / HIGHS_TRIAL) ** 3)
            return fit * (trial + self._long * self._urge(arm)) * (1 - 0.9 * self._finishing)
        return 8.0  # the others are offered only where they are sure to be quick

    def _opening(self, arm: Arm, work: float) -> float:
        """Near 1 until the arm has had this much work, or OPENING of the solve."""
        return 1 / (1 + max(self.commons.stop.share_of(arm.spent) / OPENING, arm.spent / work) ** 3)

    def _urge(self, arm: Arm) -> float:
        """To prove. Runs that keep ending on the incumbent's cost suggest that only the proof is missing."""
        urge = 0.08 + 0.4 * self._stagnation**2 if self.specialised else 1.0
        return (urge + min(self.commons.confirmations, 4) ** 2 / 4) * (1 + self._streak(arm))

    @property
    def _finishing(self) -> float:
        """Near 1 if the tree is likely to end in the time left, and in not much more than has gone by."""
        stop, left = self.commons.stop, min(self.tree.work_left, 1e30)
        return 1 / (
            1 + (left / (10 * stop.work + 1)) ** 2 + (stop.share_of(left) / max(2 - 2 * stop.progress, 0.01)) ** 4
        )

    @property
    def _long(self) -> float:
        """From 0 at the start towards 1 after some seconds, which is how long HiGHS takes to pay."""
        seconds = self.commons.stop.work / WORK_A_SECOND
        return seconds / (seconds + 6)

    @property
    def _stagnation(self) -> float:
        """The share of the work so far that has gone by since the incumbent last improved."""
        return 1 - self.commons.improved_at / (self.commons.stop.work + 1e7)

    def _streak(self, arm: Arm) -> float:
        """From 1 just after the arm has improved the incumbent, towards 0 as it goes on without doing so."""
        patience = 5e6 + 40 * self.commons.pass_work + 0.3 * arm.spent_at_win
        return max(bool(arm.wins) / (1 + (arm.spent - arm.spent_at_win) / patience), self.paid.get(arm.name, 0) / 2)

    def _kind(self, name: str) -> float:
        share = max(BEHIND ** sum(self._beats(rival, name) for rival in self.results), LEAST)
        return float(share if name in self.favourites else 0.3 * share)

    def _standing(self, name: str) -> float:
        """Of a general walk: less if others tie with it, and far less if it ends a good part of the gap behind."""
        results, commons = self.results[name], self.commons
        if self.specialised or not results:
            return 1.0
        level = sum(other[: len(results)][-1:] == results[-1:] for other in self.results.values())
        if not commons.elite:
            return 1 / math.sqrt(level)
        pool = commons.board.pool
        behind = min((results[-1] - commons.cost) / (pool.cost - pool.bound + 1e-300), 1e3)
        return (0.15 + 0.85 / (1 + (behind * len(results) / 2) ** 2)) / math.sqrt(level)

    def _beats(self, rival: str, name: str) -> bool:
        """In the longest run that both have made. Short runs favour greed, so they cannot unseat a favourite."""
        theirs, own = self.results[rival], self.results[name]
        runs = min(len(theirs), len(own))
        if (rival in self.favourites) != (name in self.favourites) and (runs < 3 or theirs[runs - 1] == own[runs - 1]):
            return rival in self.favourites
        return runs > self.specialised and theirs[runs - 1] < own[runs - 1]
