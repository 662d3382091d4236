"""Banks, each with its fragments and its active checkpoint."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from sqlalchemy import Connection, delete, select

from app.logs import log
from app.store.database import insert
from app.store.tables import banks, checkpoints, fragments
from model.bank import Bank, Core
from model.checkpoint import DAMAGE, Checkpoint, shipped
from model.fragment import OVERHEAD_BYTES, Fragment


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A bank at one version. Version 0 is the empty bank, which has no row."""

    namespace_id: str
    bank: Bank
    version: int = 0
    retrained: Checkpoint | None = None  # the active checkpoint, unless that is the shipped one

    @classmethod
    def empty(cls, namespace_id: str, core: Core) -> "Snapshot":
        return cls(namespace_id, Bank(core))

    @property
    def checkpoint(self) -> Checkpoint:
        return self.retrained or shipped(self.bank.core)

    @cached_property
    def digests(self) -> set[str]:
        """Of the problems that it remembers."""
        return {fragment.signature.digest for fragment in self.bank.fragments.values()}

    @cached_property
    def size(self) -> int:
        """About how many bytes of memory it takes."""
        parts = sum(fragment.size for fragment in self.bank.fragments.values())
        return OVERHEAD_BYTES + parts + (self.retrained.size if self.retrained else 0)


def read_bank(connection: Connection, known: Snapshot) -> Snapshot:
    """The present version of a bank: `known` itself if that is it. Nothing that `known` holds is read again."""
    this = (banks.c.namespace_id == known.namespace_id) & (banks.c.model == known.bank.core)
    if (connection.scalar(select(banks.c.version).where(this)) or 0) == known.version:
        return known
    held = known.bank.fragments
    new = (fragments.c.namespace_id == banks.c.namespace_id) & (fragments.c.model == banks.c.model)
    joined = select(banks, fragments.c.data).outerjoin(fragments, new & fragments.c.id.not_in(list(held)))
    rows = connection.execute(joined.where(this)).all()  # in one statement, so that all of it is of one version
    if not rows:
        return Snapshot.empty(known.namespace_id, known.bank.core)
    read = [Fragment.from_bytes(row.data) for row in rows if row.data]
    bank = Bank.from_bytes(rows[0].layout, held | {fragment.id: fragment for fragment in read})
    retrained = known.retrained
    if rows[0].checkpoint_id != (retrained and retrained.id):
        retrained = read_checkpoint(connection, known.namespace_id, rows[0].checkpoint_id)
    return Snapshot(known.namespace_id, bank, rows[0].version, retrained)


def write_bank(connection: Connection, before: Snapshot, bank: Bank, retrained: Checkpoint | None) -> Snapshot:
    """Write the version after `before`, which was read with the namespace held. Its fragments' problems are stored."""
    owner = {"namespace_id": before.namespace_id, "model": bank.core}
    head = {"version": before.version + 1, "layout": bank.to_bytes(), "checkpoint_id": retrained and retrained.id}
    upsert = insert(connection, banks).values(owner | head)
    connection.execute(upsert.on_conflict_do_update(index_elements=list(owner), set_=head))
    if gone := before.bank.fragments.keys() - bank.fragments.keys():
        connection.execute(delete(fragments).filter_by(**owner).where(fragments.c.id.in_(gone)))
    if new := [fragment for id_, fragment in bank.fragments.items() if id_ not in before.bank.fragments]:
        rows = [{**owner, "id": f.id, "digest": f.signature.digest, "data": f.to_bytes()} for f in new]
        connection.execute(fragments.insert(), rows)
    return Snapshot(before.namespace_id, bank, before.version + 1, retrained)


def read_checkpoint(connection: Connection, namespace_id: str, checkpoint_id: str | None) -> Checkpoint | None:
    """None if there is none, or if it is damaged. Its bank then goes back to the shipped one."""
    data = connection.scalar(select(checkpoints.c.data).filter_by(namespace_id=namespace_id, id=checkpoint_id))
    if data is None:
        return None
    with suppress(*DAMAGE):
        if (checkpoint := Checkpoint.from_bytes(data)).id == checkpoint_id:  # an id is a digest of the contents
            return checkpoint
    log.error("a stored checkpoint is damaged", extra={"fields": {"checkpoint": checkpoint_id}})
    return None
