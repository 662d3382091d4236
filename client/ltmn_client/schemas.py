"""The types of requests and replies. At run time they are plain dictionaries, with the fields of the HTTP API."""

from collections.abc import Sequence
from typing import Any, Literal, NotRequired, TypedDict

from numpy.typing import ArrayLike

Status = Literal["optimal", "feasible", "infeasible", "unknown"]
Source = Literal["network", "repair", "memory", "start", "search", "exact"]
State = Literal["queued", "running", "done", "failed", "cancelled"]
Sense = Literal["max", "min"]
Network = Literal["graph", "paper"]


class Options(TypedDict, total=False):
    """How to solve."""

    time_limit: float | None
    gap: float
    tolerance: float
    samples: int
    min_distance: int
    method: Literal["search", "sample"]
    temperature: float
    model: Network | Literal["none"]
    start: ArrayLike | None
    seed: int | None
    work_limit: int | None
    namespace: str
    memory: Literal["on", "read", "off"]
    explain: bool


class Fields(Options, total=False):
    """All of a request but `c`, `A` and `b`."""

    senses: ArrayLike | None
    sense: Sense
    offset: float
    names: Sequence[str] | None


class Request(Fields):
    c: ArrayLike
    A: Any  # a list of rows, an array, a SciPy sparse matrix, or {"rows", "cols", "values"}
    b: ArrayLike


class Solution(TypedDict):
    x: list[int]
    objective: float
    source: Source


class Step(TypedDict):
    seconds: float
    objective: float


class Improvement(Step):
    source: Source


class Bound(TypedDict):
    seconds: float
    bound: float


class MemoryUse(TypedDict):
    slots_read: int
    repeat: bool


class Reply(TypedDict):
    status: Status
    x: list[int] | None
    objective: float | None
    bound: float | None
    gap: float | None
    solutions: list[Solution]
    probabilities: list[float] | None
    conflict: list[int] | None
    trace: list[Improvement]
    bounds: list[Bound]
    memory: MemoryUse
    seconds: float
    sense: Sense
    checkpoint: str | None
    seed: int


class FileReply(Reply):
    names: list[str] | None
    constants: dict[str, float]


class Failure(TypedDict):
    error: str


class CbcReply(TypedDict):
    status: Status | Literal["rejected"]
    x: list[int] | None
    objective: float | None
    seconds: float
    trace: list[Step]


class Comparison(TypedDict):
    ltmn: Reply
    cbc: CbcReply
    winner: Literal["ltmn", "cbc", "tie"]


class Progress(TypedDict):
    seconds: float
    stage: str | None
    stage_done: float | None
    status: Status | None
    objective: float | None
    bound: float | None
    gap: float | None


class Job(TypedDict):
    id: str
    state: State
    kind: Literal["solve", "retrain"]
    namespace: str
    time_limit: float
    progress: Progress
    failures: int
    error: str | None
    created_at: str
    started_at: str | None
    ended_at: str | None
    result: NotRequired[Any]  # a `Reply`, a retrain's report, or None until there is one


class Checkpoint(TypedDict):
    id: str
    namespace: str
    model: Network
    active: bool
    shipped: bool
    created_at: str | None
    report: dict[str, Any] | None


class Bank(TypedDict):
    slots: list[dict[str, Any]]
    pointer: int
    steps: int
    actions: dict[str, int]
    checkpoint: str
