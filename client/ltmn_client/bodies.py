"""Lists, arrays and sparse matrices to the JSON of a request."""

import json
from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np
import orjson

from ltmn_client.errors import LtmnError


def body_of(request: Mapping[str, Any]) -> dict[str, Any]:
    """The request with `A` in its shorter form, and without the fields that are None."""
    body = {field: value for field, value in request.items() if value is not None}
    if hasattr(body.get("A"), "shape") and "b" in body and "c" in body:
        body["A"] = _matrix(body["A"], len(body["b"]), len(body["c"]))
    return body


def _matrix(A: Any, m: int, n: int) -> Any:
    if A.shape != (m, n) and (m or A.size):  # entries alone would not tell the server
        raise LtmnError(f"A: has the shape {A.shape}, but b has {m} entries and c has {n}")
    if not hasattr(A, "tocoo"):
        A = np.asarray(A)
        if A.dtype.kind not in "biuf" or 3 * np.count_nonzero(A) >= A.size:
            return A
    return dict(zip(("rows", "cols", "values"), entries_of(A), strict=True))


def entries_of(A: Any) -> tuple[Any, Any, Any]:
    """The rows, the columns and the values of a sparse matrix's entries, or of a dense one's non-zeros."""
    if hasattr(A, "tocoo"):
        entries = A.tocoo()
        return entries.row, entries.col, entries.data
    dense = np.asarray(A)
    rows, cols = dense.nonzero()
    return rows, cols, dense[rows, cols]


def encode(body: object) -> bytes:
    """msgspec is several times faster than `json`, but writes NaN and infinities as null, which stands for a default.

    `json` writes them by name, and the server refuses them with their field and index.
    """
    text = msgspec.json.encode(body, enc_hook=_written)
    return json.dumps(body, default=plain).encode() if b"null" in text else text


def _written(value: Any) -> Any:
    """orjson writes an array of numbers with no list in between. A float32 would lose digits that way."""
    if isinstance(value, np.ndarray) and value.ndim and value.dtype in (np.int32, np.int64, np.float64):
        return msgspec.Raw(orjson.dumps(np.ascontiguousarray(value), option=orjson.OPT_SERIALIZE_NUMPY))
    return plain(value)


def plain(value: Any) -> Any:
    """Python's own lists and numbers for an array, a numpy scalar or a pandas column. Arrays of booleans are 0-1."""
    if not hasattr(value, "__array__"):
        raise TypeError(f"a {type(value).__name__} cannot be sent; use lists, numbers and arrays")
    array = np.asarray(value)
    return (array.astype(np.int8) if array.dtype == bool and array.ndim else array).tolist()
