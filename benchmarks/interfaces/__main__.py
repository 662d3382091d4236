"""What each interface adds to the work beneath it: python -m benchmarks.interfaces [PART ...]"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import httpx

from app.kernels import load_kernels
from benchmarks.interfaces.adapters import adapters_table
from benchmarks.interfaces.commands import commands_table, starts_table
from benchmarks.interfaces.features import Features
from benchmarks.interfaces.page import page_table
from benchmarks.interfaces.storage import storage_table
from benchmarks.server import running_server
from ltmn_client import Client

PARTS = "features", "storage", "adapters", "page", "commands", "starts"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; all unless given")
    parts = parser.parse_args().parts or PARTS
    load_kernels()
    with tempfile.TemporaryDirectory() as name:
        folder, database_url = Path(name), f"sqlite:///{name}/ltmn.db"
        with (
            running_server(database_url=database_url) as url,
            httpx.Client(base_url=url, timeout=None) as http,
            Client(url, key="") as client,
        ):
            tables: dict[str, Callable[[], str]] = {
                "features": Features(http, client, folder).table,
                "storage": lambda: storage_table(client, database_url),
                "adapters": lambda: adapters_table(client, url, folder),
                "page": lambda: page_table(url, folder),
                "commands": lambda: commands_table(url, folder),
                "starts": lambda: starts_table(folder),
            }
            for part in parts:
                print(f"## {part}\n\n{tables[part]()}\n", flush=True)


if __name__ == "__main__":
    main()
