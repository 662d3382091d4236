"""The `ltmn` command. It exits with 2 for bad input, with 1 for any other failure, and otherwise with 0."""

import os
import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from app.errors import Refusal

# Threads come from the budget of CPUs alone, and no Python that we start may import from the user's folder.
ENVIRONMENT = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", "PYTHONSAFEPATH": "1"}

cli = typer.Typer(
    help="Solve 0-1 linear programs under a deadline, and remember them. Settings are LTMN_* environment variables.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
keys = typer.Typer(help="Create, list and revoke API keys.", no_args_is_help=True)
cli.add_typer(keys, name="keys")

File = Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="JSON, MPS, LP or OPB, gzipped or not.")]
TimeLimit = Annotated[float | None, typer.Option(help="Seconds of solving: 1, unless a JSON file says otherwise.")]
Gap = Annotated[float | None, typer.Option(help="Stop at this proved relative gap.")]
Tolerance = Annotated[float | None, typer.Option(help="Extra slack for rows that are not all integers.")]
Model = Annotated[Literal["graph", "paper", "none"] | None, typer.Option(help="The network that guides the search.")]
Seed = Annotated[int | None, typer.Option(help="Random unless given.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the reply of the HTTP route.")]


@cli.command()
def serve(
    host: Annotated[str, typer.Option(help="Any address but loopback needs API keys.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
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


@cli.command()
def solve(
    file: File,
    time_limit: TimeLimit = None,
    gap: Gap = None,
    tolerance: Tolerance = None,
    model: Model = None,
    seed: Seed = None,
    samples: Annotated[int | None, typer.Option(help="How many assignments to find.")] = None,
    min_distance: Annotated[int | None, typer.Option(help="In how many variables any two must differ.")] = None,
    work_limit: Annotated[int | None, typer.Option(help="Counted work; with a seed, the answer repeats.")] = None,
    method: Annotated[Literal["search", "sample"] | None, typer.Option(help="sample: the network's draws.")] = None,
    explain: Annotated[bool | None, typer.Option("--explain", help="If infeasible, name conflicting rows.")] = None,
    as_json: AsJson = False,
) -> None:
    """Solve a file, with no server and storing nothing."""
    from app.commands import solving

    options = _given(time_limit=time_limit, gap=gap, tolerance=tolerance, model=model, seed=seed)
    more = _given(samples=samples, min_distance=min_distance, work_limit=work_limit, method=method, explain=explain)
    solving.solve(file, options | more, as_json)


@cli.command()
def compare(
    file: File,
    time_limit: TimeLimit = None,
    tolerance: Tolerance = None,
    model: Model = None,
    seed: Seed = None,
    as_json: AsJson = False,
) -> None:
    """Solve a file, then give CBC the same time."""
    from app.commands import solving

    solving.compare(file, _given(time_limit=time_limit, tolerance=tolerance, model=model, seed=seed), as_json)


@cli.command()
def train(
    model: Annotated[Literal["graph", "paper"], typer.Option(help="The network to train.")] = "graph",
    folder: Annotated[Path, typer.Option(file_okay=False, help="For labels, and for resuming.")] = Path("runs"),
    out: Annotated[Path | None, typer.Option(dir_okay=False, help="Instead of over the shipped checkpoint.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="Instead of the recipe's.")] = None,
    problems: Annotated[int | None, typer.Option(min=1, help="How many to label, instead of the recipe's.")] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="How many to train for, instead of the recipe's.")] = None,
) -> None:
    """Rebuild a shipped checkpoint. Run it again to resume."""
    from app.commands import training

    training.train(model, folder, out, _given(seed=seed, problems=problems, steps=steps))


@keys.command("create")
def create_key(tenant: Annotated[str, typer.Option(help="Whose namespaces the key opens.")] = "default") -> None:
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
    try:
        cli(prog_name="ltmn")
    except (ValueError, OSError, Refusal) as error:
        from solver.problem import BadInput

        if not isinstance(error, BadInput | OSError | Refusal):
            raise
        print(f"ltmn: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, BadInput) else 1)
