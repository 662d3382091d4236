"""How long reading takes: JSON bodies against FastAPI's default parsing, and files against HiGHS's reader.

python -m benchmarks.reading
"""

import json
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from pydantic import BaseModel
from scipy.sparse import random_array

from app.parsing import RequestLimits, parse_body, problem_to_json, warm_up
from benchmarks.writing import quiet_highs, write_files
from solver.files import read_problem
from solver.problem import Problem

LIMITS = RequestLimits()
REPEATS = 3
Timing = tuple[str, int, float, float]  # the input, its bytes, our seconds and the peer's


class SparseMatrix(BaseModel):
    rows: list[int]
    cols: list[int]
    values: list[float]


class DenseBody(BaseModel):
    c: list[float]
    A: list[list[float]]
    b: list[float]


class SparseBody(BaseModel):
    c: list[float]
    A: SparseMatrix
    b: list[float]


def best_seconds(read: Callable[[], object], calls: int = 1) -> float:
    times = []
    for _ in range(REPEATS):
        start = time.process_time()
        for _ in range(calls):
            read()
        times.append((time.process_time() - start) / calls)
    return min(times)


def parse_as_fastapi(model: type[BaseModel], body: bytes) -> BaseModel:
    """What FastAPI does before it calls a route. It leaves lists, so it has less to do than we have."""
    return model.model_validate(json.loads(body))


def random_problem(rng: np.random.Generator, m: int, n: int, nonzeros: int, decimals: bool = False) -> Problem:
    A = random_array((m, n), density=nonzeros / (m * n), rng=rng)
    A.data = A.data if decimals else np.ceil(99 * A.data)
    return Problem.build(rng.integers(1, 100, n), A, upper=rng.integers(100, 1000, m))


def body_timings(rng: np.random.Generator) -> Iterator[Timing]:
    dense = {
        "dense 10x10, integers": rng.integers(1, 100, (10, 10)),
        "dense 1000x700, integers": rng.integers(1, 100, (1000, 700)),
        "dense 1000x700, 17 digits": rng.random((1000, 700)),
    }
    bodies: dict[str, tuple[type[BaseModel], object]] = {
        name: (DenseBody, {"c": A[0].tolist(), "A": A.tolist(), "b": A[:, 0].tolist()}) for name, A in dense.items()
    }
    sparse = problem_to_json(random_problem(rng, 10_000, 100_000, 1_000_000))
    bodies["sparse 10,000x100,000"] = SparseBody, {field: sparse[field] for field in SparseBody.model_fields}
    for name, (model, request) in bodies.items():
        body = json.dumps(request).encode()
        calls = 1 + 1_000_000 // len(body)
        ours, theirs = partial(parse_body, body, LIMITS), partial(parse_as_fastapi, model, body)
        yield f"JSON, {name}", len(body), best_seconds(ours, calls), best_seconds(theirs, calls)


def read_with_ours(path: Path, nonzeros: int) -> None:
    assert read_problem(path.read_bytes(), path.name, LIMITS).A.nnz == nonzeros


def read_with_highs(path: Path, nonzeros: int) -> None:
    highs = quiet_highs()
    highs.readModel(str(path))
    assert highs.getNumNz() == nonzeros


def file_timings(rng: np.random.Generator) -> Iterator[Timing]:
    for m, n in ((1_000, 1_000), (100_000, 200_000)):
        problem = random_problem(rng, m, n, 1_000_000)
        with tempfile.TemporaryDirectory() as folder:
            paths = write_files(problem, Path(folder))
            peer = {form: best_seconds(partial(read_with_highs, paths[form], problem.A.nnz)) for form in ("mps", "lp")}
            for form, path in paths.items():
                ours = best_seconds(partial(read_with_ours, path, problem.A.nnz))
                yield f"{form.upper()}, {m:,}x{n:,}", path.stat().st_size, ours, peer.get(form, min(peer.values()))


def main() -> None:
    warm_up()
    rng = np.random.default_rng(0)
    print(f"CPU time, best of {REPEATS}. The sparse body and the files hold 1,000,000 non-zeros.")
    print("For OPB, which HiGHS does not read, its time is the lesser of its MPS and LP times.\n")
    print("| Input | MB | ltmn, ms | Peer | Peer, ms | Ratio |\n|---|---|---|---|---|---|")
    for peer, timings in (("FastAPI", body_timings(rng)), ("HiGHS", file_timings(rng))):
        for name, size, ours, theirs in timings:
            print(
                f"| {name} | {size / 1e6:.3g} | {ours * 1e3:.3g} | {peer} | {theirs * 1e3:.3g} | {ours / theirs:.2f} |"
            )


if __name__ == "__main__":
    main()
