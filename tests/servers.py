"""Servers for the system tests, on 127.0.0.1."""

import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def answers(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)


@contextmanager
def running(*command, port=None, **options):
    """A process that ends with the block, children and all. With `port`, wait until it answers there."""
    with subprocess.Popen([str(word) for word in command], start_new_session=True, **options) as process:
        try:
            while port and not answers(port):
                assert process.poll() is None, f"{command} ended before it answered"
                time.sleep(0.1)
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
