"""Lines cut into straight pieces, whose lengths add up exactly however a line is cut."""

import numpy as np
import shapely

from hexdb.grid.arrays import Floats, Geometries, Ints, simple_parts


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
