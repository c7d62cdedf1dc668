import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest
import yaml

from genesift.cli import main
from genesift.compute import Local, open_compute
from genesift.errors import UserError
from tests.servers import free_port, running, wait_until
from tests.synthetic import planted, write_cohort

CONF = Path(__file__).parents[2] / "conf" / "compute"
QUIET = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


def settings(name, **changes):
    return yaml.safe_load((CONF / f"{name}.yaml").read_text()) | changes


@pytest.fixture
def slurm(tmp_path, monkeypatch):
    """An `sbatch` that keeps each script and runs it here, and knows no partition but `cpu`."""
    scripts = {
        "sbatch": f"""if [ "$1" = --test-only ]; then
                grep -q '^#SBATCH -p cpu$' && exit 0
                echo 'allocation failure: Invalid partition name specified' >&2; exit 1
            fi
            cp "$1" {tmp_path}/job.sh
            setsid bash {tmp_path}/job.sh >{tmp_path}/job.log 2>&1 </dev/null &
            echo "Submitted batch job $!"
        """,
        "scancel": f'echo "$1" >{tmp_path}/cancelled; kill -9 -- "-$1"',
    }
    for name, body in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/bash\n{body}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_local_is_the_default_file():
    with open_compute(**settings("local", jobs=3)) as compute:
        assert compute == Local(3)


@pytest.mark.parametrize(
    ("name", "key", "value"),
    [
        ("local", "jobs", 0),
        ("local", "jobs", "many"),
        ("dask", "address", None),
        ("dask", "address", "no port"),
        ("slurm", "workers", 0),
        ("slurm", "memory", 16),
        ("slurm", "walltime", "2 hours"),
        ("slurm", "queue", "cpu\necho hello"),
        ("slurm", "directives", "--gres=gpu:1"),
    ],
)
def test_bad_values_are_refused_before_anything_starts(name, key, value):
    with pytest.raises(UserError, match=f"compute.{key} must"):
        open_compute(**settings(name, **{key: value}))


def test_slurm_needs_sbatch(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UserError, match="sbatch"):
        open_compute(**settings("slurm"))


@pytest.mark.system
def test_an_unreachable_scheduler_is_named():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with (
            pytest.raises(UserError, match=f"No Dask scheduler answers at {address}"),
            open_compute("dask", address=address, timeout=0.5),
        ):
            pass


@pytest.fixture(scope="module")
def address():
    """A scheduler and two workers of two threads, started as a user would."""
    dask, port = (sys.executable, "-m", "dask"), free_port()
    address = f"tcp://127.0.0.1:{port}"
    worker = (*dask, "worker", address, "--nthreads", "2", "--no-nanny", *QUIET)
    with running(*dask, "scheduler", "--port", port, *QUIET, port=port), running(*worker), running(*worker):
        with open_compute("dask", address=address, timeout=60) as compute:
            compute.client.wait_for_workers(2, timeout=120)
        yield address


@pytest.fixture
def workers(address):
    with open_compute("dask", address=address, timeout=60) as compute:
        yield compute


@pytest.mark.system
def test_a_cohort_reaches_each_worker_once_and_leaves_with_the_client(address):
    cohort = planted()

    def visit(shared, task, threads):
        time.sleep(0.05)
        mark = vars(shared["cohort"]).setdefault("mark", os.urandom(8))
        return os.getpid(), mark, shared["cohort"].X.iloc[task, 0] * shared["factor"]

    with open_compute("dask", address=address, timeout=60) as compute:
        first = dict(compute.map(visit, {"cohort": cohort, "factor": 1}, range(20)))
        compute.client.amm.run_once()
        second = dict(compute.map(visit, {"cohort": cohort, "factor": 2}, range(20)))
    assert [second[task][2] for task in range(20)] == list(cohort.X.iloc[:20, 0] * 2)
    copies = {(pid, mark) for pid, mark, _ in [*first.values(), *second.values()]}
    assert len(copies) == len({pid for pid, _ in copies})

    with open_compute("dask", address=address, timeout=60) as compute:
        wait_until(lambda: not compute.client.who_has())


@pytest.mark.system
def test_tasks_never_use_more_threads_than_a_worker_has(workers):
    def threads_given(shared, task, threads):
        return threads

    assert {threads for _, threads in workers.map(threads_given, None, range(8))} == {1}
    assert list(workers.map(threads_given, None, [0])) == [(0, 2)]
    assert list(workers.map(threads_given, None, [])) == []


@pytest.mark.system
def test_a_users_mistake_arrives_as_one(workers):
    def refuse(shared, task, threads):
        raise UserError("too few samples")

    with pytest.raises(UserError, match="too few samples"):
        list(workers.map(refuse, None, [0]))


@pytest.mark.system
def test_a_killed_worker_changes_no_result(address, workers):
    def square(shared, task, threads):
        time.sleep(0.1)
        return shared * task**2

    spare = (sys.executable, "-m", "dask", "worker", address, "--nthreads", "2", "--no-nanny", *QUIET)
    with running(*spare) as victim:
        workers.client.wait_for_workers(3, timeout=120)
        found = []
        for outcome in workers.map(square, 3, range(40)):
            found.append(outcome)
            if len(found) == 10:
                victim.send_signal(signal.SIGKILL)
    assert sorted(found) == [(task, 3 * task**2) for task in range(40)]


@pytest.mark.system
def test_the_slurm_job_script_starts_a_worker_that_works(slurm):
    options = {"queue": "cpu", "account": "lab", "directives": ["--qos=short"], "prologue": ["export SITE=7"]}
    small = {"workers": 1, "cores": 2, "memory": "3GiB", "host": "127.0.0.1"}
    with open_compute(**settings("slurm", **small, **options)) as compute:
        seen = list(compute.map(lambda shared, task, threads: (os.environ["SITE"], shared, threads), 5, [0]))
    assert seen == [(0, ("7", 5, 2))]

    script = (slurm / "job.sh").read_text()
    directives = {line.removeprefix("#SBATCH ") for line in script.splitlines()}
    assert {"-p cpu", "-A lab", "--cpus-per-task=2", "--mem=3G", "-t 02:00:00", "--qos=short"} <= directives
    assert "tls://127.0.0.1:" in script
    assert subprocess.run(["bash", "-n", slurm / "job.sh"]).returncode == 0
    assert (slurm / "cancelled").exists()


@pytest.mark.system
def test_a_job_that_slurm_refuses_is_an_error(slurm):
    with (
        pytest.raises(UserError, match="Invalid partition"),
        open_compute(**settings("slurm", queue="gpu", host="127.0.0.1")),
    ):
        pass


@pytest.mark.system
@pytest.mark.parametrize(
    ("words", "table"),
    [
        (["n_genes=5"], "predictions.csv"),
        (["compare", "methods=[sift,anova]", "n_genes=5"], "anova/fold_genes.csv"),
        (
            ["sweep", "sweep.trials=3", "sweep.space.num=10..30", "method.num=20", "method.iterations=2"],
            "trials.csv",
        ),
    ],
)
def test_commands_give_the_same_results_on_a_cluster(address, words, table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "nowhere://")
    words = [*words, f"dataset.path={write_cohort(planted(effect=1.2), 'planted.csv')}", "biology=none"]
    assert main([*words, "out=here"]) == 0
    assert (
        main([*words, "out=there", "compute=dask", f"compute.address={address}", "compute.timeout=60"]) == 0
    )
    here, there = (
        pd.read_csv(tmp_path / out / table).filter(regex="^(?!runtime)") for out in ("here", "there")
    )
    pd.testing.assert_frame_equal(here, there)
