"""Trained weights, with the recipe that made them. Torch is imported only to run them."""

import pkgutil
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from safetensors import SafetensorError
from xxhash import xxh3_64_hexdigest

from model.bank import Core
from model.network import Network
from model.packing import Arrays, pack, unpack
from solver.guide import Lessons

if TYPE_CHECKING:
    from torch import nn

    from model.controller import Controller

SHIPPED = Path(__file__).parent / "checkpoints"
DAMAGE = SafetensorError, ValueError, KeyError, TypeError  # what reading a damaged one may raise
HALVED = 10_000  # an array of more numbers than this is kept as float16

# Each core's network, a torch module, and its controller's key size and width.
ARCHITECTURES: dict[Core, tuple[str, int, int]] = {
    "graph": ("model.graph.network:GraphNetwork", 0, 24),
    "paper": ("model.paper.network:PaperNetwork", 128, 200),
}


@dataclass(frozen=True, eq=False)
class Checkpoint:
    core: Core
    weights: Arrays  # under "network." and "controller."
    recipe: dict[str, Any]  # how it was trained, the seed included
    tactics: Lessons = field(
        default_factory=Lessons
    )  # the searchers that paid on the problems that it was retrained on

    @classmethod
    def of(cls, core: Core, modules: "nn.ModuleDict", recipe: dict[str, Any]) -> "Checkpoint":
        return cls(core, weights_of(modules), recipe)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Checkpoint":
        weights, fields = unpack(data)
        return cls(fields["core"], weights, fields["recipe"], Lessons(**fields.get("tactics", {})))

    def to_bytes(self) -> bytes:
        tactics = {"tactics": {"paid": self.tactics.paid, "work": self.tactics.work}} if self.tactics.paid else {}
        return pack(self.weights, {"core": self.core, "recipe": self.recipe} | tactics)

    @cached_property
    def id(self) -> str:
        return f"{self.core}-{xxh3_64_hexdigest(self.to_bytes())}"

    @property
    def size(self) -> int:
        """About how many bytes of memory it takes."""
        return sum(array.nbytes for array in self.weights.values())

    def modules(self) -> "nn.ModuleDict":
        """A copy of the network and the controller, which may be trained further."""
        import torch

        modules = untrained_modules(self.core)
        modules.load_state_dict({name: torch.tensor(array) for name, array in self.weights.items()})
        return modules

    @cached_property
    def _serving(self) -> Any:
        return self.modules().requires_grad_(False)

    @property
    def network(self) -> Network:
        network: Network = self._serving.network
        return network

    @property
    def controller(self) -> "Controller":
        controller: Controller = self._serving.controller
        return controller


def weights_of(module: "nn.Module") -> Arrays:
    return {name: (t.half() if t.numel() > HALVED else t.clone()).numpy() for name, t in module.state_dict().items()}


def untrained_modules(core: Core) -> "nn.ModuleDict":
    """A network and a controller, in evaluation mode, with weights drawn from torch's global generator."""
    import torch

    from model.controller import Controller

    torch.set_num_threads(1)  # beside a busy search, a second thread makes a pass many times slower
    name, key_size, width = ARCHITECTURES[core]
    build, controller = pkgutil.resolve_name(name), Controller(key_size, width)
    network = build(controller) if core == "paper" else build()  # the paper's lets the controller act before it reads
    return torch.nn.ModuleDict({"network": network, "controller": controller}).eval()


def shipped_path(core: Core) -> Path:
    return SHIPPED / f"{core}.safetensors"


@cache
def shipped(core: Core) -> Checkpoint:
    try:
        return Checkpoint.from_bytes(shipped_path(core).read_bytes())
    except DAMAGE as error:
        raise OSError(f"the checkpoint {shipped_path(core)} is damaged; install ltmn again") from error
