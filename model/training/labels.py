"""Solver-made labels: CBC's answer, bettered by our own search where CBC does not finish."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from model.pipeline import answer
from model.signature import digests
from model.training.course import Course, Example, Recipe
from solver.cbc import is_better, solve_with_cbc
from solver.check import is_feasible
from solver.options import Options
from solver.problem import Bits, Problem
from solver.stop import Stop

Progress = Callable[[str, int, int], None]  # a stage, how much of it is done, and its total


def label(problem: Problem, start: Bits | None, cbc_seconds: float, stop: Stop) -> Bits | None:
    """The best solution from CBC, if it is given any time, and from a search until `stop`."""
    if cbc_seconds:
        cbc = solve_with_cbc(problem, cbc_seconds, lambda: stop.remaining < stop.time_limit / 2 or stop.cancelled())
        if cbc.status == "optimal":
            return cbc.x
        if cbc.x is not None and (start is None or not is_feasible(problem, start) or is_better(problem, cbc.x, start)):
            start = cbc.x
    work_limit = None if stop.work_limit == np.inf else int(stop.work_limit)
    options = Options(stop.time_limit, model="none", start=start, work_limit=work_limit)
    best = answer(problem, options, None, None, stop).pool.best
    return None if best is None else best.x


def labelled_data(course: type[Course], recipe: Recipe, folder: Path, progress: Progress) -> list[list[Example]]:
    """The recipe's problems, series by series, but for those with no known solution. Labels are kept in `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    data: list[list[Example]] = []
    drawn = 0
    while drawn < recipe.problems:
        series, length = course.draw(np.random.default_rng([recipe.seed, len(data)]))
        data.append([])
        x = None
        for _ in range(min(length, recipe.problems - drawn)):
            problem = series.send(x)
            aligned = x is not None and len(x) == problem.n and problem.names is None
            x = _kept_label(problem, recipe, folder, x if aligned else None)
            if x is not None:
                data[-1].append(Example(problem, x))
            drawn += 1
            progress("labelling", drawn, recipe.problems)
    return [examples for examples in data if examples]


def _kept_label(problem: Problem, recipe: Recipe, folder: Path, start: Bits | None) -> Bits | None:
    path = folder / f"{digests(problem)[0]}.npy"
    if not path.exists():
        cbc_seconds = recipe.cbc_seconds if recipe.cbc_nonzeros >= problem.A.nnz else 0
        x = label(problem, start, cbc_seconds, Stop(np.inf, work_limit=recipe.search_work))
        partial = path.with_suffix(".part.npy")
        np.save(partial, np.zeros(0, np.int8) if x is None else x)
        partial.replace(path)
    kept: Bits = np.load(path)
    return kept if len(kept) else None
