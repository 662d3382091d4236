"""The outcome of a request."""

from dataclasses import dataclass, field, replace

import numpy as np

from model.fragment import NOTHING, Fragment
from model.recall import Recalled
from model.signature import Signature
from solver.guide import Lessons
from solver.pool import Pool
from solver.problem import Floats, Singles


@dataclass(frozen=True, eq=False)
class Answer:
    """The pool has the status, the checked solutions, the bound and the trace. `Answer(pool)` is the best so far."""

    pool: Pool
    probabilities: Floats | None = None
    conflict: list[int] | None = None
    slots_read: int = 0
    repeat: bool = False
    lessons: Lessons = field(default_factory=Lessons)  # in the request's rows
    key: Singles = field(default_factory=NOTHING.copy)
    signature: Signature | None = None  # if it is known already

    @classmethod
    def after(cls, recalled: Recalled | None, pool: Pool, tactics: Lessons) -> "Answer":
        """An answer that so far knows only what the memory and the checkpoint said."""
        if recalled is None:
            return cls(pool, lessons=tactics)
        read, repeat, lessons = recalled.slots_read, bool(recalled.repeats), recalled.lessons(pool.problem.m)
        lessons = lessons if lessons.paid else replace(lessons, paid=tactics.paid, work=tactics.work)
        return cls(pool, slots_read=read, repeat=repeat, lessons=lessons, signature=recalled.signature)

    def fragment(self) -> Fragment:
        """What there is to remember. It needs no network, and need not be made before the reply leaves."""
        problem, prices = self.pool.problem, self.lessons.prices
        return Fragment(
            self.signature or Signature.of(problem),
            self.key,
            Fragment.pack_solutions([*(s.x for s in self.pool.solutions), *self.lessons.rivals], problem.n),
            float(self.pool.bound),
            NOTHING if prices is None else np.clip(prices, -1e30, 1e30).astype(np.float32),
            {name: float(share) for name, share in self.lessons.paid.items()},
            float(self.lessons.work),
            self.lessons.shape,
        )
