"""What each solver did on each request, appended to a file as it comes, so that a stopped run goes on from there."""

import base64
from collections import defaultdict
from pathlib import Path

import msgspec
import numpy as np

from solver.problem import Bits


class Turn(msgspec.Struct, frozen=True):
    run: str
    solver: str
    number: int
    trace: list[tuple[float, float]]  # seconds and cost; empty unless the last answer passed the check
    seconds: float
    proved: bool
    packed: str  # the answer
    given: float | None  # the cost of its start, if that passed the check
    scored: bool
    repeat: bool  # whether an earlier request had the whole problem

    @staticmethod
    def pack(x: Bits | None) -> str:
        return "" if x is None else base64.b64encode(np.packbits(x).tobytes()).decode()

    def x(self, n: int) -> Bits | None:
        packed = np.frombuffer(base64.b64decode(self.packed), np.uint8)
        return np.unpackbits(packed, count=n).view(np.int8) if self.packed else None


class Turns:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._turns: dict[tuple[str, str], dict[int, Turn]] = defaultdict(dict)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        for turn in msgspec.json.Decoder(Turn).decode_lines(path.read_bytes()):
            self.of(turn.run, turn.solver)[turn.number] = turn

    def of(self, run: str, solver: str) -> dict[int, Turn]:
        return self._turns[run, solver]

    def add(self, turn: Turn) -> None:
        self.of(turn.run, turn.solver)[turn.number] = turn
        with self._path.open("ab") as file:
            file.write(msgspec.json.encode(turn) + b"\n")

    def forget(self, run: str, solver: str) -> None:
        if self._turns.pop((run, solver), None):
            kept = [turn for turns in self._turns.values() for turn in turns.values()]
            self._path.write_bytes(msgspec.json.Encoder().encode_lines(kept))
