"""What a request asks of a solve, beside the problem."""

from dataclasses import dataclass
from typing import Literal

from solver.problem import BadInput, Bits


@dataclass(frozen=True, eq=False)
class Options:
    time_limit: float = 1.0
    gap: float = 0.0
    samples: int = 1
    min_distance: int = 1
    method: Literal["search", "sample"] = "search"
    temperature: float = 0.6
    model: Literal["graph", "paper", "none"] = "graph"
    start: Bits | None = None
    seed: int = 0
    work_limit: int | None = None
    explain: bool = False

    def __post_init__(self) -> None:
        if self.method == "sample" and self.model == "none":
            raise BadInput('method: "sample" draws from a network, so model cannot be "none"')
