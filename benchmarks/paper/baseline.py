"""The paper's sequence-to-sequence baseline. To train it again: python -m benchmarks.paper.baseline"""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
import typer
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn.functional import pad
from torch.nn.utils.rnn import pad_sequence

from model.checkpoint import weights_of
from model.packing import pack, unpack
from model.paper import tokens
from model.paper.course import PaperCourse, split
from model.paper.network import DROPOUT, EMBEDDING, HIDDEN, initialise, last_of, log_odds, mixed_precision
from model.paper.tutor import EPOCHS, Tutor, labels_of
from model.sampling import draw
from model.training.course import Example
from model.training.labels import labelled_data
from solver.problem import Bits, Problem

WEIGHTS = Path(__file__).with_name("baseline.safetensors")
START = 2  # what the decoder is given before the first variable, in place of a 0 or a 1


class Seq2Seq(nn.Module):
    """Reads the constraints and the costs as one sequence, then writes each variable after seeing the last."""

    def __init__(self) -> None:
        super().__init__()
        self.embedding, self.written = nn.Linear(tokens.FEATURES, EMBEDDING), nn.Embedding(START + 1, EMBEDDING)
        self.encoder, self.decoder = (nn.GRU(EMBEDDING, HIDDEN, num_layers=2, dropout=DROPOUT) for _ in range(2))
        self.output = nn.Sequential(nn.Dropout(DROPOUT), nn.Linear(HIDDEN, 2))
        initialise(self)

    def encode(self, problems: Sequence[Problem]) -> Tensor:
        """The decoder's first state: (2, B, HIDDEN)"""
        sequences = [torch.cat([tokens.constraints(problem), tokens.costs(problem)]) for problem in problems]
        outputs, _ = self.encoder(self.embedding(tokens.features(pad_sequence(sequences))))
        return last_of(outputs, sequences).repeat(2, 1, 1)

    def forward(self, examples: Sequence[Example]) -> Tensor:
        """The scores (T, B), with the decoder shown the labels."""
        previous = pad(labels_of(examples)[:-1].clamp(min=0).long(), (0, 0, 1, 0), value=START)
        with mixed_precision(self):
            hidden, _ = self.decoder(self.written(previous), self.encode([example.problem for example in examples]))
            return log_odds(self.output(hidden))

    def draw(self, state: Tensor, n: int, temperature: float, rng: Generator) -> Bits:
        """An assignment for each encoded problem: (2, B, HIDDEN) -> (B, n)"""
        written = [np.full(state.shape[1], START, np.int8)]
        for _ in range(n):
            hidden, state = self.decoder(self.written(torch.from_numpy(written[-1]).long()[None]), state)
            written.append(draw(log_odds(self.output(hidden[0])).numpy(), temperature, rng))
        return np.array(written[1:]).T


def trained() -> Seq2Seq:
    network = Seq2Seq().eval().requires_grad_(False)
    network.load_state_dict({name: torch.tensor(array) for name, array in unpack(WEIGHTS.read_bytes())[0].items()})
    return network


def main(labels: Path = Path("runs/labels")) -> None:
    """Train on the paper core's data, with its recipe."""
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    recipe = PaperCourse.shipped_recipe
    training, _, validation = split(labelled_data(PaperCourse, recipe, labels, lambda *_: None))
    torch.set_num_threads(1)
    torch.manual_seed(recipe.seed)
    network, rng = Seq2Seq(), np.random.default_rng(recipe.seed)
    tutor = Tutor(network, network, training, validation, recipe.learning_rate)
    while not tutor.stopped:
        tutor.learn(tutor.batch(rng), tutor.steps / (EPOCHS * tutor.epoch_steps))
    fields = {"seed": recipe.seed, "steps": tutor.steps, "validation_loss": tutor.lowest}
    WEIGHTS.write_bytes(pack(weights_of(network), fields))


if __name__ == "__main__":
    typer.run(main)
