"""`ltmn serve`: migrate, warm up, serve, and shut down without losing a reply or a lesson."""

import asyncio
import signal
import socket
import sys

import uvicorn

from app.access import is_loopback
from app.jobs.jobs import Jobs
from app.kernels import INSTANT, load_kernels
from app.logs import configure_logs, log
from app.main import create_app
from app.processes.forks import ForkServer
from app.service import Service
from app.settings import Settings
from app.store import keys
from app.store.database import Database
from model.checkpoint import ARCHITECTURES, shipped
from solver.problem import BadInput

KEEP_ALIVE_SECONDS = 75  # longer than clients and proxies keep an idle connection, so that they close it, not we
LAST_REPLY_SECONDS = 3  # from hurrying the solves to dropping the connections


class Server(uvicorn.Server):
    def __init__(self, service: Service) -> None:
        self._service = service
        self._jobs = Jobs(service, works=service.database.is_sqlite)
        config = uvicorn.Config(
            create_app(service, self._jobs),
            lifespan="on",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=round(service.settings.shutdown_seconds + LAST_REPLY_SECONDS),
        )
        super().__init__(config)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        for listener in sockets or ():
            host, port = listener.getsockname()[:2]
            log.info("ready", extra={"fields": {"url": f"http://{f'[{host}]' if ':' in host else host}:{port}"}})

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        log.info("shutting down")
        self._jobs.closing = True
        asyncio.get_running_loop().call_later(self._service.settings.shutdown_seconds, self._service.solvers.hurry)
        await super().shutdown(sockets)


def serve(settings: Settings, host: str, port: int, forks: ForkServer) -> None:
    configure_logs(settings.log_level)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # uvicorn passes the signal on when it has shut down
    listener = _bind(host, port)
    for core in ARCHITECTURES:
        shipped(core)  # a damaged one is told here, and not by a child
    database = Database(settings.database_url)
    database.migrate()
    _make_first_key(database, settings, settings.published_host or listener.getsockname()[0])
    log.info("loading the kernels; the first start compiles them, which takes about a minute")
    server = Server(Service(settings, database, forks))
    load_kernels(INSTANT)
    forks.wait()
    server.run([listener])


def _bind(host: str, port: int) -> socket.socket:
    """Take the port now, to fail early. Connections are refused until the server listens."""
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.socket(family, kind, protocol)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    except OSError as error:
        raise BadInput(f"cannot listen on {host}, port {port}: {error.strerror}") from None
    return listener


def _make_first_key(database: Database, settings: Settings, reachable_at: str) -> None:
    key = None
    with database.transaction() as connection:
        if settings.api_key:
            keys.create_key(connection, keys.DEFAULT_TENANT, settings.api_key.get_secret_value().strip())
        elif not is_loopback(reachable_at):
            key = keys.create_first_key(connection)
    if key:
        print(f"Other machines can reach this server, so it needs an API key. It is shown only once: {key}", flush=True)
