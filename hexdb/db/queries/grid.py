"""Look-up, geometry, relations, ranges and sets on a stored map."""

# A scalar is also an ArrayLike, so each pair of overloads overlaps. The first that fits counts.
# mypy: disable-error-code="overload-overlap"

from types import EllipsisType
from typing import Any, Literal, TypeAlias, overload

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray
from shapely.geometry.base import BaseGeometry

from hexdb.db.queries.arguments import Shape, as_geometry
from hexdb.db.queries.base import MapBase
from hexdb.errors import InputError
from hexdb.grid.arguments import Batch, integers, whole_number
from hexdb.grid.arrays import Floats, Geometries, Ints, OneOrMany, padded
from hexdb.grid.ids import Kind
from hexdb.grid.rows import DiskCell, Neighbor

Integer: TypeAlias = int | np.integer[Any] | None
Integers: TypeAlias = ArrayLike | OneOrMany
Where: TypeAlias = ArrayLike | BaseGeometry | None
Latitudes: TypeAlias = ArrayLike | EllipsisType | None


class GridQueries(MapBase):
    """These take and give what `Grid`'s methods do, but know only the parts that the map stores.

    Scalars give Python values and lists, and None outside the map. Arrays take one query, and
    give arrays, with 0 for a missing ID.
    """

    # Look-up: at longitudes and latitudes, or at one Shapely point in any SRID

    @overload
    def cell_at(self, lon: float | BaseGeometry, lat: float = ...) -> int | None: ...
    @overload
    def cell_at(self, lon: ArrayLike, lat: ArrayLike) -> Ints: ...
    def cell_at(self, lon: Where, lat: Latitudes = ...) -> OneOrMany:
        """The cell at each point. On a plane, the arguments are x and y."""
        return self._look_up("cell_at", lon, lat)

    @overload
    def edge_at(self, lon: float | BaseGeometry, lat: float = ...) -> int | None: ...
    @overload
    def edge_at(self, lon: ArrayLike, lat: ArrayLike) -> Ints: ...
    def edge_at(self, lon: Where, lat: Latitudes = ...) -> OneOrMany:
        return self._look_up("edge_at", lon, lat)

    @overload
    def corner_at(self, lon: float | BaseGeometry, lat: float = ...) -> int | None: ...
    @overload
    def corner_at(self, lon: ArrayLike, lat: ArrayLike) -> Ints: ...
    def corner_at(self, lon: Where, lat: Latitudes = ...) -> OneOrMany:
        return self._look_up("corner_at", lon, lat)

    @overload
    def part_at(
        self, lon: float | BaseGeometry, lat: float = ..., *, room: float = 0.5
    ) -> int | None: ...
    @overload
    def part_at(self, lon: ArrayLike, lat: ArrayLike, *, room: float = 0.5) -> Ints: ...
    def part_at(self, lon: Where, lat: Latitudes = ..., *, room: float = 0.5) -> OneOrMany:
        """The nearest cell, edge or corner. `room`, 0 to 1, is how much edges and corners get."""
        return self._look_up("part_at", lon, lat, room)

    # A plane's coordinates

    @overload
    def cell_from_axial(self, q: Integer, r: Integer) -> int | None: ...
    @overload
    def cell_from_axial(self, q: ArrayLike, r: ArrayLike) -> Ints: ...
    def cell_from_axial(self, q: Integers, r: Integers) -> OneOrMany:
        return self._whole_numbers("cell_from_axial", _coordinates(q, r))

    @overload
    def axial(self, cell: Integer) -> tuple[int, int]: ...
    @overload
    def axial(self, cell: ArrayLike) -> tuple[Ints, Ints]: ...
    def axial(self, cell: Integers) -> tuple[OneOrMany, OneOrMany]:
        return self._as_now().grid.axial(cell)

    @overload
    def part_from_sixfold(self, x: Integer, y: Integer) -> int | None: ...
    @overload
    def part_from_sixfold(self, x: ArrayLike, y: ArrayLike) -> Ints: ...
    def part_from_sixfold(self, x: Integers, y: Integers) -> OneOrMany:
        return self._whole_numbers("part_from_sixfold", _coordinates(x, y))

    @overload
    def sixfold(self, ids: Integer) -> tuple[int, int]: ...
    @overload
    def sixfold(self, ids: ArrayLike) -> tuple[Ints, Ints]: ...
    def sixfold(self, ids: Integers) -> tuple[OneOrMany, OneOrMany]:
        batch = self._parts(None, ids)
        if batch.shape and not batch.present.all():
            raise InputError("A missing ID has no (x, y).", "Leave out the zeros: ids[ids != 0].")
        _, x, y = self._for_each("sixfold", batch)
        return batch.give(np.array(x, np.int64)), batch.give(np.array(y, np.int64))

    @overload
    def rotate_part(self, ids: Integer, turns: int, about: int) -> int | None: ...
    @overload
    def rotate_part(self, ids: ArrayLike, turns: int, about: int) -> Ints: ...
    def rotate_part(self, ids: Integers, turns: int, about: int) -> OneOrMany:
        """Parts turned counterclockwise, 60° a turn, about a cell."""
        turns = whole_number("number of turns", turns, least=None) % 6
        about = whole_number("cell", about, least=None)
        return self._whole_numbers("rotate_part", self._parts(None, ids), turns, about)

    # Any part

    @overload
    def part_kind(self, ids: Integer) -> Kind: ...
    @overload
    def part_kind(self, ids: ArrayLike) -> NDArray[np.str_]: ...
    def part_kind(self, ids: Integers) -> OneOrMany:
        return self.grid.part_kind(ids)

    @overload
    def center(self, ids: Integer) -> tuple[float, float] | tuple[None, None]: ...
    @overload
    def center(self, ids: ArrayLike) -> tuple[Floats, Floats]: ...
    def center(self, ids: Integers) -> tuple[OneOrMany, OneOrMany]:
        """Longitudes and latitudes: of a cell's center, a side's middle, or a corner."""
        batch = self._parts(None, ids)
        points = self._geometries("center", batch)
        if not batch.shape and not any(points):
            return None, None
        return batch.give(shapely.get_x(points)), batch.give(shapely.get_y(points))

    @overload
    def boundary(self, ids: Integer) -> BaseGeometry | None: ...
    @overload
    def boundary(self, ids: ArrayLike) -> Geometries: ...
    def boundary(self, ids: Integers) -> OneOrMany:
        """A cell's polygon, an edge drawn as a wall from corner to corner, or a corner's point."""
        batch = self._parts(None, ids)
        return batch.give(self._geometries("boundary", batch))

    @overload
    def pipe(self, edge: Integer) -> BaseGeometry | None: ...
    @overload
    def pipe(self, edge: ArrayLike) -> Geometries: ...
    def pipe(self, edge: Integers) -> OneOrMany:
        """An edge drawn from the center of its first cell to that of its second."""
        batch = self._parts("edge", edge)
        return batch.give(self._geometries("pipe", batch))

    @overload
    def sides(self, cell: Integer) -> int | None: ...
    @overload
    def sides(self, cell: ArrayLike) -> Ints: ...
    def sides(self, cell: Integers) -> OneOrMany:
        return self._whole_numbers("sides", self._parts("cell", cell))

    @overload
    def area_m2(self, cell: Integer) -> float: ...
    @overload
    def area_m2(self, cell: ArrayLike) -> Floats: ...
    def area_m2(self, cell: Integers) -> OneOrMany:
        """The area of cells, on the whole grid."""
        return self._as_now().grid.area_m2(cell)

    @overload
    def distance_m(self, a: Integer, b: Integer) -> float: ...
    @overload
    def distance_m(self, a: ArrayLike, b: ArrayLike) -> Floats: ...
    def distance_m(self, a: Integers, b: Integers) -> OneOrMany:
        """Between the centers of parts, on the whole grid."""
        return self._as_now().grid.distance_m(a, b)

    @overload
    def is_valid(self, ids: Integer) -> bool: ...
    @overload
    def is_valid(self, ids: ArrayLike) -> NDArray[np.bool_]: ...
    def is_valid(self, ids: Integers) -> OneOrMany:
        """Whether each number is the ID of a part in the map."""
        batch = Batch([integers(ids)], [np.array(ids is None)])
        _, valid = self._for_each("is_valid", batch)
        return batch.give(np.array(valid, bool))

    # Nesting, on the whole grid: `grid.coarser` and `grid.finer` name the other

    def parent(self, cell: Integers, factor: int) -> OneOrMany:
        return self._as_now().grid.parent(cell, factor)

    def children(self, cell: Integers, factor: int) -> OneOrMany:
        return self._as_now().grid.children(cell, factor)

    def parent_shares(self, cell: Integers, factor: int) -> OneOrMany:
        return self._as_now().grid.parent_shares(cell, factor)

    def child_shares(self, cell: Integers, factor: int) -> OneOrMany:
        return self._as_now().grid.child_shares(cell, factor)

    # Relations

    @overload
    def neighbors(self, cell: Integer) -> list[Neighbor]: ...
    @overload
    def neighbors(self, cell: ArrayLike) -> Neighbor: ...
    def neighbors(self, cell: Integers) -> OneOrMany:
        """`Neighbor` rows, counterclockwise from a fixed first."""
        batch = self._parts("cell", cell)
        row, *columns = self._for_each("neighbors", batch)
        places = _table(batch, row, np.arange(1, len(row) + 1), width=6)
        blanks = 0, 0, np.nan, "", np.nan
        tables = (np.array([blank, *v])[places] for blank, v in zip(blanks, columns, strict=True))
        return batch.give_rows(Neighbor(*tables))

    @overload
    def cell_cells(self, cell: Integer) -> list[int]: ...
    @overload
    def cell_cells(self, cell: ArrayLike) -> Ints: ...
    def cell_cells(self, cell: Integers) -> OneOrMany:
        """The IDs alone of `neighbors`."""
        return self._related("cell_cells", self._parts("cell", cell), 6)

    @overload
    def cell_edges(self, cell: Integer) -> list[int]: ...
    @overload
    def cell_edges(self, cell: ArrayLike) -> Ints: ...
    def cell_edges(self, cell: Integers) -> OneOrMany:
        """Counterclockwise, from that of the first neighbor."""
        return self._related("cell_edges", self._parts("cell", cell), 6)

    @overload
    def cell_corners(self, cell: Integer) -> list[int]: ...
    @overload
    def cell_corners(self, cell: ArrayLike) -> Ints: ...
    def cell_corners(self, cell: Integers) -> OneOrMany:
        """Corner k lies between edges k and k + 1."""
        return self._related("cell_corners", self._parts("cell", cell), 6)

    @overload
    def edge_cells(self, edge: Integer) -> list[int]: ...
    @overload
    def edge_cells(self, edge: ArrayLike) -> Ints: ...
    def edge_cells(self, edge: Integers) -> OneOrMany:
        """The lower ID first. An edge on the border of a map has one."""
        return self._related("edge_cells", self._parts("edge", edge), 2)

    @overload
    def edge_corners(self, edge: Integer) -> list[int]: ...
    @overload
    def edge_corners(self, edge: ArrayLike) -> Ints: ...
    def edge_corners(self, edge: Integers) -> OneOrMany:
        """From the first to the second, the edge's first cell lies on the left."""
        return self._related("edge_corners", self._parts("edge", edge), 2)

    @overload
    def edge_edges(self, edge: Integer) -> list[int]: ...
    @overload
    def edge_edges(self, edge: ArrayLike) -> Ints: ...
    def edge_edges(self, edge: Integers) -> OneOrMany:
        """Those that meet it at its first corner, then those at its second."""
        return self._related("edge_edges", self._parts("edge", edge), 4)

    @overload
    def corner_cells(self, corner: Integer) -> list[int]: ...
    @overload
    def corner_cells(self, corner: ArrayLike) -> Ints: ...
    def corner_cells(self, corner: Integers) -> OneOrMany:
        return self._related("corner_cells", self._parts("corner", corner), 3)

    @overload
    def corner_edges(self, corner: Integer) -> list[int]: ...
    @overload
    def corner_edges(self, corner: ArrayLike) -> Ints: ...
    def corner_edges(self, corner: Integers) -> OneOrMany:
        return self._related("corner_edges", self._parts("corner", corner), 3)

    @overload
    def corner_corners(self, corner: Integer) -> list[int]: ...
    @overload
    def corner_corners(self, corner: ArrayLike) -> Ints: ...
    def corner_corners(self, corner: Integers) -> OneOrMany:
        return self._related("corner_corners", self._parts("corner", corner), 3)

    @overload
    def edge_between(self, a: Integer, b: Integer) -> int | None: ...
    @overload
    def edge_between(self, a: ArrayLike, b: ArrayLike) -> Ints: ...
    def edge_between(self, a: Integers, b: Integers) -> OneOrMany:
        """The edge that two cells share; None, or 0 in an array, if the map has no such edge."""
        return self._whole_numbers("edge_between", Batch.of_ids(self.grid.lattice, "cell", a, b))

    # Ranges

    @overload
    def steps(self, a: Integer, b: Integer) -> int: ...
    @overload
    def steps(self, a: ArrayLike, b: ArrayLike) -> Ints: ...
    def steps(self, a: Integers, b: Integers) -> OneOrMany:
        """The fewest moves from one cell to another, on the whole grid."""
        return self._as_now().grid.steps(a, b)

    @overload
    def line(self, a: Integer, b: Integer) -> list[int]: ...
    @overload
    def line(self, a: ArrayLike, b: ArrayLike) -> Ints: ...
    def line(self, a: Integers, b: Integers) -> OneOrMany:
        """The cells of the straightest way with the fewest moves, on the whole grid."""
        return self._as_now().grid.line(a, b)

    @overload
    def ring(self, cell: Integer, k: int) -> list[int]: ...
    @overload
    def ring(self, cell: ArrayLike, k: int) -> Ints: ...
    def ring(self, cell: Integers, k: int) -> OneOrMany:
        """The cells exactly k steps away."""
        batch = self._parts("cell", cell)
        return batch.give_ids(_table(batch, *self._for_each("ring", batch, _radius(k))))

    @overload
    def disk(self, cell: Integer, k: int) -> list[DiskCell]: ...
    @overload
    def disk(self, cell: ArrayLike, k: int) -> DiskCell: ...
    def disk(self, cell: Integers, k: int) -> OneOrMany:
        """`DiskCell` rows for the cells at most k steps away."""
        batch = self._parts("cell", cell)
        row, *columns = self._for_each("disk", batch, _radius(k))
        return batch.give_rows(DiskCell(*(_table(batch, row, values) for values in columns)))

    # Sets: collections of IDs in, one sorted array out

    def cover(
        self, geom: Shape, *, mode: Literal["center", "overlap", "within"] = "center"
    ) -> Ints:
        """The cells whose center is in a geometry, that overlap it, or that lie within it."""
        return np.array(self._column("cover", as_geometry(geom), mode=str(mode)), np.int64)

    def cells_touching(self, geom: Shape) -> list[Any]:
        """The cells that touch a geometry, as named tuples with the columns of `cells`."""
        return self._rows("cells_touching", as_geometry(geom))

    def outline(self, cells: ArrayLike) -> shapely.MultiPolygon:
        """The area of cells as one geometry, cut at ±180° and closed over the poles."""
        return self._value("outline", _given(cells))

    def edges_of(
        self, cells: ArrayLike, *, rule: Literal["either", "both", "one"] = "either"
    ) -> Ints:
        """The edges with either cell in the set, with both, or with exactly one."""
        return np.array(self._column("edges_of", _given(cells), rule=str(rule)), np.int64)

    def cells_of(self, edges: ArrayLike, *, rule: Literal["any", "all"] = "any") -> Ints:
        """The cells with any of their edges in the set, or with all."""
        return np.array(self._column("cells_of", _given(edges), rule=str(rule)), np.int64)

    def _parts(self, kind: Kind | None, ids: ArrayLike) -> Batch:
        return Batch.of_ids(self.grid.lattice, kind, ids)

    def _look_up(self, function: str, x: Where, y: Latitudes, *more: object) -> OneOrMany:
        if isinstance(x, BaseGeometry):
            if not isinstance(y, EllipsisType):
                raise InputError(
                    f"{function} was given a point and then {y!r}.",
                    "A Shapely point needs no latitude, and options go by name, as in room=0.2.",
                )
            return self._value(function, x, *more)
        if isinstance(y, EllipsisType):
            raise InputError(
                f"{function} needs latitudes too.",
                "Give longitudes and latitudes as two arguments, or one Shapely point.",
            )
        return self._whole_numbers(function, Batch.of_points(x, y), *more)

    def _whole_numbers(self, function: str, batch: Batch, *constants: object) -> OneOrMany:
        _, values = self._for_each(function, batch, *constants)
        if not batch.shape:
            return next(iter(values), None)
        return batch.give(np.array([value or 0 for value in values], np.int64))

    def _geometries(self, function: str, batch: Batch) -> NDArray[np.object_]:
        return shapely.from_wkb(np.array(self._for_each(function, batch)[1], object))

    def _related(self, function: str, batch: Batch, width: int) -> OneOrMany:
        _, lists = self._for_each(function, batch)
        table = np.array([ids + [0] * (width - len(ids)) for ids in lists], np.int64)
        return batch.give_ids(table.reshape(-1, width))

    def _for_each(self, function: str, batch: Batch, *constants: object) -> list[Any]:
        """Call a function on each row of a batch. Gives columns: that row, then the function's."""
        names = [f"argument_{k}" for k in range(len(batch.columns))]
        arrays = [f"%s::{_SQL_TYPES[column.dtype.name]}[]" for column in batch.columns]
        arguments = ["%s::text", *names, *["%s"] * len(constants)]
        statement = (
            f"SELECT given.place - 1, answer.* FROM unnest({', '.join(arrays)})"
            f" WITH ORDINALITY AS given ({', '.join(names)}, place),"
            f" hexdb.{function}({', '.join(arguments)}) WITH ORDINALITY AS answer"
            " ORDER BY given.place, answer.ordinality"
        )
        values = [column.tolist() for column in batch.columns]
        values += [self.name, *(self._adapt(constant)[1] for constant in constants)]
        with self.link.transaction() as connection:
            result = connection.exec_driver_sql(statement, tuple(values))
            width, rows = len(result.keys()) - 1, result.all()
        return [[row[k] for row in rows] for k in range(width)]


_SQL_TYPES = {"int32": "integer", "int64": "bigint", "float64": "float8"}
_INTEGER = np.iinfo(np.int32)


def _coordinates(*pair: ArrayLike) -> Batch:
    # What is too large for an integer is as far outside the map when clipped.
    whole = (integers(values, "Coordinates").clip(-_INTEGER.max, _INTEGER.max) for values in pair)
    missing = [np.isnan(np.asarray(values, float)) for values in pair]
    return Batch([np.asarray(values, np.int32) for values in whole], missing)


def _radius(k: int) -> int:
    return min(whole_number("radius", k, least=0), _INTEGER.max)


def _given(ids: ArrayLike) -> Ints:
    values = integers(ids).ravel()
    return values[values != 0]


def _table(batch: Batch, row: ArrayLike, values: ArrayLike, width: int = 0) -> Ints:
    table = padded(np.array(row, np.int64), np.array(values, np.int64), len(batch.columns[0]))
    return np.pad(table, ((0, 0), (0, max(width - table.shape[1], 0))))
