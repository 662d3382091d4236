"""The kinds of walk, and which of them suit a problem."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple, Protocol

import numpy as np

from solver.guide import Guide
from solver.problem import Bits, Floats, Mask, Problem
from solver.search.arrays import Record
from solver.search.belief import Belief
from solver.search.chains import MOST_PAIRS, Chains, ChainSettings
from solver.search.cores import lowest, rare_core
from solver.search.dense import Anneal, AnnealSettings, SwapTabu, TabuSettings
from solver.search.ejection import Ejection, EjectionSettings
from solver.search.soft import Soft, SoftSettings
from solver.search.structure import Shape, shape_of
from solver.search.weighting import Weighting, WeightingSettings

FEW_ROWS = 64  # up to here, judging every swap of a core pays
LARGEST_TABLE = 4_000_000  # entries of a dense core
RIVALS_AN_ENTRY = 100  # past which cliques are so long that chains are slow
STEPS = 60  # of a schedule, at the least
LONGEST_STRIDE = 1_000_000


class Walk(Protocol):
    best: Record

    @property
    def stranded(self) -> bool:
        """Whether going on at the cold end of the schedule would lead to a feasible point that it lacks."""

    def advance(self, progress: float, work: int) -> int:
        """Move for about `work` at a point of the schedule from 0 (hot) to 1 (cold), and return the work done."""


Core = Callable[[Problem, Belief, Floats, Bits, float], Mask]


class Trust(NamedTuple):
    """How far a run leans on a guide."""

    field: float  # the share of each score that pulls at an annealer
    head_start: float  # the part of the schedule that is skipped, since the guide has done its work
    width: float  # of the core
    chance: float = 1.0  # that a fresh run takes this guide


IN_RELAXATION = Trust(0.3, 0.2, 1.0)
IN_NETWORK = Trust(0.7, 0.35, 0.6, chance=0.95)
SELDOM = Trust(0.0, 0.0, 1.0, chance=0.2)  # in the network, where exact prices rank the variables better
WARY = Trust(0.15, 0.0, 1.0)  # in either guide, on a general problem


@dataclass(frozen=True)
class Kind:
    """A walk with its settings, and the core that it is given."""

    walk: Callable[[Problem, Guide, Bits, np.random.Generator, Any], Walk]
    settings: Any
    core: Core  # of the problem, the belief, its scores with some noise, the start, and a factor on the size
    trust: Trust = IN_NETWORK
    habit: float = 0.4  # the weight in its scores of what the remembered solutions did
    longest: float = np.inf  # the work after which a new core is worth more than going on
    widening: float = 6.0  # of the next core, after a run that finds nothing
    widest: float = np.inf  # the most variables on which one move still takes only milliseconds

    @property
    def anneals(self) -> bool:
        """Whether a run gets better with its length. Otherwise runs are like draws, and are not to be shortened."""
        return self.longest == np.inf

    def begin(
        self,
        problem: Problem,
        prices: Floats,
        x: Bits,
        rng: np.random.Generator,
        spread: float,
        field: Floats | float = 0,
    ) -> Walk:
        """Start a walk whose settings are each moved by about `spread`, so that runs fail in different ways.

        A setting of exactly 1 is not moved. While an annealer is hot, the `field` adds to each variable's log-odds.
        """
        numbers = {f.name: getattr(self.settings, f.name) for f in fields(self.settings) if f.type is float}
        moved = {name: value * rng.lognormal(0, spread * (value != 1)) for name, value in numbers.items()}
        return self.walk(problem, Guide(np.zeros(problem.n) + field, prices), x, rng, replace(self.settings, **moved))


def strides(walk: Walk, length: float, steps: int = STEPS) -> Iterator[int]:
    """Advance a walk through the cooler half of its schedule in `length` of work."""
    done = 0
    while done < length:
        work = walk.advance(0.5 + 0.5 * done / length, stride(length, steps))
        done += work
        yield work


def stride(length: float, steps: int = STEPS) -> int:
    """The work of one call: short enough for a smooth schedule, and for a prompt stop."""
    return int(min(length / steps, LONGEST_STRIDE))


def doubtful(least: int, times: float, most: int) -> Core:
    def core(problem: Problem, belief: Belief, scores: Floats, x: Bits, factor: float) -> Mask:
        size = min(round(factor * (least + times * belief.doubtful)), most, LARGEST_TABLE // problem.m + 1)
        differing = x != (scores > 0)
        return lowest(np.where(differing, 0.1, 1.0) * np.abs(scores), size + min(int(differing.sum()), size) // 2)

    return core


def promising(times: float) -> Core:
    def core(problem: Problem, belief: Belief, scores: Floats, x: Bits, factor: float) -> Mask:
        return rare_core(problem, scores, x, round(factor * (40 + times * belief.support)), round(2.5 * factor))

    return core


# Most settings were tuned, by an evolution strategy, on problems of the shape for which their kind is a favourite.
SUPPLE = SoftSettings(hot=0.26, cold=0.03, weight=0.4, rise=0.035, trust=0.3)
FIRM = SoftSettings(
    hot=0.77, cold=0.075, weight=3.0, rise=0.0065, stiffen=0.027, first_fall=0.24, last_fall=0.0008, trust=1.0
)
KINDS = {
    "swap": Kind(
        SwapTabu, TabuSettings(), doubtful(52, 0.8, most=160), SELDOM, 0.0, longest=4e7, widening=1.3, widest=1000
    ),
    "anneal": Kind(Anneal, AnnealSettings(), doubtful(20, 2.3, most=100_000), habit=0.2, widening=1.3),
    "descent": Kind(Weighting, WeightingSettings(pace=0.05, rows=8, scan=50, patient=True), promising(4)),
    "weighting": Kind(Weighting, WeightingSettings(), promising(2.5)),
    "stiff": Kind(Soft, SoftSettings(), promising(5), IN_NETWORK._replace(head_start=0.48)),
    "supple": Kind(Soft, SUPPLE, promising(3)),
    "plain": Kind(Soft, SoftSettings(trust=1.0), promising(5)),
    "firm": Kind(Soft, FIRM, promising(5)),
    "ejection": Kind(Ejection, EjectionSettings(), promising(3), SELDOM, habit=0.03, widening=2.0),
    "chains": Kind(Chains, ChainSettings(), promising(6)),
}
POLISHER = "chains"
GENERAL = ("descent", "weighting", "plain", "firm")


def is_general(favourites: Sequence[str]) -> bool:
    """Whether no kind of walk is made for the rows, so that several race."""
    return len(favourites) > 2


def kinds_for(problem: Problem, shape: Shape | None = None) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The kinds of walk that the rows call for, and the others that are worth a little time."""
    shape = shape or shape_of(problem)
    if shape.dense:
        dense = ("swap", "anneal") if problem.m <= FEW_ROWS else ("anneal",)
        if shape.density > 0.5 and problem.n > 50:
            return (dense[:1], dense[1:]) if shape.one_signed else (dense, ())
        return (*dense, *GENERAL), ()
    favourites: tuple[str, ...] = GENERAL
    if shape.cliques_only and not shape.choices:
        weighted = len(np.unique(problem.c[:1000])) > 3
        favourites = ("stiff",) if weighted else ("weighting", "stiff")
    elif shape.covers_only:
        favourites = ("weighting", "supple")
    elif shape.assignment:
        favourites = ("ejection",)
    elif shape.choices:
        favourites = (*GENERAL, "ejection")
    few_rivals = shape.pairs <= min(MOST_PAIRS, RIVALS_AN_ENTRY * problem.A.nnz)
    polishers = (POLISHER,) if shape.cliques_only and not shape.choices and few_rivals else ()
    return favourites, (*(name for name in GENERAL if name not in favourites), *polishers)
