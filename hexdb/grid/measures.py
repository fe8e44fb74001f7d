"""Polygons cut into pieces, and areas that add up exactly however a polygon is cut."""

import numpy as np
import shapely

from hexdb.grid.arrays import Bools, Floats, Geometries, Ints, simple_parts

SLIVER = 1e-9
"""A share this small is rounding, where shapes only touch."""

_MAX_HALVINGS = 40


def subdivide(polygons: Geometries, max_vertices: int = 128) -> tuple[Geometries, Ints]:
    """Polygons of few vertices, each with the position of the one it was cut from.

    Cutting a cell out of a coastline costs as much as the whole coastline has vertices.
    """
    owners = np.arange(len(polygons))
    for _ in range(_MAX_HALVINGS):
        large = shapely.get_num_coordinates(polygons) > max_vertices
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


def clip(cells: Geometries, polygons: Geometries) -> tuple[Geometries, Bools]:
    """What of each cell lies in its polygon, and which cells were cut. Prepare the polygons."""
    is_cut = ~shapely.contains_properly(polygons, cells)
    covered = cells.copy()
    # Where polygons are far smaller than cells, most lie in one.
    is_held = shapely.area(polygons) < shapely.area(cells) / 8
    shapely.prepare(cells[is_held])
    is_held[is_held] = shapely.contains_properly(cells[is_held], polygons[is_held])
    covered[is_held] = polygons[is_held]
    crosses = is_cut & ~is_held
    covered[crosses] = shapely.intersection(polygons[crosses], cells[crosses])
    return covered, is_cut


def areas(geometries: Geometries, *, in_degrees: bool, flattening: float = 0.0) -> Floats:
    """Flat areas; in degrees, on the unit sphere, with sides straight in longitude and latitude.

    With a `flattening` they are in proportion to the areas on that ellipsoid.
    """
    if not in_degrees:
        return shapely.area(geometries)
    parts, owners = simple_parts(shapely.orient_polygons(geometries))
    rings, part = shapely.get_rings(parts, return_index=True)
    points, ring = shapely.get_coordinates(rings, return_index=True)
    lon_step, lat_step = np.radians(np.diff(points, axis=0)).T
    lat = np.radians(points[:, 1])
    first = lat[np.searchsorted(ring, ring[:-1])]

    def below_first(k: int) -> Floats:
        """How far sin(k · latitude) is under that of its ring's first point, along each side."""
        mean = np.sin(k * (lat[:-1] + lat_step / 2)) * np.sinc(k * lat_step / (2 * np.pi))
        return np.sin(k * first) - mean

    # Green's theorem, with each ring measured from its own first latitude to keep small ones exact.
    heights = below_first(1) - (flattening / 3 * below_first(3) if flattening else 0)
    strips = lon_step * heights * (ring[:-1] == ring[1:])
    return np.bincount(owners[part[ring[:-1]]], strips, len(geometries)).astype(np.float64)
