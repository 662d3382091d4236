import numpy as np

from app.memory import recollection
from app.memory.recollection import Recollection, Shelf
from model import families, pipeline
from model.bank import Bank
from solver.options import Options
from solver.stop import Stop


def test_namespaces_that_take_turns_are_sent_once_while_there_is_room(monkeypatch):
    problems = [families.paper(np.random.default_rng(seed), 5, 2) for seed in range(3)]
    fragments = [pipeline.answer(problem, Options(), None, None, Stop(60)).fragment() for problem in problems]
    monkeypatch.setattr(recollection, "SPARE_BYTES", 1.5 * fragments[0].size)
    shelf, held, sent = Shelf(), {}, []
    for turn in 0, 1, 0, 1, 2, 0:
        parcel = Recollection(None, Bank().seen(fragments[turn])).parcel(held)
        assert list(shelf.unpack(parcel)[0].fragments) == [fragments[turn].id]
        assert shelf.parts.keys() == held.keys()
        sent.append(len(parcel.parts))
    assert sent == [1, 1, 0, 0, 1, 1]
