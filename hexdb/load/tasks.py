"""Work that other processes can be sent, and how they are kept busy with it."""

import math
import pickle
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any, Protocol, TypeVar

import cloudpickle
import numpy as np

from hexdb.errors import InputError

Item = TypeVar("Item", contravariant=True)
Result = TypeVar("Result", covariant=True)
Results = Generator[Any, None, None]

_ITEMS_AHEAD = 3
_MOST_UNREAD = 10  # times as many may be done and wait for a slow one before them
_RECOUNT_S = 5


class Task(Protocol[Item, Result]):
    """Work that any process can be sent."""

    def __call__(self, item: Item, /) -> Result: ...
    def close(self) -> None: ...


def keep_busy(
    submit: Callable[[Any], Any],
    items: Iterable[Any],
    count_workers: Callable[[], int],
    meanwhile: Callable[[Any], Any] | None = None,
) -> Iterator[Any]:
    """Submit only a few items ahead, so that memory does not grow with the map.

    With `meanwhile`, this process works on the next item when it would else wait.
    """
    waiting, running, unread = iter(items), set[Any](), deque[Any]()
    finished = SimpleQueue[Any]()
    room, counted_at = 0, -math.inf
    while True:
        if time.monotonic() - counted_at > _RECOUNT_S:
            room, counted_at = _ITEMS_AHEAD * count_workers(), time.monotonic()
        free = min(room - len(running), _MOST_UNREAD * room - len(unread))
        for future in map(submit, islice(waiting, max(free, 0))):
            running.add(future)
            unread.append(future)
            future.add_done_callback(finished.put)
        if not running:
            return
        if meanwhile and finished.empty() and len(unread) < _MOST_UNREAD * room:
            for item in islice(waiting, 1):
                future = Future[Any]()
                future.set_result(meanwhile(item))
                running.add(future)
                unread.append(future)
                finished.put(future)
        try:
            future = finished.get(timeout=_RECOUNT_S)
        except Empty:
            continue
        running.remove(future)
        if future.exception():
            future.result()
        while unread and unread[0] not in running:
            yield unread.popleft().result()


def pickled(task: Task[Any, Any]) -> bytes:
    try:
        return cloudpickle.dumps(task)
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(
            f"The source cannot be sent to other processes ({error}).",
            "Let it open its files, locks and connections when it is called.",
        ) from error


def keep_freed_memory() -> None:
    """Spare each block the page faults of its arrays, a fifth of its time.

    Once glibc has seen an allocation this large freed, it keeps twice as much for the next.
    """
    np.empty(30 << 20, np.uint8)
