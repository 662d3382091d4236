"""The replies to solves. msgspec writes them, and pydantic describes them to OpenAPI."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import ConfigDict

from solver.pool import Source, Status
from solver.problem import Sense


class Described:
    __pydantic_config__ = ConfigDict(use_attribute_docstrings=True)


@dataclass
class Solution(Described):
    x: list[int]
    objective: float
    source: Source
    """What found it."""


@dataclass
class Improvement(Described):
    seconds: float
    """From the arrival of the body."""
    objective: float
    source: Source


@dataclass
class ProvedBound(Described):
    seconds: float
    """From the arrival of the body."""
    bound: float


@dataclass
class MemoryUse(Described):
    slots_read: int
    """How many remembered solves were of use."""
    repeat: bool
    """Whether the memory held this very problem."""


@dataclass
class Reply(Described):
    status: Status
    """`optimal` and `infeasible` are proved. `feasible` is checked but not proved. `unknown` is neither."""
    x: list[int] | None
    """The best assignment."""
    objective: float | None
    """Its value, offset included."""
    bound: float | None
    """No assignment is better than this."""
    gap: float | None
    """`abs(bound - objective) / max(abs(objective), 1e-9)`."""
    solutions: list[Solution]
    """Up to `samples` different assignments, best first."""
    probabilities: list[float] | None
    """With `method: "sample"`, the network's probability that each variable is 1."""
    conflict: list[int] | None
    """With `explain`, if infeasible: the indices of rows that cannot all hold."""
    trace: list[Improvement]
    """Each improvement, thinned to 1,000."""
    bounds: list[ProvedBound]
    """How the bound moved, thinned to about two for each 10% that the time grew."""
    memory: MemoryUse
    seconds: float
    """From the arrival of the body to the reply."""
    sense: Sense
    checkpoint: str | None
    """The namespace's active checkpoint; null with `model: "none"`."""
    seed: int


@dataclass
class FileReply(Reply):
    names: Sequence[str] | None
    """The name of each variable, in the order of `x`."""
    constants: Mapping[str, float]
    """The variables that the file fixes at a value other than 0 or 1. They are not in `x`."""


@dataclass
class Failure(Described):
    error: str
    """Why this request of the batch has no answer."""


@dataclass
class BatchReply(Described):
    results: list[Reply | Failure]
    """In the order of the requests."""


@dataclass
class CbcImprovement(Described):
    seconds: float
    objective: float


@dataclass
class CbcReply(Described):
    status: Status | Literal["rejected"]
    """CBC's claim; `rejected` if its answer fails the check, or if ours refutes the claim."""
    x: list[int] | None
    objective: float | None
    seconds: float
    """Building the model in PuLP included."""
    trace: list[CbcImprovement]
    """Each improvement, from CBC's log. Only the last is checked."""


@dataclass
class Comparison(Described):
    ltmn: Reply
    cbc: CbcReply
    winner: Literal["ltmn", "cbc", "tie"]
    """Who has the better checked assignment. With none on either side, who alone says `infeasible`."""


@dataclass
class Error(Described):
    detail: str
    """The cause, with the field and the index if the input is at fault."""
