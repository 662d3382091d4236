"""Readers for MPS, CPLEX LP and OPB files."""

from solver.files.inflate import inflate
from solver.problem import BadInput, Limits, Problem

__all__ = ["inflate", "read_problem", "warm_up"]


def read_problem(data: bytes, name: str, limits: Limits) -> Problem:
    raise BadInput("only JSON can be read so far")


def warm_up() -> None:
    """Compile the kernels."""
