import os
import tempfile
import threading
from pathlib import Path

import pytest

from tests.container.engine import Engine


@pytest.fixture(autouse=True)
def socket_path(monkeypatch):
    """Where the only engine that a test can reach is. A socket's path must be short."""
    for name in list(os.environ):
        if name.startswith(("DOCKER_", "GENESIFT_IMAGE", "GENESIFT_ENGINE")) or name.lower().endswith(
            "proxy"
        ):
            monkeypatch.delenv(name)
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("DOCKER_CONFIG", folder)
        monkeypatch.setenv("DOCKER_HOST", f"unix://{folder}/engine")
        yield Path(folder) / "engine"


@pytest.fixture
def engine(socket_path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Engine(socket_path) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.stop_job()
        server.shutdown()
