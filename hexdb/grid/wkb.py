"""Shapes as EWKB laid end to end, several times faster than one GEOS object a shape."""

import numpy as np
import shapely

from hexdb.grid.polygons import Shapes
from hexdb.grid.strings import Strings, join_rows, pack

_LITTLE_ENDIAN = 1
_HAS_SRID = 0x20000000


def encode(shapes: Shapes, srid: int) -> Strings:
    is_plain = shapes.counts > 0
    # After the byte order come the type, the SRID, a polygon's one ring, and the point count.
    if shapes.type == shapely.GeometryType.POLYGON:
        words = [3 | _HAS_SRID, srid, 1]
    else:
        words = [2 | _HAS_SRID, srid]
    heads = np.empty(is_plain.sum(), [("order", "u1"), ("words", "<u4", len(words)), ("n", "<u4")])
    heads["order"], heads["words"], heads["n"] = _LITTLE_ENDIAN, words, shapes.counts[is_plain]
    body = np.ascontiguousarray(shapes.points, "<f8").ravel().view(np.uint8)
    columns = [
        Strings(heads.view(np.uint8), heads.itemsize * is_plain),
        Strings(body, 16 * shapes.counts),
    ]
    if not is_plain.all():
        cut = pack(shapely.to_wkb(shapely.set_srid(shapes.cut, srid), include_srid=True).tolist())
        lengths = np.zeros_like(shapes.counts)
        lengths[~is_plain] = cut.lengths
        columns.append(Strings(cut.buffer, lengths))
    return join_rows(columns)
