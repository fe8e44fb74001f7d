"""Where a load or an ingest works on its blocks: here, on local processes, or on Dask."""

import math
import multiprocessing
import os
import pickle
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from itertools import islice
from numbers import Integral
from queue import Empty, SimpleQueue
from typing import Any, Protocol, TypeVar

import cloudpickle
import numpy as np

from hexdb import compiled
from hexdb.errors import HexdbError, InputError, import_extra
from hexdb.storage.session import Session, log, value

Item = TypeVar("Item", contravariant=True)
Result = TypeVar("Result", covariant=True)
Results = Generator[Any, None, None]


class Task(Protocol[Item, Result]):
    """Work that any process can be sent."""

    def __call__(self, item: Item, /) -> Result: ...
    def close(self) -> None: ...


SCHEDULER_PATIENCE_S = 10
WORKER_PATIENCE_S = 300

_BLOCKS_AHEAD = 3
_MOST_UNREAD = 10  # times as many may be done and wait for a slow one before them
_RECOUNT_S = 5

# Every core has a process, so threads within one would only compete.
_WORKER_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}

_FREE_CONNECTIONS = """
SELECT current_setting('max_connections')::integer - sum(numbackends) FROM pg_stat_database
"""

_task: Task[Any, Any]  # in a local worker


@dataclass(frozen=True)
class Workers:
    """Who does the work: so many local processes, or the workers of a Dask scheduler."""

    processes: int | None = None
    scheduler: Any = None

    def __post_init__(self) -> None:
        if self.processes is None:
            return
        if not isinstance(self.processes, Integral) or self.processes < 1:
            raise InputError(
                f"There cannot be {self.processes!r} workers.",
                "Give 1 or more, or leave it out to use every core.",
            )
        if self.scheduler is not None:
            raise InputError(
                "With a scheduler, the cluster decides how many workers there are.",
                "Give --workers or --scheduler, not both.",
            )

    def fitted(self, session: Session | None, *, is_small: bool) -> "Workers":
        """Unless the user has chosen: every core.

        Workers that connect to the session's server take at most half its free connections.
        """
        if not is_small and self.scheduler is None:
            compiled.build()
        if self.processes or self.scheduler is not None:
            return self
        if is_small:
            return Workers(1)
        from loky import cpu_count

        room = value(session, _FREE_CONNECTIONS) // 2 if session else cpu_count()
        return Workers(max(1, min(cpu_count(), room)))

    @property
    def index_threads(self) -> int:
        """Each sorts in the server's maintenance_work_mem."""
        return min(self.processes or 4, 4)

    def map(
        self, task: Task[Item, Result], items: Iterable[Item], count: int
    ) -> Generator[Result, None, None]:
        """The result for each of `count` items, in order. Closing the generator stops the work."""
        if self.scheduler is not None:
            return _on_dask(task, items, self.scheduler)
        if (processes := min(self.processes or 1, count)) > 1:
            return _on_processes(task, items, processes)
        return _here(task, items)


def _here(task: Task[Any, Any], items: Iterable[Any]) -> Results:
    _keep_freed_memory()
    with closing(task):
        yield from map(task, items)


def _on_processes(task: Task[Any, Any], items: Iterable[Any], workers: int) -> Results:
    """Unlike multiprocessing's, loky's workers do not run the caller's script again."""
    from loky import ProcessPoolExecutor

    try:
        if multiprocessing.current_process().daemon:  # as under Celery
            raise InputError("This process is a daemon, and so may start no others.")
        payload = _pickle(task)
    except InputError as error:
        log.info("%s Working in one process.", error.message)
        yield from _here(task, items)
        return
    pool = ProcessPoolExecutor(
        workers, initializer=_start_worker, initargs=(payload, os.getpid()), env=_WORKER_ENVIRONMENT
    )
    try:
        yield from _keep_busy(partial(pool.submit, _run), items, lambda: workers)
    except BrokenExecutor as error:
        raise HexdbError(
            "A worker process died, perhaps for want of memory. Nothing was changed.",
            "Try again with fewer: --workers (workers= in Python).",
        ) from error
    finally:
        pool.shutdown(kill_workers=True)


def _on_dask(task: Task[Any, Any], items: Iterable[Any], scheduler: Any) -> Results:
    """`scheduler` is an address, or a Client. Dask gives a lost worker's blocks to the others."""
    distributed = import_extra("distributed", "dask")
    tasks = _TaskPerThread(_pickle(task))
    with ExitStack() as stack:
        client = scheduler
        if not isinstance(scheduler, distributed.Client):
            client = stack.enter_context(_dask_client(distributed, scheduler))
        # The result of a task, unlike scattered data, is made again if its holders die.
        shared = client.submit(_identity, tasks, pure=False)
        stack.callback(shared.cancel)
        try:
            yield from _keep_busy(
                lambda item: client.submit(_TaskPerThread.run, shared, _Whole(item), pure=False),
                items,
                partial(_count_threads, client),
            )
        except (distributed.KilledWorker, CancelledError, OSError) as error:
            raise HexdbError(
                "Dask gave the work up: it lost its scheduler, or a block kept killing workers.",
                "Nothing was changed. See the cluster's logs, and try again.",
            ) from error


def _keep_busy(
    submit: Callable[[Any], Any], items: Iterable[Any], count_workers: Callable[[], int]
) -> Iterator[Any]:
    """Submit only a few items ahead, so that memory does not grow with the map."""
    waiting, running, unread = iter(items), set[Any](), deque[Any]()
    finished = SimpleQueue[Any]()
    room, counted_at = 0, -math.inf
    while True:
        if time.monotonic() - counted_at > _RECOUNT_S:
            room, counted_at = _BLOCKS_AHEAD * count_workers(), time.monotonic()
        free = min(room - len(running), _MOST_UNREAD * room - len(unread))
        for future in map(submit, islice(waiting, max(free, 0))):
            running.add(future)
            unread.append(future)
            future.add_done_callback(finished.put)
        if not running:
            return
        try:
            future = finished.get(timeout=_RECOUNT_S)
        except Empty:
            continue
        running.remove(future)
        if future.exception():
            future.result()
        while unread and unread[0] not in running:
            yield unread.popleft().result()


def _pickle(task: Task[Any, Any]) -> bytes:
    try:
        return cloudpickle.dumps(task)
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(
            f"The source cannot be sent to other processes ({error}).",
            "Let it open its files, locks and connections when it is called.",
        ) from error


def _start_worker(payload: bytes, parent: int) -> None:
    global _task
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends its workers
    threading.Thread(target=_die_with, args=(parent,), daemon=True).start()
    _keep_freed_memory()
    _task = pickle.loads(payload)


def _keep_freed_memory() -> None:
    """Spare each block the page faults of its arrays, a fifth of its time.

    Once glibc has seen an allocation this large freed, it keeps twice as much for the next.
    """
    np.empty(30 << 20, np.uint8)


def _die_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _run(item: Any) -> Any:
    return _task(item)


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
            _keep_freed_memory()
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
