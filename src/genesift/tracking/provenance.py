"""What made a run: the code, its libraries, and the process."""

import getpass
import json
import os
import platform
import subprocess
import uuid
from contextlib import suppress
from functools import cache
from importlib.metadata import distribution, version
from pathlib import Path

import psutil

HOST_TAG = "genesift.host"
PROCESS_TAG = "genesift.process"
_PACKAGES = ("genesift", "numpy", "scipy", "pandas", "scikit-learn", "numba", "mlflow", "optuna")
_CLOCK_DRIFT_S = 60


@cache
def versions() -> dict[str, str]:
    """The versions of Python, genesift and the libraries that shape a result."""
    return {"python": platform.python_version(), **{name: version(name) for name in _PACKAGES}}


def provenance_tags() -> dict[str, str]:
    tags = {
        "mlflow.source.name": "genesift",
        "mlflow.source.git.commit": _git_commit(),
        "mlflow.user": _user(),
        "image_id": os.environ.get("GENESIFT_IMAGE_ID", ""),
        HOST_TAG: host_id(),
        PROCESS_TAG: f"{os.getpid()} {psutil.Process().create_time():.0f}",
        **{f"version.{name}": number for name, number in versions().items()},
    }
    return {name: value for name, value in tags.items() if value}


def host_id() -> str:
    """Names the table of process ids that this process sees. A container has its own."""
    namespace = Path("/proc/self/ns/pid")
    table = namespace.stat().st_ino if namespace.exists() else 0
    return uuid.uuid5(uuid.NAMESPACE_DNS, f"{table}.{platform.node()}").hex


def has_ended(process_tag: str) -> bool:
    """Whether the process of this host that wrote the tag is gone. Its id may since have been reused."""
    pid, started = map(int, process_tag.split())
    try:
        process = psutil.Process(pid)
        return process.status() == psutil.STATUS_ZOMBIE or process.create_time() > started + _CLOCK_DRIFT_S
    except psutil.Error as error:
        return isinstance(error, psutil.NoSuchProcess)


@cache
def _git_commit() -> str:
    """The commit of the checkout that genesift runs from, or of the git URL that it was installed from."""
    checkout = Path(__file__).parents[3]
    if (checkout / ".git").exists():
        with suppress(FileNotFoundError):
            command = ["git", "rev-parse", "HEAD"]
            return subprocess.run(command, cwd=checkout, capture_output=True, text=True).stdout.strip()
    origin = json.loads(distribution("genesift").read_text("direct_url.json") or "{}")
    return origin.get("vcs_info", {}).get("commit_id", "")


def _user() -> str:
    with suppress(KeyError, OSError):  # A container's user id may have no name.
        return getpass.getuser()
    return ""
