"""Users' arguments, checked and flattened; and answers, put back in their shape."""

import difflib
import math
import numbers
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hexdb.errors import InputError
from hexdb.grid.arrays import Bools, Floats, Ints, OneOrMany, distinct
from hexdb.grid.ids import SLOT_KINDS, SLOTS, Kind, slot_of
from hexdb.grid.lattice import Lattice

_MISSING = {"i": 0, "f": np.nan, "U": "", "O": None}


class Batch:
    """Scalars or arrays, broadcast together. `columns` leaves out the rows with missing values."""

    def __init__(self, columns: Sequence[NDArray[Any]], missing: Sequence[Bools]) -> None:
        try:
            self.shape = np.broadcast_shapes(*(column.shape for column in columns))
        except ValueError:
            shapes = " and ".join(str(column.shape) for column in columns)
            raise InputError(
                f"Arrays of shapes {shapes} do not pair up.", "Give arrays of one length."
            ) from None
        self.present = np.ones(self.shape, bool)
        for absent in missing:
            self.present &= ~absent
        kept = ... if self.present.all() else self.present  # a view costs less than a copy
        self.columns = [np.broadcast_to(column, self.shape)[kept].ravel() for column in columns]

    @classmethod
    def of_points(cls, x: Any, y: Any) -> "Batch":
        columns = [_floats(x), _floats(y)]
        return cls(columns, [np.isnan(column) for column in columns])

    @classmethod
    def of_ids(cls, lattice: Lattice, kind: Kind | None, *ids: Any) -> "Batch":
        columns = [integers(values) for values in ids]
        # Zero stands for a missing ID in an array; by itself it is a mistake.
        missing = [
            column == 0 if column.ndim or values is None else np.zeros((), bool)
            for column, values in zip(columns, ids, strict=True)
        ]
        batch = cls(columns, missing)
        for column in batch.columns:
            check_ids(lattice, kind, column)
        return batch

    def give(self, values: NDArray[Any]) -> OneOrMany:
        """One value a row. For scalars, a Python value or None."""
        if not self.shape:
            return values.tolist()[0] if len(values) else None
        if not self.present.all():
            full = np.full((self.present.size, *values.shape[1:]), _MISSING[values.dtype.kind])
            full = full.astype(values.dtype)
            full[self.present.ravel()] = values
            values = full
        return values.reshape(self.shape + values.shape[1:])

    def give_ids(self, table: Ints) -> OneOrMany:
        """Several IDs a row, padded with zeros. For scalars, a list."""
        return self.give(table) if self.shape else table[table != 0].tolist()

    def give_rows(self, rows: Any) -> OneOrMany:
        """A named tuple of tables, whose first holds IDs. For scalars, a list of such tuples."""
        if self.shape:
            return rows._make(self.give(table) for table in rows)
        columns = (table[rows[0] != 0].tolist() for table in rows)
        return list(map(rows._make, zip(*columns, strict=True)))


def integers(values: Any, what: str = "IDs") -> Ints:
    """Whole numbers, however they are held. None and NaN become 0."""
    if isinstance(values, Iterable) and not isinstance(values, Sequence):
        values = values if hasattr(values, "__array__") else list(values)
    array = np.asarray(values)
    if array.dtype.kind in "iu":
        return array.astype(np.int64, copy=False)
    if array.dtype.kind in "fO":
        floats = np.nan_to_num(_floats(array), posinf=0.5, neginf=0.5)
        if ((floats == np.floor(floats)) & (np.abs(floats) <= 2**53)).all():
            return floats.astype(np.int64)
    raise InputError(
        f"{what} are whole numbers below 2^53, and {values!r:.60} is not.", "Give integers."
    )


def id_set(lattice: Lattice, kind: Kind, ids: Any) -> Ints:
    """The distinct IDs of any collection, sorted."""
    found = distinct(integers(ids))
    check_ids(lattice, kind, found)
    return found


def check_ids(lattice: Lattice, kind: Kind | None, ids: Ints) -> None:
    nearest = lattice.nearest_id(ids)
    slots = SLOTS[kind] if kind else range(len(SLOT_KINDS))
    wrong = (nearest != ids) | (slot_of(ids) < slots.start) | (slot_of(ids) >= slots.stop)
    if not wrong.any():
        return
    given, near = ids[wrong][0], nearest[wrong][:1]
    found = SLOT_KINDS[slot_of(near)[0]]
    if given >> 59 == 1:
        hint = "It looks like an H3 index. Give its center to cell_at."
    elif kind and kind != found:
        related = getattr(lattice, f"{found}_{kind}s")(near)
        hint = f"The nearest {kind}s are {', '.join(map(str, distinct(related)))}."
    else:
        hint = f"The nearest that does is {near[0]}. Is it an ID from another grid?"
    if given == near[0]:
        raise InputError(f"ID {given} is {_a(found)}, not {_a(str(kind))}.", hint)
    raise InputError(f"ID {given} names no part of this grid.", hint)


def choice(name: str, value: Any, options: Sequence[str]) -> None:
    if value not in options:
        guess = difflib.get_close_matches(str(value).lower(), options, n=1)
        ask = f"Did you mean {guess[0]!r}? " if guess else ""
        raise InputError(
            f"There is no {name} {value!r}.", f"{ask}Use one of: {', '.join(options)}."
        )


def whole_number(name: str, value: Any, *, least: int | None = 1) -> int:
    if not _is_finite(value):
        raise InputError(f"The {name} cannot be {value!r}.", "Give a whole number.")
    nearest = round(value) if least is None else max(round(value), least)
    if nearest != value:
        raise InputError(f"The {name} cannot be {value}.", f"The nearest that works is {nearest}.")
    return int(nearest)


def positive(name: str, value: Any) -> float:
    if not _is_finite(value) or value <= 0:
        raise InputError(f"The {name} cannot be {value!r}.", "Give a number above 0.")
    return float(value)


def _is_finite(value: Any) -> bool:
    if isinstance(value, int):  # which may be too large for a float
        return not isinstance(value, bool) and abs(value) < 2**1023
    return isinstance(value, numbers.Real) and math.isfinite(value)


def _floats(values: Any) -> Floats:
    try:
        if np.ma.isMaskedArray(values):
            return np.ma.filled(values.astype(float), np.nan)
        return np.asarray(values, float)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{values!r:.60} is not a number.", "Give numbers, or arrays.") from None


def _a(noun: str) -> str:
    return f"an {noun}" if noun == "edge" else f"a {noun}"
