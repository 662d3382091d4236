"""What the pipeline asks of a network. Nothing here needs torch."""

from dataclasses import dataclass
from typing import Protocol

from model.recall import Recalled
from solver.problem import Floats, Problem, Singles
from solver.stop import Stop


@dataclass(frozen=True, eq=False)
class Proposal:
    """`scores` and `prices` are those of a `solver.guide.Guide`. `key` is the problem's, as `encode` gives it."""

    scores: Floats
    prices: Floats
    key: Singles


class Network(Protocol):
    def encode(self, problem: Problem) -> Singles:
        """The key under which the problem's fragment is stored."""

    def propose(self, problem: Problem, recalled: Recalled | None, stop: Stop) -> Proposal:
        """Read the problem and, unless it is off, the memory. Returns or raises soon after `stop` says so."""
