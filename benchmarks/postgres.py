"""A real PostgreSQL server for benchmarks and tests, on a free port of this machine."""

import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg


def find_programs() -> Path | None:
    """The folder of `pg_ctl`, which Debian keeps off the path; None if there is none."""
    found = shutil.which("pg_ctl") or max(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None)
    return Path(found).resolve().parent if found else None


class Postgres:
    def __init__(self, programs: Path) -> None:
        self.programs = programs
        self.user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        self.folder = tempfile.mkdtemp(prefix="ltmn-postgres-")
        if self.user:
            shutil.chown(self.folder, self.user)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self._run("initdb", "--auth=trust", "--username=postgres", "--no-sync", "--encoding=UTF8", "--locale=C")
        self.running = False
        self.start()

    def start(self) -> None:
        if not self.running:
            options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c fsync=off -k {self.folder}"
            self._run("pg_ctl", "start", "--wait", "--log", f"{self.folder}/log", "-o", options)
            self.running = True

    def stop(self) -> None:
        """Without warning, as in a crash."""
        if self.running:
            self._run("pg_ctl", "stop", "--wait", "--mode=immediate")
            self.running = False

    def new_database(self) -> str:
        """The URL of an empty database."""
        self.start()
        name, server = f"test_{uuid.uuid4().hex}", f"postgresql://postgres@127.0.0.1:{self.port}"
        with psycopg.connect(server, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def remove(self) -> None:
        self.stop()
        shutil.rmtree(self.folder)

    def _run(self, program: str, *arguments: str) -> None:
        command = [str(self.programs / program), *arguments, "-D", self.folder]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)
