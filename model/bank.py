"""The long-term memory: a ring of slots, a pointer and a window. Every change makes a new bank."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Literal, NamedTuple

from model.fragment import Fragment
from model.signature import MARK_BYTES
from solver.problem import Singles

Core = Literal["graph", "paper"]

SLOTS = 64
WINDOW = 5
MARKS_A_SLOT = 8


class Action(StrEnum):
    STORE = "STORE"
    STORE_INC = "STORE-INC"
    STORE_DEC = "STORE-DEC"
    NO_OP = "NO-OP"
    DELETE = "DELETE"


# The place in `Bank.ring` of the slot that an action overwrites or empties.
TARGETS = {Action.STORE: -1, Action.STORE_INC: 0, Action.STORE_DEC: -2, Action.DELETE: -1}


class Slot(NamedTuple):
    fragment: Fragment
    written: int  # the step that stored it
    used: int  # the last step that stored it or had a use for it
    hits: int  # the uses of it and of the fragments that it took over from


@dataclass(frozen=True, eq=False)
class Bank:
    core: Core = "graph"
    slots: tuple[Slot | None, ...] = (None,) * SLOTS
    pointer: int = 0
    window: tuple[Fragment, ...] = ()  # the last few fragments, stored or not, oldest first
    actions: Mapping[Action, int] = field(default_factory=lambda: dict.fromkeys(Action, 0))
    marks: bytes = b""  # of the last problems that had no use for a slot, stored or not, oldest first

    @cached_property
    def steps(self) -> int:
        return sum(self.actions.values())

    @cached_property
    def fragments(self) -> dict[str, Fragment]:
        """Those in the window and in the slots, by id, newest first."""
        stored = sorted(filter(None, self.slots), key=lambda slot: -slot.written)
        return {f.id: f for f in (*reversed(self.window), *(slot.fragment for slot in stored))}

    @cached_property
    def ring(self) -> list[int]:
        """The slots' numbers, ending with the pointer's. The graph core's are in order of use, the empty ones first."""
        size = len(self.slots)
        ring = [(self.pointer + 1 + i) % size for i in range(size)]
        if self.core == "graph":
            ring.sort(key=lambda i: (slot.used, slot.written) if (slot := self.slots[i]) else (-1, -1))
        return ring

    @property
    def just_used(self) -> Slot | None:
        """The pointer's slot, if the request of this step had a use for it."""
        slot = self.slots[self.pointer]
        return slot if slot and slot.used == self.steps else None

    def seen(self, fragment: Fragment) -> "Bank":
        """Put a fragment in the window, where the next request can read it."""
        return replace(self, window=(*self.window, fragment)[-WINDOW:])

    def touched(self, number: int) -> "Bank":
        """Record that the request of this step had a use for a slot."""
        slot = self.slots[number]
        assert slot is not None
        return self._with({number: slot._replace(used=self.steps, hits=slot.hits + 1)}, number)

    def after(self, action: Action, fragment: Fragment) -> "Bank":
        """End a step with one of the five actions.

        A stored fragment takes over the hits of the slot just used. Without one, a like problem's mark counts as a hit.
        """
        changes: dict[int, Slot | None] = {}
        target = self.ring[TARGETS.get(action, -1)]
        if action is Action.DELETE:
            changes[target] = None
        elif action is not Action.NO_OP:
            if slot := self.just_used:
                hits, changes[self.pointer] = slot.hits, slot._replace(hits=0)
            else:
                hits = int(fragment.signature.is_among(self.marks))
            changes[target] = Slot(fragment, self.steps, self.steps, hits)
        bank = self._with(changes, target)
        mark = fragment.signature.mark if self.core == "graph" and not self.just_used else b""
        marks = (self.marks + mark)[-MARK_BYTES * MARKS_A_SLOT * len(self.slots) :]
        actions = {**self.actions, action: self.actions[action] + 1}
        return replace(bank, pointer=bank.ring[-1], actions=actions, marks=marks)

    def _with(self, changes: Mapping[int, Slot | None], pointer: int) -> "Bank":
        return replace(self, slots=tuple(changes.get(i, slot) for i, slot in enumerate(self.slots)), pointer=pointer)

    def reencoded(self, key_of: Callable[[Fragment], Singles]) -> "Bank":
        """The same memory under another checkpoint. Fragments without a key, as the graph core's are, stay."""
        fresh = {id_: f.with_key(key_of(f)) if len(f.key) else f for id_, f in self.fragments.items()}
        slots = tuple(slot and slot._replace(fragment=fresh[slot.fragment.id]) for slot in self.slots)
        return replace(self, slots=slots, window=tuple(fresh[f.id] for f in self.window))

    def to_bytes(self) -> bytes:
        """The layout alone, in which fragments appear by id: a line of JSON, and then the marks."""
        slots = [slot and (slot.fragment.id, *slot[1:]) for slot in self.slots]
        line = json.dumps([self.core, slots, self.pointer, [f.id for f in self.window], self.actions])
        return b"%b\n%b" % (line.encode(), self.marks)

    @classmethod
    def from_bytes(cls, data: bytes, fragments: Mapping[str, Fragment]) -> "Bank":
        line, _, marks = data.partition(b"\n")
        core, slots, pointer, window, actions = json.loads(line)
        return cls(
            core,
            tuple(slot and Slot(fragments[slot[0]], *slot[1:]) for slot in slots),
            pointer,
            tuple(fragments[id_] for id_ in window),
            {Action(name): count for name, count in actions.items()},
            marks,
        )
