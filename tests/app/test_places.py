import asyncio

import pytest

from app.errors import Busy
from app.processes import places as module
from app.processes.places import Places


def patient():
    return 60


def test_a_place_goes_to_the_longest_waiter_that_may_take_it_and_is_never_lost(monkeypatch):
    monkeypatch.setattr(module, "SHORT_SOLVE_SECONDS", 60)

    async def crowd():
        places = Places(cpus=1, solves_per_cpu=1)
        common, for_small = await places.take("large", patient), await places.take("small", patient)
        large, gone, first, second = (
            asyncio.create_task(places.take(size, patient)) for size in ("large", "small", "small", "small")
        )
        await asyncio.sleep(0)
        places.give_back(for_small)
        gone.cancel()  # just after it was given the place
        assert await first == for_small
        places.give_back(common)
        assert await large == common
        assert not second.done()
        assert await places.take("brief", patient) not in (common, for_small)
        assert len(places) == 3

    asyncio.run(crowd())


def test_nobody_waits_behind_long_solves(monkeypatch):
    monkeypatch.setattr(module, "SHORT_SOLVE_SECONDS", 0)

    async def crowd():
        places = Places(cpus=1, solves_per_cpu=1)
        place = await places.take("large", patient)
        with pytest.raises(Busy):
            await places.take("large", patient)
        places.give_back(place)
        assert len(places) == 0

    asyncio.run(crowd())
