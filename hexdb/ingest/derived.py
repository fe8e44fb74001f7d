"""A map's own heights as the source of a layer."""

from typing import Literal, NamedTuple

import numpy as np
from sqlalchemy import Connection

from hexdb.db.queries.base import MapBase
from hexdb.errors import InputError
from hexdb.grid.arrays import Floats, Ints
from hexdb.grid.ids import Kind
from hexdb.ingest.target import Target
from hexdb.progress import Progress, counting
from hexdb.storage import reading
from hexdb.terrain.parts import MapParts, Piece, Pieces
from hexdb.terrain.slopes import slopes

Measure = Literal["slope", "aspect"]


class Derived(NamedTuple):
    measure: Measure


class DerivedSource:
    def __init__(
        self,
        source: Derived,
        target: Target,
        stored: MapBase,
        connection: Connection,
        parts: MapParts,
    ) -> None:
        if stored._record.terrain.get("elevation") is None:
            raise InputError(
                f"The map {stored.name!r} has no heights, and so no {source.measure}.",
                "Load it again with --elevation and --replace.",
            )
        self._measure, self._stored = source.measure, stored
        self._connection, self._parts = connection, parts
        report = target.report
        report.source, report.stat, report.value_unit = "the terrain", source.measure, "degrees"
        target.files[None] = [{"source": report.source}]
        target.recorded = {"stat": "direction" if source.measure == "aspect" else source.measure}

    def pieces(self, progress: Progress) -> Pieces:
        blocks = self._parts.blocks("cell")
        for block in counting(blocks, "write", len(blocks), progress):
            cells = self._parts.in_block("cell", block)
            cells = cells[~np.isnan(self._heights("cell", cells))]
            if len(cells):
                found = slopes(self._stored.grid, cells, lambda ids: self._heights("corner", ids))
                yield Piece(0, None, cells, getattr(found, self._measure))

    def count_rows(self) -> None:
        """The terrain has none."""

    def _heights(self, kind: Kind, ids: Ints) -> Floats:
        _, values = reading.values(self._connection, self._stored.name, kind, ["elevation_m"], ids)
        heights: Floats = values[0]
        return heights
