import numpy as np
import pytest

from model.checkpoint import shipped
from model.fragment import NOTHING, Fragment
from model.signature import Signature


@pytest.fixture(scope="session")
def network():
    return shipped("graph").network


@pytest.fixture(scope="session")
def fragment_of():
    """Makes the fragment of a problem, with any solutions at all."""

    def make(problem, *solutions, key=NOTHING, bound=-np.inf):
        packed = Fragment.pack_solutions(list(solutions), problem.n)
        return Fragment(Signature.of(problem), key, packed, bound, np.ones(problem.m, np.float32), {"walk": 1.0})

    return make
