"""Telling the user how far a load or an ingest has come."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeAlias, TypeVar

Progress: TypeAlias = Callable[[str, int, int], object]
"""Called with a stage ("write", "index" or "publish"), the steps done, and the steps in all."""

_LABELS = {"write": "Writing blocks", "index": "Indexing", "publish": "Publishing"}

T = TypeVar("T")


def counting(steps: Iterable[T], stage: str, total: int, progress: Progress) -> Iterator[T]:
    progress(stage, 0, total)
    for done, step in enumerate(steps, 1):
        yield step
        progress(stage, done, total)


@contextmanager
def reporting(progress: Progress | bool | None) -> Iterator[Progress]:
    """The caller's own function; or, for True, a bar that shows only on a terminal."""
    if callable(progress):
        yield progress
        return

    from rich.console import Console
    from rich.progress import Progress as Bar

    console = Console(stderr=True)
    if not (progress and console.is_terminal):
        yield lambda *_: None
        return
    with Bar(console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Preparing", total=None)

        def show(stage: str, done: int, total: int) -> None:
            if not done:
                bar.reset(task, description=_LABELS[stage], total=total)
            bar.update(task, completed=done)

        yield show
