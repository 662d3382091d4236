"""Fine-tuning a checkpoint on a namespace's own problems."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from statistics import fmean
from typing import Any

import numpy as np

from model.bank import Core
from model.checkpoint import Checkpoint
from model.pipeline import answer
from model.signature import digests
from model.training.comparison import Comparison, mean_draw, trial
from model.training.course import Example, course_for, recipe_for
from model.training.joint import train_jointly
from model.training.labels import Progress, label
from solver.guide import Lessons
from solver.options import Options
from solver.problem import BadInput, Bits, Problem
from solver.stop import Stop

Solved = tuple[Problem, Bits | None]  # with the answer that it got, if any
Turn = tuple[Problem, Bits | None, Stop]
Labeller = Callable[[Problem, Bits | None, float, Stop], Bits | None]

MIN_PROBLEMS, MAX_PROBLEMS = 20, 2000
HELD_OUT, MAX_HELD_OUT = 0.2, 100
LABELLED_BY, TRAINED_BY, TRIED_BY, REHEARSED_BY, COMPARED_BY = 0.25, 0.55, 0.58, 0.68, 0.97  # shares of the time limit
LABEL_SECONDS = 0.1, 30.0  # the least and the most for one problem
STEPS_PER_PROBLEM = 20  # after which more time would only overfit
TRIED = 8  # training problems on which fine-tuned weights must not draw worse than the old ones
REHEARSALS, REHEARSAL_SECONDS = 24, 2.0  # at most; one thread then does the work of a request's two in a second
RUN = 4  # problems in a row that make a series
CONTROLLER_RATE = 0.5  # as a share of the shipped recipe's


class TooFewProblems(BadInput):
    pass


@dataclass(frozen=True)
class Retrained:
    candidate: Checkpoint
    trained_on: int
    comparison: Comparison

    @property
    def promoted(self) -> bool:
        return self.comparison.favours_candidate

    def report(self) -> dict[str, Any]:
        return {"promoted": self.promoted, "trained_on": self.trained_on, "held_out": asdict(self.comparison)}


def usable(solved: Sequence[Solved], core: Core) -> list[Solved]:
    """The newest distinct problems that the core can train on, oldest first."""
    distinct = {digests(problem)[0]: (problem, x) for problem, x in solved if course_for(core).fits(problem)}
    if len(distinct) < MIN_PROBLEMS:
        raise TooFewProblems(
            f"retraining needs {MIN_PROBLEMS} different problems of a size that the {core} model can learn from, "
            f"and there are {len(distinct)}"
        )
    return list(distinct.values())[-MAX_PROBLEMS:]


def retrain(
    solved: Sequence[Solved],
    active: Checkpoint,
    stop: Stop,
    progress: Progress = lambda *_: None,
    seed: int = 0,
    labeller: Labeller = label,
) -> Retrained | None:
    """Label, fine-tune, rehearse, and judge on the newest problems, all within `stop`. None if it is cancelled."""
    problems = usable(solved, active.core)
    held = min(max(round(HELD_OUT * len(problems)), MIN_PROBLEMS // 2), MAX_HELD_OUT)
    affordable = int(min(LABELLED_BY * stop.time_limit / LABEL_SECONDS[0], MAX_PROBLEMS)) + 1
    training, newest = problems[:-held][-affordable:], problems[-held:]

    examples = []
    for problem, x, turn in _turns(training, LABELLED_BY, stop, progress, "labelling"):
        if (better := labeller(problem, x, turn.time_limit / 4, turn)) is not None:
            examples.append(Example(problem, better))

    candidate = _fine_tuned(active, examples, stop, progress, seed)
    if _draws_worse(candidate, active, _turns(training[-TRIED:], TRIED_BY, stop)):
        candidate = replace(candidate, weights=active.weights, recipe=candidate.recipe | {"steps": 0})
    candidate = replace(candidate, tactics=_tactics(candidate, _turns(training[-REHEARSALS:], REHEARSED_BY, stop)))

    turns = _turns(newest, COMPARED_BY, stop, progress, "comparing")
    trials = [trial(problem, candidate, active, seed + k, turn) for k, (problem, _, turn) in enumerate(turns)]
    return None if stop.cancelled() else Retrained(candidate, len(examples), Comparison.of(trials))


def _turns(
    solved: list[Solved], until: float, stop: Stop, progress: Progress = lambda *_: None, stage: str = ""
) -> Iterator[Turn]:
    """Each problem with a stop, which gives it an equal part of what is left of the stage's time."""
    for done, (problem, x) in enumerate(solved):
        if stop.cancelled():
            return
        progress(stage, done, len(solved))
        seconds = (until * stop.time_limit - stop.elapsed) / (len(solved) - done)
        yield problem, x, Stop(float(np.clip(seconds, 0, LABEL_SECONDS[1])), cancelled=stop.cancelled)


def _draws_worse(candidate: Checkpoint, active: Checkpoint, turns: Iterable[Turn]) -> bool:
    draws = [[mean_draw(p, each, 0, turn.time_limit / 2) for each in (candidate, active)] for p, _, turn in turns]
    return sum((own > old) - (own < old) for own, old in draws) > 0


def _tactics(candidate: Checkpoint, turns: Iterable[Turn]) -> Lessons:
    """The searchers that pay. No solve learns from another, or a searcher that pays late would never get its turn."""
    learnt = []
    for number, (problem, _, turn) in enumerate(turns):
        stop = replace(turn, time_limit=min(max(turn.time_limit, 1e-3), REHEARSAL_SECONDS))
        with suppress(BadInput):  # too long for the paper core to read in the time
            learnt.append(
                answer(problem, Options(model=candidate.core, seed=number), candidate.network, None, stop).lessons
            )
    names = sorted({name for lessons in learnt for name in lessons.paid})
    paid = {name: round(fmean(lessons.paid.get(name, 0) for lessons in learnt), 3) for name in names}
    return Lessons(paid=paid, work=max((lessons.work for lessons in learnt), default=0))


def _fine_tuned(active: Checkpoint, examples: list[Example], stop: Stop, progress: Progress, seed: int) -> Checkpoint:
    base = recipe_for(active.core)
    recipe = replace(
        base,
        seed=seed,
        problems=len(examples),
        steps=STEPS_PER_PROBLEM * len(examples),
        learning_rate=course_for(active.core).retraining_rate * base.learning_rate,
        controller_rate=CONTROLLER_RATE * base.controller_rate,
        actions=1,
    )
    training = Stop(max(TRAINED_BY * stop.time_limit - stop.elapsed, 1e-9), cancelled=stop.cancelled)
    steps = 0

    def schedule() -> Iterator[float]:
        nonlocal steps
        while steps < recipe.steps and not training():
            done = min(max(steps / recipe.steps, training.elapsed / training.time_limit), 1.0)
            progress("training", int(100 * done), 100)
            yield done
            steps += 1

    modules: Any = active.modules()
    if examples:
        runs = [examples[first : first + RUN] for first in range(0, len(examples), RUN)]
        course = course_for(active.core)(modules.network, runs, recipe)
        course.retraining = True
        train_jointly(active.core, course, modules.controller, schedule(), np.random.default_rng(seed))
    return Checkpoint.of(
        active.core, modules, {"from": active.id, "seed": seed, "problems": len(examples), "steps": steps}
    )
