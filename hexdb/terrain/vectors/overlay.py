"""Which features meet which parts of a grid, and by how much."""

from typing import NamedTuple

import numpy as np
import shapely

from hexdb.errors import InputError
from hexdb.grid import Grid
from hexdb.grid.arrays import Bools, Floats, Geometries, Ints, simple_parts
from hexdb.grid.definition import LONLAT
from hexdb.grid.ids import Kind
from hexdb.grid.lattice import PLANE_REACH
from hexdb.grid.measures import SLIVER, areas, clip, subdivide
from hexdb.grid.sphere import EARTH_RADIUS_M
from hexdb.sources.coordinates import convert, is_degrees, is_same
from hexdb.sources.shapes import carry, move_vertices, reproject
from hexdb.terrain.groups import divide, totals
from hexdb.terrain.vectors.measures import segments, unwrap_lines


class Meetings(NamedTuple):
    """One row for each piece of a feature that meets a part."""

    part: Ints
    feature: Ints
    dimension: Ints
    weight: Floats
    """One for a point, a length for a line, and for a polygon the share of the cell it covers."""
    share: Floats
    """How much of the feature this is."""

    @classmethod
    def of(
        cls,
        part: Ints,
        feature: Ints,
        dimension: int,
        weight: Floats | float,
        share: Floats | float,
    ) -> "Meetings":
        return cls(part, feature, *(np.full(len(part), x) for x in (dimension, weight, share)))

    def where(self, rows: Bools | Ints) -> "Meetings":
        return self if rows.dtype == bool and rows.all() else Meetings._make(c[rows] for c in self)


def nearest_parts(grid: Grid, kind: Kind, xy: Floats, crs: str | None) -> tuple[Ints, Ints]:
    """The parts at those of some points that have one, and the positions of those points."""
    x, y = convert(xy[:, 0], xy[:, 1], crs, grid.crs)
    known = ~np.isnan(x)
    if grid.is_plane:  # a place too far away to have an ID is just outside the map
        at = grid.surface.locate(grid.surface.from_coordinates(x[known], y[known]))
        known[known] = np.abs([at.x, at.y]).max(axis=0) < 6 * (PLANE_REACH - 1)
    find = {"cell": grid.cell_at, "edge": grid.edge_at, "corner": grid.corner_at}[kind]
    return find(x[known], y[known]), np.flatnonzero(known)


class Shapes:
    """Lines and polygons, cut small and indexed.

    They stay in degrees unless they come in a plane's own system: a world's outlines cannot be
    carried into one UTM zone, but that zone's cells can be carried out. With `unite`, ground
    under several polygons weighs only once.
    """

    def __init__(
        self,
        grid: Grid,
        kind: Kind,
        geometries: Geometries,
        crs: str | None,
        features: Ints,
        *,
        unite: bool,
    ) -> None:
        self._grid, self._kind, self._unite = grid, kind, unite
        self._crs = grid.crs if is_same(crs, grid.crs) else LONLAT
        self._in_degrees = is_degrees(self._crs)
        if is_degrees(crs):
            geometries = unwrap_lines(geometries)
        parts, owners = simple_parts(carry(geometries, crs, self._crs))
        dimensions = shapely.get_dimensions(parts)
        is_main = dimensions == shapely.get_dimensions(geometries)[owners]
        is_line, is_polygon = is_main & (dimensions == 1), is_main & (dimensions == 2)
        if kind == "corner" and is_line.any():
            raise InputError(
                "Lines cannot give values to corners.",
                "Give --kind (kind= in Python) the value cell or edge.",
            )

        lines, line, lengths = segments(parts[is_line], in_degrees=self._in_degrees)
        polygons, polygon = subdivide(parts[is_polygon])
        self._pieces = np.append(lines, polygons)
        self._line_count = len(lines)
        self._features = features[np.append(owners[is_line][line], owners[is_polygon][polygon])]
        self._sizes = np.append(lengths, areas(polygons, in_degrees=self._in_degrees))
        self._wholes = totals(self._features, self._sizes, 0)[self._features]
        self._tree = shapely.STRtree(self._pieces)

    def meet(self, parts: Ints) -> list[Meetings]:
        """For parts that lie close together."""
        if not len(parts):
            return []
        x, y = convert(*self._grid.center(parts), self._grid.crs, self._crs)
        near = np.sort(self._tree.query(self._surroundings(x, y)))
        lines, polygons = near[near < self._line_count], near[near >= self._line_count]
        if not len(near):
            return []
        if self._kind == "cell":
            cells = shapely.STRtree(self._boundaries(parts))
            meetings = [
                self._lines_in_cells(lines, cells),
                self._polygons_in_cells(polygons, cells),
            ]
        else:
            meetings = [self._touching(polygons, np.asarray(shapely.points(x, y)), 2)]
            if len(lines):
                meetings.append(self._touching(lines, self._boundaries(parts), 1))
        return [met._replace(part=parts[met.part]) for met in meetings]  # they held positions

    def _surroundings(self, x: Floats, y: Floats) -> shapely.Geometry:
        """A box that holds the parts with these centers."""
        if not self._in_degrees:
            margin = self._grid.spacing
            return shapely.box(
                x.min() - margin, y.min() - margin, x.max() + margin, y.max() + margin
            )
        radius_m = self._grid.radius_m or EARTH_RADIUS_M
        margin = 3 * np.degrees(self._grid.spacing_m / radius_m)  # 3: for a projection's stretch
        south, north = np.nanmin(y) - margin, np.nanmax(y) + margin
        margin /= np.cos(np.radians(min(max(-south, north), 90)))
        west, east = np.nanmin(x) - margin, np.nanmax(x) + margin
        if west < -180 or east > 180:
            west, east = -180, 180
        return shapely.box(west, south, east, north)

    def _boundaries(self, parts: Ints) -> Geometries:
        own = self._grid.boundary(parts)
        if self._crs == self._grid.crs:
            return own
        moved = move_vertices(own, self._grid.crs, LONLAT)
        west, _, east, _ = shapely.bounds(moved).T
        torn = east - west > 180
        moved[torn] = [reproject(shape, self._grid.crs, LONLAT) for shape in own[torn]]
        return moved

    def _touching(self, pieces: Ints, targets: Geometries, dimension: int) -> Meetings:
        piece, place = shapely.STRtree(targets).query(self._pieces[pieces], "intersects")
        place, feature = np.unique([place, self._features[pieces[piece]]], axis=1)
        return Meetings.of(place, feature, dimension, 1.0, 1.0)

    def _lines_in_cells(self, pieces: Ints, tree: shapely.STRtree) -> Meetings:
        piece, place = tree.query(self._pieces[pieces], "intersects")
        piece, cells = pieces[piece], tree.geometries[place]
        lines = self._pieces[piece]
        shapely.prepare(cells)
        cut = ~shapely.contains_properly(cells, lines)
        inside = shapely.length(shapely.intersection(lines[cut], cells[cut]))
        # What runs along a side is in two cells, and each gets half.
        along = shapely.length(shapely.intersection(lines[cut], shapely.boundary(cells[cut])))
        if self._in_degrees:  # but along ±180° a line touches the cell on one side only
            along[(np.abs(shapely.bounds(lines[cut])[:, ::2]) == 180).all(axis=1)] = 0
        portions = np.ones(len(piece))
        portions[cut] = (inside - along / 2) / shapely.length(lines[cut])
        kept = portions > SLIVER
        piece, lengths = piece[kept], (portions * self._sizes[piece])[kept]
        return Meetings.of(
            place[kept], self._features[piece], 1, lengths, lengths / self._wholes[piece]
        )

    def _polygons_in_cells(self, pieces: Ints, tree: shapely.STRtree) -> Meetings:
        near = self._pieces[pieces]
        shapely.prepare(near)
        piece, place = tree.query(near, "intersects")
        piece, cells = pieces[piece], tree.geometries[place]
        covered, cut = clip(cells, self._pieces[piece])
        shapely.destroy_prepared(near)
        cell_areas = areas(cells, in_degrees=self._in_degrees)
        shared = cell_areas.copy()
        shared[cut] = areas(covered[cut], in_degrees=self._in_degrees)
        kept = shared > SLIVER * np.minimum(cell_areas, self._wholes[piece])
        weights = shared / cell_areas
        if self._unite:
            weights *= self._once(place, covered, shared)
        piece, shared = piece[kept], shared[kept]
        return Meetings.of(
            place[kept], self._features[piece], 2, weights[kept], shared / self._wholes[piece]
        )

    def _once(self, place: Ints, covered: Geometries, sizes: Floats) -> Floats:
        """For each piece: the area of its cell's pieces united, over the sum of their areas."""
        crowded = np.flatnonzero(np.bincount(place)[place] > 1)
        crowded = crowded[np.argsort(place[crowded], kind="stable")]
        _, group = np.unique(place[crowded], return_inverse=True)
        heaps = np.asarray(shapely.geometrycollections(covered[crowded], indices=group))
        unions = np.asarray(shapely.union_all(heaps[:, None], axis=1))
        summed = totals(group, sizes[crowded], len(unions))
        factors = np.ones(len(place))
        factors[crowded] = divide(areas(unions, in_degrees=self._in_degrees), summed)[group]
        return factors
