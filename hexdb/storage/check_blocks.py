"""Comparing a packed map's blocks with what its grid says they must be, and with each other."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from hexdb.grid import Grid
from hexdb.grid.arrays import Ints
from hexdb.grid.ids import BLOCK_SHIFT, SLOT_BITS, SLOTS
from hexdb.grid.mesh import Mesh
from hexdb.grid.regions import Selection
from hexdb.storage.arrays import decode
from hexdb.storage.check_parts import TOLERANCE, Findings
from hexdb.storage.packed_parts import CELL_TERRAIN, Arrays, by_cell, packed_columns, read_blocks
from hexdb.storage.packed_tile import FLAG_BITS, PackedTile
from hexdb.storage.parts import StoredParts
from hexdb.storage.session import Session, value

_CELL_ARRAYS = "flags", *CELL_TERRAIN
_ARRAYS = "ids", "neighbors", "edges", "xyz", "rim_corners", "corner_elevation_m", *_CELL_ARRAYS

# An array with a NULL in it cannot even be read.
_PLACES_OF_NULL = ", ".join(f"array_position({name}, NULL)" for name in _ARRAYS)
_MALFORMED = f"""
SELECT min(block) FROM hexdb.graph_blocks
WHERE build = %s AND (
    box IS NOT NULL AND has_border = (1 << {FLAG_BITS["is_border"]} <= ANY (flags))
    AND size = ALL (ARRAY[cardinality(flags), cardinality(elevation_min_m),
                          cardinality(elevation_max_m), cardinality(land_fraction)])
    AND cardinality(elevation_m) = cardinality(ids)
    AND cardinality(corner_elevation_m) = 2 * size::bigint + cardinality(rim_corners)
    AND coalesce({_PLACES_OF_NULL}) IS NULL
) IS NOT TRUE
"""

_LAYER_BLOCKS = """
SELECT kind, block, array_send(array_replace(numbers, NULL, 'NaN'))
FROM hexdb.layer_blocks b JOIN hexdb.layers l ON (l.map, l.name) = (b.map, b.layer)
WHERE b.map = %s
"""


def compare_blocks(session: Session, record: Any, grid: Grid) -> Iterator[str]:
    """`record` is the map's row in `hexdb.maps`."""
    if (block := value(session, _MALFORMED, record.build)) is not None:
        yield f"The terrain is malformed in block {block}."
        return
    query = "SELECT coalesce(sum(size), 0) FROM hexdb.graph_blocks WHERE build = %s"
    if (count := value(session, query, record.build)) != record.cell_count:
        yield f"The map has {count:,} cells, but was loaded with {record.cell_count:,}."
    parts = StoredParts(session, record.name)
    selection = Selection(grid.surface) if record.region is None else parts.cells
    findings = Findings()
    for block in selection.blocks():
        if len(selection.cells(block)):
            _compare_tile(parts, Mesh(selection, block), findings)
    with session.cursor("layer_blocks", binary=True) as rows:
        rows.itersize = 100
        for kind, block, data in rows.execute(_LAYER_BLOCKS, (record.name,)):
            numbers = decode(data, np.float64)
            owner, slot = np.divmod(np.flatnonzero(~np.isnan(numbers)), len(SLOTS[kind]))
            ids = (block << BLOCK_SHIFT) + (owner << SLOT_BITS) + slot + SLOTS[kind].start
            findings.add(
                "Layers have values on parts that the map lacks", ids[~parts.has(kind, ids)]
            )
    yield from findings


def _compare_tile(parts: StoredParts, mesh: Mesh, findings: Findings) -> None:
    tile, cells = PackedTile(mesh), mesh.cells
    (stored,) = read_blocks(parts.execute, parts.record.build, _ARRAYS, tile.blocks)
    is_there = np.isin(tile.blocks, list(stored))
    findings.add("Blocks are missing", tile.blocks[~is_there])
    wrong = [
        block
        for block, links, rim in zip(
            tile.blocks.tolist(), tile.links, tile.rim_corners, strict=True
        )
        if block in stored
        and not _fits_grid(stored[block], {**links._asdict(), "rim_corners": rim}, tile, parts)
    ]
    findings.add("Blocks do not match the grid", np.array(wrong))
    if wrong or not is_there.all():
        return

    flags, mean, least, most, land = (by_cell(stored, name) for name in _CELL_ARRAYS)
    heights = np.array([least, mean, most])
    rules = {
        "Cells have the wrong is_border": (flags >> FLAG_BITS["is_border"]) != mesh.is_border,
        "Cells have a height that is not a finite number": np.isinf(heights).any(axis=0),
        "Cells have a mean height outside their least and greatest": ~(
            (least <= mean) & (mean <= most) | np.isnan(heights).all(axis=0)
        ),
        "Cells have a land_fraction outside 0 to 1": (land < 0) | (land > 1),
    }
    for complaint, is_broken in rules.items():
        findings.add(complaint, cells[is_broken])
    infinite = [block for block, row in stored.items() if np.isinf(row["corner_elevation_m"]).any()]
    findings.add("Blocks have a corner whose height is not a finite number", np.array(infinite))
    findings.add("Cells differ from their copies in other blocks", _wrong_copies(parts, stored))
    findings.add("Edges are open from one side only", _one_sided(mesh, flags))


def _fits_grid(row: Arrays, expected: Arrays, tile: PackedTile, parts: StoredParts) -> bool:
    record = parts.record
    spacing = record.spacing_m / (record.radius_m or record.meters_per_unit)
    xyz = tile.points(expected["ids"]).T.ravel() if tile.has_xyz else np.empty(0)
    return (
        all(np.array_equal(row[name], values.ravel()) for name, values in expected.items())
        and len(row["xyz"]) == len(xyz)
        and np.allclose(row["xyz"], xyz, rtol=0, atol=TOLERANCE * spacing)
    )


def _wrong_copies(parts: StoredParts, stored: dict[int, Arrays]) -> Ints:
    """The cells whose height in a halo is not their own."""
    entered = [
        np.unique(row["neighbors"][row["neighbors"] > len(row["flags"])]) - 1
        for row in stored.values()
    ]
    cells, copies = (
        np.concatenate(
            [row[name][rows] for row, rows in zip(stored.values(), entered, strict=True)]
        )
        for name in ("ids", "elevation_m")
    )
    own = packed_columns(parts, "cell", ["elevation_m"], cells)["elevation_m"]
    return np.unique(cells[~np.isclose(own, copies, rtol=0, atol=0, equal_nan=True)])


def _one_sided(mesh: Mesh, flags: Ints) -> Ints:
    """The edges within a mesh on which their two cells disagree."""
    is_side = mesh.cell_edges != 0
    both = 1 << FLAG_BITS["by_land"] | 1 << FLAG_BITS["by_water"]
    edges, bits = mesh.cell_edges[is_side], (flags[:, None] >> np.arange(6) & both)[is_side]
    order = np.argsort(edges)
    edges, bits = edges[order], bits[order]
    return edges[1:][(np.diff(edges) == 0) & (np.diff(bits) != 0)]
