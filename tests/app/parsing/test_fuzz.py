"""Damaged input is read as a well-formed problem or refused in a few words. FUZZ_ROUNDS asks for a longer run."""

import json
import os
import random
import re
from pathlib import Path

import numpy as np
import pytest

from app.parsing import RequestLimits, SolveOptions, parse_file
from solver.problem import BadInput

CASES = Path(__file__).parents[2] / "cases"
ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "1500"))
WORDS = re.compile(rb"\s+|[\w.]+|.", re.DOTALL)
ODD_WORDS = [
    *b"0 -0 1 -1 .5 1e15 1e16 1e30 -1e30 1e-400 1e999 inf -inf NaN null true e".split(),
    *rb'+ - <= >= = : ; , ~ * $ \ " [ ] { } [] free End ENDATA RANGES FX MI N'.split(),
    *[b"\n", b"\r", b" ", b"\xff", "é".encode()],
]
BODIES = [
    b'{"c": [5, -4.5e0, 3], "A": [[2, 0, 1], [1, 1, 1]], "b": [3, 1], "senses": ["<=", "=="], "start": [0, 1, 0]}',
    b'{"c":[1,2],"A":{"rows":[0,0,0],"cols":[1,0,1],"values":[0.5,2,4]},"b":[3],"names":["a","b"],"seed":1}',
]


def damage(data, rng):
    words = WORDS.findall(data)
    for _ in range(rng.randint(1, 3)):
        at, other = rng.randrange(len(words)), rng.randrange(len(words))
        insert = rng.choice([[], [rng.choice(ODD_WORDS)], [words[other]], words[other : other + rng.randrange(12)]])
        words[at : at + rng.choice([0, 1, 1, 1, 8])] = insert
    return b"".join(words)


def assert_well_formed(problem):
    A = problem.A
    assert A.shape == (problem.m, problem.n)
    assert (A.data.dtype, A.indices.dtype, A.indptr.dtype) == (np.float64, np.int32, np.int32)
    A.copy().check_format(full_check=True)
    assert A.copy().has_canonical_format
    assert A.data.all()
    assert (problem.lower <= problem.upper).all()
    bounds = [problem.lower[problem.lower != -np.inf], problem.upper[problem.upper != np.inf]]
    assert (abs(np.concatenate([problem.c, A.data, [problem.offset], *bounds])) <= 1e15).all()
    assert problem.names is None or len(set(problem.names)) == problem.n


def assert_agrees_with_python(problem, data):
    request = json.loads(data)
    A = request["A"]
    if isinstance(A, dict):
        A = np.zeros(problem.A.shape)
        np.add.at(A, (np.array(request["A"]["rows"], int), np.array(request["A"]["cols"], int)), request["A"]["values"])
    assert problem.c.tolist() == request["c"]
    assert np.allclose(problem.A.toarray().ravel(), np.ravel(A), rtol=1e-15, atol=0)


@pytest.mark.filterwarnings("error", "ignore::ResourceWarning")  # those are of what earlier tests left to the collector
@pytest.mark.parametrize("form", ["json", "mps", "lp", "opb"])
def test_damaged_input_is_read_or_refused(form):
    rng = random.Random(0)
    samples = BODIES if form == "json" else [path.read_bytes() for path in sorted(CASES.glob(f"*/*.{form}"))]
    samples, messages = [sample for sample in samples if sample], []
    for _ in range(ROUNDS):
        data = damage(rng.choice(samples), rng)
        try:
            problem = parse_file(data, f"fuzz.{form}", SolveOptions(), RequestLimits()).problem
        except BadInput as error:
            messages.append(str(error))
            continue
        assert_well_formed(problem)
        if form == "json":
            assert_agrees_with_python(problem, data)
    assert 0 < len(messages) < ROUNDS
    assert max(len(message.encode()) for message in messages) < 1000
