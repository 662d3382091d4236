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
    done, session = 0.0, empty
    actions = play(course, learner, empty, lambda: done)
    for done in schedule:
        for _ in islice(actions, course.recipe.actions):
            pass
        learner.learn(done)

        batch, banks = course.batch(rng), []
        for example in batch:  # the memory is never cleared between them
            banks.append(session)
            fragment = course.fragment(example)
            session = controller.step(session.seen(fragment), fragment)
        course.learn(batch, banks, done)
        if course.finished:
            return


def play(course: Course, learner: QLearner, empty: Bank, done: Callable[[], float]) -> Iterator[None]:
    """Act on one example at a time, episode after episode. An action's reward is earned by the next example."""
    while True:
        bank, last = empty, None
        for example in course.episode(learner.rng, done()):
            reward = course.reward(example, bank)
            fragment = course.fragment(example)
            now = Moment(*observe(bank.seen(fragment), fragment))
            if last:
                learner.remember(*last, reward, now)
            action = learner.act(now.state, done())
            bank, last = now.bank.after(action, fragment), (now, action)
            yield
