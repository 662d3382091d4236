"""Reading a bank: find the fragments of related problems, and judge their solutions on the present one."""

from dataclasses import dataclass, replace

import numpy as np

from model.bank import Bank
from model.fragment import Fragment
from model.signature import Signature, Singles, cosines
from solver.guide import Lessons
from solver.pool import Pool
from solver.presolve.reduced import Reduced
from solver.problem import Bits, Floats, Indices, Problem

SHORTLIST = 6  # the fragments that are aligned and judged, each at the price of a pass over the matrix
JUDGED_ENTRIES = 20_000_000  # in all those passes, so that a huge problem reads fewer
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

    @property
    def slots_read(self) -> int:
        """The paper core weighs every slot."""
        return len(self.read) if self.bank.core == "graph" else sum(slot is not None for slot in self.bank.slots)

    @property
    def repeats(self) -> list[Fragment]:
        return [f for f in self.read if f.signature.digest == self.signature.digest]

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
        return replace(self, votes=self.votes[:, reduced.kept])

    def lessons(self, rows: int) -> Lessons:
        """Those of the closest fragment. If the problem has more rows than it had, the last are taken to be new."""
        if not self.read:
            return Lessons()
        prices, paid = self.read[0].prices, self.read[0].paid
        return Lessons(np.r_[prices, np.zeros(rows - len(prices))] if 0 < len(prices) <= rows else None, paid)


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
    read = read[: max(1, JUDGED_ENTRIES // (problem.A.nnz + problem.n))]
    aligned = [_votes(fragment, signature) for fragment in read]
    owners = np.repeat(np.arange(len(read)), [len(votes) for votes in aligned])
    if not len(owners):
        return Recalled(bank, signature, read, np.zeros((0, problem.n), np.int8), [], np.zeros((0, FACTS), np.float32))
    votes = np.concatenate(aligned)
    chosen = (votes > 0).astype(np.float64)
    costs, (broken, violation) = np.einsum("kj,j->k", chosen, problem.costs), _violations(problem, chosen)
    order = np.lexsort((costs, violation))[:SHORTLIST]
    shortfall = (costs - costs[order[0]]) / (np.maximum(abs(costs), abs(costs[order[0]])) + 1e-300)
    same_constraints = np.array([f.signature.constraints == signature.constraints for f in read])
    facts = [
        *(-np.log(1.001 - alike[owners].T) / 4),
        same_constraints[owners],
        np.log1p(ages[owners]) / 4,
        np.log1p(100 * (votes == 0).mean(axis=1)) / 4,
        broken > 0,
        np.sqrt(broken),
        np.log1p(violation) / 2,
        np.arcsinh(200 * shortfall) / 4,
    ]
    holds = (broken[order] == 0).tolist()
    return Recalled(bank, signature, read, votes[order], holds, np.array(facts, np.float32).T[order])


def _violations(problem: Problem, points: Floats) -> tuple[Floats, Floats]:
    """For each point, the share of rows that it breaks, and its total excess in units of the mean entry."""
    activity = (problem.A @ points.T).T
    excess = np.maximum(activity - problem.upper, problem.lower - activity)
    excess[excess <= problem.tolerance + 1e-12 * np.abs(activity)] = 0
    entry = np.abs(problem.A.data[:: 1 + problem.A.nnz // 1000]).mean() if problem.A.nnz else 1.0
    return np.count_nonzero(excess, axis=1) / max(problem.m, 1), np.minimum(excess.sum(axis=1), 1e6 * entry) / entry


def _votes(fragment: Fragment, now: Signature) -> Bits:
    """A fragment's solutions in the present variables: by name, else by position if the counts agree, else none."""
    then, signed = fragment.signature, 2 * fragment.solutions - 1
    if len(then.tags) and len(now.tags) and then.digest != now.digest and not np.array_equal(then.tags, now.tags):
        old, new = _common(then, now)
        if 2 * len(old) > min(then.n, now.n):
            votes = np.zeros((len(signed), now.n), np.int8)
            votes[:, new] = signed[:, old]
            return votes
    return signed if then.n == now.n else np.zeros((0, now.n), np.int8)


def _common(then: Signature, now: Signature) -> tuple[Indices, Indices]:
    """The positions, then and now, of the names that both have."""
    old, new = np.argsort(then.tags), np.argsort(now.tags)
    new = new[np.minimum(np.searchsorted(now.tags[new], then.tags[old]), now.n - 1)]
    found = then.tags[old] == now.tags[new]
    return old[found].astype(np.int32), new[found].astype(np.int32)
