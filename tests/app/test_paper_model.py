"""`model: "paper"` through a real server."""

import numpy as np
import pytest

from tests.serving import TINY, easy, eventually, solve

A = np.array([[3, 1, 4, 1, 5], [1, 1, 1, 1, 1], [2, -7, 1, 8, 2]])
COSTS, BOUNDS = np.array([9, 2, 6, -5, 3]), np.array([6, 2, 4])  # x = 0 1 0 0 1 is best, at 5; then 0 0 1 0 1, at 9


@pytest.mark.parametrize("scale", [2.0**-40, 1, 1e13])
def test_any_rows_sense_and_scale_are_solved_and_sampled_alike(client, scale):
    def body(scale, **options):
        numbers = {"c": (COSTS * scale).tolist(), "A": (A * scale).tolist(), "b": (BOUNDS * scale).tolist()}
        return numbers | {"senses": [">=", "==", "<="], "sense": "min", "model": "paper", "memory": "off"} | options

    reply = solve(client, body(scale, seed=0, work_limit=1_000_000))
    assert (reply["x"], reply["objective"]) == ([0, 1, 0, 0, 1], 5 * scale)
    assert reply["checkpoint"].startswith("paper-")
    sampled, plain = (solve(client, body(s, method="sample", seed=0, time_limit=10)) for s in (scale, 1))
    assert sampled["probabilities"] == pytest.approx(plain["probabilities"], abs=1e-5)
    at_least, exactly, at_most = A @ sampled["x"] - BOUNDS
    assert at_least >= exactly == 0 >= at_most


def test_a_problem_too_long_to_read_is_refused(client):
    diagonal = {"rows": list(range(5000)), "cols": list(range(5000)), "values": [1] * 5000}
    body = {"c": [1] * 5000, "A": diagonal, "b": [1] * 5000, "time_limit": 10, "model": "paper"}
    refusal = client.post("/solve", json=body)
    assert refusal.status_code == 422
    assert "too long" in refusal.text
    assert "25,020,000 tokens" in refusal.text


def test_it_fills_and_reads_a_bank_of_its_own(client, namespace):
    for seed in range(8):
        solve(client, easy(seed, model="paper", namespace=namespace))
    probe = TINY | {"namespace": namespace, "memory": "read", "method": "sample"}
    eventually(lambda: solve(client, probe | {"model": "paper"})["memory"]["slots_read"])
    assert solve(client, easy(0, namespace=namespace, memory="read"))["memory"] == {"slots_read": 0, "repeat": False}
    assert solve(client, easy(7, namespace=namespace, model="paper"))["memory"]["repeat"]
