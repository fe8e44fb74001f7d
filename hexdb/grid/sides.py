"""The sides of cells, as straight segments on the flat map."""

from typing import NamedTuple

import numpy as np

from hexdb.grid.arrays import Bools, Floats, Ints, distinct, positions, ragged_range, starts_of
from hexdb.grid.lattice import BETWEEN, Lattice, Position
from hexdb.grid.solids import DIRECTIONS
from hexdb.grid.surfaces import Globe, Surface

TOLERANCE = 0.0009
"""How far a segment may stray from the true side, in spacings, at the points tried.

The promise is 0.1% everywhere; the rest is for the stretches between those points.
"""

_TRIED = np.array([0.25, 0.5, 0.75])
_FAR_STEPS = 8


class Segments(NamedTuple):
    """Paths, each a run of segments. No segment crosses ±180° or passes over a pole."""

    ends: Floats
    """By segment, then start or end, then x or y."""
    counts: Ints

    def take(self, paths: Ints, *, backward: Bools | None = None) -> "Segments":
        counts = self.counts[paths]
        path, place = ragged_range(counts)
        first = starts_of(self.counts)[paths][path]
        if backward is None:
            return Segments(self.ends.take(first + place, axis=0), counts)
        flip = backward[path]
        start = 2 * (first + np.where(flip, counts[path] - 1 - place, place)) + flip
        points = self.ends.reshape(-1, 2)
        return Segments(points.take(np.column_stack([start, start ^ 1]), axis=0), counts)


def trace(surface: Surface[Lattice], edges: Ints, *, as_pipes: bool = False) -> Segments:
    """Each edge's side from its first corner to its second, or its pipe from center to center.

    A side's points depend on that side alone, so the two cells that share it leave no gap.
    """
    lattice = surface.lattice
    tips = lattice.edge_cells(edges) if as_pipes else lattice.edge_corners(edges)
    places = distinct(tips)
    ends = np.column_stack(surface.coordinates(surface.centers(places)))
    ends = ends.take(positions(places, tips), axis=0)
    if not isinstance(surface, Globe):
        return Segments(ends, np.ones(len(edges), np.int64))
    path, ends = _cut_at_antimeridian(*_refine(surface, edges, ends, as_pipes=as_pipes))
    return Segments(ends, np.bincount(path, minlength=len(edges)))


def _refine(globe: Globe, edges: Ints, ends: Floats, *, as_pipes: bool) -> tuple[Ints, Floats]:
    """Halve segments until they follow their true lines, whose parameter runs from −1 to 1."""
    tolerance = np.degrees(TOLERANCE * globe.spacing_m / globe.radius_m)
    middles = globe.lattice.decode(edges)
    is_plain = _is_plain(globe, edges, middles, ends, tolerance)
    if is_plain.all():
        return np.arange(len(ends)), ends
    done = [(np.flatnonzero(is_plain), np.full(is_plain.sum(), -1.0), ends[is_plain])]

    path, ends = np.flatnonzero(~is_plain), ends[~is_plain]
    heading, toward_end = globe.lattice.heading(edges[path]), np.zeros((len(edges), 2), np.int64)
    toward_end[path] = 3 * DIRECTIONS[heading] if as_pipes else BETWEEN[(heading + 1) % 6]
    start, length = np.full(len(path), -1.0), 2.0
    while len(path):
        along = start[:, None] + length * _TRIED
        at = middles.take((path, None)).moved(along[..., None] * toward_end[path, None])
        lon, lat = globe.coordinates(globe.points(at))
        ends = _along_meridians_to_poles(ends)
        fits = _stray(ends, lon, lat) <= tolerance
        if globe.is_recursive and length == 2:
            fits[:] = False  # their sides bend at the middle, and equal areas rest on that point
        done.append((path[fits], start[fits], ends[fits]))

        length /= 2
        halfway = np.column_stack([lon[~fits, 1], lat[~fits, 1]])
        path, start = path[~fits].repeat(2), (start[~fits, None] + [0, length]).ravel()
        ends = _split(ends[~fits], halfway)

    path, start, ends = (np.concatenate(column) for column in zip(*done, strict=True))
    order = np.lexsort((start, path))
    return path[order], ends.take(order, axis=0)


def _is_plain(
    globe: Globe, edges: Ints, middles: Position, ends: Floats, tolerance: float
) -> Bools:
    """Which lines need no halving, as far as their middles alone can tell.

    Far from a pole and a vertex, and clear of the projection's creases, a line bends evenly. Then
    no point strays much more than its middle does.
    """
    if globe.is_recursive or globe.lattice.frequency < 2 * _FAR_STEPS:
        return np.zeros(len(ends), bool)
    _, x, y = middles
    a, b, c = 6 * globe.lattice.frequency - np.maximum(x, y), np.minimum(x, y), np.abs(x - y)
    to_crease = np.abs([a, b, c, a - b, b - c, c - a]).min(axis=0)
    to_vertex = 6 * globe.lattice.frequency - np.max([a, b, c], axis=0)
    lon, lat = globe.places(edges)
    step = globe.lattice.solid.max_stretch * tolerance / TOLERANCE
    is_even = (
        (to_crease > 6) & (to_vertex > 6 * _FAR_STEPS) & (np.abs(lat) < 90 - _FAR_STEPS * step)
    )
    return is_even & (_stray(ends, lon[:, None], lat[:, None]) < 0.8 * tolerance)


def _stray(ends: Floats, lon: Floats, lat: Floats) -> Floats:
    """The farthest that a segment's true points lie from it, in degrees of arc."""
    (lon_a, lat_a), (lon_b, lat_b) = ends.transpose(1, 2, 0)[..., None]
    shrink = np.cos(np.radians(lat))
    run, rise = _wrapped(lon_b - lon_a) * shrink, lat_b - lat_a
    east, north = _wrapped(lon - lon_a) * shrink, lat - lat_a
    share = ((east * run + north * rise) / (run * run + rise * rise + 1e-300)).clip(0, 1)
    return np.sqrt(((east - share * run) ** 2 + (north - share * rise) ** 2).max(axis=1))


def _along_meridians_to_poles(ends: Floats) -> Floats:
    """Give a pole, which has no longitude, that of its segment's other end."""
    lon = np.where(np.abs(ends[..., 1]) == 90, ends[:, ::-1, 0], ends[..., 0])
    return np.stack([lon, ends[..., 1]], axis=-1)


def _cut_at_antimeridian(path: Ints, ends: Floats) -> tuple[Ints, Floats]:
    lon = ends[..., 0]
    crosses = (np.abs(lon[:, 1] - lon[:, 0]) > 180) & (lon != 180).all(axis=1)
    if crosses.any():
        (lon_a, lat_a), (lon_b, lat_b) = ends[crosses].transpose(1, 2, 0)
        lat = lat_a + (lat_b - lat_a) * _wrapped(180 - lon_a) / _wrapped(lon_b - lon_a)
        halves = _split(ends[crosses], np.column_stack([np.full_like(lat, 180), lat]))
        path, ends = path.repeat(1 + crosses), ends.repeat(1 + crosses, axis=0)
        ends[crosses.repeat(1 + crosses)] = halves
    lon = ends[..., 0]
    lon[(lon == 180) & (lon[:, ::-1] < 0)] = -180
    return path, ends


def _split(ends: Floats, at: Floats) -> Floats:
    return np.stack([ends[:, 0], at, at, ends[:, 1]], axis=1).reshape(-1, 2, 2)


def _wrapped(degrees: Floats) -> Floats:
    return degrees - 360 * np.rint(degrees / 360)
