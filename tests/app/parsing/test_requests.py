import gzip
import json
from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pytest

from app.parsing import (
    CommandOptions,
    CompareOptions,
    FileOptions,
    JobOptions,
    Matrices,
    RequestLimits,
    SolveBody,
    SolveOptions,
    parse_batch,
    parse_body,
    parse_file,
    problem_to_json,
)
from solver.options import Options
from solver.problem import BadInput, Problem
from tests.oracles import feasible_points, optimum_by_brute_force

CASES = Path(__file__).parents[2] / "cases"
REQUESTS = [json.loads(line) for line in (CASES / "requests.jsonl").read_text().splitlines()]
LIMITS = RequestLimits()
PLAIN = {"c": [5, 4, 3], "A": [[2, 3, 1]], "b": [3]}


def body(**fields):
    return json.dumps(PLAIN | fields).encode()


def repeated(*values):
    return {"rows": [0] * len(values), "cols": [1] * len(values), "values": values}


@pytest.mark.parametrize("case", REQUESTS, ids=lambda case: case["name"])
def test_a_case_is_refused_or_keeps_its_optimum(case):
    data = (case.get("body") or json.dumps(case["request"])).encode()
    if "http" in case["expect"]:
        with pytest.raises(BadInput):
            parse_body(data, LIMITS)
        return
    problem = parse_body(data, LIMITS).problem
    assert problem.c.tolist() == case["request"]["c"]
    if problem.n <= 8:
        assert optimum_by_brute_force(problem) == pytest.approx(case["expect"]["objective"], abs=1e-20)


@pytest.mark.parametrize("layout", [{"separators": (",", ":")}, {"indent": "\t"}, {"sort_keys": True}])
def test_dense_and_sparse_numbers_arrive_unchanged(layout):
    rng = np.random.default_rng(0)
    A = rng.normal(size=(40, 30)) * 10.0 ** rng.integers(-20, 14, (40, 30)) * (rng.random((40, 30)) < 0.5)
    rows, cols = rng.permutation(np.argwhere(A)).T
    for matrix in (A.tolist(), {"rows": rows.tolist(), "cols": cols.tolist(), "values": A[rows, cols].tolist()}):
        text = json.dumps({"c": A[0].tolist(), "A": matrix, "b": A[:, 0].tolist()}, **layout)
        problem = parse_body(b"\xef\xbb\xbf " + text.encode(), LIMITS).problem
        assert (problem.A.toarray().tolist(), problem.upper.tolist()) == (A.tolist(), A[:, 0].tolist())
        assert problem.A.nnz == len(rows)


@pytest.mark.parametrize(
    ("values", "total"),
    [
        ((0.1, 0.2), [0.3]),
        ((0.1, 0.2, -0.3), []),
        ((1e15, 1e-20, -1e15), [1e-20]),
        ((*[1e15] * 10, 1, *[-1e15] * 10), [1]),
        ((5e14, 5e14), [1e15]),
    ],
)
def test_repeated_entries_add_as_the_decimals_written(values, total):
    assert parse_body(body(A=repeated(*values)), LIMITS).problem.A.data.tolist() == total


@pytest.mark.parametrize("values", [[1, 2, 3], [1, 0, 3]])
def test_sparse_entries_in_order_may_skip_rows_and_hold_zeros(values):
    A = parse_body(body(A={"rows": [1, 1, 3], "cols": [0, 2, 1], "values": values}, b=[0] * 5), LIMITS).problem.A
    assert A.toarray().tolist() == [[0, 0, 0], [1, 0, values[1]], [0, 0, 0], [0, 3, 0], [0, 0, 0]]
    assert A.nnz == np.count_nonzero(values)


@pytest.mark.parametrize("A", [[], repeated()])
def test_the_matrix_may_be_empty(A):
    assert parse_body(body(A=A, b=[], senses=[]), LIMITS).problem.A.shape == (0, 3)


def test_every_option_arrives():
    options = {"time_limit": 2, "gap": 0.1, "samples": 3, "min_distance": 2, "method": "sample", "temperature": 0}
    options |= {"model": "paper", "seed": 2**63 - 1, "work_limit": 1e6, "explain": True, "start": [1, 0, 1]}
    request = parse_body(body(**options, namespace="a-1", memory="read", tolerance=0.5, names=["é", '"', "]"]), LIMITS)
    assert asdict(replace(request.options, start=request.options.start.tolist())) == options
    assert (request.namespace, request.memory, request.problem.tolerance) == ("a-1", "read", 0.5)
    assert request.problem.names == ["é", '"', "]"]


def test_null_takes_the_default_and_the_seed_is_random():
    nulls = body(**{field: None for field in SolveBody.model_fields if field not in PLAIN})
    requests = [parse_body(nulls, LIMITS) for _ in range(3)]
    assert asdict(replace(requests[0].options, seed=0)) == asdict(Options())
    assert (requests[0].problem.sense, requests[0].namespace, requests[0].memory) == ("max", "default", "on")
    assert len({request.options.seed for request in requests}) > 1


def test_jobs_and_comparisons_have_their_own_rules():
    assert [
        parse_body(body(time_limit=limit), RequestLimits(), JobOptions).options.time_limit for limit in (600, None)
    ] == [600, 86_400]
    assert [parse_body(body(memory=memory), RequestLimits(), CompareOptions).memory for memory in (None, "on")] == [
        "off",
        "on",
    ]
    with pytest.raises(BadInput, match="time_limit"):
        parse_body(body(time_limit=86_401), RequestLimits(), JobOptions)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (body(c=[]), "c: must have at least one"),
        (body(c=None), "c: must be a list of numbers, not null"),
        (body(c=[1, [2], 3]), r"c\[1\]: must be a number, not a list"),
        (body(c=[1, 2, 2**53 + 1]), r"c\[2\]: .* at most 1e15"),
        (body(A=[[1, -np.inf, 1]], names=["NaN", "a", "b"]), r"A\[0\]\[1\]: must be a finite"),
        (body(b=[7]).replace(b"7", b"1e-400"), r"b\[0\]: .* too small"),
        (body(A=[[1, 1, 1]] * 2), "A: has over 1 rows"),
        (body(A=3), "A: must be a list of rows"),
        (body(A={"rows": [], "cols": []}), "A.values: is required"),
        (body(A=repeated(1e15, 1)), "row 0, column 1 add up"),
        (body(A=repeated(1) | {"rows": [2**32]}), r"A.rows\[0\]: 4294967296 is not an index"),
        (body(senses=["<="] * 5000), "senses: has over 1 entries"),
        (body(names=["a", "b", 1]), r"names\[2\]"),
        (body(names=["a", "b", "\ud800"]), "not valid JSON"),
        (body(start=[0, 1]), "start: has 2 entries"),
        (body(start=[0, 1, 0.5]), r"start\[2\]: must be 0 or 1"),
        (body(offset=2e15), "offset"),
        (body(time_limit=0), "time_limit: must be greater than 0"),
        (body(time_limit=61), "time_limit: .* 60"),
        (body(time_limit="1"), "time_limit: must be a valid number"),
        (body(gap=np.nan), "gap"),
        (body(tolerance=[1]), "tolerance: Expected a single value"),
        (body(samples=True), "samples: must be a valid integer, not true"),
        (body(samples=1.5), "samples"),
        (body(offset=1e300), "offset"),
        (body(samples=1001), "samples: over the limit"),
        (body(seed=-1), "seed"),
        (body(explain=1), "explain"),
        (body(namespace="a\n"), "namespace"),
        (body(model="x" * 10_000), "model"),
        (body(**{"x" * 10_000: 1}), "unknown field"),
        (body()[:-1] + b', "b": [4]}', "b is given twice"),
        (body() + b"{}", "not valid JSON"),
        (b'{"c": ' + b"[" * 100_000, "nested too deeply"),
        (b'{"\xff": 1}', "UTF-8"),
        (b"[]", "Expected `object`"),
        (b"", "not valid JSON"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_is_short_and_names_its_cause(data, cause):
    with pytest.raises(BadInput, match=cause) as refusal:
        parse_body(data, LIMITS)
    assert len(str(refusal.value)) < 400


@pytest.mark.parametrize(("limit", "size"), [("variables", 3), ("rows", 1), ("nonzeros", 3), ("returned_values", 6)])
@pytest.mark.parametrize("A", [PLAIN["A"], {"rows": [0, 0, 0], "cols": [0, 1, 2], "values": [2, 3, 1]}])
def test_a_limit_admits_its_own_size_and_counts_the_total_of_a_batch(limit, size, A):
    data = body(A=A, samples=2)
    assert parse_body(data, replace(LIMITS, **{limit: size})).problem.A.nnz == 3
    with pytest.raises(BadInput, match="over the limit"):
        parse_body(data, replace(LIMITS, **{limit: size - 1}))
    with pytest.raises(BadInput, match=r"requests: over the limit .* in all"):
        list(parse_batch(b'{"requests": [%s, %s]}' % (data, data), replace(LIMITS, **{limit: 2 * size - 1}), Counter()))


def test_a_bad_request_spoils_no_other_in_its_batch():
    requests = [PLAIN, None, PLAIN | {"b": [np.nan]}, PLAIN | {"names": ["NaN", "Infinity", 'a\\"NaN']}]
    (_, first), null, nan, (_, last) = parse_batch(json.dumps({"requests": requests}).encode(), LIMITS, Counter())
    assert (first.problem.n, last.problem.names) == (3, requests[3]["names"])
    assert (type(null), str(nan)[:5]) == (BadInput, "b[0]:")


@pytest.mark.parametrize("batch", [{}, {"requests": PLAIN}, {"requests": [PLAIN] * 3}, {"requests": [], "seed": 1}])
def test_a_bad_batch_is_refused_whole(batch):
    with pytest.raises(BadInput, match="requests"):
        list(parse_batch(json.dumps(batch).encode(), replace(LIMITS, batch_requests=2), Counter()))


def test_the_query_overrides_the_options_of_a_json_file():
    data, query = gzip.compress(body(time_limit=5, samples=2)), FileOptions(samples=3, start=[0, 0, 1])
    options = parse_file(data, "upload", query, LIMITS).options
    assert (options.time_limit, options.samples, options.start.tolist()) == (5, 3, [0, 0, 1])


def test_the_query_gives_the_options_of_any_other_file():
    request = parse_file(b"min: +1 x1;", "a.opb", SolveOptions(tolerance=0.5, memory="off"), LIMITS)
    assert (request.problem.tolerance, request.problem.sense, request.memory) == (0.5, "min", "off")


def test_a_problem_written_as_json_keeps_its_feasible_points():
    A = [[1, 1, 1, 1], [0.5, 0, 0, 1], [1, -1, 0, 0], [0, 0, 1, 1], [1, 0, 0, 0]]
    lower, upper = [1, -np.inf, 0, 0, -np.inf], [3, 1.5, 0, np.inf, np.inf]
    problem = Problem.build([1, 2, 3, 4], A, lower, upper, offset=2.5, names=list("abcd"))
    again = parse_body(json.dumps(problem_to_json(problem)).encode(), LIMITS).problem
    assert np.array_equal(feasible_points(again), feasible_points(problem))
    assert (again.c.tolist(), again.sense, again.offset, again.names) == ([1, 2, 3, 4], "min", 2.5, list("abcd"))


def test_a_null_time_limit_is_a_day_only_in_a_job():
    assert parse_file(body(time_limit=None), "plain.json", CommandOptions(), LIMITS).options.time_limit == 1


def test_a_huge_option_is_quoted_as_it_was_sent():
    with pytest.raises(BadInput, match=r"time_limit: .* not 1e\+300$"):
        parse_body(body(time_limit=1e300), LIMITS)


def test_matrices_that_take_turns_are_read_at_most_twice_and_equal_hashes_confuse_none(monkeypatch):
    def turns():
        earlier = Matrices()
        bodies = [b'{"c": [1], "A": [[%d]], "b": [1]}' % value for value in (1, 2) * 3]
        read = [parse_body(body, RequestLimits(), earlier=earlier).problem.A for body in bodies]
        assert [A.data[0] for A in read] == [1, 2] * 3
        return len(set(map(id, read)))

    assert turns() <= 4
    monkeypatch.setattr("app.parsing.matrices.xxh3_64_intdigest", lambda text: 0)
    assert turns() == 6


def test_a_matrix_is_read_anew_unless_its_text_and_shape_are_those_of_the_last():
    last = Matrices()

    def matrix(value=2, n=2, **options):
        body = {"c": [1] * n, "A": {"rows": [0], "cols": [1], "values": [value]}, "b": [1]} | options
        return parse_body(json.dumps(body).encode(), RequestLimits(), earlier=last).problem.A

    first = matrix()
    assert matrix(c=[5, 6], b=[9]) is first
    assert matrix(memory="off") is not first
    assert [matrix(3).toarray().tolist(), matrix(3, n=3).toarray().tolist()] == [[[0, 3]], [[0, 3, 0]]]
    with pytest.raises(BadInput, match="not an index"):
        matrix(3, n=1)
