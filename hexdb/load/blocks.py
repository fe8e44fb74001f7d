"""The task of a load, which any process can be sent."""

import weakref
from functools import cached_property
from typing import Any

from hexdb.db.connection import Link
from hexdb.grid import Grid
from hexdb.grid.mesh import Mesh
from hexdb.grid.regions import Selection
from hexdb.load.session import connect
from hexdb.sources.rasters import gdal
from hexdb.storage.blocks import write_block
from hexdb.storage.session import Session, configure
from hexdb.storage.staging import Build
from hexdb.terrain.sampling import Terrain


class BlockWriter:
    """Writes any blocks of a build, on a connection of its own."""

    def __init__(
        self, link: Link, build: Build, grid: Grid, selection: Selection, terrain: Terrain
    ) -> None:
        self._link, self._build = link, build
        self._grid, self._selection, self._terrain = grid, selection, terrain

    def __reduce__(self) -> tuple[type["BlockWriter"], tuple[Any, ...]]:
        return BlockWriter, (self._link, self._build, self._grid, self._selection, self._terrain)

    def __call__(self, blocks: list[int]) -> None:
        with self._link.translating_errors(), gdal.settings():
            mesh = Mesh(self._selection, *blocks)
            write_block(self._session, self._build, self._grid, mesh, self._terrain)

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
