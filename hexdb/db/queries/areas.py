"""What of a map a geometry covers."""

import numpy as np

from hexdb.db.queries.arguments import Shape, as_geometry
from hexdb.db.queries.base import MapBase
from hexdb.grid.arrays import Ints
from hexdb.grid.cover import Mode
from hexdb.grid.rows import CellShare


class AreaQueries(MapBase):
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
