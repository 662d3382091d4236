"""The bytes of a body, a batch or an uploaded file to what is to be solved."""

import random
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import msgspec
import numpy as np
from msgspec import Raw

from app.parsing.arrays import read_vector
from app.parsing.fields import FileOptions, JsonProblem, Memory, RequestLimits, SolveOptions
from app.parsing.matrices import Matrices
from app.parsing.members import NULL, Members, decode_values, split_body, split_list
from app.parsing.problems import problem_from_json
from solver.files import inflate, read_problem
from solver.options import Options
from solver.problem import BadInput, Bits, Problem

OPTION_FIELDS = tuple(SolveOptions.model_fields)
BODY_FIELDS = (*JsonProblem.model_fields, *FileOptions.model_fields)
STARTS_AS_JSON = re.compile(rb"(?:\xef\xbb\xbf)?\s*[{[]")  # no other format starts with either bracket


@dataclass(frozen=True, eq=False)
class SolveRequest:
    problem: Problem
    options: Options
    namespace: str
    memory: Memory


def skim(body: bytes) -> SolveOptions:
    """The options of a body. Its syntax is checked, but no array is built."""
    return SolveOptions.checked(decode_values(split_body(body, BODY_FIELDS), OPTION_FIELDS))


def parse_body(
    body: bytes, limits: RequestLimits, kind: type[SolveOptions] = SolveOptions, earlier: Matrices | None = None
) -> SolveRequest:
    members = split_body(body, BODY_FIELDS)
    fields = kind.checked(decode_values(members, OPTION_FIELDS))
    problem = problem_from_json(members, limits, fields.tolerance, None if fields.memory == "off" else earlier)
    return _request(problem, fields, members.get("start", NULL), limits)


def parse_file(data: bytes, name: str, query: SolveOptions, limits: RequestLimits) -> SolveRequest:
    """Read JSON, MPS, LP or OPB, gzipped or not. The options set in `query` override a JSON file's own."""
    data = inflate(data, limits)
    members = _json_members(data)
    fields = type(query).checked(decode_values(members or {}, OPTION_FIELDS) | query.model_dump(exclude_unset=True))
    if members is None:
        problem = replace(read_problem(data, name, limits), tolerance=fields.tolerance)
    else:
        problem = problem_from_json(members, limits, fields.tolerance)
    start = (members or {}).get("start", NULL)
    if isinstance(query, FileOptions) and query.start is not None:
        start = Raw(msgspec.json.encode(query.start))
    return _request(problem, fields, start, limits)


def _json_members(data: bytes) -> Members | None:
    return split_body(data, BODY_FIELDS) if STARTS_AS_JSON.match(data) else None


def parse_batch(
    body: bytes, limits: RequestLimits, totals: Counter[str], part: slice = slice(None)
) -> Iterator[tuple[bytes, SolveRequest] | BadInput]:
    """Each request of a part of a batch with its text, or why it is bad. The good ones' sizes add up in `totals`."""
    members = split_body(body, ["requests"])
    if "requests" not in members:
        raise BadInput("requests: is required")
    for text in map(bytes, split_list(members["requests"], limits.batch_requests, "requests")[part]):
        try:
            request = parse_body(text, limits)
        except BadInput as error:
            yield error.with_traceback(None)
            continue
        totals["variables"] += request.problem.n
        totals["rows"] += request.problem.m
        totals["nonzeros"] += len(request.problem.A.data)
        totals["returned_values"] += request.problem.n * request.options.samples
        check_totals(totals, limits)
        yield text, request


def check_totals(totals: Counter[str], limits: RequestLimits) -> None:
    for name, total in totals.items():
        if total > (most := getattr(limits, name)):
            raise BadInput(f"requests: over the limit of {most:,} {name.replace('_', ' ')} in all")


def _request(problem: Problem, fields: SolveOptions, start: Raw, limits: RequestLimits) -> SolveRequest:
    if fields.samples > limits.samples:
        raise BadInput(f"samples: over the limit of {limits.samples:,}")
    if fields.samples * problem.n > limits.returned_values:
        raise BadInput(f"samples: times {problem.n:,} variables, over the limit of {limits.returned_values:,} values")
    options = Options(
        time_limit=fields.time_limit,
        gap=fields.gap,
        samples=fields.samples,
        min_distance=fields.min_distance,
        method=fields.method,
        temperature=fields.temperature,
        model=fields.model,
        start=None if start == NULL else _start(start, problem.n),
        seed=random.getrandbits(31) if fields.seed is None else fields.seed,
        work_limit=fields.work_limit,
        explain=fields.explain,
    )
    return SolveRequest(problem, options, fields.namespace, fields.memory)


def _start(raw: Raw, n: int) -> Bits:
    values = read_vector(raw, "start", n, "has more entries than the {} variables")
    if len(values) < n:
        raise BadInput(f"start: has {len(values)} entries, but there are {n} variables")
    wrong = np.flatnonzero((values != 0) & (values != 1))
    if wrong.size:
        raise BadInput(f"start[{wrong[0]}]: must be 0 or 1, not {values[wrong[0]]:.16g}")
    return values.astype(np.int8)
