"""What some processes use while something runs."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psutil


@dataclass
class Use:
    """Each memory is the peak of all the processes together."""

    resident: int = 0
    private: int = 0
    """Without shared memory and mapped files, and so without the server's buffers."""
    cpu_seconds: float = 0


@contextmanager
def watching(find: Callable[[], list[psutil.Process]], every_s: float = 0.2) -> Iterator[Use]:
    """Look at the processes that `find` gives, from time to time until the block ends."""
    use, is_over, seconds = Use(), threading.Event(), {}

    def look() -> None:
        resident = private = 0
        with suppress(psutil.NoSuchProcess):
            for process in find():
                with suppress(psutil.NoSuchProcess):
                    memory = process.memory_info()
                    resident += memory.rss
                    private += memory.rss - memory.shared
                    seconds[process.pid] = sum(process.cpu_times()[:2])
        use.resident, use.private = max(use.resident, resident), max(use.private, private)

    def watch() -> None:
        while not is_over.wait(every_s):
            look()

    look()
    before, watcher = sum(seconds.values()), threading.Thread(target=watch)
    watcher.start()
    try:
        yield use
    finally:
        is_over.set()
        watcher.join()
        look()
        use.cpu_seconds = sum(seconds.values()) - before


def family(process: psutil.Process) -> list[psutil.Process]:
    return [process, *process.children(recursive=True)]
