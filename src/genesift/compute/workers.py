"""The parallel map on Dask workers.

Dask drops spare copies of data between maps, and loses scattered data with its last holder. So each worker
gets a parcel of its own the first time that it misses one, and no task depends on any other worker.
"""

import io
import math
import pickle
import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import cloudpickle
from distributed import Client, Future, KilledWorker, as_completed, get_worker

from genesift.compute.threads import R, S, T, serial_blas
from genesift.console import say
from genesift.data.cohort import Cohort
from genesift.errors import UserError

_worker_lock = threading.RLock()


class Workers:
    """The workers of a Dask client. `shared`, and any cohort within it, must not change between maps."""

    def __init__(self, client: Client) -> None:
        self.client = client
        self._names: dict[int, tuple[str, object]] = {}  # Holding the object keeps its id unique.
        self._packed: dict[str, bytes] = {}
        self._delivered: dict[str, Future] = {}

    def map(
        self, function: Callable[[S, T, int], R], shared: S, tasks: Sequence[T]
    ) -> Iterator[tuple[int, R]]:
        n_workers = len(self.client.nthreads())
        if not n_workers:
            say("Waiting for a Dask worker to join.")
        per_worker = math.ceil(len(tasks) / max(1, n_workers))
        positions: dict[Future, int] = {}

        def submit(position: int) -> Future:
            call = self._pack((function, shared, tasks[position]), shared)
            future = self.client.submit(_run, call, per_worker, key=f"genesift-{uuid.uuid4().hex}")
            positions[future] = position
            return future

        try:
            finished = as_completed(map(submit, range(len(tasks))), loop=self.client.loop)
            for future in finished:
                outcome = _outcome(future)
                position = positions.pop(future)
                future.release()
                if isinstance(outcome, _Request):
                    self._deliver(outcome)
                    finished.add(submit(position))
                else:
                    yield position, pickle.loads(outcome)
        finally:
            for future in positions:
                future.release()

    def _pack(self, content: object, shared: object) -> bytes:
        """Pickle, leaving names in place of `shared` and of cohorts."""

        def name_of(part: object) -> str | None:
            if part is content or not (part is shared or isinstance(part, Cohort)):
                return None
            if id(part) not in self._names:
                name = f"parcel-{uuid.uuid4().hex}"
                self._packed[name] = self._pack(part, part)
                self._names[id(part)] = name, part
            return self._names[id(part)][0]

        class Packer(cloudpickle.Pickler):
            persistent_id = staticmethod(name_of)

        stream = io.BytesIO()
        Packer(stream).dump(content)
        return stream.getvalue()

    def _deliver(self, request: "_Request") -> None:
        if request.key in self._delivered and self._delivered[request.key].status == "finished":
            return
        parcel = {request.key: _Parcel(self._packed[request.name])}
        with suppress(OSError, KeyError):  # The worker has died, and the task will go to another.
            self._delivered |= self.client.scatter(parcel, workers=[request.address], timeout=1)


@dataclass(frozen=True)
class _Request:
    """A worker's answer when it lacks a parcel."""

    name: str
    key: str
    address: str


class _Parcel:
    def __init__(self, packed: bytes) -> None:
        self._packed = packed

    def open(self) -> Any:
        if self._packed:
            self._content, self._packed = _Unpacker(io.BytesIO(self._packed)).load(), b""
        return self._content


class _NotHereError(Exception):
    pass


class _Unpacker(pickle.Unpickler):
    def persistent_load(self, name: str) -> Any:
        worker = get_worker()
        key = f"{name}-{worker.id}"
        if key not in worker.data:
            raise _NotHereError(_Request(name, key, worker.address))
        return worker.data[key].open()


def _run(call: bytes, per_worker: int) -> bytes | _Request:
    """On a worker. Where it has more threads than tasks, the tasks divide the threads between them."""
    cores = get_worker().state.nthreads
    threads = max(1, cores // per_worker)
    try:
        with _worker_lock:
            function, shared, task = _Unpacker(io.BytesIO(call)).load()
            turn = _turns(get_worker().id, cores // threads)
    except _NotHereError as missing:
        return missing.args[0]
    with turn, serial_blas():
        return cloudpickle.dumps(function(shared, task, threads))


@lru_cache
def _turns(worker: str, at_once: int) -> threading.Semaphore:
    return threading.Semaphore(at_once)


def _outcome(future: Future) -> bytes | _Request:
    try:
        return future.result()
    except KilledWorker as error:
        raise UserError(
            "Several Dask workers died on the same task, most likely for lack of memory. "
            "Give each worker more memory or fewer threads."
        ) from error
    except CancelledError as error:
        raise UserError(
            "The Dask scheduler has stopped or cancelled the work. Start it and run again."
        ) from error
