import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from genesift.container import run_in_container
from genesift.errors import UserError
from tests.container.engine import IMAGE_ID
from tests.servers import running

IDLE = ["-c", "pass"]


def mounts(engine):
    listed = engine.created["HostConfig"]["Mounts"]
    return {mount["Target"]: (mount["Source"], mount["ReadOnly"]) for mount in listed}


def test_output_and_exit_status_come_back(engine, capfd):
    job = "import sys; print(sys.argv[1] * 50_000); print('progress', file=sys.stderr); sys.exit(2)"
    before = signal.getsignal(signal.SIGINT)
    assert run_in_container("cpu", ["-X", "utf8", "-c", job, "é 'x'"]) == 2
    assert tuple(capfd.readouterr()) == ("é 'x'" * 50_000 + "\n", "progress\n")
    assert engine.removed
    assert signal.getsignal(signal.SIGINT) is before


def test_paths_are_where_they_are_on_the_host(engine, tmp_path):
    Path("a:b, c.csv").touch()
    Path("link.csv").symlink_to("a:b, c.csv")
    inputs = [Path("a:b, c.csv"), Path("results/../link.csv"), Path("absent.csv"), Path("results")]
    run_in_container("cpu", IDLE, inputs=inputs, outputs=[Path("results"), tmp_path / "results"])

    data, results, cache = f"{tmp_path}/a:b, c.csv", f"{tmp_path}/results", os.environ["GENESIFT_CACHE"]
    assert mounts(engine) == {
        data: (data, True),
        f"{tmp_path}/link.csv": (data, True),
        results: (results, False),
        cache: (cache, False),
    }
    assert engine.created["WorkingDir"] == str(tmp_path)
    assert "DeviceRequests" not in engine.created["HostConfig"]


def test_the_job_learns_its_image_and_store_but_no_other_secret(engine, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_TOKEN", "for the store")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "for something else")
    run_in_container("cpu", IDLE)
    variables = dict(entry.split("=", 1) for entry in engine.created["Env"])
    assert engine.created["Image"] == variables["GENESIFT_IMAGE_ID"] == IMAGE_ID
    assert variables["GENESIFT_CACHE"] == os.environ["GENESIFT_CACHE"]
    assert variables["MLFLOW_TRACKING_TOKEN"] == "for the store"
    assert "AWS_SECRET_ACCESS_KEY" not in variables


@pytest.mark.parametrize(
    ("environment", "argument", "shares"),
    [
        ({"MLFLOW_TRACKING_URI": "http://127.0.0.1:5000"}, "seed=0", True),
        ({}, "compute.address=tcp://localhost:8786", True),
        ({"MLFLOW_TRACKING_URI": "https://runs.example.org", "no_proxy": "localhost"}, "seed=127", False),
    ],
)
def test_the_hosts_network_is_shared_only_to_reach_its_loopback(
    engine, monkeypatch, environment, argument, shares
):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    run_in_container("cpu", [*IDLE, argument])
    assert (engine.created["HostConfig"]["NetworkMode"] == "host") == shares


@pytest.mark.parametrize(
    ("feature", "user", "expected"),
    [
        ("apparmor", "1234:55", {"GroupAdd": ["55", "66"], "SecurityOpt": ["no-new-privileges"]}),
        ("rootless", "0:0", {"GroupAdd": None}),
        ("userns", "1234:55", {"UsernsMode": "host"}),
        ("selinux", "1234:55", {"SecurityOpt": ["no-new-privileges", "label=disable"]}),
    ],
)
def test_results_belong_to_the_user(engine, monkeypatch, feature, user, expected):
    for name, value in {"getuid": 1234, "getgid": 55, "getgroups": [55, 66]}.items():
        monkeypatch.setattr(os, name, lambda value=value: value)
    engine.security.append(f"name={feature}")
    run_in_container("cpu", IDLE)
    assert engine.created["User"] == user
    assert {key: engine.created["HostConfig"].get(key) for key in expected} == expected


def test_cuda_asks_for_the_gpus_and_keeps_its_kernels(engine):
    run_in_container("cuda", IDLE)
    [request] = engine.created["HostConfig"]["DeviceRequests"]
    assert (request["Count"], request["Capabilities"]) == (-1, [["gpu"]])
    [volume] = [mount for mount in engine.created["HostConfig"]["Mounts"] if mount["Type"] == "volume"]
    dockerfile = Path(__file__).parents[2] / "docker" / "Dockerfile"
    assert f"NUMBA_CACHE_DIR={volume['Target']} " in dockerfile.read_text()


def test_no_engine():
    with pytest.raises(UserError, match=r"No container engine answers \(.*No such file.*container=none"):
        run_in_container("cpu", IDLE)


def test_no_image(engine):
    engine.images.remove("genesift:cuda")
    with pytest.raises(UserError, match="make docker-cuda"):
        run_in_container("cuda", IDLE, outputs=[Path("results")])
    assert not Path("results").exists()


def test_no_gpu(engine):
    engine.refusal = 'could not select device driver "" with capabilities: [[gpu]]'
    with pytest.raises(UserError, match=r"(?s)could not select.*NVIDIA Container Toolkit"):
        run_in_container("cuda", IDLE)
    assert engine.removed


def test_running_out_of_memory_is_explained(engine, capfd):
    engine.out_of_memory = True
    assert run_in_container("cpu", ["-c", "import os; os.kill(os.getpid(), 9)"]) == 137
    assert "out of memory" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("sent", "reaction", "status"),
    [
        ([signal.SIGINT], "sys.exit(100 + number)", 102),
        ([signal.SIGTERM], "sys.exit(100 + number)", 115),
        ([signal.SIGHUP], "sys.exit(100 + number)", 115),
        ([signal.SIGINT, signal.SIGINT], "os.write(1, b'not yet\\n')", 137),
    ],
)
def test_signals_are_passed_on_and_a_second_one_kills(engine, sent, reaction, status):
    job = f"""
import os, signal, sys, time
for number in (signal.SIGINT, signal.SIGTERM):
    signal.signal(number, lambda number, _: {reaction})
os.write(1, b'ready\\n')
while True:
    time.sleep(0.05)
"""
    host = """
import signal, sys
from genesift.container import run_in_container
for number in (signal.SIGINT, signal.SIGHUP):  # A test run in the background ignores these.
    signal.signal(number, signal.SIG_DFL)
sys.exit(run_in_container('cpu', sys.argv[1:]))
"""
    with running(sys.executable, "-c", host, "-c", job, stdout=subprocess.PIPE) as process:
        for number in sent:
            assert process.stdout.readline()
            process.send_signal(number)
        assert process.wait() == status
    assert engine.removed
