"""A model as PuLP, Pyomo and SciPy know it, and its translation into a request."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ltmn_client.errors import UnsupportedModel
from ltmn_client.schemas import Request, Sense

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

INFINITY = 1e20  # as in HiGHS, an upper bound of this size is no bound, nor is a lower one of minus this
TOLERANCE = 1e-9  # users of other solvers round their bounds, as in `objective >= value(objective)`


class Variable(NamedTuple):
    name: str
    lower: float | None
    upper: float | None
    integer: bool
    value: float | None


class Row(NamedTuple):
    cols: Sequence[int]
    values: Sequence[float]
    lower: float | None = None
    upper: float | None = None


@dataclass(frozen=True, eq=False)
class Model:
    """Optimise `c @ x + offset` with `row_lower <= A @ x <= row_upper` and `lower <= x <= upper`.

    `A` has `values` at `rows` and `cols`. Its translation keeps every column, so that the server checks each row with
    all of its terms: a fixed variable becomes its value times a 0-1 variable that has to be 1.
    """

    c: Floats
    rows: Indices
    cols: Indices
    values: Floats
    row_lower: Floats
    row_upper: Floats
    lower: Floats
    upper: Floats
    integer: Mask
    sense: Sense = "min"
    offset: float = 0.0
    names: Sequence[str] | None = None
    start: Floats | None = None

    @classmethod
    def of(
        cls, variables: Iterable[Variable], costs: Row, rows: Iterable[Row], sense: Sense, offset: float, warm: bool
    ) -> Self:
        """With `warm`, the search begins from the variables' values."""
        name, lower, upper, integer, value = _columns(variables, len(Variable._fields))
        cols, values, row_lower, row_upper = _columns(rows, len(Row._fields))
        c = np.zeros(len(name))
        c[list(costs.cols)] = costs.values
        return cls(
            c=c,
            rows=np.repeat(np.arange(len(cols)), np.fromiter(map(len, cols), np.intp)),
            cols=np.fromiter(chain.from_iterable(cols), np.intp),
            values=np.fromiter(chain.from_iterable(values), float),
            row_lower=_floats(row_lower, -math.inf),
            row_upper=_floats(row_upper, math.inf),
            lower=_floats(lower, -math.inf),
            upper=_floats(upper, math.inf),
            integer=np.array(integer, bool),
            sense=sense,
            offset=offset,
            names=name,
            start=_floats(value, 0) if warm else None,
        )

    @cached_property
    def ranges(self) -> tuple[Floats, Floats]:
        """The least and the greatest value of each variable. One that matters nowhere stays as near 0 as it may."""
        lower = np.where(self.integer, np.ceil(self.lower - TOLERANCE), self.lower)
        upper = np.where(self.integer, np.floor(self.upper + TOLERANCE), self.upper)
        idle = (self.c == 0) & (lower <= upper)
        idle[self.cols[self.values != 0]] = False
        rest = np.clip(0, lower, upper)
        return np.where(idle, rest, lower), np.where(idle, rest, upper)

    @property
    def contradictory(self) -> bool:
        """Whether the bounds of some variable leave it no value."""
        lower, upper = self.ranges
        return bool((lower > upper).any())

    def point(self, x: Sequence[int]) -> Floats:
        """The variables' values in an assignment of the request."""
        lower, upper = self.ranges
        return np.where(np.array(x[: len(self.c)]) == 1, upper, lower) + 0.0  # which turns -0.0 into 0.0

    def request(self) -> Request:
        lower, upper = self.ranges
        fixed = lower == upper
        self._refuse(~fixed & ~(self.integer & (lower == 0) & (upper == 1)))
        ones = np.flatnonzero(fixed & (upper != 0))
        rows, cols, values = self.rows, self.cols, self.values * upper[self.cols]
        row_lower, row_upper = self.row_lower, self.row_upper
        if ones.size:
            rows, cols = np.r_[rows, np.full(ones.size, len(row_lower))], np.r_[cols, ones]
            values = np.r_[values, np.ones(ones.size)]
            row_lower, row_upper = np.r_[row_lower, ones.size], np.r_[row_upper, math.inf]

        # Each row is sent once for each bound that it has, and an equation once. NaN is sent, to be refused.
        equal = (row_lower == row_upper) & (row_upper < INFINITY)
        sides = np.array([~(row_upper >= INFINITY), ~(row_lower <= -INFINITY) & ~equal]).T
        places = sides.cumsum().reshape(sides.shape) - 1
        entries, side = (sides[rows] & (values != 0)[:, None]).nonzero()
        request = Request(
            c=np.where(fixed, 0, self.c) if self.c.size else [0],  # the server wants a variable
            A={"rows": places[rows[entries], side], "cols": cols[entries], "values": values[entries]},
            b=np.array([row_upper, row_lower]).T[sides],
            senses=np.where(equal[:, None], "==", ["<=", ">="])[sides],
            sense=self.sense,
            offset=math.fsum([self.offset, *(self.c * upper)[ones]]),
            tolerance=TOLERANCE,
        )
        if self.names and len(set(self.names)) == len(self.names):  # only the memory uses them
            request["names"] = self.names
        if self.start is not None and self.c.size:
            request["start"] = fixed | (self.start > 0.5)
        return request

    def _refuse(self, wrong: Mask) -> None:
        if wrong.any():
            j, others = int(wrong.argmax()), int(wrong.sum()) - 1
            name = self.names[j] if self.names else f"x[{j}]"
            kind = "an integer" if self.integer[j] else "continuous"
            raise UnsupportedModel(
                f"variable {name} is {kind} in [{self.lower[j]:g}, {self.upper[j]:g}], but ltmn takes only 0-1 "
                "and fixed variables" + (f" ({others:,} more are neither)" if others else "")
            )


def _columns(records: Iterable[Iterable[Any]], width: int) -> list[list[Any]]:
    """A list for each field. No record is kept, as that would set the collector to walk the user's model, often."""
    fields = list(chain.from_iterable(records))
    return [fields[k::width] for k in range(width)]


def _floats(numbers: Iterable[float | None], missing: float) -> Floats:
    return np.array([missing if number is None else number for number in numbers], float)
