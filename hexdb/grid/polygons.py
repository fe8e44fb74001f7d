"""The stored geometry of cells and edges: flat, valid, cut at ±180° and closed over the poles."""

from typing import NamedTuple

import numpy as np
import shapely

from hexdb.grid.arrays import (
    Bools,
    Floats,
    Geometries,
    Ints,
    distinct,
    positions,
    ragged_range,
    starts_of,
)
from hexdb.grid.lattice import Lattice
from hexdb.grid.sides import Segments, trace
from hexdb.grid.surfaces import Globe, Surface

# The frame of the flat map, counterclockwise, and the way along it to each corner.
_FRAME = np.array([(-180, -90), (180, -90), (180, 90), (-180, 90)], float)
_FRAME_DISTANCES = np.array([0, 360, 540, 900])
_PERIMETER = 1080


class Shapes(NamedTuple):
    """Lines or polygons: plain runs of points, but for the few that the map's frame cuts."""

    type: shapely.GeometryType
    points: Floats
    counts: Ints
    """0 for a shape that is cut."""
    cut: Geometries

    def geometries(self) -> Geometries:
        is_plain = self.counts > 0
        run = ragged_range(self.counts[is_plain])[0]
        geometries = np.empty(len(is_plain), object)
        geometries[~is_plain] = self.cut
        if self.type == shapely.GeometryType.POLYGON:
            geometries[is_plain] = shapely.polygons(shapely.linearrings(self.points, indices=run))
        else:
            geometries[is_plain] = shapely.linestrings(self.points, indices=run)
        return geometries


def boundaries(surface: Surface[Lattice], cells: Ints) -> Geometries:
    edges = distinct(surface.lattice.cell_edges(cells))
    return cell_shapes(surface, cells, edges, trace(surface, edges)).geometries()


def line_shapes(paths: Segments) -> Shapes:
    path, place = ragged_range(paths.counts)
    jumps = (place > 0) & _differ(paths.ends[:, 0], np.roll(paths.ends[:, 1], 1, axis=0))
    is_cut = np.bincount(path[jumps], minlength=len(paths.counts)) > 0
    cut = paths.take(np.flatnonzero(is_cut))
    piece = np.cumsum((jumps | (place == 0))[is_cut[path]]) - 1
    points, counts = _points(Segments(cut.ends, np.bincount(piece)))
    pieces = shapely.linestrings(points, indices=ragged_range(counts)[0])
    owners = ragged_range(cut.counts)[0][starts_of(counts - 1)]
    multi = np.asarray(shapely.multilinestrings(np.asarray(pieces), indices=owners))
    return _shapes(shapely.GeometryType.LINESTRING, paths, is_cut, multi)


def cell_shapes(surface: Surface[Lattice], cells: Ints, edges: Ints, sides: Segments) -> Shapes:
    """Cells' polygons, counterclockwise, from the traced `sides` of their sorted `edges`."""
    around = surface.lattice.cell_edges(cells)
    cell, is_side = np.nonzero(around)[0], around != 0
    backward = surface.lattice.cell_cells(cells)[is_side] < cells[cell]
    ends, counts = sides.take(positions(edges, around[is_side]), backward=backward)
    rings = Segments(ends, np.bincount(cell, counts, len(cells)).astype(np.int64))

    if isinstance(surface, Globe):
        # The cell is on the left, so a side that runs south along ±180° bounds it on the west.
        lon, lat = ends[..., 0], ends[..., 1]
        lon[(lon[:, 0] == 180) & (lon[:, 1] == 180) & (lat[:, 1] < lat[:, 0])] = -180
    is_cut = np.zeros(len(cells), bool)
    is_cut[_jumps(rings)[0]] = True
    cut = _close_along_frame(rings.take(np.flatnonzero(is_cut)))
    return _shapes(shapely.GeometryType.POLYGON, rings, is_cut, cut)


def _shapes(kind: shapely.GeometryType, paths: Segments, is_cut: Bools, cut: Geometries) -> Shapes:
    counts = np.zeros_like(paths.counts)
    plain = paths.take(np.flatnonzero(~is_cut)) if is_cut.any() else paths
    points, counts[~is_cut] = _points(plain)
    return Shapes(kind, points, counts, cut)


def _points(paths: Segments) -> tuple[Floats, Ints]:
    """The start of each segment, and the end of each path's last."""
    path, place = ragged_range(paths.counts + 1)
    index = 2 * (np.arange(len(path)) - path) - (place == paths.counts[path])
    return paths.ends.reshape(-1, 2).take(index, axis=0), paths.counts + 1


def _jumps(rings: Segments) -> tuple[Ints, Floats, Floats]:
    """Where rings leave the flat map: the ring, the point of leaving and that of coming back."""
    following = np.arange(len(rings.ends)) + 1
    following[np.cumsum(rings.counts) - 1] = starts_of(rings.counts)
    end, start = rings.ends[:, 1], rings.ends[following, 0]
    jumps = np.flatnonzero(_differ(end, start))
    return np.searchsorted(np.cumsum(rings.counts), jumps, "right"), end[jumps], start[jumps]


def _close_along_frame(rings: Segments) -> Geometries:
    """From each exit, follow the frame counterclockwise to that ring's next entry.

    This one rule splits a cell at ±180°, and closes it over a pole that it holds or touches.
    """
    if not len(rings.counts):
        return np.empty(0, object)
    ring, exits, entries = _jumps(rings)
    leave, enter = _along_frame(exits), _along_frame(entries)
    # Pair each exit with every entry of its ring, and keep the nearest ahead.
    pairs = np.bincount(ring)[ring]
    exit_, place = ragged_range(pairs)
    entry = np.searchsorted(ring, ring)[exit_] + place
    ahead = (enter[entry] - leave[exit_]) % _PERIMETER
    nearest = np.lexsort((ahead, exit_))[starts_of(pairs)]

    to_corners = (_FRAME_DISTANCES - leave[:, None]) % _PERIMETER
    order = np.argsort(to_corners, axis=1)
    passed = np.sort(to_corners, axis=1) < ahead[nearest, None]
    points = np.concatenate([exits[:, None], _FRAME[order], entries[entry[nearest], None]], axis=1)
    kept = np.pad(passed, ((0, 0), (1, 1)), constant_values=True)
    closing = shapely.linestrings(points[kept], indices=np.nonzero(kept)[0])

    lines = np.concatenate([shapely.linestrings(rings.ends), closing])
    owners = np.concatenate([ragged_range(rings.counts)[0], ring])
    order = np.argsort(owners, kind="stable")
    linework = shapely.multilinestrings(lines[order], indices=owners[order])
    return shapely.orient_polygons(shapely.build_area(np.asarray(linework)))


def _along_frame(points: Floats) -> Floats:
    x, y = points.T
    return np.select([y == -90, x == 180, y == 90], [x + 180, 450 + y, 720 - x], 990 - y)


def _differ(a: Floats, b: Floats) -> Bools:
    return (a[:, 0] != b[:, 0]) | (a[:, 1] != b[:, 1])
