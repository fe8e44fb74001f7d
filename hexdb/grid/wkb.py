"""Shapes as EWKB laid end to end, several times faster than one GEOS object a shape."""

from typing import TypeAlias

import numpy as np
import shapely
from numpy.typing import NDArray

from hexdb.grid.arrays import Ints
from hexdb.grid.polygons import Shapes

Packed: TypeAlias = tuple[NDArray[np.uint8], Ints]
"""Byte strings laid end to end, and their lengths."""

_LITTLE_ENDIAN = 1
_HAS_SRID = 0x20000000


def pack(shapes: Shapes, srid: int) -> Packed:
    is_plain = shapes.counts > 0
    # After the byte order come the type, the SRID, a polygon's one ring, and the point count.
    if shapes.type == shapely.GeometryType.POLYGON:
        words = [3 | _HAS_SRID, srid, 1]
    else:
        words = [2 | _HAS_SRID, srid]
    heads = np.empty(is_plain.sum(), [("order", "u1"), ("words", "<u4", len(words)), ("n", "<u4")])
    heads["order"], heads["words"], heads["n"] = _LITTLE_ENDIAN, words, shapes.counts[is_plain]
    body = np.ascontiguousarray(shapes.points, "<f8").ravel().view(np.uint8)
    plain = _zip((heads.view(np.uint8), heads.itemsize * is_plain), (body, 16 * shapes.counts))
    if is_plain.all():
        return plain

    cut = shapely.to_wkb(shapely.set_srid(shapes.cut, srid), include_srid=True).tolist()
    lengths = np.zeros_like(shapes.counts)
    lengths[~is_plain] = list(map(len, cut))
    return _zip(plain, (np.frombuffer(b"".join(cut), np.uint8), lengths))


def _zip(first: Packed, second: Packed) -> Packed:
    """Join each string of the first to its match in the second."""
    lengths = np.column_stack([first[1], second[1]])
    is_first = np.tile([True, False], len(lengths)).repeat(lengths.ravel())
    data = np.empty(len(is_first), np.uint8)
    data[is_first], data[~is_first] = first[0], second[0]
    return data, lengths.sum(axis=1)
