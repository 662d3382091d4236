"""`ltmn train`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TaskID

from model import training
from model.bank import Core
from model.checkpoint import shipped_path


def train(core: Core, folder: Path, out: Path | None, changes: dict[str, Any]) -> None:
    out = out or shipped_path(core)
    out.parent.mkdir(parents=True, exist_ok=True)
    stages: dict[str, TaskID] = {}
    with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=Console(stderr=True)) as bars:

        def show(stage: str, done: int, total: int) -> None:
            if stage not in stages:
                stages[stage] = bars.add_task(stage)
            bars.update(stages[stage], completed=done, total=total)
            if not bars.console.is_terminal and done % max(1, total // 20) == 0:  # a log gets lines, not bars
                bars.console.print(f"{stage}: {done} of {total}")

        checkpoint = training.train(core, folder, replace(training.recipe_for(core), **changes), show)
    out.write_bytes(checkpoint.to_bytes())
    print(f"wrote {checkpoint.id} to {out}")
