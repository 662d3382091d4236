from dataclasses import replace

import numpy as np
import pytest

from model import families
from model.bank import Action, Bank
from model.families.series import moved
from model.fragment import Fragment


@pytest.fixture
def fragments(fragment_of):
    rng = np.random.default_rng(0)
    problems = [families.knapsack(rng, 21, 2) for _ in range(7)]
    return [fragment_of(p, rng.integers(0, 2, p.n), key=np.full(3, k, np.float32)) for k, p in enumerate(problems)]


def filled(core, fragments):
    bank = Bank(core, (None,) * 4, pointer=3)
    for fragment in fragments[:4]:
        bank = bank.seen(fragment).after(Action.STORE_INC, fragment)
    return bank


def contents(bank):
    return [slot and int(slot.fragment.key[0]) for slot in bank.slots]


@pytest.mark.parametrize(
    ("action", "slots", "pointer"),
    [
        (Action.STORE, [0, 1, 2, 6], 3),
        (Action.STORE_INC, [6, 1, 2, 3], 0),
        (Action.STORE_DEC, [0, 1, 6, 3], 2),
        (Action.NO_OP, [0, 1, 2, 3], 3),
        (Action.DELETE, [0, 1, 2, None], 3),
    ],
)
def test_the_papers_actions_move_its_pointer_round_the_ring(fragments, action, slots, pointer):
    before = filled("paper", fragments)
    after = before.after(action, fragments[6])
    assert (contents(after), after.pointer, after.steps) == (slots, pointer, 5)
    assert after.actions[action] == before.actions[action] + 1
    assert contents(before) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("action", "slots", "pointer"),
    [
        (Action.STORE, [6, 1, 2, 3], 0),
        (Action.STORE_INC, [0, 6, 2, 3], 1),
        (Action.STORE_DEC, [0, 1, 2, 6], 3),
        (Action.NO_OP, [0, 1, 2, 3], 0),
        (Action.DELETE, [None, 1, 2, 3], 3),
    ],
)
def test_the_graph_cores_actions_go_by_the_order_of_use(fragments, action, slots, pointer):
    after = filled("graph", fragments).touched(0).after(action, fragments[6])
    assert (contents(after), after.pointer) == (slots, pointer)


def test_a_stored_fragment_takes_over_the_hits_of_the_slot_that_it_used(fragments):
    bank = filled("graph", fragments).touched(0).after(Action.STORE_INC, fragments[4])
    assert [slot.hits for slot in bank.slots] == [0, 1, 0, 0]
    assert [slot.hits for slot in bank.after(Action.STORE_INC, fragments[5]).slots] == [0, 1, 0, 0]


def test_marks_know_the_last_problems_again_though_their_costs_have_moved(fragment_of):
    rng, bank = np.random.default_rng(0), Bank(slots=(None,) * 4)
    problems = [families.knapsack(rng, 100, 2) for _ in range(50)]
    for problem in problems:
        bank = bank.after(Action.NO_OP, fragment_of(problem))
    bank = Bank.from_bytes(bank.to_bytes(), {})
    later = [fragment_of(moved(problem, rng)) for problem in problems]
    assert [bank.after(Action.STORE, f).slots[bank.ring[-1]].hits for f in later] == [0] * 18 + [1] * 32


def test_problems_without_costs_are_not_marked_alike_for_that(fragment_of):
    rng = np.random.default_rng(0)
    first, second = (fragment_of(replace(families.knapsack(rng, 100, 2), c=np.zeros(100))).signature for _ in range(2))
    assert first.is_among(first.mark)
    assert not second.is_among(first.mark)


def test_the_window_holds_the_last_five(fragments):
    bank = Bank()
    for fragment in fragments:
        bank = bank.seen(fragment)
    assert bank.window == tuple(fragments[2:])
    assert list(bank.fragments.values()) == fragments[:1:-1]


def test_a_bank_and_its_fragments_come_back_from_bytes(fragments):
    bank = filled("graph", fragments).touched(1).after(Action.DELETE, fragments[4]).seen(fragments[5])
    copies = {id_: Fragment.from_bytes(fragment.to_bytes()) for id_, fragment in bank.fragments.items()}
    copy = Bank.from_bytes(bank.to_bytes(), copies)
    assert (contents(copy), copy.ring, copy.actions) == (contents(bank), bank.ring, bank.actions)
    assert [f.id for f in copy.window] == [f.id for f in bank.window]
    for id_, fragment in bank.fragments.items():
        np.testing.assert_equal(vars(copies[id_].signature), vars(fragment.signature))
        np.testing.assert_equal(vars(replace(copies[id_], signature=None)), vars(replace(fragment, signature=None)))


def test_reencoding_changes_every_key_and_id_and_loses_no_slot(fragments):
    bank = filled("paper", fragments).seen(fragments[4])
    fresh = bank.reencoded(lambda fragment: fragment.key + 10)
    assert contents(fresh) == [10, 11, 12, 13]
    assert fresh.window[-1].key[0] == 14
    assert not fresh.fragments.keys() & bank.fragments.keys()
    assert np.array_equal(fresh.slots[2].fragment.solutions, fragments[2].solutions)
