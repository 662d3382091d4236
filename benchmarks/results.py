"""Results of solvers on problems, appended to a file as they come, so that a stopped run goes on where it was."""

import json
from collections import defaultdict
from dataclasses import asdict, dataclass, replace
from pathlib import Path

US = "ltmn"


def is_late(seconds: float, limit: float) -> bool:
    return seconds > 1.05 * limit + 0.02


@dataclass(frozen=True)
class Result:
    problem: str
    sense: str
    solver: str
    limit: float
    value: float | None  # of an answer that passed the check
    seconds: float
    status: str

    @property
    def proved(self) -> bool:
        return self.status in ("optimal", "infeasible")

    @property
    def late(self) -> bool:
        """Whether we missed the promised deadline, which forfeits our answer. A peer keeps its own."""
        return self.solver == US and is_late(self.seconds, self.limit)


class Results:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._by_problem: dict[str, list[Result]] = defaultdict(list)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        for line in path.read_text(encoding="utf-8").splitlines():
            result = Result(**json.loads(line))
            self._by_problem[result.problem].append(result)

    def add(self, result: Result) -> None:
        self._by_problem[result.problem].append(result)
        with self._path.open("a", encoding="utf-8") as file:
            print(json.dumps(asdict(result)), file=file)

    def of(self, problem: str) -> list[Result]:
        return self._by_problem[problem]

    def get(self, problem: str, solver: str, limit: float) -> Result | None:
        """The latest under this limit; or else a peer's proof under a longer one, if it came soon enough."""
        own = [result for result in self.of(problem) if result.solver == solver]
        proofs = [r for r in own if solver != US and r.proved and r.seconds <= limit < r.limit]
        found = [result for result in own if result.limit == limit] or proofs
        return replace(found[-1], limit=limit) if found else None
