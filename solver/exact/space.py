"""A problem in exact integers, with the cutoff below which its points are wanted."""

import math

from solver.exact.domain import new_domain
from solver.pool import Exact
from solver.presolve.integers import columns_of, free_variables, integer_costs, integer_rows
from solver.problem import Problem

SLICE = 500_000  # of a tree's work between looks at the pool
CALL = 50_000  # the work that stands for one such look


class Space:
    """It has every point that `solver.check` accepts, however large or small the numbers. Costs are `problem.cost`."""

    def __init__(self, problem: Problem, cutoff: Exact = math.inf) -> None:
        self.problem = problem
        rows, variables = integer_rows(problem), free_variables(problem.n)
        variables["cost"], self.grid = integer_costs(problem.costs)
        self.domain = new_domain(rows, columns_of(rows, variables))
        self.tally = self.domain.tally[0]
        self.cutoff: Exact = math.inf
        self.lower_cutoff(cutoff)

    @property
    def work(self) -> int:
        return int(self.tally["work"])

    def lower_cutoff(self, cutoff: Exact) -> bool:
        """From now on, look only for points cheaper than `cutoff`. Says whether that is below the last one given."""
        if cutoff >= self.cutoff:
            return False
        self.cutoff = cutoff
        self.tally["limit"] = min(self.tally["limit"], self.grid.limit(cutoff))
        return True
