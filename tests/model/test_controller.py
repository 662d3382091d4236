from dataclasses import replace

import numpy as np
import pytest
import torch

from model import families
from model.bank import Action, Bank
from model.checkpoint import shipped
from model.controller import Controller, observe
from model.families.series import moved
from model.recall import shortlist


def family(rng):
    return families.knapsack(rng, 100, 2)


@pytest.fixture(scope="module")
def flood(fragment_of):
    series = families.SERIES["flood"](family, np.random.default_rng(0))
    return [fragment_of(series.send(None)) for _ in range(700)]


def hits(fragments, choose, bank):
    count = 0
    for fragment in fragments:
        count += bool(shortlist(bank, fragment.signature)[0])
        bank, state = observe(bank.seen(fragment), fragment)
        bank = bank.after(choose(state), fragment)
    return count


def test_the_shipped_controller_keeps_more_of_a_flood_than_always_storing(flood):
    learnt = hits(flood, shipped("graph").controller.choose, Bank())
    assert learnt > 1.15 * hits(flood, lambda state: Action.STORE_INC, Bank())


def test_a_model_that_comes_back_after_it_has_left_the_bank_is_kept_the_second_time(flood, fragment_of):
    controller, rng = shipped("graph").controller, np.random.default_rng(1)
    model = family(rng)
    bank = controller.session(Bank(), flood[:200])[-1].after(Action.NO_OP, fragment_of(moved(model, rng)))
    bank = controller.session(bank, flood[200:400])[-1]
    assert not shortlist(bank, fragment_of(model).signature)[0]
    marked, unmarked = (
        controller.session(each, [fragment_of(moved(model, rng)), *flood[400:550]])[-1]
        for each in (bank, replace(bank, marks=b""))
    )
    assert shortlist(marked, fragment_of(model).signature)[0]
    assert not shortlist(unmarked, fragment_of(model).signature)[0]


def test_the_shipped_controller_admits_a_new_model_to_a_full_bank(flood, fragment_of):
    controller, bank, rng = shipped("graph").controller, Bank(), np.random.default_rng(1)
    for fragment in flood[:300]:
        bank = controller.step(bank.seen(fragment), fragment)
    model = family(rng)
    for fragment in [*(fragment_of(moved(model, rng)) for _ in range(3)), *flood[300:320]]:
        bank = controller.step(bank.seen(fragment), fragment)
    assert shortlist(bank, fragment_of(model).signature)[0]


def test_the_papers_controller_sees_the_slots_keys_then_the_windows_then_the_pointer(fragment_of):
    problem = family(np.random.default_rng(0))
    stored, new = (fragment_of(problem, key=np.full(128, k, np.float32)) for k in (1, 2))
    bank = Bank("paper").seen(stored).after(Action.STORE_INC, stored).seen(new)
    unchanged, state = observe(bank, new)
    assert unchanged is bank
    assert state[:, 0].tolist() == [0] * 63 + [1] + [0, 0, 0, 1, 2] + [0]
    assert state[-1, -1] == 2 / 64
    torch.manual_seed(0)
    assert Controller(128, 200).eval().step(bank, new).steps == 2
