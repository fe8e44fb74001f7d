"""Warnings about files, of which a folder of tiles would otherwise give thousands."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from hexdb.errors import warn_user

_held: ContextVar[dict[object, dict[str, None]] | None] = ContextVar("held", default=None)


def warn(message: str) -> None:
    caller = sys._getframe(1)
    _tell(message, (caller.f_code, caller.f_lineno))


@contextmanager
def one_warning_of_each_kind() -> Iterator[None]:
    """Of the warnings that one line of code gives, pass on the first, and count the rest."""
    held: dict[object, dict[str, None]] = {}
    token = _held.set(held)
    try:
        yield
    finally:
        _held.reset(token)
    for kind, (first, *rest) in held.items():
        _tell(first + (f" The same goes for {len(rest):,} more." if rest else ""), kind)


def _tell(message: str, kind: object) -> None:
    if (held := _held.get()) is None:
        warn_user(message)
    else:
        held.setdefault(kind, {})[message] = None
