"""The task of a load: one block's parts, terrain and routing data, in one transaction."""

import weakref
from functools import cached_property
from typing import Any

import numpy as np

from hexdb.db.connection import Link
from hexdb.grid import Grid
from hexdb.grid.arrays import Floats
from hexdb.grid.mesh import Mesh
from hexdb.grid.regions import Selection
from hexdb.load.session import connect
from hexdb.storage.copy import Column, copy_rows, points
from hexdb.storage.graph import GraphTile
from hexdb.storage.session import PARTS, Session, configure
from hexdb.storage.staging import TERRAIN_COLUMNS, Build
from hexdb.terrain.sampling import Sampled, Terrain

Tables = dict[str, dict[str, Column]]


class BlockWriter:
    """Writes any block of a build, in any process. A second try changes nothing."""

    def __init__(
        self, link: Link, build: Build, grid: Grid, selection: Selection, terrain: Terrain
    ) -> None:
        self._link, self._build = link, build
        self._grid, self._selection, self._terrain = grid, selection, terrain

    def __reduce__(self) -> tuple[type["BlockWriter"], tuple[Any, ...]]:
        return BlockWriter, (self._link, self._build, self._grid, self._selection, self._terrain)

    def write(self, block: int) -> None:
        mesh = Mesh(self._selection, block)
        tile = GraphTile(mesh)
        sampled = self._terrain.sample(self._grid, tile.cells, tile.edges, mesh.corners)
        own = tile.own_terrain(sampled)
        tables = _terrain_columns(mesh, own)
        if self._build.method != "update":
            geometry = _geometry_columns(mesh, self._build.srid)
            tables = {p: {"map": self._build.name, **tables[p], **geometry[p]} for p in PARTS}

        with self._link.translating_errors(), (session := self._session).transaction():
            if self._claim(block, own.elevation_m):
                for parts, columns in tables.items():
                    copy_rows(session, self._build.table(parts), columns)
                tile.write(session, self._build.number, sampled)

    def _claim(self, block: int, elevation_m: Floats) -> bool:
        """Enter a block in the ledger, unless an earlier try has."""
        entered = self._session.execute(
            f"INSERT INTO {self._build.ledger} VALUES (%s, %s, %s) ON CONFLICT DO NOTHING",
            (block, len(elevation_m), int(np.isfinite(elevation_m).sum())),
        )
        return bool(entered.rowcount)

    def close(self) -> None:
        if "_session" in vars(self):
            self._session.close()

    @cached_property
    def _session(self) -> Session:
        session = connect(self._link)
        weakref.finalize(self, session.close)  # a Dask worker outlives the load
        # The transaction that publishes the map waits for the disk, and so covers these.
        configure(session, synchronous_commit="off")
        return session


def _terrain_columns(mesh: Mesh, sampled: Sampled) -> Tables:
    heights = {name: getattr(sampled, name).astype(np.float32) for name in TERRAIN_COLUMNS["cells"]}
    return {
        "cells": {"id": mesh.cells, **heights},
        "edges": {"id": mesh.edges, "by_land": sampled.by_land, "by_water": sampled.by_water},
        "corners": {
            "id": mesh.corners,
            "elevation_m": sampled.corner_elevation_m.astype(np.float32),
        },
    }


def _geometry_columns(mesh: Mesh, srid: int) -> Tables:
    return {
        "cells": {
            "sides": mesh.sides.astype(np.int16),
            "is_border": mesh.is_border,
            "area_m2": mesh.area_m2,
            "center": points(*mesh.center, srid),
            "geom": mesh.cell_wkb(srid),
        },
        "edges": {
            "cell_a": mesh.edge_cells[:, 0],
            "cell_b": mesh.edge_cells[:, 1],
            "corner_a": mesh.edge_corners[:, 0],
            "corner_b": mesh.edge_corners[:, 1],
            "distance_m": mesh.distance_m,
            "geom": mesh.edge_wkb(srid),
        },
        "corners": {"geom": points(*mesh.corner_xy, srid)},
    }
