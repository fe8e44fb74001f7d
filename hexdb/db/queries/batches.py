"""Calling an SQL function on one ID or point, or on arrays of them in one query."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from hexdb.db.queries.base import MapBase
from hexdb.grid.arguments import Batch
from hexdb.grid.arrays import Ints, OneOrMany, padded
from hexdb.grid.ids import Kind

Integer: TypeAlias = int | np.integer[Any] | None
Integers: TypeAlias = ArrayLike | OneOrMany

LARGEST_INTEGER = 2**31 - 1
_SQL_TYPES = {"int32": "integer", "int64": "bigint", "float64": "float8"}


class BatchQueries(MapBase):
    """The base of methods that are like `Grid`'s, but know only the parts that the map stores.

    Scalars give Python values and lists, and None outside the map. Arrays take one query, and
    give arrays, with 0 for a missing ID.
    """

    def _parts(self, kind: Kind | None, ids: ArrayLike) -> Batch:
        return Batch.of_ids(self.grid.lattice, kind, ids)

    def _whole_numbers(self, function: str, batch: Batch, *constants: object) -> OneOrMany:
        _, values = self._for_each(function, batch, *constants)
        if not batch.shape:
            return next(iter(values), None)
        return batch.give(np.array([value or 0 for value in values], np.int64))

    def _for_each(self, function: str, batch: Batch, *constants: object) -> list[Any]:
        """Call a function on each row of a batch. Gives columns: that row, then the function's."""
        names = [f"argument_{k}" for k in range(len(batch.columns))]
        arrays = [f"%s::{_SQL_TYPES[column.dtype.name]}[]" for column in batch.columns]
        arguments = ["%s::text", *names, *["%s"] * len(constants)]
        statement = (
            f"SELECT given.place - 1, answer.* FROM unnest({', '.join(arrays)})"
            f" WITH ORDINALITY AS given ({', '.join(names)}, place),"
            f" hexdb.{function}({', '.join(arguments)}) WITH ORDINALITY AS answer"
            " ORDER BY given.place, answer.ordinality"
        )
        values = [column.tolist() for column in batch.columns]
        values += [self.name, *(self._adapt(constant)[1] for constant in constants)]
        with self.link.transaction() as connection:
            result = connection.exec_driver_sql(statement, tuple(values))
            width, rows = len(result.keys()) - 1, result.all()
        return [[row[k] for row in rows] for k in range(width)]


def as_table(batch: Batch, row: ArrayLike, values: ArrayLike, width: int = 0) -> Ints:
    """A line for each row of the batch, with the values that name it, and then zeros."""
    table = padded(np.array(row, np.int64), np.array(values, np.int64), len(batch.columns[0]))
    return np.pad(table, ((0, 0), (0, max(width - table.shape[1], 0))))
