"""Running a task on the workers of a Dask scheduler."""

import pickle
import threading
from collections.abc import Iterable
from concurrent.futures import CancelledError
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any

from hexdb import compiled
from hexdb.errors import HexdbError, InputError, import_extra
from hexdb.load.tasks import Results, Task, keep_busy, keep_freed_memory, pickled
from hexdb.storage.session import log

SCHEDULER_PATIENCE_S = 10
WORKER_PATIENCE_S = 300


def on_dask(task: Task[Any, Any], items: Iterable[Any], scheduler: Any) -> Results:
    """`scheduler` is an address, or a Client. Dask gives a lost worker's blocks to the others."""
    distributed = import_extra("distributed", "dask")
    tasks = _TaskPerThread(pickled(task))
    with ExitStack() as stack:
        client = scheduler
        if not isinstance(scheduler, distributed.Client):
            client = stack.enter_context(_dask_client(distributed, scheduler))
        # The result of a task, unlike scattered data, is made again if its holders die.
        shared = client.submit(_identity, tasks, pure=False)
        stack.callback(shared.cancel)
        try:
            yield from keep_busy(
                lambda item: client.submit(_TaskPerThread.run, shared, _Whole(item), pure=False),
                items,
                partial(_count_threads, client),
            )
        except (distributed.KilledWorker, CancelledError, OSError) as error:
            raise HexdbError(
                "Dask gave the work up: it lost its scheduler, or a block kept killing workers.",
                "Nothing was changed. See the cluster's logs, and try again.",
            ) from error


class _TaskPerThread:
    """A Dask worker has threads, and GEOS crashes if they share a region's prepared geometry."""

    def __init__(self, payload: bytes) -> None:
        self._payload = payload
        self._local = threading.local()

    def __reduce__(self) -> tuple[type["_TaskPerThread"], tuple[bytes]]:
        return _TaskPerThread, (self._payload,)

    def run(self, whole: "_Whole") -> Any:
        if not hasattr(self._local, "task"):
            compiled.build()
            keep_freed_memory()
            self._local.task = pickle.loads(self._payload)
        return self._local.task(whole.item)


@dataclass
class _Whole:
    """Dask would look into a tuple or a list for tasks of its own."""

    item: Any


def _identity(tasks: _TaskPerThread) -> _TaskPerThread:
    return tasks


def _dask_client(distributed: Any, address: Any) -> Any:
    try:
        return distributed.Client(address, timeout=SCHEDULER_PATIENCE_S, set_as_default=False)
    except (OSError, TypeError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}.",
            "Give the address that 'dask scheduler' prints, such as tcp://host:8786.",
        ) from error


def _count_threads(client: Any) -> int:
    """Wait for a worker if there is none, as when a cluster is scaling up."""
    if not client.nthreads():
        log.info("Waiting for a Dask worker to join.")
        try:
            client.wait_for_workers(1, timeout=WORKER_PATIENCE_S)
        except TimeoutError as error:
            raise HexdbError(
                f"The Dask scheduler has had no worker for {WORKER_PATIENCE_S} s.",
                "Start some with 'dask worker ADDRESS', where hexdb is installed.",
            ) from error
    return max(sum(client.nthreads().values()), 1)
