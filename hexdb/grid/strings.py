"""Byte strings of varying width, laid end to end so that NumPy can move them all at once."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hexdb import compiled

Bytes: TypeAlias = NDArray[np.uint8]


class Strings(NamedTuple):
    """Values of varying width, laid end to end. A length of -1 is NULL."""

    buffer: Bytes
    lengths: NDArray[np.int64]


def pack(values: Sequence[bytes | None]) -> Strings:
    lengths = np.array([-1 if value is None else len(value) for value in values], dtype=np.int64)
    return Strings(np.frombuffer(b"".join(filter(None, values)), np.uint8), lengths)


def join_rows(columns: Sequence[Strings]) -> Strings:
    """Each row's strings, one after the other. None of them may be NULL."""
    if len(columns) == 1:
        return columns[0]
    totals = np.array([column.lengths for column in columns], np.int64).sum(axis=0)
    if compiled.is_ready():
        return Strings(compiled.join_rows(columns, totals), totals)
    lengths = np.column_stack([column.lengths for column in columns])
    numbers = np.arange(len(columns), dtype=np.uint8)
    owners = np.tile(numbers, len(lengths)).repeat(lengths.ravel())
    rows = np.empty(len(owners), np.uint8)
    for number, column in enumerate(columns):
        rows[owners == number] = column.buffer
    return Strings(rows, totals)
