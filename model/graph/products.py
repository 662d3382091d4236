"""The one matrix operation that the graph core needs, compiled and differentiable."""

from typing import Any, Protocol

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from solver.kernel import fast
from solver.problem import Indices, Singles

DENSE = 0.12  # the share of non-zeros above which a vectorised pass over all entries is the faster


class Products(Protocol):
    def __call__(self, x: Singles) -> Singles:
        """(4, columns) -> (4, rows): the first two vectors times the matrix, the others times its entries' squares."""


def products_of(A: csr_array) -> tuple[Products, Products]:
    """Those of a float32 matrix, and those of its transpose."""
    if A.nnz > DENSE * A.shape[0] * A.shape[1]:
        table = A.toarray()
        return _dense(table), _dense(np.ascontiguousarray(table.T))
    return _sparse(A), _sparse(A.T.tocsr())


def multiply(x: Tensor, products: Products, transposed: Products) -> Tensor:
    if x.requires_grad:
        result: Tensor = _Multiply.apply(x, products, transposed)  # type: ignore[no-untyped-call]
        return result
    return torch.from_numpy(products(x.contiguous().numpy()))


class _Multiply(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, products: Products, transposed: Products) -> Tensor:
        ctx.backwards = transposed, products
        return multiply(x.detach(), products, transposed)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return multiply(gradient, *ctx.backwards), None, None


def _dense(table: Singles) -> Products:
    def products(x: Singles) -> Singles:
        out = np.empty((4, len(table)), np.float32)
        _dense_products(table, x, out)
        return out

    return products


def _sparse(A: csr_array) -> Products:
    start, index = A.indptr.astype(np.int32, copy=False), A.indices.astype(np.int32, copy=False)

    def products(x: Singles) -> Singles:
        out = np.empty((4, A.shape[0]), np.float32)
        _sparse_products(start, index, A.data, x, out)
        return out

    return products


@fast
def _dense_products(table: Singles, x: Singles, out: Singles) -> None:
    for i in range(table.shape[0]):
        s0 = s1 = s2 = s3 = np.float32(0)
        for j in range(table.shape[1]):
            a = table[i, j]
            s0, s1, s2, s3 = s0 + a * x[0, j], s1 + a * x[1, j], s2 + a * a * x[2, j], s3 + a * a * x[3, j]
        out[0, i], out[1, i], out[2, i], out[3, i] = s0, s1, s2, s3


@fast
def _sparse_products(start: Indices, index: Indices, value: Singles, x: Singles, out: Singles) -> None:
    for i in range(len(start) - 1):
        s0 = s1 = s2 = s3 = np.float32(0)
        k, end = np.uint32(start[i]), np.uint32(start[i + 1])  # unsigned, so that no index is tested for wrapping
        while k < end:
            a, j = value[k], np.uint32(index[k])
            s0, s1, s2, s3 = s0 + a * x[0, j], s1 + a * x[1, j], s2 + a * a * x[2, j], s3 + a * a * x[3, j]
            k = np.uint32(k + 1)
        out[0, i], out[1, i], out[2, i], out[3, i] = s0, s1, s2, s3
