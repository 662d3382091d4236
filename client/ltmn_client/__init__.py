"""A client for ltmn. The solvers for PuLP and Pyomo are in `ltmn_client.pulp` and `ltmn_client.pyomo`."""

from ltmn_client.client import Client
from ltmn_client.errors import LtmnError, UnsupportedModel
from ltmn_client.scipy import milp

__all__ = ["Client", "LtmnError", "UnsupportedModel", "milp"]
