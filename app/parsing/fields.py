"""The fields of a request, defined once for validation, query parameters and OpenAPI."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from solver.options import Options
from solver.problem import MAX_MAGNITUDE, BadInput, Limits, Sense

DAY = 86_400.0
NAMESPACE_PATTERN = r"^[A-Za-z0-9_-]{1,64}$"
MAX_COUNT = 2**63 - 1

Memory = Literal["on", "read", "off"]
RowSense = Literal["<=", ">=", "=="]
Number = Annotated[float, Field(ge=-MAX_MAGNITUDE, le=MAX_MAGNITUDE)]
Amount = Annotated[float, Field(ge=0, le=MAX_MAGNITUDE)]
Count = Annotated[int, Field(ge=1, le=MAX_COUNT)]
Index = Annotated[int, Field(ge=0, le=MAX_MAGNITUDE)]
Bit = Annotated[int, Field(ge=0, le=1)]


@dataclass(frozen=True)
class RequestLimits(Limits):
    """The largest request. In a batch, each limit on a problem or on its answers counts the total."""

    samples: int = 1_000
    returned_values: int = 10_000_000  # samples times variables
    batch_requests: int = 1_000


def in_our_words(message: str) -> str:
    """Pydantic's message, to follow a field's name."""
    return message.replace("Input should", "must").replace("String should", "must")


class Fields(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)

    @classmethod
    def checked(cls, values: Mapping[str, Any]) -> Self:
        """Validate decoded JSON, in which null stands for a field's default and 1e6 is an integer."""
        given = {
            field: int(value) if isinstance(value, float) and value.is_integer() and abs(value) < MAX_COUNT else value
            for field, value in values.items()
            if value is not None
        }
        try:
            return cls.model_validate(given, strict=True)
        except ValidationError as error:
            first = error.errors()[0]
            cause = in_our_words(first["msg"])
            raise BadInput(f"{first['loc'][0]}: {cause}, not {json.dumps(first['input'])[:60]}") from None


class SolveOptions(Fields):
    """The options of `POST /solve` that are single values."""

    time_limit: float = Field(Options.time_limit, gt=0, le=60)
    """Seconds from the arrival of the body to the reply."""
    gap: Amount = Options.gap
    """Stop at this proved `abs(bound - objective) / max(abs(objective), 1e-9)`."""
    tolerance: Amount = 0.0
    """Extra absolute slack for rows that are not all integers."""
    samples: Count = Options.samples
    """How many feasible assignments to return."""
    min_distance: Count = Options.min_distance
    """In how many variables any two of them must differ."""
    method: Literal["search", "sample"] = Options.method
    """`search`: the best that can be found. `sample`: the network's draws, repaired if need be, not improved."""
    temperature: Amount = Options.temperature
    """Of the network's draws."""
    model: Literal["graph", "paper", "none"] = Options.model
    """The network that guides the search; with `none`, the LP alone."""
    seed: int | None = Field(None, ge=0, le=MAX_COUNT)
    """Random unless given; the reply says which was used."""
    work_limit: Count | None = Options.work_limit
    """Search on one thread for this much counted work. With a seed and memory off, the answer repeats."""
    namespace: str = Field("default", pattern=NAMESPACE_PATTERN)
    """Whose memory and checkpoint to use."""
    memory: Memory = "on"
    """`read` stores nothing; `off` reads and stores nothing."""
    explain: bool = Options.explain
    """If infeasible, also give `conflict`: indices of rows that cannot all hold."""


class CompareOptions(SolveOptions):
    memory: Memory = "off"
    """Off unless given, so that the comparison starts cold."""


class CommandOptions(SolveOptions):
    time_limit: float = Field(Options.time_limit, gt=0, le=DAY)


class JobOptions(SolveOptions):
    time_limit: float = Field(Options.time_limit, gt=0, le=DAY)
    """Seconds of solving, up to a day, which null also means."""

    @classmethod
    def checked(cls, values: Mapping[str, Any]) -> Self:
        return super().checked({**values, "time_limit": DAY} if values.get("time_limit", 0) is None else values)


def _split_at_commas(values: list[str | int]) -> list[str | int]:
    """A query may give a list as `start=1,0` or as `start=1&start=0`."""
    return [item for value in values for item in (value.split(",") if isinstance(value, str) else [value])]


class FileOptions(SolveOptions):
    """The query parameters of `POST /solve/file`."""

    start: Annotated[list[Bit], BeforeValidator(_split_at_commas)] | None = None
    """An assignment to begin from, one value for each variable; it may be infeasible."""


class JobFileOptions(JobOptions, FileOptions):
    """The query parameters of `POST /jobs/file`."""

    time_limit: float = Field(Options.time_limit, gt=0, le=DAY)
    """Seconds of solving, up to a day."""


class Objective(Fields):
    sense: Sense = "max"
    """Whether to maximise or to minimise."""
    offset: Number = 0.0
    """A constant added to the objective."""


# The models below describe the bodies to OpenAPI. Their lists are read by `app.parsing.arrays`, many times faster.


class SparseMatrix(Fields):
    """One entry at each position of the three lists. Repeated entries add."""

    rows: list[Index]
    cols: list[Index]
    values: list[Number]


class JsonProblem(Objective):
    """Optimise `c @ x + offset` over 0-1 vectors `x`, with each row of `A @ x` compared to `b`."""

    c: list[Number] = Field(min_length=1)
    """The cost of each variable."""
    A: list[list[Number]] | SparseMatrix
    """A list of rows, or a sparse matrix. May be empty."""
    b: list[Number]
    """The right-hand side of each row."""
    senses: list[RowSense] | None = None
    """How each row compares to `b`; all `<=` unless given."""
    names: list[str] | None = None
    """Unique variable names. They let the memory follow variables that come, go or move."""


class SolveBody(FileOptions, JsonProblem):
    """A problem, and how to solve it."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"c": [5, 4, 3], "A": [[2, 3, 1]], "b": [3]}]})


class CompareBody(CompareOptions, SolveBody):
    """A problem for both solvers."""


class JobBody(JobOptions, SolveBody):
    """A problem to solve in the background."""


class BatchBody(Fields):
    """Several requests, answered in order. A bad one gets an error and spoils no other."""

    requests: list[SolveBody | Any]  # anything else gets an error in its place, and not a 422
