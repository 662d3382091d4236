"""A real `ltmn serve` on a free port of this machine, for benchmarks and tests."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

# As the installed script does it, but from this checkout.
LTMN = [sys.executable, "-P", "-c", "from app.cli import main; main()"]
ROOT = Path(__file__).parent.parent


def environment(**settings: object) -> dict[str, str]:
    """Ours without its `LTMN_*` variables, and with `settings`. `cpus=1` stands for `LTMN_CPUS=1`."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("LTMN_")}
    given = {name if name.isupper() else f"LTMN_{name.upper()}": str(value) for name, value in settings.items()}
    return inherited | {"PYTHONPATH": str(ROOT)} | given


class Server:
    """It runs in `folder`, which has its log and, unless the settings name another, its database."""

    def __init__(self, folder: Path, host: str = "127.0.0.1", command: Sequence[str] = (), **settings: object) -> None:
        """With `command=["worker"]` it is a worker."""
        self.environment = environment(**{"database_url": f"sqlite:///{folder / 'ltmn.db'}", **settings})
        with tempfile.NamedTemporaryFile(dir=folder, suffix=".log", delete=False) as log:
            self.log = Path(log.name)
            command = [*LTMN, *(command or ["serve", "--host", host, "--port", "0"])]
            self.process = subprocess.Popen(command, cwd=folder, env=self.environment, stdout=log, stderr=log)

    def events(self) -> list[dict[str, Any]]:
        """The lines of its log so far."""
        lines = self.log.read_text().splitlines()
        return [json.loads(line) for line in lines if line.startswith("{") and line.endswith("}")]

    def wait(self) -> str:
        """Its URL, once it is ready."""
        while self.process.poll() is None:
            for event in self.events():
                if event["message"] == "ready":
                    return str(event.get("url", ""))
            time.sleep(0.02)
        raise RuntimeError(f"the server did not start:\n{self.log.read_text()}")

    def stop(self) -> int:
        """Shut it down gracefully, and give its exit code."""
        self.process.terminate()
        try:
            return self.process.wait(timeout=30)
        finally:
            self.process.kill()


@contextmanager
def running_server(**settings: Any) -> Iterator[str]:
    """The URL of a server with a scratch database."""
    with tempfile.TemporaryDirectory(prefix="ltmn-server-") as folder:
        server = Server(Path(folder), **settings)
        try:
            yield server.wait()
        finally:
            server.stop()
