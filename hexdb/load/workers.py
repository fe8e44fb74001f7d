"""Where a load or an ingest works on its blocks: here, on local processes, or on Dask."""

import gc
import multiprocessing
import os
import pickle
import signal
import threading
import time
from collections.abc import Generator, Iterable
from concurrent.futures import BrokenExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any

from hexdb import compiled
from hexdb.errors import HexdbError, InputError
from hexdb.load.cluster import on_dask
from hexdb.load.tasks import Item, Result, Results, Task, keep_busy, keep_freed_memory, pickled
from hexdb.storage.session import Session, log, value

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
    includes_caller: bool = False
    """Whether this process is one of them. It has no imports to wait for."""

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
        return Workers(max(1, min(cpu_count(), room)), includes_caller=True)

    @property
    def index_threads(self) -> int:
        """Each sorts in the server's maintenance_work_mem."""
        return min(self.processes or 4, 4)

    def map(
        self, task: Task[Item, Result], items: Iterable[Item], count: int
    ) -> Generator[Result, None, None]:
        """The result for each of `count` items, in order. Closing the generator stops the work."""
        if self.scheduler is not None:
            return on_dask(task, items, self.scheduler)
        if (processes := min(self.processes or 1, count)) > 1:
            return _on_processes(task, items, processes, self.includes_caller)
        return _here(task, items)


def _here(task: Task[Any, Any], items: Iterable[Any]) -> Results:
    keep_freed_memory()
    with closing(task):
        yield from map(task, items)


def _on_processes(
    task: Task[Any, Any], items: Iterable[Any], processes: int, includes_caller: bool
) -> Results:
    """Unlike multiprocessing's, loky's workers do not run the caller's script again."""
    from loky import ProcessPoolExecutor

    try:
        if multiprocessing.current_process().daemon:  # as under Celery
            raise InputError("This process is a daemon, and so may start no others.")
        payload = pickled(task)
    except InputError as error:
        log.info("%s Working in one process.", error.message)
        yield from _here(task, items)
        return
    workers = processes - includes_caller
    pool = ProcessPoolExecutor(
        workers, initializer=_start_worker, initargs=(payload, os.getpid()), env=_WORKER_ENVIRONMENT
    )
    keep_freed_memory()
    try:
        with closing(task):
            submit = partial(pool.submit, _run)
            yield from keep_busy(submit, items, lambda: workers, task if includes_caller else None)
    except BrokenExecutor as error:
        raise HexdbError(
            "A worker process died, perhaps for want of memory. Nothing was changed.",
            "Try again with fewer: --workers (workers= in Python).",
        ) from error
    finally:
        pool.shutdown(kill_workers=True)


def _start_worker(payload: bytes, parent: int) -> None:
    global _task
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends its workers
    threading.Thread(target=_die_with, args=(parent,), daemon=True).start()
    keep_freed_memory()
    _task = pickle.loads(payload)
    gc.freeze()  # so that no collection goes through all the modules again


def _die_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _run(item: Any) -> Any:
    return _task(item)
