"""Reaching a Dask cluster that is running, or starting one on Slurm."""

import logging
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from genesift.errors import Range, UserError, check_choice, import_extra

if TYPE_CHECKING:
    from genesift.compute.workers import Workers


@dataclass(frozen=True)
class RunningCluster:
    """The workers of the scheduler at `address`."""

    address: str | None = None
    timeout: float = 5

    def __post_init__(self) -> None:
        _check_text("address", self.address, r"(\w+://)?[^\s/]+:\d{1,5}", "tcp://127.0.0.1:8786")
        Range(0.1, whole=False).check("compute.timeout", self.timeout)

    @contextmanager
    def open(self) -> Iterator["Workers"]:
        distributed = import_extra("distributed", "dask")
        from genesift.compute.workers import Workers

        # A scheduler that goes away is one error of ours, not pages of Dask's.
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
        try:
            client = distributed.Client(self.address, timeout=self.timeout, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UserError(
                f"No Dask scheduler answers at {self.address} ({error}). "
                "Start one with `dask scheduler`, and give its address as compute.address."
            ) from error
        try:
            _check_installed(client)
            yield Workers(client)
        finally:
            client.close()


@dataclass(frozen=True)
class SlurmCluster:
    """A scheduler in this process, and a Slurm job for each worker."""

    workers: int = 4
    cores: int = 8
    memory: str = "16GiB"
    walltime: str = "02:00:00"
    queue: str | None = None
    account: str | None = None
    interface: str | None = None
    host: str | None = None
    directives: Sequence[str] = ()
    prologue: Sequence[str] = ()
    logs: str = "slurm-logs"
    tls: bool = True

    def __post_init__(self) -> None:
        for name in ("workers", "cores"):
            Range(1).check(f"compute.{name}", getattr(self, name))
        _check_text("memory", self.memory, r"[1-9][\d.]* ?[MGT]i?B?", "16GiB")
        _check_text("walltime", self.walltime, r"(\d+-)?\d+(:\d\d){0,2}", "02:00:00")
        _check_text("logs", self.logs, r"[\w./-]+", "slurm-logs (with no spaces)")
        check_choice("compute.tls", self.tls, (True, False))
        for name, example in {"queue": "cpu", "account": "lab", "interface": "ib0", "host": "login1"}.items():
            if getattr(self, name) is not None:
                _check_text(name, getattr(self, name), r"[\w.,:@-]+", example)
        for name in ("directives", "prologue"):
            lines = getattr(self, name)
            if isinstance(lines, str) or not isinstance(lines, Sequence):
                raise UserError(f"compute.{name} must be a list of lines, in square brackets; got {lines!r}.")
        if not shutil.which("sbatch"):
            raise UserError("compute=slurm needs Slurm's `sbatch` on PATH. Run genesift on a login node.")

    @contextmanager
    def open(self) -> Iterator["Workers"]:
        jobqueue = import_extra("dask_jobqueue", "dask")
        from genesift.compute.workers import Workers

        Path(self.logs).mkdir(parents=True, exist_ok=True)
        try:
            cluster = jobqueue.SLURMCluster(**self._options())
        except (RuntimeError, ValueError) as error:
            raise UserError(
                f"Cannot start Dask's scheduler: {error} Check compute.interface and compute.host."
            ) from error
        with cluster:
            _check_accepted(cluster.job_script())
            # Unlike `scale`, this replaces a job that runs out of time.
            cluster.adapt(minimum_jobs=self.workers, maximum_jobs=self.workers)
            with cluster.get_client() as client:
                yield Workers(client)

    def _options(self) -> dict[str, Any]:
        no_dashboard = "127.0.0.1:0"
        scheduler = {"dashboard": False, "dashboard_address": no_dashboard}
        return {
            "job_name": "genesift",
            "cores": self.cores,
            "processes": 1,
            "memory": self.memory,
            "walltime": self.walltime,
            "queue": self.queue,
            "account": self.account,
            "interface": self.interface,
            "python": shlex.quote(sys.executable),
            "job_extra_directives": list(self.directives),
            "job_script_prologue": ["export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1", *self.prologue],
            "worker_extra_args": ["--no-dashboard", "--dashboard-address", no_dashboard],
            "log_directory": self.logs,
            "shared_temp_directory": self.logs,
            "security": self.tls or None,
            "scheduler_options": scheduler | ({"host": self.host} if self.host else {}),
            "silence_logs": logging.ERROR,
        }


def _check_text(name: str, value: object, pattern: str, example: str) -> None:
    if not re.fullmatch(pattern, str(value)):
        raise UserError(f"compute.{name} must look like {example}; got {value!r}.")


def _check_installed(client: Any) -> None:
    """Another version on a worker could choose other genes."""
    ours = version("genesift")
    try:
        theirs = {client.run_on_scheduler(version, "genesift"), *client.run(version, "genesift").values()}
    except PackageNotFoundError:
        theirs = {"none"}
    if others := theirs - {ours}:
        raise UserError(
            f"Install genesift {ours} on the Dask scheduler and every worker; one has {min(others)}."
        )


def _check_accepted(script: str) -> None:
    """Dask only logs a job that Slurm refuses, and would wait for its worker for ever."""
    trial = subprocess.run(["sbatch", "--test-only"], input=script, capture_output=True, text=True)
    if trial.returncode:
        raise UserError(
            f"Slurm refuses the workers' job: {trial.stderr.strip()}\n"
            "Check compute.queue, compute.account, compute.cores, compute.memory and compute.walltime."
        )
