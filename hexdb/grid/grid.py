"""`Grid`: the public face of this package. It checks arguments and shapes answers."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, Literal

import numpy as np
import shapely
from numpy.typing import ArrayLike
from shapely.geometry.base import BaseGeometry

from hexdb.errors import InputError
from hexdb.grid import cover, nesting, picking, polygons, ranges, regions
from hexdb.grid.arguments import Batch, choice, id_set, integers, whole_number
from hexdb.grid.arrays import Geometries, Ints, OneOrMany, distinct, padded
from hexdb.grid.cover import Mode
from hexdb.grid.definition import Definition, define
from hexdb.grid.ids import SLOT_KINDS, SLOTS, Kind, slot_of
from hexdb.grid.lattice import PlaneLattice, SolidLattice
from hexdb.grid.regions import Region
from hexdb.grid.rows import COMPASS, CellShare, DiskCell, Neighbor, PathStep, Reached
from hexdb.grid.search import Cost, Search
from hexdb.grid.sides import trace
from hexdb.grid.summary import Summary, summarize

MAX_CELLS = 200_000_000
"""The most IDs that an answer holds unless `max_cells` says otherwise: 1.6 GB."""


class Grid:
    """A hexagonal grid of a globe or of the plane: pure geometry, with no database.

    A globe takes a `frequency` or a `spacing_m`, a `shape` (icosahedron, octahedron or
    tetrahedron), a `projection` (equal_area, gnomonic, midpoint or kinked), and `radius_m` for a
    body other than the Earth. `shape="plane"` takes a `side` or a `spacing_m`, and may take a
    projected `crs` and the `origin` of cell (0, 0).

    Methods take scalars or arrays. Scalars give Python values and lists, and None gives None.
    Arrays give arrays, where 0 is "no ID": it pads short rows, and answers NaN.
    """

    def __init__(
        self,
        frequency: int | None = None,
        *,
        spacing_m: float | None = None,
        shape: str = "icosahedron",
        projection: str | None = None,
        radius_m: float | None = None,
        side: float | None = None,
        crs: Any = None,
        origin: tuple[float, float] | None = None,
    ) -> None:
        given = Definition(shape, frequency, projection, radius_m, side, crs, origin)
        self._definition, self.surface = define(given, spacing_m)
        self.lattice = self.surface.lattice
        self.shape, self.frequency, self.projection, self.radius_m = self._definition[:4]
        self.side, self.crs, self.origin = self._definition[4:]
        self.is_plane = shape == "plane"
        self.spacing_m = self.surface.spacing_m
        """Between the centers of flat regular hexagons that have the mean area."""
        self.spacing = self.spacing_m if self.side is None else 3**0.5 * self.side
        """The same, but on a plane in the units of its coordinates."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Grid) and self._definition == other._definition

    def __hash__(self) -> int:
        return hash(self._definition)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Grid, **self._definition._asdict()), ()

    def __repr__(self) -> str:
        usual = Grid(shape="plane", side=1) if self.is_plane else Grid(1)
        shown = (
            f"{name}={value!r}"
            for name, value in self._definition._asdict().items()
            if value is not None
            and (name in ("shape", "frequency", "side") or value != getattr(usual, name))
        )
        return f"Grid({', '.join(shown)})"

    # The whole grid

    @property
    def cell_count(self) -> int:
        return self._bounded().counts[0]

    @property
    def edge_count(self) -> int:
        return self._bounded().counts[1]

    @property
    def corner_count(self) -> int:
        return self._bounded().counts[2]

    @property
    def part_count(self) -> int:
        return sum(self._bounded().counts)

    def odd_cells(self) -> Ints:
        """The cells that are not hexagons."""
        return np.empty(0, np.int64) if self.is_plane else np.sort(self._bounded().vertex_ids)

    def cells(self, *, region: Region = None, max_cells: int = MAX_CELLS) -> Ints:
        """The IDs, in order, that a map of this grid and region holds."""
        selection = regions.select(self.surface, region)
        if selection.estimate > max_cells:
            raise InputError(
                f"That is about {selection.estimate:,} cells, over the limit of {max_cells:,}.",
                "Use a coarser grid or a smaller region, or raise max_cells.",
            )
        return selection.all_cells()

    def edges(self, *, region: Region = None, max_cells: int = MAX_CELLS) -> Ints:
        return distinct(self.lattice.cell_edges(self.cells(region=region, max_cells=max_cells)))

    def corners(self, *, region: Region = None, max_cells: int = MAX_CELLS) -> Ints:
        return distinct(self.lattice.cell_corners(self.cells(region=region, max_cells=max_cells)))

    def index(self, ids: ArrayLike, *, region: Region = None) -> OneOrMany:
        """Each part's place in one gapless array: cells, then edges, then corners, by ID."""
        batch = self._ids(None, ids)
        if not batch.present.all():
            raise InputError("A missing ID has no index.", "Leave out the zeros: ids[ids != 0].")
        [parts] = batch.columns
        if region is None:
            return batch.give(self._bounded().index(parts))
        known, places = _places(self, region)
        found = np.searchsorted(known, parts).clip(max=len(known) - 1)
        if (outside := parts[known[found] != parts]).size:
            raise InputError(f"Part {outside[0]} is outside the region.", "Use a larger region.")
        return batch.give(places[found])

    def summary(self) -> Summary:
        """Counts, odd cells, and the spread of spacing and area."""
        return summarize(self.surface)

    # Look-up

    def cell_at(self, lon: ArrayLike | None, lat: ArrayLike | None) -> OneOrMany:
        """The cell at each point. On a plane, the arguments are x and y."""
        batch = self._points(lon, lat)
        return batch.give(self.surface.cell_at(*batch.columns))

    def edge_at(self, lon: ArrayLike | None, lat: ArrayLike | None) -> OneOrMany:
        return self._pick(picking.edge_at, lon, lat)

    def corner_at(self, lon: ArrayLike | None, lat: ArrayLike | None) -> OneOrMany:
        return self._pick(picking.corner_at, lon, lat)

    def part_at(
        self, lon: ArrayLike | None, lat: ArrayLike | None, *, room: float = 0.5
    ) -> OneOrMany:
        """The nearest cell, edge or corner. `room`, 0 to 1, is how much edges and corners get."""
        return self._pick(partial(picking.part_at, room=room), lon, lat)

    def cell_from_axial(self, q: ArrayLike, r: ArrayLike) -> OneOrMany:
        columns = [integers(values, "Axial coordinates") for values in (q, r)]
        batch = Batch(columns, [np.isnan(np.asarray(values, float)) for values in (q, r)])
        return batch.give(self._plane().from_axial(*batch.columns))

    def axial(self, cell: ArrayLike) -> tuple[OneOrMany, OneOrMany]:
        batch = self._ids("cell", cell)
        if batch.shape and not batch.present.all():
            raise InputError("A missing ID has no (q, r).", "Leave out the zeros: ids[ids != 0].")
        q, r = self._plane().axial(*batch.columns)
        return batch.give(q), batch.give(r)

    # Any part

    def part_kind(self, ids: ArrayLike) -> OneOrMany:
        batch = self._ids(None, ids)
        return batch.give(np.array(SLOT_KINDS)[slot_of(*batch.columns)])

    def is_valid(self, ids: ArrayLike) -> OneOrMany:
        """Whether each number is the ID of a cell, an edge or a corner."""
        numbers = integers(ids)
        batch = Batch([numbers], [np.array(ids is None)])
        return batch.give(self.lattice.nearest_id(*batch.columns) == batch.columns[0])

    def center(self, ids: ArrayLike) -> tuple[OneOrMany, OneOrMany]:
        """Longitudes and latitudes: of a cell's center, a side's middle, or a corner."""
        batch = self._ids(None, ids)
        x, y = self.surface.coordinates(self.surface.centers(*batch.columns))
        return batch.give(x), batch.give(y)

    def boundary(self, ids: ArrayLike) -> OneOrMany:
        """As a map stores it: a cell's polygon, an edge's side or a corner's point."""
        batch = self._ids(None, ids)
        [parts] = batch.columns
        is_cell, is_corner = slot_of(parts) == 0, slot_of(parts) >= SLOTS["corner"].start
        is_edge = ~is_cell & ~is_corner
        shapes: Geometries = np.empty(len(parts), object)
        shapes[is_cell] = polygons.boundaries(self.surface, parts[is_cell])
        shapes[is_edge] = polygons.line_shapes(trace(self.surface, parts[is_edge])).geometries()
        shapes[is_corner] = shapely.points(*self.center(parts[is_corner]))
        return batch.give(shapes)

    def pipe(self, edge: ArrayLike) -> OneOrMany:
        """An edge drawn from its first cell's center to its second's; `boundary` draws the wall."""
        batch = self._ids("edge", edge)
        links = trace(self.surface, *batch.columns, as_pipes=True)
        return batch.give(polygons.line_shapes(links).geometries())

    def sides(self, cell: ArrayLike) -> OneOrMany:
        batch = self._ids("cell", cell)
        return batch.give(self.lattice.sides(*batch.columns))

    def area_m2(self, cell: ArrayLike) -> OneOrMany:
        batch = self._ids("cell", cell)
        return batch.give(self.surface.area_m2(*batch.columns))

    def distance_m(self, a: ArrayLike, b: ArrayLike) -> OneOrMany:
        """Between the centers of parts: along the great circle, or straight on a plane."""
        batch = self._ids(None, a, b)
        return batch.give(self.surface.distance_m(*map(self.surface.centers, batch.columns)))

    # Relations

    def neighbors(self, cell: ArrayLike) -> OneOrMany:
        """`Neighbor` rows, counterclockwise from a fixed first."""
        batch = self._ids("cell", cell)
        [cells] = batch.columns
        around = self.lattice.cell_cells(cells)
        here = self.surface.centers(cells[:, None])
        there = self.surface.centers(np.where(around != 0, around, cells[:, None]))
        bearing = self.surface.bearing(here, there)
        compass = np.array(COMPASS)[(bearing / 45 + 0.5).astype(np.int64) % 8]
        distance = self.surface.distance_m(here, there)
        bearing[around == 0], compass[around == 0], distance[around == 0] = np.nan, "", np.nan
        edges = self.lattice.cell_edges(cells)
        return batch.give_rows(Neighbor(around, edges, bearing, compass, distance))

    def cell_cells(self, cell: ArrayLike) -> OneOrMany:
        """The IDs alone of `neighbors`."""
        return self._related("cell", self.lattice.cell_cells, cell)

    def cell_edges(self, cell: ArrayLike) -> OneOrMany:
        """In the order of `neighbors`."""
        return self._related("cell", self.lattice.cell_edges, cell)

    def cell_corners(self, cell: ArrayLike) -> OneOrMany:
        """Corner k lies between edges k and k + 1."""
        return self._related("cell", self.lattice.cell_corners, cell)

    def edge_cells(self, edge: ArrayLike) -> OneOrMany:
        """The lower ID first."""
        return self._related("edge", self.lattice.edge_cells, edge)

    def edge_corners(self, edge: ArrayLike) -> OneOrMany:
        """From the first to the second, the edge's first cell lies on the left."""
        return self._related("edge", self.lattice.edge_corners, edge)

    def edge_edges(self, edge: ArrayLike) -> OneOrMany:
        """The two that meet it at its first corner, then the two at its second."""
        return self._related("edge", self.lattice.edge_edges, edge)

    def corner_cells(self, corner: ArrayLike) -> OneOrMany:
        return self._related("corner", self.lattice.corner_cells, corner)

    def corner_edges(self, corner: ArrayLike) -> OneOrMany:
        """Edge k leads away from cell k, to corner k."""
        return self._related("corner", self.lattice.corner_edges, corner)

    def corner_corners(self, corner: ArrayLike) -> OneOrMany:
        return self._related("corner", self.lattice.corner_corners, corner)

    def edge_between(self, a: ArrayLike, b: ArrayLike) -> OneOrMany:
        """The edge that two cells share; None, or 0 in an array, if they are not neighbors."""
        batch = self._ids("cell", a, b)
        first, second = batch.columns
        shared = self.lattice.cell_cells(first) == second[:, None]
        edges = batch.give((self.lattice.cell_edges(first) * shared).sum(axis=1))
        return edges if batch.shape else edges or None

    # Ranges

    def steps(self, a: ArrayLike, b: ArrayLike) -> OneOrMany:
        """The fewest moves from one cell to another."""
        batch = self._ids("cell", a, b)
        return batch.give(ranges.steps(self.lattice, *batch.columns))

    def line(self, a: ArrayLike, b: ArrayLike) -> OneOrMany:
        """The cells of the straightest way with the fewest moves, both ends included."""
        batch = self._ids("cell", a, b)
        row, cells = ranges.line(self.lattice, *batch.columns)
        return batch.give_ids(padded(row, cells, len(batch.columns[0])))

    def ring(self, cell: ArrayLike, k: int) -> OneOrMany:
        """The cells exactly k steps away."""
        batch = self._ids("cell", cell)
        [centers] = batch.columns
        row, cells = ranges.ring(self.lattice, centers, whole_number("radius", k, least=0))
        return batch.give_ids(padded(row, cells, len(centers)))

    def disk(self, cell: ArrayLike, k: int) -> OneOrMany:
        """`DiskCell` rows for the cells at most k steps away."""
        batch = self._ids("cell", cell)
        [centers] = batch.columns
        row, *columns = ranges.disk(self.lattice, centers, whole_number("radius", k, least=0))
        return batch.give_rows(DiskCell(*(padded(row, values, len(centers)) for values in columns)))

    # Nesting: a cell is always one of this grid, and the answer is in the other

    def coarser(self, factor: int) -> "Grid":
        """The grid of the parents. On a globe, the factor must divide the frequency."""
        factor = whole_number("factor", factor)
        if self.side is not None:
            return self._with(side=self.side * factor)
        return self._with(frequency=nesting.coarser_frequency(self._bounded().frequency, factor))

    def finer(self, factor: int) -> "Grid":
        """The grid of the children."""
        factor = whole_number("factor", factor)
        if self.side is not None:
            return self._with(side=self.side / factor)
        return self._with(frequency=self._bounded().frequency * factor)

    def parent(self, cell: ArrayLike, factor: int) -> OneOrMany:
        """The coarse cell that holds a cell. One that lies in several goes to one of them."""
        batch, coarse = self._ids("cell", cell), self.coarser(factor).lattice
        return batch.give(nesting.parents(self.lattice, coarse, batch.columns[0], int(factor)))

    def children(self, cell: ArrayLike, factor: int) -> OneOrMany:
        """The fine cells that have this one as their `parent`: factor² for a hexagon."""
        batch, fine = self._ids("cell", cell), self.finer(factor).lattice
        return batch.give_ids(nesting.children(self.lattice, fine, batch.columns[0], int(factor)))

    def parent_shares(self, cell: ArrayLike, factor: int) -> OneOrMany:
        """`CellShare` rows: the one to three coarse cells that a cell lies in, and its shares."""
        batch, coarse = self._ids("cell", cell), self.coarser(factor).lattice
        tables = nesting.parent_shares(self.lattice, coarse, batch.columns[0], int(factor))
        return batch.give_rows(CellShare(*tables))

    def child_shares(self, cell: ArrayLike, factor: int) -> OneOrMany:
        """`CellShare` rows: the fine cells that lie in a cell, and how much of each does."""
        batch, fine = self._ids("cell", cell), self.finer(factor).lattice
        tables = nesting.child_shares(self.lattice, fine, batch.columns[0], int(factor))
        return batch.give_rows(CellShare(*tables))

    # Sets: collections of IDs in, one sorted array out

    def cover(
        self, geom: BaseGeometry, *, mode: Mode = "center", max_cells: int = MAX_CELLS
    ) -> Ints:
        """The cells whose center is in a geometry, that overlap it, or that lie within it."""
        return cover.cover(self.surface, cover.clean(self.surface, geom), mode, max_cells)

    def cover_ranges(self, geom: BaseGeometry, *, mode: Mode = "center") -> Ints:
        """`cover` as rows (start, stop): it has a cell if start <= cell < stop in one of them."""
        runs = cover.cover_ranges(self.surface, cover.clean(self.surface, geom), mode)
        return np.column_stack([runs.start, runs.stop])

    def cover_shares(self, geom: BaseGeometry, *, max_cells: int = MAX_CELLS) -> CellShare:
        """Two arrays: the cells that polygons cover some of, and what share of each."""
        shape = cover.clean(self.surface, geom)
        return CellShare(*cover.cover_shares(self.surface, shape, max_cells))

    def outline(self, cells: ArrayLike) -> shapely.MultiPolygon:
        """The area of cells as one geometry, cut at ±180° and closed over the poles."""
        shapes = polygons.boundaries(self.surface, id_set(self.lattice, "cell", cells))
        parts = shapely.get_parts(shapely.coverage_union_all(shapes) if len(shapes) else None)
        # Where cells meet only along the map's frame, a ring may touch itself.
        valid = shapely.get_parts(shapely.make_valid(parts, method="structure"))
        return shapely.MultiPolygon(list(shapely.orient_polygons(valid)))

    def edges_of(
        self, cells: ArrayLike, *, rule: Literal["either", "both", "one"] = "either"
    ) -> Ints:
        """The edges with either cell in the set, with both, or with exactly one."""
        choice("rule", rule, ("either", "both", "one"))
        around = self.lattice.cell_edges(id_set(self.lattice, "cell", cells))
        edges, counts = np.unique(around[around != 0], return_counts=True)
        return edges if rule == "either" else edges[counts == (2 if rule == "both" else 1)]

    def cells_of(self, edges: ArrayLike, *, rule: Literal["any", "all"] = "any") -> Ints:
        """The cells with any of their edges in the set, or with all."""
        choice("rule", rule, ("any", "all"))
        ends = self.lattice.edge_cells(id_set(self.lattice, "edge", edges))
        cells, counts = np.unique(ends, return_counts=True)
        return cells if rule == "any" else cells[counts == self.lattice.sides(cells)]

    # Paths

    def shortest_path(
        self,
        from_cell: int,
        to_cell: int,
        *,
        cost: Cost | None = None,
        min_rate: float | None = None,
        region: Region = None,
        max_cells: int = 5_000_000,
    ) -> list[PathStep]:
        """The cheapest way, by A* in memory; empty if there is none.

        A step costs its length, or `cost(edges, from_cells, to_cells)`, called with arrays; NaN
        or infinity closes it. `min_rate`, the lowest cost of a meter, lets the search aim.
        """
        start, goal = (whole_number("cell", cell, least=None) for cell in (from_cell, to_cell))
        self._ids("cell", start, goal)
        allows = regions.select(self.surface, region).contains if region is not None else _is_id
        if not allows(np.array([start, goal])).all():
            return []
        rate = float(cost is None) if min_rate is None else min_rate
        if not 0 <= rate <= (1 if cost is None else np.finfo(float).max):
            raise InputError(f"min_rate cannot be {rate}.", "Give the lowest cost of a meter.")
        search = Search(self.surface, cost, allows, max_cells, goal=goal, min_rate=rate)
        return search.path_from(start)

    def reach(
        self,
        sources: ArrayLike,
        *,
        cost: Cost | None = None,
        max_cost: float | None = None,
        reverse: bool = False,
        region: Region = None,
        max_cells: int = 5_000_000,
    ) -> list[Reached]:
        """Each cell within `max_cost` of the nearest source, cheapest first.

        Steps cost as in `shortest_path`. With `reverse`, costs are those of getting to the source.
        """
        cells = id_set(self.lattice, "cell", sources)
        if max_cost is not None and not max_cost >= 0:
            raise InputError(f"max_cost cannot be {max_cost}.", "Give 0 or more, or None.")
        limit = np.inf if max_cost is None else max_cost
        if self.is_plane and region is None and cost is None and limit == np.inf:
            raise InputError("The plane is endless.", "Give max_cost= or region=.")
        allows = regions.select(self.surface, region).contains if region is not None else _is_id
        search = Search(self.surface, cost, allows, max_cells, is_backward=reverse)
        return search.reach(cells[allows(cells)].tolist(), limit)

    def _with(self, **changes: Any) -> "Grid":
        return Grid(**self._definition._replace(**changes)._asdict())

    def _ids(self, kind: Kind | None, *ids: Any) -> Batch:
        return Batch.of_ids(self.lattice, kind, *ids)

    def _points(self, x: Any, y: Any) -> Batch:
        batch = Batch.of_points(x, y)
        self.surface.check(*batch.columns)
        return batch

    def _pick(self, pick: Callable[..., Ints], x: Any, y: Any) -> OneOrMany:
        batch = self._points(x, y)
        at = self.surface.locate(self.surface.from_coordinates(*batch.columns))
        return batch.give(pick(self.lattice, at))

    def _related(self, kind: Kind, relation: Callable[[Ints], Ints], ids: Any) -> OneOrMany:
        batch = self._ids(kind, ids)
        return batch.give_ids(relation(*batch.columns))

    def _bounded(self) -> SolidLattice:
        if not isinstance(self.lattice, SolidLattice):
            raise InputError(
                "The plane is endless, so its parts cannot all be counted.",
                "Give cells() or index() a region, such as hexdb.hexagon(10).",
            )
        return self.lattice

    def _plane(self) -> PlaneLattice:
        if not isinstance(self.lattice, PlaneLattice):
            raise InputError(
                f"The {self.shape} has no axial coordinates: only the plane does.",
                "Use cell_at and center, with longitudes and latitudes.",
            )
        return self.lattice


def _is_id(cells: Ints) -> Any:
    return cells != 0


@lru_cache(maxsize=4)
def _places(grid: Grid, region: Region) -> tuple[Ints, Ints]:
    """A region's parts in order of ID, and their indexes."""
    parts = np.concatenate([of(region=region) for of in (grid.cells, grid.edges, grid.corners)])
    places = np.argsort(parts)
    return parts[places], places
