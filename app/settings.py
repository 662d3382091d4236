"""The service's settings, read from `LTMN_*` environment variables."""

import math
import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Literal

from platformdirs import user_data_path
from pydantic import Field, NonNegativeFloat, PositiveInt, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from app.parsing import RequestLimits
from solver.problem import BadInput


def usable_cpus() -> int:
    """The CPUs that this process may run on, or its container's quota if that is less."""
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # no control group, or a quota of "max"
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        cpus = min(cpus, math.ceil(quota / period))
    return cpus


class Settings(BaseSettings):
    """`docs/settings.md` describes each."""

    model_config = SettingsConfigDict(env_prefix="LTMN_", env_ignore_empty=True, frozen=True)

    database_url: str = Field(default=f"sqlite:///{user_data_path('ltmn') / 'ltmn.db'}", repr=False)
    api_key: SecretStr | None = None
    published_host: str | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    shutdown_seconds: NonNegativeFloat = 5

    cpus: PositiveInt = Field(default_factory=usable_cpus)
    solves_per_cpu: PositiveInt = 2
    queued_steps: PositiveInt = 256
    cached_bank_bytes: PositiveInt = 256 * 2**20

    max_variables: PositiveInt = RequestLimits.variables
    max_rows: PositiveInt = RequestLimits.rows
    max_nonzeros: PositiveInt = RequestLimits.nonzeros
    max_body_bytes: PositiveInt = RequestLimits.body_bytes
    max_samples: PositiveInt = RequestLimits.samples
    max_returned_values: PositiveInt = RequestLimits.returned_values
    max_batch_requests: PositiveInt = RequestLimits.batch_requests
    max_bytes_in_flight: PositiveInt = 2**30
    max_namespaces: PositiveInt = 10_000
    max_queued_jobs: PositiveInt = 1_000
    max_checkpoints: PositiveInt = 10

    keep_problems_days: NonNegativeFloat = 30
    keep_problems_bytes: PositiveInt = 2**30
    keep_jobs_days: NonNegativeFloat = 7

    jobs_at_once: PositiveInt = 2
    take_over_seconds: float = Field(default=8, ge=2)
    health_file: Path | None = None

    @cached_property
    def limits(self) -> RequestLimits:
        return RequestLimits(
            variables=self.max_variables,
            rows=self.max_rows,
            nonzeros=self.max_nonzeros,
            body_bytes=self.max_body_bytes,
            samples=self.max_samples,
            returned_values=self.max_returned_values,
            batch_requests=self.max_batch_requests,
        )


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        first = error.errors()[0]
        raise BadInput(f"LTMN_{str(first['loc'][0]).upper()}: {first['msg']}") from None
