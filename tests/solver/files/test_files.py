import csv
import gzip
import re
from dataclasses import replace
from pathlib import Path

import highspy
import numpy as np
import pytest
from scipy.sparse import csc_array

from solver.files import read_problem
from solver.problem import BadInput, Limits
from tests.oracles import optimum_by_brute_force

CASES = Path(__file__).parents[2] / "cases"
EXPECTED = {
    CASES / folder / case["file"]: case["expect"]
    for folder in ("files", "exported")
    for case in csv.DictReader((CASES / folder / "EXPECTED.tsv").read_text().splitlines(), delimiter="\t")
}
SAMPLES = [CASES / "exported" / name for name in ("pulp.mps", "highs.mps", "pulp.lp", "pyomo.lp", "scip.opb")]
each_sample = pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.name)


def optimum(data, name):
    return optimum_by_brute_force(read_problem(data, name, Limits()))


@pytest.mark.parametrize("path", EXPECTED, ids=lambda path: path.name)
def test_a_case_gives_its_expected_result(path):
    if EXPECTED[path] == "refuse":
        with pytest.raises(BadInput):
            optimum(path.read_bytes(), path.name)
    else:
        assert optimum(path.read_bytes(), path.name) == float(EXPECTED[path])


@each_sample
@pytest.mark.parametrize(
    "save",
    [
        gzip.compress,
        bytes.lower,
        bytes.upper,
        bytes.rstrip,
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: data.replace(b"\n", b"\r"),
        lambda data: b"\n" + data.replace(b"\n", b" \n\n"),
        lambda data: re.sub(b" +", b"\t", data),
        lambda data: re.sub(b"(?m)^ +", b"", data),
        lambda data: re.sub(b"(?m)^(?!\\*)", b"  ", data),
    ],
)
def test_the_way_a_file_is_saved_or_named_changes_nothing(path, save):
    for name in (path.name.upper() + ".GZ", "upload"):
        assert optimum(save(path.read_bytes()), name) == float(EXPECTED[path])


@each_sample
def test_a_file_cut_short_anywhere_is_refused(path):
    data = path.read_bytes().rstrip()
    if path.suffix == ".opb":  # it has no closing keyword, but the format's first line counts its rows
        data = b"* #variable= 5 #constraint= 5\n" + data
    for length in range(len(data)):
        with pytest.raises(BadInput):
            read_problem(data[:length], path.name, Limits())


@each_sample
@pytest.mark.parametrize("limit", ["variables", "rows", "nonzeros", "body_bytes"])
def test_a_file_over_a_limit_is_refused(path, limit):
    with pytest.raises(BadInput, match="limit of 2"):
        read_problem(path.read_bytes(), path.name, replace(Limits(), **{limit: 2}))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b" \n", "empty"),
        (b"a,b\n1,2\n", "not JSON, MPS, CPLEX LP or OPB"),
        ("Minimize x End".encode("utf-16"), "not UTF-8"),
        (b"Minimize\n caf\xe9\nBinary\n caf\xe9\nEnd", "not UTF-8"),
        (gzip.compress(b"min: 1 x1;")[:-3], "gzip"),
        (gzip.compress(b" " * 10**6), "limit of 100,000 bytes"),
        (b"min:" + b"+" * 1000, "more than the limit"),
    ],
)
def test_what_is_no_problem_file_is_refused_with_the_cause(data, cause):
    with pytest.raises(BadInput, match=cause):
        read_problem(data, "upload", Limits(variables=9, rows=9, nonzeros=9, body_bytes=100_000))


def random_highs_model(rng):
    m, n = rng.integers(1, 12, 2).tolist()
    A = rng.integers(-99, 100, (m, n)) * (rng.random((m, n)) < 0.5) / rng.choice([1, 8, 1000])
    A[:, 0] += A[:, 0] == 0
    highs = highspy.Highs()
    highs.silent()
    for cost in rng.normal(size=n):
        highs.addBinary(cost)
    for row in A:
        b = rng.integers(-50, 50) / 4
        lower, upper = [(b, b), (b, b + 2.5), (-np.inf, b), (b, np.inf)][rng.integers(4)]
        highs.addRow(lower, upper, np.count_nonzero(row), np.flatnonzero(row), row[row != 0])
    highs.changeObjectiveOffset(rng.integers(-3, 3) / 2)
    highs.changeObjectiveSense([highspy.ObjSense.kMinimize, highspy.ObjSense.kMaximize][rng.integers(2)])
    return highs


@pytest.mark.parametrize("name", ["model.mps", "model.lp"])
def test_we_read_the_same_numbers_as_highs(name, tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / name
    for _ in range(50):
        highs = random_highs_model(rng)
        highs.writeModel(str(path))
        highs.readModel(str(path))
        theirs, ours = highs.getLp(), read_problem(path.read_bytes(), name, Limits())
        matrix = theirs.a_matrix_
        A = csc_array((matrix.value_, matrix.index_, matrix.start_), shape=(theirs.num_row_, theirs.num_col_))
        assert ours.A.toarray().tolist() == A.toarray().tolist()
        assert (ours.lower.tolist(), ours.upper.tolist()) == (list(theirs.row_lower_), list(theirs.row_upper_))
        assert (ours.c.tolist(), ours.offset, ours.names) == (list(theirs.col_cost_), theirs.offset_, theirs.col_names_)
        assert (ours.sense == "max") == (theirs.sense_ == highspy.ObjSense.kMaximize)
