"""The columns of a packed map's parts: terrain from its blocks, and the rest from its grid."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from hexdb.grid import Grid
from hexdb.grid.arrays import Bools, Floats, Ints, distinct
from hexdb.grid.ids import SLOTS, Kind, slot_of
from hexdb.storage.arrays import decode
from hexdb.storage.copy import as_literal
from hexdb.storage.maps import Execute, grid_of
from hexdb.storage.packed_tile import FLAG_BITS
from hexdb.storage.parts import StoredParts

Arrays = dict[str, NDArray[Any]]

CELL_TERRAIN = "elevation_m", "elevation_min_m", "elevation_max_m", "land_fraction"

_FROM_GRID: dict[str, Callable[[Grid, Ints], NDArray[Any]]] = {
    "id": lambda _, ids: ids,
    "sides": Grid.sides,
    "area_m2": Grid.area_m2,
    "center": lambda grid, ids: np.asarray(shapely.points(*grid.center(ids))),
    "geom": Grid.boundary,
    "cell_a": lambda grid, ids: grid.edge_cells(ids)[:, 0],
    "cell_b": lambda grid, ids: grid.edge_cells(ids)[:, 1],
    "corner_a": lambda grid, ids: grid.edge_corners(ids)[:, 0],
    "corner_b": lambda grid, ids: grid.edge_corners(ids)[:, 1],
    "distance_m": lambda grid, ids: grid.distance_m(*grid.edge_cells(ids).T),
}

_ARRAY_TYPES = {
    **dict.fromkeys(["ids", "rim_corners"], np.int64),
    **dict.fromkeys(["neighbors", "edges", "flags"], np.int16),
    **dict.fromkeys(["xyz", "patches"], np.float64),
}
_BLOCKS_AT_ONCE = 256


def packed_columns(parts: StoredParts, kind: Kind, names: Sequence[str], ids: Ints) -> Arrays:
    """For parts that the map has. NaN is NULL, and geometry is Shapely's."""
    grid = grid_of(parts.record)
    columns = {name: _FROM_GRID[name](grid, ids) for name in names if name in _FROM_GRID}
    if terrain := [name for name in names if name not in _FROM_GRID]:
        read = {"cell": _cell_terrain, "edge": _edge_terrain, "corner": _corner_terrain}[kind]
        columns |= read(parts, terrain, ids)
    return {name: columns[name] for name in names}


def _cell_terrain(parts: StoredParts, names: Sequence[str], cells: Ints) -> Arrays:
    columns = dict(zip(names, _fetch(parts, "cell_rows", names, cells), strict=True))
    return {
        name: values == 1 if name == "is_border" else values.astype(np.float32)
        for name, values in columns.items()
    }


def _edge_terrain(parts: StoredParts, names: Sequence[str], edges: Ints) -> Arrays:
    ends = parts.cells_at("edge", edges)
    cells = np.where(parts.cells.contains(ends[:, 0]), ends[:, 0], ends[:, 1])
    side = (parts.lattice.cell_edges(cells) == edges[:, None]).argmax(axis=1)
    flags = _fetch(parts, "cell_rows", ["flags"], cells)[0].astype(np.int64)
    return {name: flags >> FLAG_BITS[name] + side & 1 == 1 for name in names}


def _corner_terrain(parts: StoredParts, names: Sequence[str], corners: Ints) -> Arrays:
    owners = corners - slot_of(corners)
    first, second = _fetch(parts, "cell_rows", ["corner_4_m", "corner_5_m"], owners)
    heights = np.where(slot_of(corners) == SLOTS["corner"].start, first, second)
    on_rim = ~parts.cells.contains(owners)
    heights[on_rim] = _fetch(parts, "corners", names, corners[on_rim])[0]
    return {"elevation_m": heights.astype(np.float32)}


def _fetch(parts: StoredParts, function: str, names: Sequence[str], ids: Ints) -> Floats:
    """A row for each of some columns of `_packed_cell_rows` or `_packed_corners`."""
    asked = distinct(ids)
    fields = " || ".join(map(as_bytes_sql, names))
    query = f"SELECT string_agg({fields}, '') FROM hexdb._packed_{function}(%s, %s::bigint[])"
    (data,) = parts.execute(query, (parts.record.name, as_literal(asked))).fetchone()
    table = np.frombuffer(data or b"", ">f8").reshape(-1, len(names))
    return table[asked.searchsorted(ids)].T.astype(np.float64)


def as_bytes_sql(column: str) -> str:
    """A number or a boolean, as a float64."""
    cast = "::integer" if column in FLAG_BITS else ""
    return f"float8send(coalesce({column}{cast}::float8, 'NaN'))"


def read_blocks(
    execute: Execute, build: int, names: Sequence[str], blocks: Ints
) -> Iterator[dict[int, Arrays]]:
    """Some array columns of some blocks of the graph, in batches. One that is NULL is empty."""
    arrays = ", ".join(
        f"array_send({'l' if name in ('neighbors', 'edges') else 's'}.{name}) AS {name}"
        for name in names
    )
    query = (
        f"SELECT s.block, {arrays} FROM hexdb.graph_blocks s"
        " LEFT JOIN LATERAL hexdb._links(s.build, coalesce(s.links_of, s.block)) l ON true"
        " WHERE s.build = %s AND s.block = ANY (%s::bigint[]) ORDER BY s.block"
    )
    for start in range(0, len(blocks), _BLOCKS_AT_ONCE):
        rows = execute(query, (build, as_literal(blocks[start : start + _BLOCKS_AT_ONCE])))
        yield {
            block: {
                name: decode(data or b"", _ARRAY_TYPES.get(name, np.float32))
                for name, data in zip(names, found, strict=True)
            }
            for block, *found in rows
        }


def by_cell(blocks: dict[int, Arrays], name: str) -> NDArray[Any]:
    """One column of some blocks for their own cells, without the halos. They must have `flags`."""
    return np.concatenate([row[name][: len(row["flags"])] for row in blocks.values()])


def count_changes(parts: StoredParts, build: int) -> int:
    """How many parts have other terrain in another build of the same cells."""
    names = "ids", "flags", *CELL_TERRAIN, "corner_elevation_m", "rim_corners"
    batches = (
        read_blocks(parts.execute, each, names, parts.cells.graph_blocks())
        for each in (parts.record.build, build)
    )
    count, rim = 0.0, [np.empty(0, np.int64)]
    for old, new in zip(*batches, strict=True):
        cells = by_cell(old, "ids")
        count += np.any([_differ(by_cell(old, n), by_cell(new, n)) for n in CELL_TERRAIN], 0).sum()

        flipped = by_cell(old, "flags") ^ by_cell(new, "flags")
        sides = (flipped | flipped >> FLAG_BITS["by_water"])[:, None] >> np.arange(6) & 1 == 1
        is_shared = parts.cells.contains(parts.lattice.cell_cells(cells)[sides])
        count += sides.sum() - is_shared.sum() / 2

        corners = np.concatenate(
            [
                np.append(
                    np.add.outer(row["ids"][: len(row["flags"])], SLOTS["corner"]),
                    row["rim_corners"],
                )[_differ(row["corner_elevation_m"], new[block]["corner_elevation_m"])]
                for block, row in old.items()
            ]
        )
        corners = distinct(corners[parts.has("corner", corners)])
        is_rim = ~parts.cells.contains(corners - slot_of(corners))
        count += np.isin(corners - slot_of(corners), cells).sum()
        rim.append(corners[is_rim])  # several blocks may have one
    return round(count) + len(distinct(np.concatenate(rim)))


def _differ(old: Floats, new: Floats) -> Bools:
    return (old != new) & ~(np.isnan(old) & np.isnan(new))
