"""Reading a bank: find the fragments of related problems, and judge their solutions on the present one."""

from dataclasses import dataclass, replace

import numpy as np
from xxhash import xxh3_64_intdigest

from model.alignment import Aligner, habits_of, judge
from model.bank import Bank
from model.fragment import Fragment
from model.signature import Signature, closeness, cosines
from solver.guide import Hints, Lessons
from solver.pool import Pool
from solver.presolve.reduced import Reduced
from solver.problem import Bits, Floats, Problem, Singles

SHORTLIST = 12  # the fragments that are aligned and judged
JUDGED_ENTRIES = 20_000_000  # for all of them, so that a huge problem reads fewer
READ = 6  # of their solutions, the best, which the search and the network's reader are given
FAR = 0.05  # the share of its ones that would have to change, at the least, to mend a solution that is of no use
FEW_ONES = 200  # a solution with fewer is allowed as many changes as one with so many
NEAR = 1e-3  # the distance of two sketches below which their solutions weigh the same in the habits
FACTS = 9  # the columns of `Recalled.facts`


@dataclass(frozen=True, eq=False)
class Recalled:
    """What a bank has to say about a problem. Each remembered solution has a line in the arrays, best first."""

    bank: Bank
    signature: Signature
    read: list[Fragment]  # the related fragments, closest first
    votes: Bits  # per variable 1 or -1 for its remembered value, or 0 if the variable is new
    holds: list[bool]  # whether the solution seems feasible now
    facts: Singles  # what the reader is told about the solution
    latest: Bits | None = None  # the closest fragment's best solution, unless all are far from holding
    habits: Floats | None = None  # for each variable, the log-odds of 1 in all the solutions judged

    @property
    def slots_read(self) -> int:
        """The paper core weighs every slot."""
        return len(self.read) if self.bank.core == "graph" else sum(slot is not None for slot in self.bank.slots)

    @property
    def repeats(self) -> list[Fragment]:
        return [f for f in self.read if f.signature.digest == self.signature.digest]

    @property
    def known_constraints(self) -> str | None:
        """The digest of the constraints, if they have been seen before."""
        digest = self.signature.constraints
        return digest if any(f.signature.constraints == digest for f in self.read) else None

    @property
    def solutions(self) -> Bits:
        return (self.votes > 0).view(np.int8)

    def offer(self, pool: Pool) -> None:
        """Give the pool the remembered solutions that still hold, and the proofs that still apply."""
        for x in [*(x for f in self.repeats for x in f.solutions), *self.solutions[self.holds][: pool.options.samples]]:
            pool.offer(x, "memory")
        for f in self.read:
            infeasible = f.bound == np.inf and f.signature.constraints == self.signature.constraints
            if infeasible or f.signature.digest == self.signature.digest:
                pool.raise_bound(f.bound)

    def onto(self, reduced: Reduced) -> "Recalled":
        """What the network reads for a search: the solutions that no longer hold, but nearly do.

        The others are the search's starts already, and runs that the network draws to them would only find them again.
        """
        broken = ~np.array(self.holds, np.bool_) & (self.habits is not None)
        votes, facts = self.votes[broken][:, reduced.kept], self.facts[broken]
        return replace(self, votes=votes, holds=[False] * len(votes), facts=facts)

    def lessons(self, rows: int) -> Lessons:
        """Those of the closest fragment. If the problem has more rows than it had, the last are taken to be new."""
        if not self.read:
            return Lessons()
        closest = self.read[0]
        added = rows - len(closest.prices)
        prices = np.r_[closest.prices, np.zeros(added)] if 0 <= added < rows else None
        shape = closest.shape if closest.signature.constraints == self.signature.constraints else None
        return Lessons(prices, closest.paid, closest.work, shape=shape)

    def hints(self, reduced: Reduced, lessons: Lessons) -> Hints:
        """All that the search is told. The closest fragment's best leads the starts, whether it holds or not."""
        if self.latest is None or self.habits is None:
            return Hints(lessons=replace(lessons, prices=None))
        if lessons.prices is not None:
            lessons = replace(lessons, prices=reduced.project_prices(lessons.prices))
        starts = [self.latest, *(x for x in self.solutions if not np.array_equal(x, self.latest))]
        return Hints([reduced.project(x) for x in starts], self.habits[reduced.kept], lessons)


def shortlist(bank: Bank, signature: Signature) -> tuple[list[Fragment], Singles, Floats]:
    """The closest related fragments, their cosines, and their ages in fragments. Of two as close, the newer leads."""
    fragments = list(bank.fragments.values())
    alike = cosines(signature, [f.signature for f in fragments])
    ages = np.arange(len(fragments), dtype=np.float64)
    distances = np.maximum(1 - alike.mean(axis=1), 0) * (1 + ages / 8)
    chosen = [k for k in np.argsort(distances, kind="stable") if alike[k].any()][:SHORTLIST]
    return [fragments[k] for k in chosen], alike[chosen], ages[chosen]


def recall(problem: Problem, bank: Bank, signature: Signature | None = None) -> Recalled:
    signature = signature or Signature.of(problem)
    read, alike, ages = shortlist(bank, signature)
    read, aligner = read[: max(1, JUDGED_ENTRIES // (problem.A.nnz + 10 * problem.n))], Aligner(signature)
    aligned = [aligner.votes(fragment) for fragment in read]
    owners = np.repeat(np.arange(len(read)), [len(votes) for votes in aligned])
    if not len(owners):
        return Recalled(bank, signature, read, np.zeros((0, problem.n), np.int8), [], np.zeros((0, FACTS), np.float32))
    votes = np.concatenate(aligned)
    same_constraints = np.array([f.signature.constraints == signature.constraints for f in read])
    in_place = np.array([np.array_equal(f.signature.tags, signature.tags) for f in read])
    costs, broken, violation = judge(problem, votes, (same_constraints & in_place)[owners])
    distinct = np.array(list({xxh3_64_intdigest(line): k for k, line in reversed([*enumerate(votes)])}.values()))
    order = distinct[np.lexsort((costs[distinct], violation[distinct]))][:READ]
    shortfall = (costs - costs[order[0]]) / (np.maximum(abs(costs), abs(costs[order[0]])) + 1e-300)
    facts = [
        *closeness(alike[owners].T),
        same_constraints[owners],
        np.log1p(ages[owners]) / 4,
        np.log1p(100 * np.count_nonzero(votes == 0, axis=1) / problem.n) / 4,
        broken > 0,
        np.sqrt(broken),
        np.log1p(violation) / 2,
        np.arcsinh(200 * shortfall) / 4,
    ]
    holds, facts_read = (broken[order] == 0).tolist(), np.array(facts, np.float32).T[order]
    latest = (votes[0] > 0).view(np.int8)
    if violation[order[0]] > FAR * max(int(latest.sum()), FEW_ONES) * problem.A.nnz / problem.n:
        return Recalled(bank, signature, read, votes[order], holds, facts_read)
    distances = np.maximum(1 - alike.mean(axis=1), 0) + NEAR
    habits = habits_of(votes, (distances.min() / distances)[owners])
    return Recalled(bank, signature, read, votes[order], holds, facts_read, latest, habits)
