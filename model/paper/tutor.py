"""The paper's supervised recipe, which trains both its network and its baseline."""

import logging
import math
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy

import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.nn.utils import clip_grad_norm_
from torch.nn.utils.rnn import pad_sequence

from model.paper import tokens
from model.training.course import Example

log = logging.getLogger(__name__)

EPOCHS = 30  # at most
HALVING_EPOCHS = 10
BATCH = 64
BATCH_STEPS = BATCH * 75  # tokens; 64 of the paper's longest problems, or fewer of a user's longer ones
SORTED_BATCHES = 16  # are cut from examples that were drawn together and sorted by length, so that little is padding
LARGEST_GRADIENT = 5.0
STRIP_EPOCHS, LEAST_STRIP = 2, 20  # between validations: in epochs, and in steps for a small training set
GENERALISATION_LOSS = 5.0  # Prechelt's: by how many percent the validation loss may exceed its lowest


class Tutor:
    """Trains a network by RMSprop on the cross-entropy of `scores`, (variables, batch), and stops it early."""

    def __init__(
        self,
        network: nn.Module,
        scores: Callable[[Sequence[Example]], Tensor],
        training: list[Example],
        validation: list[Example],
        learning_rate: float,
    ) -> None:
        self.network, self.scores, self.learning_rate = network.eval(), scores, learning_rate
        self.training, self.validation = training, validation
        self.optimiser = torch.optim.RMSprop(network.parameters(), alpha=0.9)
        self.size = max(min(BATCH, BATCH_STEPS // max(map(_length, training + validation))), 1)
        self.epoch_steps = math.ceil(len(training) / self.size)
        self.waiting: list[list[Example]] = []  # the rest of this epoch's batches
        self.steps, self.stopped = 0, False
        self.lowest, self.best = self._validation_loss(), deepcopy(network.state_dict())

    def batch(self, rng: Generator) -> list[Example]:
        if not self.waiting:
            batches = list(self._batches([self.training[i] for i in rng.permutation(len(self.training))]))
            self.waiting = [batches[i] for i in rng.permutation(len(batches))]
        return self.waiting.pop()

    def learn(self, batch: Sequence[Example], done: float) -> None:
        """One step, when the share `done` of the epochs is over. Stopping leaves the weights that validated best."""
        self.network.train()
        self.optimiser.zero_grad()
        self._loss(batch).backward()  # type: ignore[no-untyped-call]
        self.network.eval()
        clip_grad_norm_(self.network.parameters(), LARGEST_GRADIENT)
        self.optimiser.param_groups[0]["lr"] = self.learning_rate / 2 ** (done * EPOCHS // HALVING_EPOCHS)
        self.optimiser.step()
        self.steps += 1
        if done >= 1 or self.steps % max(STRIP_EPOCHS * self.epoch_steps, LEAST_STRIP) == 0:
            self._validate(last=done >= 1)

    @torch.no_grad()
    def _validation_loss(self) -> float:
        return sum(self._loss(b).item() * len(b) for b in self._batches(self.validation)) / len(self.validation)

    def _validate(self, last: bool) -> None:
        loss = self._validation_loss()
        log.info("epoch %.1f: validation loss %.4f", self.steps / self.epoch_steps, loss)
        if loss < self.lowest:
            self.lowest, self.best = loss, deepcopy(self.network.state_dict())
        if last or 100 * (loss / self.lowest - 1) > GENERALISATION_LOSS:
            self.network.load_state_dict(self.best)
            self.stopped = True

    def _batches(self, examples: list[Example]) -> Iterator[list[Example]]:
        for first in range(0, len(examples), SORTED_BATCHES * self.size):
            group = sorted(examples[first : first + SORTED_BATCHES * self.size], key=_length)
            yield from (group[i : i + self.size] for i in range(0, len(group), self.size))

    def _loss(self, batch: Sequence[Example]) -> Tensor:
        """The cross-entropy of a whole assignment, on average."""
        labels = labels_of(batch)
        real = labels >= 0
        return binary_cross_entropy_with_logits(self.scores(batch)[real], labels[real], reduction="sum") / len(batch)


def labels_of(batch: Sequence[Example]) -> Tensor:
    """(variables, batch), with -1 past an example's last variable."""
    return pad_sequence([torch.from_numpy(example.label).float() for example in batch], padding_value=-1)


def _length(example: Example) -> int:
    return tokens.steps(example.problem)
