"""Running a job inside the CPU or CUDA image. Nothing else in genesift knows Docker."""

import os
import re
import shutil
import signal
import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from docker.client import DockerClient
from docker.errors import APIError, DockerException, ImageNotFound
from docker.models.containers import Container
from docker.types import DeviceRequest, Mount
from requests import RequestException

from genesift.console import say
from genesift.errors import UserError, check_choice, first_cause
from genesift.files import cache_folder

KINDS = ("cpu", "cuda")

_KERNEL_CACHE = "/opt/genesift/prepared/numba"  # NUMBA_CACHE_DIR in docker/Dockerfile
_PASSED_ON = re.compile(
    r"MLFLOW_TRACKING_\w+|PG(HOST|PORT|USER|PASSWORD)|(?i:(http|https|no)_proxy)"
    r"|CUDA_VISIBLE_DEVICES|NO_COLOR|TZ|USER"
)
_THIS_HOST = re.compile(r"\blocalhost\b|\b127(\.\d+){3}\b|\[::1\]")


def run_in_container(
    kind: str,
    arguments: Sequence[str],
    *,
    inputs: Sequence[Path] = (),
    outputs: Sequence[Path] = (),
) -> int:
    """Run `genesift ARGUMENTS` in the image, relay its output and our signals, and give its exit status.

    The job has this working directory, and sees each path where it is here: `inputs` read-only, and the
    folders in `outputs`, which are made if need be, and the download cache as writable.
    """
    check_choice("container", kind, KINDS)
    if sys.platform == "win32":
        raise UserError("container= keeps this machine's paths, which takes Linux or macOS. Run it in WSL.")
    with _engine() as client:
        image_id = _image_id(client, kind)
        variables = _variables(image_id)
        options = {
            "command": list(arguments),
            "working_dir": str(Path.cwd()),
            "environment": variables,
            "mounts": _mounts(inputs, [*outputs, cache_folder()]),
            "network_mode": "host" if _needs_this_host(arguments, variables) else None,
            "labels": {"genesift": kind},
            **_identity(client.info().get("SecurityOptions") or []),
        }
        if kind == "cuda":
            _add_gpu(options, image_id)
        with _signals() as events:
            return _supervise(client.containers.create(image_id, **options), events)


@contextmanager
def _engine() -> Iterator[DockerClient]:
    try:
        client = DockerClient.from_env()
    except DockerException as error:
        raise UserError(
            f"No container engine answers ({first_cause(error)}). Start Docker and check that `docker info` "
            "works for you, or point DOCKER_HOST at Podman's socket. container=none needs no engine."
        ) from error
    try:
        with closing(client):
            yield client
    except APIError as error:
        about_gpu = re.search(r"gpu|nvidia", str(error.explanation), re.IGNORECASE)
        fix = "\ncontainer=cuda needs an NVIDIA GPU and the NVIDIA Container Toolkit." if about_gpu else ""
        raise UserError(f"The container engine refused the job: {error.explanation}{fix}") from error
    except RequestException as error:
        raise UserError(f"The container engine stopped answering ({first_cause(error)}).") from error


def _image_id(client: DockerClient, kind: str) -> str:
    name = os.environ.get("GENESIFT_IMAGE") or f"genesift:{kind}"
    try:
        return client.images.get(name).id
    except ImageNotFound as error:
        raise UserError(
            f"There is no image {name}. In the genesift checkout, run: make docker-{kind}"
        ) from error


def _variables(image_id: str) -> dict[str, str]:
    variables = {name: value for name, value in os.environ.items() if _PASSED_ON.fullmatch(name)}
    if sys.stdout.isatty() and sys.stderr.isatty():
        # A terminal inside would merge the two streams, so rich is told that there is one outside.
        variables |= {"TTY_COMPATIBLE": "1", "COLUMNS": str(shutil.get_terminal_size().columns)}
    return variables | {"GENESIFT_CACHE": _absolute(cache_folder()), "GENESIFT_IMAGE_ID": image_id}


def _needs_this_host(arguments: Sequence[str], variables: Mapping[str, str]) -> bool:
    """Whether a tracking server, scheduler or proxy is on the loopback, which a container has its own of."""
    addresses = [value for name, value in variables.items() if name.lower() != "no_proxy"]
    return any(_THIS_HOST.search(text) for text in (*arguments, *addresses))


def _mounts(inputs: Sequence[Path], outputs: Sequence[Path]) -> list[Mount]:
    """A missing input is left for the job to report."""
    for folder in outputs:
        try:
            Path(_absolute(folder)).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UserError(f"Cannot make the folder {folder}: {error.strerror}.") from error
    read_only = dict.fromkeys(map(_absolute, inputs), True) | dict.fromkeys(map(_absolute, outputs), False)
    return [
        Mount(place, str(Path(place).resolve()), "bind", read_only=read_only[place])
        for place in sorted(read_only)
        if Path(place).exists()
    ]


def _absolute(path: Path) -> str:
    """Without `..`, but with its links kept, since the job will ask for it by this name."""
    return os.path.normpath(Path(path).expanduser().absolute())


def _identity(security: list[str]) -> dict[str, Any]:
    """The options under which the job reads and writes files as this user."""
    features = {option.partition(",")[0].removeprefix("name=") for option in security}
    # Relabelling the user's folders for SELinux would outlast the job.
    options = {"security_opt": ["no-new-privileges", *(["label=disable"] if "selinux" in features else [])]}
    if "rootless" in features:
        return options | {"user": "0:0"}  # A rootless engine maps its root to the user who runs it.
    return options | {
        "user": f"{os.getuid()}:{os.getgid()}",
        "group_add": [str(group) for group in os.getgroups()],
        "userns_mode": "host" if "userns" in features else None,
    }


def _add_gpu(options: dict[str, Any], image_id: str) -> None:
    """GPU kernels are compiled for the card in hand, and kept in a volume that the image's cache seeds."""
    volume = f"genesift-kernels-{image_id.rpartition(':')[2][:12]}-{os.getuid()}"
    options["mounts"].append(Mount(_KERNEL_CACHE, volume))
    options["device_requests"] = [DeviceRequest(count=-1, capabilities=[["gpu"]])]


@contextmanager
def _signals() -> Iterator[SimpleQueue[int | None]]:
    """Queue the signals that would end this process, so that no container outlives it."""
    events: SimpleQueue[int | None] = SimpleQueue()
    before = {
        number: signal.signal(number, lambda number, _: events.put(number))
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
        if signal.getsignal(number) != signal.SIG_IGN
    }
    try:
        yield events
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _supervise(container: Container, events: SimpleQueue[int | None]) -> int:
    """The first signal is passed on, and a second kills the job."""
    with ThreadPoolExecutor(1) as relay:
        try:
            output = container.attach(stream=True, demux=True)
            container.start()
            status = relay.submit(_follow, container, output)
            status.add_done_callback(lambda _: events.put(None))
            for count, number in enumerate(iter(events.get, None)):
                # The job is process 1, which gets only the signals that it handles: these two.
                polite = "SIGINT" if number == signal.SIGINT else "SIGTERM"
                with suppress(APIError):  # The job may have just ended.
                    container.kill("SIGKILL" if count else polite)
            return status.result()
        finally:
            with suppress(RequestException):
                container.remove(force=True)


def _follow(container: Container, output: Any) -> int:
    for chunks in output:
        for stream, chunk in zip((sys.stdout, sys.stderr), chunks, strict=True):
            if chunk:
                stream.buffer.write(chunk)
                stream.buffer.flush()
    status = container.wait()["StatusCode"]
    container.reload()
    if container.attrs["State"].get("OOMKilled"):
        say("The job ran out of memory. Give the container engine more, or use container=none.")
    return status
