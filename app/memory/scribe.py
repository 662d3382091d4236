"""Changing banks. Whatever runs a network belongs in a background process."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from cachetools import LRUCache
from sqlalchemy import Connection

from app.processes.session import Session
from app.settings import Settings
from app.store.banks import Snapshot, read_bank, write_bank
from app.store.database import Database
from app.store.namespaces import hold_namespace
from app.store.problems import expire_problems, read_problem, store_problems
from app.submission import Submission
from model.bank import Bank, Core
from model.checkpoint import Checkpoint, shipped
from model.fragment import Fragment
from solver.problem import Singles

BankId = tuple[str, Core]  # the namespace's id, and the core
Proviso = Callable[[Connection, Snapshot], bool]  # runs in a switch's transaction, and says whether to go on with it


@dataclass(frozen=True)
class Step:
    fragment: Fragment
    submission: Submission
    keyed_by: str | None  # the id of the retrained checkpoint that solved it; None for the shipped one


class Snapshots(LRUCache[BankId, Snapshot]):
    """The banks that were used last. One that is not here is, as far as is known, empty."""

    def __init__(self, most_bytes: int) -> None:
        super().__init__(most_bytes, getsizeof=lambda snapshot: min(snapshot.size, most_bytes))

    def __missing__(self, key: BankId) -> Snapshot:
        return Snapshot.empty(*key)

    def keep(self, snapshot: Snapshot) -> None:
        key = snapshot.namespace_id, snapshot.bank.core
        if snapshot.version > self[key].version:
            self[key] = snapshot


class Scribe:
    """Each change is one transaction that holds the namespace, so that scribes on many machines lose no step.

    The networks run before it begins, on the version that is expected, and again inside only if that was wrong.
    """

    def __init__(self, settings: Settings, database: Database) -> None:
        self._settings = settings
        self._database = database
        self._snapshots = Snapshots(settings.cached_bank_bytes)

    def apply(self, bank_id: BankId, steps: Sequence[Step]) -> int | None:
        """Have the controller act on each fragment. Gives the new version, or None if the namespace was erased."""
        problems = {step.fragment.signature.digest: step.submission.to_bytes() for step in steps}
        expected = self._snapshots[bank_id] if bank_id in self._snapshots else self._read(bank_id)
        bank = self._stepped(expected, steps)
        with self._database.transaction() as connection:
            if not hold_namespace(connection, bank_id[0]):
                self._snapshots.pop(bank_id, None)
                return None
            present = read_bank(connection, expected)
            store_problems(connection, *bank_id, problems)
            bank = bank if present is expected else self._stepped(present, steps)
            written = write_bank(connection, present, bank, present.retrained)
        self._snapshots.keep(written)
        return written.version

    def activate(self, bank_id: BankId, retrained: Checkpoint | None, provided: Proviso | None = None) -> int | None:
        """Switch to a stored checkpoint, or to the shipped one, with every slot keyed anew. Returns as `apply` does."""
        checkpoint = retrained or shipped(bank_id[1])
        keys: dict[str, Singles] = {}

        def key_of(fragment: Fragment) -> Singles:
            digest = fragment.signature.digest
            if digest not in keys:
                with self._database.transaction() as connection:
                    stored = read_problem(connection, *bank_id, digest)
                keys[digest] = self._key(checkpoint, stored) if stored else fragment.key  # it has just left the bank
            return keys[digest]

        expected = self._read(bank_id)
        expected.bank.reencoded(key_of)
        with self._database.transaction() as connection:
            if not hold_namespace(connection, bank_id[0]):
                return None
            present = read_bank(connection, expected)
            if provided and not provided(connection, present):
                return present.version
            return write_bank(connection, present, present.bank.reencoded(key_of), retrained).version

    def expire(self) -> bool:
        """Apply the retention limits, and say whether there is more to delete."""
        with self._database.transaction() as connection:
            return expire_problems(connection, self._settings.keep_problems_days, self._settings.keep_problems_bytes)

    def _read(self, bank_id: BankId) -> Snapshot:
        with self._database.transaction() as connection:
            return read_bank(connection, self._snapshots[bank_id])

    def _stepped(self, snapshot: Snapshot, steps: Sequence[Step]) -> Bank:
        bank, checkpoint = snapshot.bank, snapshot.checkpoint
        for step in steps:
            fragment = step.fragment
            if len(fragment.key) and step.keyed_by != (snapshot.retrained and snapshot.retrained.id):
                fragment = fragment.with_key(self._key(checkpoint, step.submission))
            bank = checkpoint.controller.step(bank.seen(fragment), fragment)
        return bank

    def _key(self, checkpoint: Checkpoint, submission: Submission) -> Singles:
        return checkpoint.network.encode(submission.parse(self._settings.limits).problem)


@cache
def scribe_for(settings: Settings) -> Scribe:
    return Scribe(settings, Database(settings.database_url))


def apply(_: Session, settings: Settings, bank_id: BankId, steps: Sequence[Step]) -> int | None:
    return scribe_for(settings).apply(bank_id, steps)


def activate(
    _: Session, settings: Settings, bank_id: BankId, retrained: Checkpoint | None, provided: Proviso | None
) -> int | None:
    return scribe_for(settings).activate(bank_id, retrained, provided)


def expire(_: Session, settings: Settings) -> bool:
    return scribe_for(settings).expire()
