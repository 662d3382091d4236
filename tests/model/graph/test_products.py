import numpy as np
import pytest
import torch
from scipy.sparse import random_array

from model.graph.products import multiply, products_of


@pytest.mark.parametrize("density", [0.05, 0.9])
def test_products_and_their_gradients_are_those_of_torchs_own(density):
    A = random_array((30, 50), density=density, format="csr", dtype=np.float32, rng=0)
    table = torch.from_numpy(A.toarray())
    x, weights = torch.linspace(-1, 1, 200).view(4, 50).requires_grad_(), torch.linspace(0, 1, 120).view(4, 30)
    ours, plain = multiply(x, *products_of(A)), torch.cat([x[:2] @ table.T, x[2:] @ table.T**2])
    torch.testing.assert_close(ours, plain)
    torch.testing.assert_close(*(torch.autograd.grad((weights * y).sum(), x) for y in (ours, plain)))
