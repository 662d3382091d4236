"""The memory controller: a deep Q-network that picks one of the five actions for each fragment."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from model.bank import TARGETS, WINDOW, Action, Bank
from model.fragment import Fragment
from model.signature import closeness, cosines
from solver.problem import Singles

ACTIONS = list(Action)

# Whether each action leaves in the bank the first fragment of the ring, its last two, and the new one.
SURVIVES = torch.tensor(
    [[TARGETS.get(action) != place for action in ACTIONS] for place in (0, -2, -1)]
    + [[action not in (Action.NO_OP, Action.DELETE) for action in ACTIONS]]
)
BESIDE = torch.tensor([action in (Action.STORE_INC, Action.STORE_DEC) for action in ACTIONS])

# What is seen at each step of the sequence, after the key. The paper core's controller sees only the first three.
FILLED, IN_WINDOW, POINTER, HITS, PROVEN, IDLE, MATCH, CLOSENESS = range(8)
PAPER_FACTS, GRAPH_FACTS = POINTER + 1, CLOSENESS + 1
# From HITS on, for a fragment that only a mark recognises: as the heir of a slot that has had its first hit.
RECOGNISED = np.log1p(1), 1, 0, 1, closeness(np.array(0.95))
# A slot with hits ages so many times slower, since marks find new models however few slots turn over.
PATIENCE = 3


def observe(bank: Bank, fragment: Fragment) -> tuple[Bank, Singles]:
    """Begin a step. Gives the bank with the use that the request had for it recorded, and the controller's state.

    The state has a line for each slot in ring order, for each place of the window, where `fragment` comes last, and
    for the pointer.
    """
    size = len(bank.slots)
    earlier = [f for f in bank.window if f is not fragment][1 - WINDOW :]
    window = [*[None] * (WINDOW - 1 - len(earlier)), *earlier, fragment]
    held = [*(slot and slot.fragment for slot in bank.slots), *window]
    filled = [i for i, f in enumerate(held) if f]
    present = [f for f in held if f]
    state = np.zeros(
        (size + WINDOW + 1, len(fragment.key) + (GRAPH_FACTS if bank.core == "graph" else PAPER_FACTS)), np.float32
    )
    keys, facts = state[:, : len(fragment.key)], state[:, len(fragment.key) :]
    keys[filled], facts[filled, FILLED], facts[size:-1, IN_WINDOW] = [f.key for f in present], 1, 1
    if bank.core == "paper":
        facts[-1, POINTER] = (bank.pointer + 1) / size
    else:
        alike = cosines(fragment.signature, [f.signature for f in present])
        facts[filled, MATCH] = alike.any(axis=1)
        facts[filled, CLOSENESS] = closeness(alike.mean(axis=1))
        closest = int((facts[:size, CLOSENESS] + facts[:size, MATCH]).argmax())
        if hit := facts[closest, MATCH]:
            bank = bank.touched(closest)
        uses = np.array([(slot.hits, bank.steps - slot.used) if slot else (0, 0) for slot in bank.slots])
        facts[:size, HITS], facts[:size, PROVEN] = np.log1p(np.minimum(uses[:, 0], 8)), uses[:, 0] > 0
        marked = np.array([bool(slot and slot.hits and slot.fragment.signature.leaves_mark) for slot in bank.slots])
        facts[:size, IDLE] = np.log1p(np.minimum(uses[:, 1] / np.where(marked, PATIENCE * size, size), 16))
        facts[-2, HITS:] = facts[closest, HITS:] * hit  # the new fragment is its heir
        if not hit and fragment.signature.is_among(bank.marks):
            facts[-2, HITS:] = RECOGNISED
        facts[-1, POINTER] = 1  # which is always on the last slot of the ring
    state[:size] = state[bank.ring]
    return bank, state


class Controller(nn.Module):
    """A stacked LSTM over the state's lines, which are batch-normalised.

    An action's value is a sum, over the fragments that it leaves in the bank, of the rewards that each can earn.
    """

    def __init__(self, key_size: int, hidden: int) -> None:
        super().__init__()
        inputs = key_size + (PAPER_FACTS if key_size else GRAPH_FACTS)
        self.key_size = key_size
        self.norm = nn.BatchNorm1d(inputs)
        self.lstm = nn.LSTM(inputs, hidden, num_layers=2, batch_first=True)
        self.line, self.context, self.worth = nn.Linear(hidden + inputs, 32), nn.Linear(hidden, 32), nn.Linear(32, 2)

    def forward(self, states: Tensor) -> Tensor:
        """(batch, slots + window + 1, inputs) -> (batch, slots + the new fragment, actions)"""
        lines = self.norm(states.flatten(0, 1)).view_as(states)
        outputs, _ = self.lstm(lines)
        size = states.shape[1] - WINDOW - 1
        held = [*range(size), -2]
        hidden = self.line(torch.cat([outputs, lines], dim=2)[:, held]) + self.context(outputs[:, -1:])
        worth = softplus(self.worth(hidden.relu()) - 2) * states[:, held, self.key_size + FILLED, None]
        values: Tensor = worth[..., :1] * torch.cat([SURVIVES[:1], torch.ones(size - 3, len(ACTIONS)), SURVIVES[1:]])
        # A slot that was just used may be worth less once its heir is stored beside it.
        superseded = states[:, size - 1, MATCH, None] * BESIDE if not self.key_size else 0.0
        values[:, -2] += superseded * (worth[:, -2, 1:] - worth[:, -2, :1])
        return values

    @torch.inference_mode()
    def choose(self, state: Singles) -> Action:
        return ACTIONS[int(self(torch.from_numpy(state)[None]).sum(dim=1).argmax())]

    def step(self, bank: Bank, fragment: Fragment) -> Bank:
        """Act on a request's fragment. The window is left as it is: `Bank.seen` moves it."""
        bank, state = observe(bank, fragment)
        return bank.after(self.choose(state), fragment)

    def session(self, bank: Bank, fragments: Iterable[Fragment]) -> list[Bank]:
        """See and act on each fragment in turn. Gives the bank as it was, and then as each fragment left it."""
        banks = [bank]
        for fragment in fragments:
            banks.append(self.step(banks[-1].seen(fragment), fragment))
        return banks
