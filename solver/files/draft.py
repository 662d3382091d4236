"""What a file says, in any format, and the 0-1 problem that it means."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, vstack

from solver.files.messages import NUMBER_RULE, quoted
from solver.files.sums import add, multiply, sum_entries
from solver.files.tokens import Positions, Tokens
from solver.problem import MAX_MAGNITUDE, BadInput, Floats, Indices, Limits, Mask, Problem, Sense

INFINITE = 1e20  # writers spell an infinite bound as 1e20 or 1e30
SHOWN_VARIABLES = 5
SENSES: dict[str, Sense] = {
    **dict.fromkeys(["min", "minimize", "minimise", "minimum"], "min"),
    **dict.fromkeys(["max", "maximize", "maximise", "maximum"], "max"),
}


class Variables:
    """Continuous and non-negative, until a reader says otherwise."""

    def __init__(self, tokens: Tokens, firsts: Positions, limits: Limits) -> None:
        refuse_over(len(firsts), limits.variables, "variables")
        self.names = tokens.strings(firsts)
        self.low, self.high = np.zeros(len(firsts)), np.full(len(firsts), np.inf)
        self.integer, self.binary = np.zeros(len(firsts), np.bool_), np.zeros(len(firsts), np.bool_)

    def bound(self, cols: Indices, low: Floats, high: Floats) -> None:
        """Apply the bounds that are not NaN. Of two on one side of a variable, the later holds."""
        for side, given in ((self.low, low), (self.high, high)):
            stated = ~np.isnan(given)
            side[cols[stated]] = with_infinities(given[stated])

    def domains(self) -> tuple[Floats, Floats]:
        """The least and the greatest value of each."""
        low = np.where(self.binary, np.maximum(self.low, 0), self.low)
        high = np.where(self.binary, np.minimum(self.high, 1), self.high)
        whole = self.integer | self.binary
        return np.where(whole, np.ceil(low) + 0.0, low), np.where(whole, np.floor(high), high)


@dataclass(frozen=True, eq=False)
class Draft:
    """Row 0 is the objective, and has no bounds. The column after the last variable holds constant terms."""

    sense: Sense
    variables: Variables
    rows: Indices
    cols: Indices
    values: Floats
    lower: Floats
    upper: Floats

    def problem(self, limits: Limits) -> Problem:
        n = len(self.variables.names)
        matrix = sum_entries(self.rows, self.cols, self.values, (len(self.lower), n + 1))
        low, high, kept = self._zero_one_domains(matrix)
        constants = _constants(matrix, np.append(np.where(kept, 0, low), 1))
        lower, upper = add(self.lower, -constants), add(self.upper, -constants)
        matrix = matrix[:, :n] if kept.all() else matrix[:, np.flatnonzero(kept)]
        c = matrix[:1].toarray()[0]
        bounded = np.flatnonzero(np.isfinite(lower) | np.isfinite(upper))
        refuse_over(len(bounded), limits.rows, "rows")
        A, lower, upper = matrix[bounded], lower[bounded], upper[bounded]
        refuse_over(A.nnz, limits.nonzeros, "non-zeros")
        for numbers in (c, A.data, constants[:1], lower[np.isfinite(lower)], upper[np.isfinite(upper)]):
            if (abs(numbers) > MAX_MAGNITUDE).any():
                raise BadInput("repeated terms, constants or a range add up to a magnitude over 1e15")
        A, lower, upper = _with_fixings(A, lower, upper, low[kept], high[kept])
        names = [name for name, keep in zip(self.variables.names, kept.tolist(), strict=True) if keep]
        fixed = {self.variables.names[j]: low.item(j) for j in np.flatnonzero(~kept)}
        return Problem.build(
            c, A, lower, upper, sense=self.sense, offset=constants.item(0), names=names, constants=fixed
        )

    def _zero_one_domains(self, matrix: csr_array) -> tuple[Floats, Floats, Mask]:
        """The domains, and which variables are 0-1. The rest are constants, or else refused."""
        low, high = self.variables.domains()
        whole = self.variables.integer | self.variables.binary
        kept = np.isin(low, [0, 1]) & np.isin(high, [0, 1]) & (whole | (low == high))
        # Pyomo fixes the variable that carries its constants by a row `x = 1`, and gives it no bounds.
        rows = np.flatnonzero((np.diff(matrix.indptr) == 1) & (self.lower == self.upper))
        rows = rows[(matrix.data[matrix.indptr[rows]] == 1) & (matrix.indices[matrix.indptr[rows]] < len(low))]
        cols, values = matrix.indices[matrix.indptr[rows]], self.lower[rows]
        fixes = ~kept[cols] & (low[cols] <= values) & (values <= high[cols]) & (~whole[cols] | (values % 1 == 0))
        low[cols[fixes]] = high[cols[fixes]] = values[fixes]
        fixed = (low == high) & np.isfinite(low)
        kept |= fixed & np.isin(low, [0, 1])
        others = np.flatnonzero(~kept & ~fixed)
        if others.size:
            shown = [
                f"{quoted(self.variables.names[j])} ({'integer' if whole[j] else 'continuous'}, "
                f"{low[j]:g} to {high[j]:g})"
                for j in others[:SHOWN_VARIABLES]
            ]
            more = f" and {len(others) - len(shown):,} more" * (len(others) > len(shown))
            raise BadInput(f"every variable must be 0-1 or fixed, and these are not: {', '.join(shown)}{more}")
        if not kept.any():
            raise BadInput("the file has no 0-1 variable")
        return low, high, kept


def _constants(matrix: csr_array, fixed: Floats) -> Floats:
    """`matrix @ fixed`."""
    cols = np.flatnonzero(fixed)
    terms = matrix[:, cols].tocoo()
    products = multiply(terms.data, fixed[cols][terms.col])
    sums: Floats = sum_entries(terms.row, np.zeros_like(terms.row), products, (matrix.shape[0], 1)).toarray()[:, 0]
    return sums


def _with_fixings(
    A: csr_array, lower: Floats, upper: Floats, low: Floats, high: Floats
) -> tuple[csr_array, Floats, Floats]:
    """Append a row for each variable held at 0 or 1. Then split rows whose bounds cross, which no solver expects."""
    held = np.flatnonzero(low >= high)
    A = vstack([A, csr_array((np.ones(len(held)), held, np.arange(len(held) + 1)), shape=(len(held), len(low)))])
    lower, upper = np.append(lower, low[held]), np.append(upper, high[held])
    crossed = lower > upper
    if not crossed.any():
        return A, lower, upper
    lower = np.append(np.where(crossed, -np.inf, lower), lower[crossed])
    return vstack([A, A[crossed]]), lower, np.append(upper, np.full(crossed.sum(), np.inf))


def with_infinities(bounds: Floats) -> Floats:
    return np.where(abs(bounds) >= INFINITE, np.copysign(np.inf, bounds), bounds)


def refuse_bad_numbers(tokens: Tokens, at: Positions, values: Floats, excused: Mask | bool = False) -> None:
    tokens.refuse(at, ~((abs(values) <= MAX_MAGNITUDE) | excused), "{} " + NUMBER_RULE)


def refuse_over(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise BadInput(f"the file has {count:,} {what}, over the limit of {limit:,}")
