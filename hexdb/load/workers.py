"""Where the blocks of a load are written: in this process, on local processes, or on Dask."""

import math
import multiprocessing
import os
import pickle
import signal
import threading
import time
from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from itertools import islice
from numbers import Integral
from queue import Empty, SimpleQueue
from typing import Any

import cloudpickle

from hexdb.errors import HexdbError, InputError, import_extra
from hexdb.load.blocks import BlockWriter
from hexdb.storage.session import Session, log, value

Steps = Generator[None, None, None]
"""Yields once for each block written. Closing it stops the work."""

SCHEDULER_PATIENCE_S = 10
WORKER_PATIENCE_S = 300

_BLOCKS_AHEAD = 3
_RECOUNT_S = 5

# Every core has a process, so threads within one would only compete.
_WORKER_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}

_FREE_CONNECTIONS = """
SELECT current_setting('max_connections')::integer - sum(numbackends) FROM pg_stat_database
"""

_writer: BlockWriter  # in a local worker


@dataclass(frozen=True)
class Workers:
    """Who writes the blocks: so many local processes, or the workers of a Dask scheduler."""

    processes: int | None = None
    scheduler: Any = None

    def __post_init__(self) -> None:
        if self.processes is None:
            return
        if not isinstance(self.processes, Integral) or self.processes < 1:
            raise InputError(
                f"A load cannot have {self.processes!r} workers.",
                "Give 1 or more, or leave it out to use every core.",
            )
        if self.scheduler is not None:
            raise InputError(
                "With a scheduler, the cluster decides how many workers there are.",
                "Give --workers or --scheduler, not both.",
            )

    def fitted(self, session: Session, *, is_small: bool) -> "Workers":
        """Unless the user has chosen: every core, within half the server's free connections."""
        if self.processes or self.scheduler is not None:
            return self
        if is_small:
            return Workers(1)
        from loky import cpu_count

        return Workers(max(1, min(cpu_count(), value(session, _FREE_CONNECTIONS) // 2)))

    @property
    def index_threads(self) -> int:
        """Each sorts in the server's maintenance_work_mem."""
        return min(self.processes or 4, 4)

    def write(self, writer: BlockWriter, blocks: Collection[Any]) -> Steps:
        numbers = map(int, blocks)
        if self.scheduler is not None:
            return _write_on_dask(writer, numbers, self.scheduler)
        if (processes := min(self.processes or 1, len(blocks))) > 1:
            return _write_on_processes(writer, numbers, processes)
        return _write_here(writer, numbers)


def _write_here(writer: BlockWriter, blocks: Iterable[int]) -> Steps:
    with closing(writer):
        for block in blocks:
            writer.write(block)
            yield


def _write_on_processes(writer: BlockWriter, blocks: Iterable[int], workers: int) -> Steps:
    """Unlike multiprocessing's, loky's workers do not run the caller's script again."""
    from loky import ProcessPoolExecutor

    try:
        if multiprocessing.current_process().daemon:  # as under Celery
            raise InputError("This process is a daemon, and so may start no others.")
        payload = _pickle(writer)
    except InputError as error:
        log.info("%s Loading in one process.", error.message)
        yield from _write_here(writer, blocks)
        return
    pool = ProcessPoolExecutor(
        workers, initializer=_start_worker, initargs=(payload, os.getpid()), env=_WORKER_ENVIRONMENT
    )
    try:
        yield from _keep_busy(partial(pool.submit, _write), blocks, lambda: workers)
    except BrokenExecutor as error:
        raise HexdbError(
            "A worker process died, perhaps for want of memory. Nothing was changed.",
            "Try again with fewer: --workers (workers= in Python).",
        ) from error
    finally:
        pool.shutdown(kill_workers=True)


def _write_on_dask(writer: BlockWriter, blocks: Iterable[int], scheduler: Any) -> Steps:
    """`scheduler` is an address, or a Client. Dask gives a lost worker's blocks to the others."""
    distributed = import_extra("distributed", "dask")
    writers = _WriterPerThread(_pickle(writer))
    with ExitStack() as stack:
        client = scheduler
        if not isinstance(scheduler, distributed.Client):
            client = stack.enter_context(_dask_client(distributed, scheduler))
        # The result of a task, unlike scattered data, is made again if its holders die.
        shared = client.submit(_identity, writers, pure=False)
        stack.callback(shared.cancel)
        try:
            yield from _keep_busy(
                lambda block: client.submit(_WriterPerThread.write, shared, block, pure=False),
                blocks,
                partial(_count_threads, client),
            )
        except (distributed.KilledWorker, CancelledError, OSError) as error:
            raise HexdbError(
                "Dask gave the load up: it lost its scheduler, or a block kept killing workers.",
                "Nothing was changed. See the cluster's logs, and try again.",
            ) from error


def _keep_busy(
    submit: Callable[[int], Any], blocks: Iterable[int], count_workers: Callable[[], int]
) -> Iterator[None]:
    """Submit only a few blocks ahead, so that memory does not grow with the map."""
    waiting, running = iter(blocks), set[Any]()
    finished = SimpleQueue[Any]()
    room, counted_at = 0, -math.inf
    while True:
        if time.monotonic() - counted_at > _RECOUNT_S:
            room, counted_at = _BLOCKS_AHEAD * count_workers(), time.monotonic()
        for future in map(submit, islice(waiting, max(room - len(running), 0))):
            running.add(future)
            future.add_done_callback(finished.put)
        if not running:
            return
        try:
            future = finished.get(timeout=_RECOUNT_S)
        except Empty:
            continue
        running.remove(future)
        if future.exception():  # asking for every result would fetch it from its Dask worker
            future.result()
        yield


def _pickle(writer: BlockWriter) -> bytes:
    try:
        return cloudpickle.dumps(writer)
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(
            f"The elevation function cannot be sent to other processes ({error}).",
            "Let it open its files, locks and connections when it is called.",
        ) from error


def _start_worker(payload: bytes, parent: int) -> None:
    global _writer
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends its workers
    threading.Thread(target=_die_with, args=(parent,), daemon=True).start()
    _writer = pickle.loads(payload)


def _die_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _write(block: int) -> None:
    _writer.write(block)


class _WriterPerThread:
    """A Dask worker has threads, and GEOS crashes if they share a region's prepared geometry."""

    def __init__(self, payload: bytes) -> None:
        self._payload = payload
        self._local = threading.local()

    def __reduce__(self) -> tuple[type["_WriterPerThread"], tuple[bytes]]:
        return _WriterPerThread, (self._payload,)

    def write(self, block: int) -> None:
        if not hasattr(self._local, "writer"):
            self._local.writer = pickle.loads(self._payload)
        self._local.writer.write(block)


def _identity(writers: _WriterPerThread) -> _WriterPerThread:
    return writers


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
