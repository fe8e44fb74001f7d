"""Files that stay open, and temporary copies that stay on disk, from one read to the next.

Each thread keeps its own, since GDAL's handles suit one thread of one process.
"""

import os
import shutil
import tempfile
import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

_MOST_OPEN = 32

_local = threading.local()


class Key(NamedTuple):
    location: str
    job: str
    """Tells one job's reading from the next: a VRT or a URL changes with no sign of it."""
    name: str


class _Copy:
    def __init__(self, name: str, open_it: Callable[[], Any]) -> None:
        folder = tempfile.mkdtemp(prefix="hexdb-")
        self.close = weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        self.path = Path(folder, name)
        with open_it() as stream, self.path.open("wb") as file:
            shutil.copyfileobj(stream, file)
            if getattr(stream, "length", None):  # what a web server promised and did not send
                raise OSError("the download was cut short")


def _state() -> Any:
    if getattr(_local, "process", None) != os.getpid():
        _local.process, _local.handles, _local.copies = os.getpid(), OrderedDict(), {}
    return _local


def kept_open(key: Key, open_it: Callable[[], Any]) -> Any:
    handles = _state().handles
    if key not in handles:
        _close_earlier(handles, key)
        handles[key] = open_it()
        if len(handles) > _MOST_OPEN:
            handles.popitem(last=False)[1].close()
    handles.move_to_end(key)
    return handles[key]


def kept_copy(key: Key, open_it: Callable[[], Any]) -> Path:
    """A temporary file, of the key's name, with the bytes of a stream."""
    copies = _state().copies
    if key not in copies:
        looked_at = copies.pop(key._replace(job=""), None)  # to tell which reader it needs
        _close_earlier(copies, key)
        copies[key] = looked_at or _Copy(key.name, open_it)
    return copies[key].path


def _close_earlier(kept: dict[Key, Any], key: Key) -> None:
    """While an earlier job's handle is open, libraries answer from what they cached then."""
    for other in [k for k in kept if k.location == key.location and k.job != key.job]:
        kept.pop(other).close()


def close_files(job: str | None = None, *, keeps_copies: bool = False) -> None:
    """Let go of this thread's files, or of one job's. Reading them again opens them again."""
    for kept in _state().handles, {} if keeps_copies else _state().copies:
        for key in [key for key in kept if job in (None, key.job)]:
            kept.pop(key).close()


@contextmanager
def closing_files() -> Iterator[None]:
    """Around a job: while a netCDF file is open, no program can write it."""
    try:
        yield
    finally:
        close_files()
