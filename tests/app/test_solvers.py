import asyncio
from contextlib import closing

from app.processes.forks import ForkServer
from app.processes.session import Session
from app.processes.solvers import Solvers


def test_a_process_is_reused_only_after_a_good_end_and_tells_nothing_of_its_last_work():
    async def jobs(solvers):
        async with solvers.aside(reuse=True) as first:
            await first.call(Session.report, "another tenant's answer")
            assert first.progress
        try:
            async with solvers.aside(reuse=True) as second:
                assert (second.pid, second.progress) == (first.pid, None)
                raise InterruptedError
        except InterruptedError:
            assert not second.alive
        async with solvers.aside(reuse=True) as third:
            assert third.pid != first.pid

    async def main():
        with closing(Solvers(ForkServer(), cpus=1, solves_per_cpu=1)) as solvers:
            await jobs(solvers)

    asyncio.run(main())
