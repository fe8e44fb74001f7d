"""Shapes cut into small pieces, and sizes that add up exactly however a shape is cut."""

import numpy as np
import shapely

from hexdb.grid.arrays import Floats, Geometries, Ints
from hexdb.sources.shapes import simple_parts
from hexdb.terrain.groups import totals

_MAX_VERTICES = 128
_MAX_HALVINGS = 40


def subdivide(polygons: Geometries) -> tuple[Geometries, Ints]:
    """Polygons of few vertices, each with the position of the one it was cut from.

    Cutting a cell out of a coastline costs as much as the whole coastline has vertices.
    """
    owners = np.arange(len(polygons))
    for _ in range(_MAX_HALVINGS):
        large = shapely.get_num_coordinates(polygons) > _MAX_VERTICES
        if not large.any():
            break
        first, second = shapely.bounds(polygons[large]), shapely.bounds(polygons[large])
        rows, axis = np.arange(len(first)), (first[:, 2:] - first[:, :2]).argmax(axis=1)
        first[rows, axis + 2] = second[rows, axis] = (first[rows, axis] + first[rows, axis + 2]) / 2
        boxes = shapely.box(*np.vstack([first, second]).T)
        halves, cut = simple_parts(shapely.intersection(np.tile(polygons[large], 2), boxes))
        kept = shapely.get_dimensions(halves) == 2
        polygons = np.append(polygons[~large], halves[kept])
        owners = np.append(owners[~large], np.tile(owners[large], 2)[cut[kept]])
    return polygons, owners


def areas(geometries: Geometries, *, in_degrees: bool) -> Floats:
    """Flat areas; in degrees, on the unit sphere, with sides straight in longitude and latitude."""
    if not in_degrees:
        return shapely.area(geometries)
    parts, owners = simple_parts(shapely.orient_polygons(geometries))
    rings, part = shapely.get_rings(parts, return_index=True)
    points, ring = shapely.get_coordinates(rings, return_index=True)
    lon_step, lat_step = np.radians(np.diff(points, axis=0)).T
    lat = np.radians(points[:, 1])
    # Green's theorem, with each ring measured from its own first latitude to keep small ones exact.
    mean_sine = np.sin(lat[:-1] + lat_step / 2) * np.sinc(lat_step / (2 * np.pi))
    strips = lon_step * (np.sin(lat[np.searchsorted(ring, ring[:-1])]) - mean_sine)
    return totals(owners[part[ring[:-1]]], strips * (ring[:-1] == ring[1:]), len(geometries))


def segments(lines: Geometries, *, in_degrees: bool) -> tuple[Geometries, Ints, Floats]:
    """The straight pieces of lines: each with the position of its line, and its length."""
    if in_degrees:
        lines = shapely.segmentize(lines, 0.5)  # short enough for one scale of longitude
    points, line = shapely.get_coordinates(lines, return_index=True)
    starts = np.flatnonzero((line[:-1] == line[1:]) & np.diff(points, axis=0).any(axis=1))
    ends = np.stack([points[starts], points[starts + 1]], axis=1)
    across, up = (ends[:, 1] - ends[:, 0]).T
    if in_degrees:
        across = across * np.cos(np.radians(ends[:, :, 1].mean(axis=1)))
    return np.asarray(shapely.linestrings(ends)), line[starts], np.hypot(across, up)


def unwrap_lines(geometries: Geometries) -> Geometries:
    """Let a track that steps from 179° to −179° run on to 181°, and not back round the world."""
    west, _, east, _ = shapely.bounds(geometries).T
    wide = np.flatnonzero((shapely.get_dimensions(geometries) == 1) & (east - west > 180))
    unwrapped = geometries.copy()
    for place in wide:
        parts, _ = simple_parts(geometries[place : place + 1])
        lines = [shapely.transform(part, _run_on) for part in parts if part.length]
        unwrapped[place] = shapely.MultiLineString(lines)
    return unwrapped


def _run_on(points: Floats) -> Floats:
    steps = np.diff(points[:, 0], prepend=points[0, 0])
    is_parallel = len(points) == 2 and abs(steps[1]) == 360  # drawn from −180° to 180° at once
    turns = np.where((np.abs(steps) > 180) & (not is_parallel), -np.sign(steps), 0)
    return np.column_stack([points[:, 0] + 360 * np.cumsum(turns), points[:, 1]])
