"""Seeded generators of problems, for training and for benchmarks."""

from model.families.classic import assignment, auction, cover, dense, independent_set, knapsack, paper
from model.families.series import SERIES, Family, Series

__all__ = [
    "SERIES",
    "Family",
    "Series",
    "assignment",
    "auction",
    "cover",
    "dense",
    "independent_set",
    "knapsack",
    "paper",
]
