"""Writing one block of a build: its parts and its share of the packed graph."""

import numpy as np

from hexdb.grid import Grid
from hexdb.grid.ids import Kind
from hexdb.grid.mesh import Mesh
from hexdb.storage.columns import COLUMNS, grid_values, terrain_columns
from hexdb.storage.copy import Column, copy_rows
from hexdb.storage.graph import GraphTile
from hexdb.storage.session import Session
from hexdb.storage.staging import Build
from hexdb.terrain.sampling import Sampled, Terrain


def write_block(session: Session, build: Build, grid: Grid, mesh: Mesh, terrain: Terrain) -> None:
    """In one transaction. A second try changes nothing."""
    tile = GraphTile(mesh)
    sampled = terrain.sample(grid, tile.cells, tile.edges, mesh.corners)
    own = tile.own_terrain(sampled)
    tables = {build.table(f"{kind}s"): _rows(kind, build, mesh, own) for kind in COLUMNS}
    with session.transaction():
        is_first_try = session.execute(
            f"INSERT INTO {build.written_blocks} VALUES (%s, %s, %s) ON CONFLICT DO NOTHING",
            (mesh.block, len(mesh.cells), int(np.isfinite(own.elevation_m).sum())),
        ).rowcount
        if is_first_try:
            for table, columns in tables.items():
                copy_rows(session, table, columns)
            tile.write(session, build.number, sampled)


def _rows(kind: Kind, build: Build, mesh: Mesh, sampled: Sampled) -> dict[str, Column]:
    prefix = "corner_" if kind == "corner" else ""
    terrain: dict[str, Column] = {
        column.name: getattr(sampled, prefix + column.name).astype(column.type)
        for column in terrain_columns(kind)
    }
    if build.method == "update":
        return {"id": getattr(mesh, f"{kind}s"), **terrain}
    return {"map": build.name, **terrain, **grid_values(kind, mesh, build.srid)}
