"""What a solve is given of its namespace, and how that reaches a solver process."""

from dataclasses import dataclass, field
from typing import Any

from model.bank import Bank, Core
from model.checkpoint import Checkpoint, shipped
from solver.options import Options

SPARE_BYTES = 2**23  # of earlier parcels' parts that a process keeps, for namespaces that take turns


def core_of(options: Options) -> Core:
    """Whose bank a request uses. A search without a network shares the graph core's."""
    return "paper" if options.model == "paper" else "graph"


@dataclass(frozen=True)
class Parcel:
    """A bank and a checkpoint by their ids, with those of their parts that the receiver does not hold."""

    layout: bytes | None
    core: Core | None  # None for no network
    retrained_id: str | None
    parts: dict[str, Any]
    dropped: set[str]  # the ids of parts that the receiver is to forget


@dataclass(frozen=True)
class Recollection:
    core: Core | None  # None for no network
    bank: Bank | None = None
    retrained: Checkpoint | None = None

    def parcel(self, held: dict[str, int]) -> Parcel:
        """`held` has the size of each part that the receiver holds, and is brought up to date."""
        parts: dict[str, Any] = dict(self.bank.fragments) if self.bank else {}
        if self.retrained:
            parts[self.retrained.id] = self.retrained
        missing = {id_: part for id_, part in parts.items() if id_ not in held}
        held |= {id_: part.size for id_, part in missing.items()}
        crowded = sum(held.values()) - sum(map(held.__getitem__, parts)) > SPARE_BYTES
        dropped = held.keys() - parts.keys() if crowded else set()
        for id_ in dropped:
            del held[id_]
        layout = self.bank.to_bytes() if self.bank else None
        retrained_id = self.retrained.id if self.retrained else None
        return Parcel(layout, self.core, retrained_id, missing, dropped)


@dataclass
class Shelf:
    """The parts of the last parcels. A bank changes little between requests, so the next parcel is small."""

    parts: dict[str, Any] = field(default_factory=dict)

    def unpack(self, parcel: Parcel) -> tuple[Bank | None, Checkpoint | None]:
        self.parts |= parcel.parts
        for id_ in parcel.dropped:
            del self.parts[id_]
        bank = None if parcel.layout is None else Bank.from_bytes(parcel.layout, self.parts)
        if parcel.core is None:
            return bank, None
        return bank, self.parts[parcel.retrained_id] if parcel.retrained_id else shipped(parcel.core)
