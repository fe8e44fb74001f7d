"""Writing some blocks of a build: their parts and their share of the graph."""

import numpy as np

from hexdb.grid import Grid
from hexdb.grid.ids import Kind
from hexdb.grid.mesh import Mesh
from hexdb.storage.coasts import coast_rows
from hexdb.storage.columns import COLUMNS, grid_values, terrain_columns
from hexdb.storage.copy import Column, copy_rows
from hexdb.storage.graph import GraphTile
from hexdb.storage.packed_tile import PackedTile
from hexdb.storage.session import Session
from hexdb.storage.staging import Build
from hexdb.terrain.sampling import Sampled, Terrain


def write_block(session: Session, build: Build, grid: Grid, mesh: Mesh, terrain: Terrain) -> None:
    """In one transaction. A second try changes nothing."""
    tile = PackedTile(mesh) if build.is_packed else GraphTile(mesh)
    sampled, coasts = terrain.survey(grid, tile.cells, tile.edges, tile.corners)
    costs, key = tile.costs(sampled), {"build": np.int64(build.number)}
    graph = [("hexdb.graph_blocks", tile.graph_rows(sampled))]
    graph += coast_rows(mesh, tile, sampled, costs, coasts)
    tables = [(table, key | columns) for table, columns in graph]
    min_rates = []
    if build.is_packed:
        min_rates = [float(np.fmin.reduce(tile.min_rates(each))) for each in costs.values()]
    else:
        own = tile.own_terrain(sampled)
        tables.append(("hexdb.cost_blocks", key | tile.cost_rows(costs)))
        tables += [(build.table(f"{kind}s"), _rows(kind, build, mesh, own)) for kind in COLUMNS]
    with session.transaction():
        is_first_try = session.execute(
            f"INSERT INTO {build.written_blocks} VALUES (%s, %s, %s, %s) ON CONFLICT DO NOTHING",
            (int(mesh.blocks[0]), len(mesh.cells), tile.count_heights(sampled), min_rates),
        ).rowcount
        if is_first_try:
            for table, columns in tables:
                copy_rows(session, table, columns)


def _rows(kind: Kind, build: Build, mesh: Mesh, sampled: Sampled) -> dict[str, Column]:
    prefix = "corner_" if kind == "corner" else ""
    terrain: dict[str, Column] = {
        column.name: getattr(sampled, prefix + column.name).astype(column.type)
        for column in terrain_columns(kind)
    }
    if build.method == "update":
        return {"id": getattr(mesh, f"{kind}s"), **terrain}
    return {"map": build.name, **terrain, **grid_values(kind, mesh, build.srid)}
