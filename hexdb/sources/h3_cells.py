"""H3's cells: their IDs as people store them, and their shapes in degrees."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import shapely

from hexdb.errors import InputError, import_extra
from hexdb.grid.arrays import Bools, Floats, Geometries, Ints, ragged_range
from hexdb.grid.definition import LONLAT
from hexdb.grid.sphere import EARTH_RADIUS_M
from hexdb.sources.coordinates import in_space, lengths

FINEST = 15

_STEP_DEGREES = 0.25
"""Of longitude. Over so many, a great circle strays from a straight line by 0.1% of its length."""
_AS_A_NUMBER = re.compile(r"[56]\d*([\s.,]\d+)+([eE]\+17)?|[56]\d{14}000")
_FORMS = "such as 85283473fffffff, or the same as an integer: 599686042433355775"


def _h3() -> Any:
    import_extra("h3ronpy.vector", "h3")
    return import_extra("h3ronpy", "h3")


def parse(column: Any, where: Callable[[int], str]) -> tuple[Ints, Bools]:
    """The IDs in an array of text or integers, and which rows have one. `where` names a row."""
    texts = np.strings.strip(np.strings.lower(column.astype("U64")), " \t\xa0'")
    is_given = ~np.isin(texts, ["", "none", "nan", "na", "null", "<na>"])
    texts = np.strings.lstrip(texts[is_given], "0x")
    cells = _h3().cells_parse(texts, set_failing_to_invalid=True)
    is_cell = _h3().cells_valid(cells, booleanarray=True).to_numpy() & np.strings.isalnum(texts)
    if not is_cell.all():
        row = np.flatnonzero(is_given)[is_cell.argmin()]
        text = str(column[row])[:40]
        raise InputError(
            f"{where(row)} has {text!r}, which is no H3 cell.",
            f"A spreadsheet or a column of floats has changed it. Keep IDs as text, {_FORMS}."
            if _AS_A_NUMBER.fullmatch(text)
            else f"Give the ID of a cell, not of an edge or a vertex: 15 hex digits, {_FORMS}.",
        )
    return cells.to_numpy().astype(np.int64), is_given


def names(cells: Ints) -> list[str]:
    return _h3().cells_to_string(cells.astype(np.uint64)).to_pylist()


def centers(cells: Ints) -> tuple[Floats, Floats]:
    found = _h3().vector.cells_to_coordinates(cells.astype(np.uint64))
    return found["lng"].to_numpy(), found["lat"].to_numpy()


def count(resolution: int) -> int:
    return 2 + 120 * 7**resolution


def near(resolution: int, distances_m: Callable[[Floats, Floats], Floats]) -> Ints:
    """All cells that touch some ground, and a few more. The function measures how far that is."""
    digits = (1 << 45) - 1
    cells = 1 << 59 | np.arange(count(0)) << 45 | digits
    for level in range(resolution + 1):
        cells = _h3().change_resolution(cells.astype(np.uint64), level).to_numpy().astype(np.int64)
        # A cell's descendants lie within 1.3 times the radius of a hexagon of the mean area.
        radius_m = EARTH_RADIUS_M * np.sqrt(4 * np.pi / count(level) / (1.5 * 3**0.5))
        cells = cells[distances_m(*centers(cells)) < 1.3 * radius_m]
    return np.sort(cells)


def polygons(cells: Ints) -> Geometries:
    """Their sides follow great circles. Longitudes run on past ±180°, and a pole is closed over."""
    if not len(cells):
        return np.empty(0, object)
    flat = shapely.from_wkb(_h3().vector.cells_to_wkb_polygons(cells.astype(np.uint64)).to_numpy())
    points, ring = _along_great_circles(*shapely.get_coordinates(flat, return_index=True))
    turns = np.round(np.diff(points[:, 0], prepend=0) / 360).cumsum()
    first = np.searchsorted(ring, np.arange(len(cells)))
    last = np.append(first[1:], len(ring)) - 1
    points[:, 0] -= 360 * (turns - turns[first][ring])
    shapes = np.asarray(shapely.polygons(shapely.linearrings(points, indices=ring)))
    for polar in np.flatnonzero(turns[last] != turns[first]):
        shapes[polar] = _cap(points[first[polar] : last[polar]])
    return shapes


def _along_great_circles(corners: Floats, ring: Ints) -> tuple[Floats, Ints]:
    """The same rings, with more points."""
    following = np.arange(len(ring)) + (np.diff(ring, append=-1) == 0)
    across = np.abs((corners[following, 0] - corners[:, 0] + 180) % 360 - 180)
    counts = (across / _STEP_DEGREES).astype(np.int64) + 1
    side, place = ragged_range(counts)
    points, is_new = corners[side], place > 0
    side, share = side[is_new], (place / counts[side])[is_new, None]
    vectors = in_space(corners[:, 0], corners[:, 1], LONLAT, 1)
    between = (1 - share) * vectors[side] + share * vectors[following[side]]
    lon, lat = np.arctan2(between[:, 1], between[:, 0]), np.arcsin(between[:, 2] / lengths(between))
    points[is_new] = np.degrees([lon, lat]).T
    return points, ring.repeat(counts)


def _cap(ring: Floats) -> shapely.Polygon:
    """All between a pole and a ring around it."""
    lon, lat = (ring[:, 0] + 180) % 360 - 180, ring[:, 1]
    along = np.union1d(lon, [-180, 180])
    edge, pole = (
        np.column_stack([along, np.interp(along, lon, lat, period=360)]),
        90 * np.sign(lat[0]),
    )
    return shapely.Polygon([*edge, (180, pole), (-180, pole)])
