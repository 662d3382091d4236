"""What a solve is given of its namespace, and how that reaches a solver process."""

from dataclasses import dataclass, field
from typing import Any

from model.bank import Bank, Core
from model.checkpoint import Checkpoint, shipped
from solver.options import Options


def core_of(options: Options) -> Core:
    """Whose bank a request uses. A search without a network shares the graph core's."""
    return "paper" if options.model == "paper" else "graph"


@dataclass(frozen=True)
class Parcel:
    """A bank and a checkpoint by their ids, with those of their parts that the receiver does not hold."""

    layout: bytes | None
    core: Core | None  # None for no network
    retrained_id: str | None
    ids: frozenset[str]
    parts: dict[str, Any]


@dataclass(frozen=True)
class Recollection:
    core: Core | None  # None for no network
    bank: Bank | None = None
    retrained: Checkpoint | None = None

    def parcel(self, held: frozenset[str]) -> Parcel:
        parts: dict[str, Any] = dict(self.bank.fragments) if self.bank else {}
        if self.retrained:
            parts[self.retrained.id] = self.retrained
        missing = {id_: part for id_, part in parts.items() if id_ not in held}
        layout = self.bank.to_bytes() if self.bank else None
        retrained_id = self.retrained.id if self.retrained else None
        return Parcel(layout, self.core, retrained_id, frozenset(parts), missing)


@dataclass
class Shelf:
    """The parts of the last parcel. A bank changes little from one request to the next, so the next parcel is small."""

    parts: dict[str, Any] = field(default_factory=dict)

    def unpack(self, parcel: Parcel) -> tuple[Bank | None, Checkpoint | None]:
        self.parts = {id_: parcel.parts.get(id_) or self.parts[id_] for id_ in parcel.ids}
        bank = None if parcel.layout is None else Bank.from_bytes(parcel.layout, self.parts)
        if parcel.core is None:
            return bank, None
        return bank, self.parts[parcel.retrained_id] if parcel.retrained_id else shipped(parcel.core)
