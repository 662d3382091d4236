"""Assign deliveries to vans on each day of a week. Costs drift, and the memory makes the later days faster."""

import uuid

import numpy as np
from scipy import sparse

from ltmn_client import Client

VANS, DELIVERIES, GAP = 40, 400, 0.008

rng = np.random.default_rng(0)
minutes = rng.integers(1, 101, (VANS, DELIVERIES))
costs = 111 - minutes + rng.integers(-10, 11, minutes.shape)  # the quick way is the dear one
plan = {
    "A": sparse.vstack([sparse.block_diag(minutes[:, None]), sparse.hstack([sparse.eye(DELIVERIES)] * VANS)]),
    "b": np.r_[0.8 * minutes.sum(axis=1) // VANS, np.ones(DELIVERIES)],
    "senses": ["<="] * VANS + ["=="] * DELIVERIES,  # no van works overtime, and each delivery is made once
    "names": [f"van_{van}_delivery_{delivery}" for van, delivery in np.ndindex(minutes.shape)],
    "sense": "min",
    "gap": GAP,
    "time_limit": 10,
    "namespace": f"week-{uuid.uuid4().hex}",  # a new one, so that each run starts with an empty memory
}

week = {}
with Client() as client:
    print(f"Seconds to a plan that is proved to be within {GAP:.1%} of the best")
    for day in ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday"):
        today = np.round(costs * rng.normal(1, 0.01, costs.shape)).ravel()
        cold = client.solve(today, **plan, memory="off")
        week[day] = warm = client.solve(today, **plan)
        print(
            f"{day:9}  {warm['seconds']:.3f} with memory, {cold['seconds']:.3f} without; cost {warm['objective']:.0f}"
        )
    client.erase(plan["namespace"])
