import pytest
import torch

from model.checkpoint import untrained_modules


@pytest.fixture
def modules():
    torch.manual_seed(0)
    return untrained_modules("paper")


@pytest.fixture
def blank(modules):
    """A network whose weights are all zero, for a test to set a few."""
    for weights in modules.network.requires_grad_(False).parameters():
        weights.zero_()
    return modules.network
