"""The `ltmn` command and its arguments. `docs/cli.md` has the exit codes."""

import atexit
import gc
import os
import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Option

from app.errors import Refusal

# Threads come from the budget of CPUs alone, and no Python that we start may import from the user's folder.
ENVIRONMENT = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", "PYTHONSAFEPATH": "1"}
EXIT_CODES = "Exit codes: 0 optimal or feasible, 3 infeasible, 4 unknown, 2 bad input, 1 any other failure."

cli = typer.Typer(
    help="Solve 0-1 linear programs under a deadline, and remember them. Settings are LTMN_* environment variables.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
keys = typer.Typer(help="Create, list and revoke API keys.", no_args_is_help=True)
cli.add_typer(keys, name="keys")


@cli.command()
def serve(
    host: Annotated[str, Option(help="Any address but loopback needs API keys.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535)] = 8000,
) -> None:
    """Migrate the database, warm up, and serve."""
    from app.processes.forks import ForkServer

    forks = ForkServer()  # it warms up while this process imports the rest
    try:
        from app import server
        from app.settings import load_settings

        server.serve(load_settings(), host, port, forks)
    finally:
        forks.close()


@cli.command()
def worker() -> None:
    """Run jobs. On PostgreSQL the servers run none, and any number of workers share them."""
    from app.processes.forks import ForkServer

    with closing(ForkServer()) as forks:
        from app.jobs.worker import work
        from app.settings import load_settings

        work(load_settings(), forks)


@cli.command("compare", help="Solve a file, then give CBC the same time.", epilog=EXIT_CODES)
@cli.command("solve", help="Solve a file. Ctrl-C gives the best so far.", epilog=EXIT_CODES)
def solve(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="JSON, MPS, LP or OPB, gzipped or not.")],
    time_limit: Annotated[float | None, Option("--time-limit", "-t", help="Seconds; 1 unless the file says.")] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", dir_okay=False, writable=True, help="Write a MIPLIB solution file.")
    ] = None,
    start: Annotated[Path | None, Option(exists=True, dir_okay=False, help="Begin from a solution file.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print the reply of the HTTP route.")] = False,
    gap: Annotated[float | None, Option(help="Stop at this proved relative gap.")] = None,
    tolerance: Annotated[float | None, Option(help="Extra slack for rows that are not all integers.")] = None,
    explain: Annotated[bool | None, Option("--explain", help="If infeasible, name conflicting rows.")] = None,
    samples: Annotated[int | None, Option(help="How many assignments to find.")] = None,
    min_distance: Annotated[int | None, Option(help="In how many variables any two must differ.")] = None,
    model: Annotated[Literal["graph", "paper", "none"] | None, Option(help="The network that guides.")] = None,
    method: Annotated[Literal["search", "sample"] | None, Option(help="sample: the network's draws.")] = None,
    temperature: Annotated[float | None, Option(help="Of the network's draws.")] = None,
    seed: Annotated[int | None, Option(help="Random unless given.")] = None,
    work_limit: Annotated[int | None, Option(help="Counted work; with a seed, the answer repeats.")] = None,
    url: Annotated[str | None, Option(help="A server to solve on. Without it nothing is sent or stored.")] = None,
    key: Annotated[str | None, Option(help="With --url: the API key, in place of LTMN_API_KEY.")] = None,
    namespace: Annotated[str | None, Option(help="With --url: whose memory to use.")] = None,
    memory: Annotated[Literal["on", "read", "off"] | None, Option(help="With --url: how to use the memory.")] = None,
) -> None:
    from app.commands import solving

    if url is None and (needless := _given(key=key, namespace=namespace, memory=memory)):
        raise typer.BadParameter("it is for a server, so it needs --url", param_hint=f"--{next(iter(needless))}")
    if output and not output.exists() and not os.access(output.parent, os.W_OK):
        raise typer.BadParameter("its folder does not exist, or cannot be written to", param_hint="--output")
    if output and output.exists() and output.samefile(file):
        raise typer.BadParameter("it is the problem's own file", param_hint="--output")
    raise typer.Exit(solving.run(context.command.name == "compare", **_given(**context.params)))


@cli.command()
def train(
    model: Annotated[Literal["graph", "paper"], Option(help="The network to train.")] = "graph",
    folder: Annotated[Path, Option(file_okay=False, help="For labels, and for resuming.")] = Path("runs"),
    out: Annotated[Path | None, Option(dir_okay=False, help="Instead of over the shipped checkpoint.")] = None,
    seed: Annotated[int | None, Option(min=0, help="Instead of the recipe's.")] = None,
    problems: Annotated[int | None, Option(min=1, help="How many to label, instead of the recipe's.")] = None,
    steps: Annotated[int | None, Option(min=1, help="How many to train for, instead of the recipe's.")] = None,
) -> None:
    """Rebuild a shipped checkpoint. Run it again to resume."""
    from app.commands import training

    training.train(model, folder, out, _given(seed=seed, problems=problems, steps=steps))


@keys.command("create")
def create_key(tenant: Annotated[str, Option(help="Whose namespaces the key opens.")] = "default") -> None:
    """Print a new key, once. From the first key on, every request needs one."""
    from app.commands import keys

    keys.create(tenant)


@keys.command("list")
def list_keys() -> None:
    """List the keys by id. The keys themselves are not stored."""
    from app.commands import keys

    keys.show()


@keys.command("revoke")
def revoke_key(key: Annotated[str, typer.Argument(help="The key's id, or the key.")]) -> None:
    """Revoke a key, on every server."""
    from app.commands import keys

    keys.revoke(key)


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def main() -> None:
    os.environ.update(ENVIRONMENT)
    atexit.register(gc.freeze)  # collecting numba's and torch's objects at exit takes longer than a small solve
    try:
        cli(prog_name="ltmn")
    except (ValueError, OSError, Refusal) as error:
        from solver.problem import BadInput

        if not isinstance(error, BadInput | OSError | Refusal):
            raise
        print(f"ltmn: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, BadInput) else 1)
