"""Arrays and a few plain fields as one safetensors blob."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]

FIELDS = "fields.json"  # a tensor, because the library reads metadata only from files


def pack(arrays: Arrays, fields: Mapping[str, Any]) -> bytes:
    text = np.frombuffer(json.dumps(fields, sort_keys=True).encode(), np.uint8)
    return safetensors.numpy.save({name: np.asarray(a, order="C") for name, a in arrays.items()} | {FIELDS: text})


def unpack(data: bytes) -> tuple[Arrays, dict[str, Any]]:
    arrays = safetensors.numpy.load(data)
    fields = json.loads(arrays.pop(FIELDS).tobytes())
    return arrays, fields
