"""Looking at a namespace's memory, and erasing it."""

from dataclasses import dataclass

from fastapi import APIRouter

from app.replies import Described
from app.routes.common import NamespaceName, TheCall, TheJobs, TheService
from app.routes.openapi import errors
from app.store.banks import Snapshot
from model.bank import Action, Core

router = APIRouter(tags=["memory"], responses=errors(401, 404, 422, 503))


@dataclass
class FilledSlot(Described):
    slot: int
    problem: str
    """A digest of the problem that was solved."""
    variables: int
    solutions: int
    """How many of its best solutions are kept."""
    written: int
    """The step that stored it."""
    used: int
    """The last step that stored it or had a use for it."""
    hits: int


@dataclass
class BankState(Described):
    slots: list[FilledSlot]
    pointer: int
    steps: int
    """How many times the controller has acted."""
    actions: dict[Action, int]
    """How many times it has chosen each action."""
    checkpoint: str

    @classmethod
    def of(cls, snapshot: Snapshot) -> "BankState":
        bank = snapshot.bank
        filled = [(number, *slot) for number, slot in enumerate(bank.slots) if slot]
        slots = [FilledSlot(k, f.signature.digest, f.signature.n, len(f.packed), *uses) for k, f, *uses in filled]
        return cls(slots, bank.pointer, bank.steps, dict(bank.actions), snapshot.checkpoint.id)


@router.get("/memory/{namespace}")
async def inspect(service: TheService, call: TheCall, namespace: NamespaceName, model: Core = "graph") -> BankState:
    """The bank of one model, with every request that this server has answered applied to it."""
    return BankState.of(await service.memory.inspect(call.tenant, namespace, model))


@router.delete("/memory/{namespace}", status_code=204)
async def erase(jobs: TheJobs, call: TheCall, namespace: NamespaceName) -> None:
    """Erase the namespace's banks, problems, jobs and retrained checkpoints, also from requests still in flight."""
    await jobs.erase(call.tenant, namespace)
