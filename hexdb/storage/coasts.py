"""A block's coasts, as rows. sql/40_graph/coasts.sql describes the format."""

from collections.abc import Iterable, Iterator
from dataclasses import fields

import numpy as np
from numpy.typing import NDArray

from hexdb.grid.arrays import Bools, Floats, Ints, distinct, positions
from hexdb.grid.ids import GRAPH_BLOCK_SHIFT
from hexdb.grid.mesh import Mesh
from hexdb.storage.arrays import ragged_column
from hexdb.storage.copy import Column
from hexdb.storage.graph import GraphTile
from hexdb.terrain.coasts.links import Coast, Table
from hexdb.terrain.groups import changes
from hexdb.terrain.sampling import Sampled
from hexdb.terrain.scanning.patches import LAND, WATER

Rows = tuple[str, dict[str, Column]]

_MEDIA = {LAND: ("land", "walk"), WATER: ("water", "ship")}
_SIDE_BITS = 1 << np.arange(6, dtype=np.uint8)
_OWN_BIT, _TOUCHING_SHIFT, _HIDDEN_SHIFT = 1 << 6, 8, 16


def coast_rows(
    mesh: Mesh, tile: GraphTile, sampled: Sampled, costs: dict[str, Floats], coasts: Iterable[Coast]
) -> Iterator[Rows]:
    """Tables with their columns, but for the build."""
    if not (coasts := list(coasts)):
        return
    tables = (
        np.concatenate([getattr(each, field.name) for each in coasts]) for field in fields(Coast)
    )
    cells, runs, contacts, links = tables
    coastal = distinct(cells["cell"])
    by_coast = _as_bits((positions(coastal, mesh.neighbors) >= 0) & mesh.is_stored)
    by_coast |= _OWN_BIT * (positions(coastal, mesh.cells) >= 0)
    if not by_coast.any():
        return
    cells, runs, contacts, links = (_own(mesh, table) for table in (cells, runs, contacts, links))
    contacts, links = (table.compress(_leads_on(mesh, table)) for table in (contacts, links))
    yield "hexdb.coast_cells", _cell_rows(cells, runs, contacts)

    for kind, (medium, profile) in _MEDIA.items():
        touching = contacts.compress(contacts["kind"] == kind)
        touches = _sides_reached(mesh, touching)
        is_hidden = touches & ~_sides_reached(mesh, touching.compress(touching["is_clear"]))
        shores = by_coast | _as_bits(touches) << _TOUCHING_SHIFT
        shores |= _as_bits(is_hidden) << _HIDDEN_SHIFT
        row, side = np.divmod(np.flatnonzero(touches & np.isnan(costs[profile])), 6)
        narrow_costs = tile.open_costs(sampled, profile, row)[np.arange(len(row)), side]
        columns = _block_rows(
            mesh, shores, row, side, narrow_costs, links.compress(links["kind"] == kind)
        )
        yield "hexdb.coast_blocks", {"medium": medium, **columns}


def _own(mesh: Mesh, table: Table) -> Table:
    """The records of the mesh's cells, in their order."""
    own = np.flatnonzero(positions(mesh.cells, table["cell"]) >= 0)
    return table.take(own[np.argsort(table["cell"][own], kind="stable")])


def _sides(mesh: Mesh, table: Table) -> Bools:
    """For each record, the sides of its cell that lead to its `far_cell`."""
    row = positions(mesh.cells, table["cell"])
    is_far = mesh.neighbors.take(row, axis=0) == table["far_cell"][:, None]
    return is_far & mesh.is_stored.take(row, axis=0)


def _as_bits(sides: Bools) -> Ints:
    return (sides.view(np.uint8) @ _SIDE_BITS).astype(np.int64)


def _leads_on(mesh: Mesh, table: Table) -> Bools:
    return (_as_bits(_sides(mesh, table)) != 0) | (table["cell"] == table["far_cell"])


def _sides_reached(mesh: Mesh, contacts: Table) -> Bools:
    record, side = np.nonzero(_sides(mesh, contacts))
    reached = np.zeros(mesh.neighbors.shape, dtype=bool)
    reached[np.searchsorted(mesh.cells, contacts["cell"][record]), side] = True
    return reached


def _counts(owners: Ints, of_each: Ints) -> Ints:
    """How often each of some sorted owners comes."""
    return np.bincount(np.searchsorted(owners, of_each), minlength=len(owners))


def _cell_rows(cells: Table, runs: Table, contacts: Table) -> dict[str, Column]:
    contacts = contacts[contacts["patch"] != 0]
    run_counts, contact_counts = (_counts(cells["cell"], t["cell"]) for t in (runs, contacts))
    of_runs = {
        "rows": "row",
        "starts": "start",
        "ends": "end",
        "patches": "patch",
        "parents": "parent",
    }
    return {
        "cell": cells["cell"],
        "frame": ragged_column(cells["frame"], np.ones(len(cells), np.int64)),
        "center_run": cells["center_run"].astype(np.int16),
        **{
            column: ragged_column(runs[name].astype(np.int16), run_counts)
            for column, name in of_runs.items()
        },
        "near_patches": ragged_column(contacts["patch"].astype(np.int16), contact_counts),
        "far_cells": ragged_column(contacts["far_cell"], contact_counts),
        "far_patches": ragged_column(contacts["far_patch"].astype(np.int16), contact_counts),
    }


def _block_rows(
    mesh: Mesh, shores: Ints, row: Ints, side: Ints, narrow_costs: Floats, links: Table
) -> dict[str, Column]:
    """The narrows are the steps across `side` of the mesh's cell in `row`."""
    block_of_row = mesh.cells >> GRAPH_BLOCK_SHIFT
    blocks = np.unique(block_of_row[shores != 0])
    rows = np.isin(block_of_row, blocks)

    def column(values: NDArray[np.generic], cells: Ints) -> Column:
        return ragged_column(values, _counts(blocks, cells >> GRAPH_BLOCK_SHIFT))

    def number_in_block(cells: Ints, index: Ints) -> Ints:
        return index - np.searchsorted(
            cells >> GRAPH_BLOCK_SHIFT, cells[index] >> GRAPH_BLOCK_SHIFT
        )

    narrows = 6 * number_in_block(mesh.cells, row) + side + 1

    is_first = changes(links["key"]) | changes(links["cell"])
    nodes, tail = links[is_first], np.cumsum(is_first) - 1
    is_exit = links["far_key"] > 0
    bits = _as_bits(_sides(mesh, links)) | _OWN_BIT * (links["cell"] == links["far_cell"])
    exits = np.bincount(tail, bits * is_exit, len(nodes))
    links, tails = links[~is_exit], number_in_block(nodes["cell"], tail[~is_exit]) + 1
    return {
        "block": blocks,
        "shores": column(shores[rows].astype(np.int32), mesh.cells[rows]),
        "narrows": column(narrows.astype(np.int16), mesh.cells[row]),
        "narrow_edges": column(mesh.cell_edges[row, side], mesh.cells[row]),
        "narrow_costs": column(narrow_costs, mesh.cells[row]),
        "keys": column(nodes["key"], nodes["cell"]),
        "cells": column(nodes["cell"], nodes["cell"]),
        "xyz": column(nodes["point"], nodes["cell"]),
        "exits": column(exits.astype(np.int32), nodes["cell"]),
        "tails": column(tails.astype(np.int32), links["cell"]),
        "heads": column(links["far_key"], links["cell"]),
        "head_cells": column(links["far_cell"], links["cell"]),
    }
