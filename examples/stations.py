"""Build the cheapest ambulance stations that leave every village within reach of one, with SciPy's arguments."""

import numpy as np
from scipy.optimize import Bounds, LinearConstraint
from scipy.spatial.distance import cdist

from ltmn_client import milp  # in place of: from scipy.optimize import milp

REACH_KM = 15

rng = np.random.default_rng(0)
villages = rng.uniform(0, 100, (200, 2))
costs = rng.integers(80, 160, len(villages))  # of a station in each
reaches = cdist(villages, villages) <= REACH_KM

result = milp(costs, integrality=1, bounds=Bounds(0, 1), constraints=LinearConstraint(reaches, lb=1))

print(f"{result.x.sum():.0f} stations for {result.fun:.0f}, in villages {np.flatnonzero(result.x).tolist()}")
