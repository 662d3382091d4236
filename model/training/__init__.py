"""Training a checkpoint from generated problems."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch

from model.bank import Core
from model.checkpoint import Checkpoint, untrained_modules
from model.training.course import Recipe, course_for, recipe_for
from model.training.joint import train_jointly
from model.training.labels import Progress, labelled_data

__all__ = ["Progress", "Recipe", "recipe_for", "train"]

SAVE_STEPS = 100


def train(core: Core, folder: Path, recipe: Recipe | None = None, progress: Progress = lambda *_: None) -> Checkpoint:
    """Label and train. With the same folder and recipe again, it goes on from the labels and weights saved there."""
    recipe = recipe or recipe_for(core)
    data = labelled_data(course_for(core), recipe, folder / "labels", progress)
    saved = folder / f"{core}.unfinished.safetensors"
    modules, first = _resume(core, recipe, saved)

    def schedule() -> Iterator[float]:
        for step in range(first, recipe.steps):
            if step % SAVE_STEPS == 0:
                partial = saved.with_suffix(".part")
                partial.write_bytes(Checkpoint.of(core, modules, {**asdict(recipe), "step": step}).to_bytes())
                partial.replace(saved)
            yield step / recipe.steps
            progress("training", step + 1, recipe.steps)

    course = course_for(core)(modules.network, data, recipe)
    train_jointly(core, course, modules.controller, schedule(), np.random.default_rng([recipe.seed, first]))
    saved.unlink(missing_ok=True)
    return Checkpoint.of(core, modules, asdict(recipe))


def _resume(core: Core, recipe: Recipe, saved: Path) -> tuple[Any, int]:
    """The modules, and the step that they have reached. The optimisers and the replay memory start afresh."""
    torch.manual_seed(recipe.seed)
    if saved.exists():
        checkpoint = Checkpoint.from_bytes(saved.read_bytes())
        step = checkpoint.recipe.pop("step")
        if checkpoint.recipe == asdict(recipe):
            return checkpoint.modules(), step
    return untrained_modules(core), 0
