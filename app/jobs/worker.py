"""`ltmn worker`: migrate, warm up, and run jobs until a signal, with no port."""

import asyncio
import signal

from app.jobs.jobs import Jobs
from app.logs import configure_logs, log
from app.processes.forks import ForkServer
from app.service import Service
from app.settings import Settings
from app.store.database import Database


def work(settings: Settings, forks: ForkServer) -> None:
    configure_logs(settings.log_level)
    database = Database(settings.database_url)
    database.migrate()
    service = Service(settings, database, forks)
    jobs = Jobs(service, works=True)
    forks.wait()
    asyncio.run(_until_a_signal(service, jobs))


async def _until_a_signal(service: Service, jobs: Jobs) -> None:
    signalled = asyncio.Event()
    for number in signal.SIGINT, signal.SIGTERM:
        asyncio.get_running_loop().add_signal_handler(number, signalled.set)
    async with service.running(), jobs.running():
        log.info("ready")
        await signalled.wait()
        log.info("shutting down")
