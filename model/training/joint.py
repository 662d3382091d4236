"""The paper's Algorithm 1: the controller and the network are trained in turns, each on what the other does."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from numpy.random import Generator

from model.bank import Bank, Core
from model.controller import Controller, observe
from model.training.course import Course
from model.training.dqn import Moment, QLearner


def train_jointly(
    core: Core, course: Course, controller: Controller, schedule: Iterable[float], rng: Generator
) -> None:
    """Take a step for each item of `schedule`, which is the share of training that is over."""
    empty = Bank(core, (None,) * course.recipe.slots)
    learner = QLearner(controller, course.recipe, rng)
    done = 0.0
    actions = play(course, learner, empty, lambda: done)
    for done in schedule:
        for _ in islice(actions, course.recipe.actions):
            pass
        learner.learn(done)
        course.learn(course.batch(rng), controller, done)
        if course.finished:
            return


def play(course: Course, learner: QLearner, empty: Bank, done: Callable[[], float]) -> Iterator[None]:
    """Act on one example at a time, episode after episode."""
    while True:
        bank, last = empty, None
        for example in course.episode(learner.rng, done()):
            fragment = course.fragment(example)
            now = Moment(*observe(bank.seen(fragment), fragment))
            if last:
                acted_on, before, taken = last
                learner.remember(before, taken, course.reward(acted_on, example, bank), now)
            action = learner.act(now.state, done())
            bank, last = now.bank.after(action, fragment), (example, now, action)
            yield
