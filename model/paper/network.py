"""The paper's core network, equations 1 to 6. In shapes T is time, B the batch, R the slots and C a key's size."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from model.bank import SLOTS, Bank
from model.controller import Controller
from model.fragment import NOTHING, Fragment
from model.network import Proposal
from model.paper import tokens
from model.paper.pace import Pace
from model.recall import Recalled
from model.signature import Signature
from solver.problem import Problem, Singles
from solver.stop import Stop

HIDDEN, KEY, EMBEDDING = 256, 128, 64
DROPOUT = 0.2
INITIAL_RANGE = 0.08


def initialise(network: nn.Module) -> None:
    for weights in network.parameters():
        nn.init.uniform_(weights, -INITIAL_RANGE, INITIAL_RANGE)


def mixed_precision(network: nn.Module) -> torch.autocast:
    """Training is three times faster in bfloat16 on a processor that has it. Serving is always in float32."""
    return torch.autocast("cpu", enabled=network.training and bool(torch.cpu.get_capabilities().get("avx512_bf16")))


def log_odds(output: Tensor) -> Tensor:
    """A softmax over x = 0 and x = 1 as the score of x = 1: (..., 2) -> (...)"""
    return output[..., 1].float() - output[..., 0].float()


def last_of(outputs: Tensor, sequences: Sequence[Tensor]) -> Tensor:
    """The output at each sequence's last token, before its padding: (T, B, HIDDEN) -> (B, HIDDEN)"""
    return outputs[[len(sequence) - 1 for sequence in sequences], range(len(sequences))].float()


class Encoder(nn.Module):
    """Equation 1: three GRU layers, of which the last reads both of the others."""

    def __init__(self) -> None:
        super().__init__()
        self.first, self.second = nn.GRU(tokens.FEATURES, HIDDEN), nn.GRU(HIDDEN, HIDDEN)
        self.last = nn.GRU(2 * HIDDEN, HIDDEN)
        self.dropout = nn.Dropout(DROPOUT)

    def forward(self, sequence: Tensor, states: Sequence[Tensor | None] = (None,) * 3) -> tuple[Tensor, list[Tensor]]:
        """(T, B) -> (T, B, HIDDEN), and the states from which to read on"""
        low, first = self.first(tokens.features(sequence), states[0])
        low = self.dropout(low)
        middle, second = self.second(low, states[1])
        top, last = self.last(torch.cat([low, self.dropout(middle)], dim=2), states[2])
        return top, [first, second, last]


class Decoder(nn.Module):
    """Equations 3 to 6: from the costs and the memory to a score for each variable."""

    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Linear(1, EMBEDDING)
        self.layers = nn.GRU(EMBEDDING, HIDDEN, num_layers=2, dropout=DROPOUT)
        self.reader = nn.GRU(HIDDEN, SLOTS)  # its state is the weights, which a GRU keeps in [-1, 1]
        self.output = nn.Linear(KEY + SLOTS + KEY, 2)
        self.dropout = nn.Dropout(DROPOUT)

    @staticmethod
    def start(vectors: Tensor) -> list[Tensor]:
        """The states before the first cost, from the encoder's (B, HIDDEN)."""
        return [vectors.repeat(2, 1, 1), torch.zeros(1, len(vectors), SLOTS)]

    def forward(self, costs: Tensor, keys: Tensor, memory: Tensor, states: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        """(T, B), (B, C), (B, R, C) -> (T, B), and the states from which to read on"""
        hidden, layers = self.layers(self.embedding(tokens.GAIN * costs[..., None]), states[0])  # equation 3
        weights, reader = self.reader(self.dropout(hidden), states[1])  # equation 4
        weights = self.dropout(weights)
        seen = torch.cat([keys.expand(len(costs), -1, -1), weights, read(weights, memory)], dim=2)
        return log_odds(self.output(seen)), [layers, reader]  # equation 6


def read(weights: Tensor, memory: Tensor) -> Tensor:
    """Equation 5: (T, B, R), (B, R, C) -> (T, B, C)"""
    return torch.einsum("tbr,brc->tbc", weights, memory)


def memory_of(banks: Sequence[Bank]) -> Tensor:
    """The paper's matrix M for each bank, with zeros for an empty slot: (B, R, C)"""
    empty = np.zeros(KEY, np.float32)
    return torch.from_numpy(np.array([[slot.fragment.key if slot else empty for slot in b.slots] for b in banks]))


class PaperNetwork(nn.Module):
    """A problem is encoded, the controller acts on its key, and the decoder reads the memory that this leaves."""

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.encoder, self.projection, self.decoder = Encoder(), nn.Linear(HIDDEN, KEY), Decoder()
        self.session = controller.session  # only the method, as the controller's weights are not the network's
        initialise(self)

    def forward(self, problems: Sequence[Problem]) -> Tensor:
        """The scores (T, B) of problems that come one after another to a new bank."""
        vectors = self.vectors(problems)
        return self.decode(problems, vectors, self.remember(problems, vectors, Bank("paper")))

    def vectors(self, problems: Sequence[Problem]) -> Tensor:
        """The encoder's last state for each problem: (B, HIDDEN)"""
        sequences = [tokens.constraints(problem) for problem in problems]
        with mixed_precision(self):
            outputs, _ = self.encoder(pad_sequence(sequences))
        last: Tensor = self.encoder.dropout(last_of(outputs, sequences))
        return last

    def keys(self, vectors: Tensor) -> Singles:
        """Equation 2, as the bank stores it: (B, HIDDEN) -> (B, C)"""
        keys: Singles = self.projection(vectors).detach().numpy()
        return keys

    def remember(self, problems: Sequence[Problem], vectors: Tensor, bank: Bank) -> list[Bank]:
        """The bank as the controller leaves it after each problem in turn."""
        return self.session(bank, map(fragment_of, problems, self.keys(vectors)))[1:]

    def decode(self, problems: Sequence[Problem], vectors: Tensor, banks: Sequence[Bank]) -> Tensor:
        """The scores (T, B) of problems that each read their own bank."""
        costs = pad_sequence([tokens.costs(problem) for problem in problems])
        with mixed_precision(self):
            scores: Tensor = self.decoder(costs, self.projection(vectors), memory_of(banks), Decoder.start(vectors))[0]
        return scores

    def encode(self, problem: Problem) -> Singles:
        return self.propose(problem, None, Stop(np.inf)).key

    @torch.inference_mode()
    def propose(self, problem: Problem, recalled: Recalled | None, stop: Stop) -> Proposal:
        """`forward` for one problem, in pieces. The controller acts on a copy of the bank, which is then dropped."""
        pace, states = Pace(tokens.steps(problem), stop), [torch.zeros(1, 1, HIDDEN)] * 3
        for piece in pace.through(tokens.rows(problem)):
            _, states = self.encoder(piece[:, None], states)
        vector = states[-1][0]
        key = self.projection(vector)
        memory = memory_of(self.remember([problem], vector, recalled.bank if recalled else Bank("paper")))

        scores, first, states = np.zeros(problem.n), 0, Decoder.start(vector)
        for piece in pace.through([tokens.costs(problem)]):
            part, states = self.decoder(piece[:, None], key, memory, states)
            scores[first : first + len(piece)], first = part[:, 0].numpy(), first + len(piece)
        return Proposal(scores, np.zeros(problem.m), key[0].numpy())


def fragment_of(problem: Problem, key: Singles) -> Fragment:
    """A fragment with no solutions: the network and its controller use only the key."""
    return Fragment(Signature.of(problem), key, Fragment.pack_solutions([], problem.n), -np.inf, NOTHING, {})
