"""What a process and its child say to each other: pickles, each after its length, on a socket that only they hold."""

import pickle
from enum import Enum, auto
from types import SimpleNamespace
from typing import Any

LENGTH_BYTES = 8


class Kind(Enum):
    CALL = auto()  # to the child, with a function and its arguments
    CANCEL = auto()  # to the child
    PROGRESS = auto()
    RESULT = auto()
    ERROR = auto()


def encode(kind: Kind, content: Any = None) -> list[bytes]:
    """The pieces to write. A large `bytes` in the content is a piece of its own, and so is never copied."""
    pieces: list[bytes] = []
    pickle.dump((kind, content), SimpleNamespace(write=pieces.append), protocol=4)
    return [sum(map(len, pieces)).to_bytes(LENGTH_BYTES) + pieces[0], *pieces[1:]]
