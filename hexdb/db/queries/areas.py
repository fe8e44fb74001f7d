"""What of a map a geometry covers, and sets of cells or edges."""

from typing import Literal

import numpy as np
import shapely
from numpy.typing import ArrayLike

from hexdb.db.queries.arguments import Shape, as_geometry
from hexdb.db.queries.base import MapBase
from hexdb.db.results import CellRow
from hexdb.grid.arguments import integers
from hexdb.grid.arrays import Ints
from hexdb.grid.cover import Mode
from hexdb.grid.rows import CellShare


class AreaQueries(MapBase):
    def cover(self, geom: Shape, *, mode: Mode = "center") -> Ints:
        """The cells whose center is in a geometry, that overlap it, or that lie within it."""
        return np.array(self._column("cover", as_geometry(geom), mode=str(mode)), np.int64)

    def cover_ranges(self, geom: Shape, *, mode: Mode = "center") -> Ints:
        """`cover` as rows (start, stop): it has a cell if start <= cell < stop in one of them."""
        call, values = self._invocation("cover_ranges", (as_geometry(geom), str(mode)), {})
        _, rows = self._fetch(f"SELECT lower(run), upper(run) FROM unnest({call}) run", values)
        return np.array(rows, np.int64).reshape(-1, 2)

    def cover_shares(self, geom: Shape) -> CellShare:
        """Two arrays: the cells that polygons cover some of, and what share of each."""
        _, rows = self._call("cover_shares", (as_geometry(geom),), {})
        found = np.array(rows, [("cell", np.int64), ("share", np.float64)])
        return CellShare(found["cell"].copy(), found["share"].copy())

    def cells_touching(self, geom: Shape) -> list[CellRow]:
        """The cells that touch a geometry, on a map of tables or a packed one."""
        return list(map(CellRow._make, self._rows("cells_touching", as_geometry(geom))))

    def outline(self, cells: ArrayLike) -> shapely.MultiPolygon:
        """The area of cells as one geometry, cut at ±180° and closed over the poles."""
        return self._value("outline", _given(cells))

    def edges_of(
        self, cells: ArrayLike, *, rule: Literal["either", "both", "one"] = "either"
    ) -> Ints:
        """The edges with either cell in the set, with both, or with exactly one."""
        return np.array(self._column("edges_of", _given(cells), rule=str(rule)), np.int64)

    def cells_of(self, edges: ArrayLike, *, rule: Literal["any", "all"] = "any") -> Ints:
        """The cells with any of their edges in the set, or with all."""
        return np.array(self._column("cells_of", _given(edges), rule=str(rule)), np.int64)


def _given(ids: ArrayLike) -> Ints:
    values = integers(ids).ravel()
    return values[values != 0]
