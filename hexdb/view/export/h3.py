"""A map's values carried to H3's cells by area, as rows for the writers of tables."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import shapely
from scipy.spatial import KDTree

from hexdb.errors import InputError
from hexdb.grid import Grid
from hexdb.grid.arguments import whole_number
from hexdb.grid.arrays import Floats, Geometries, Ints, distinct, positions, simple_parts
from hexdb.grid.definition import LONLAT
from hexdb.grid.sphere import EARTH_RADIUS_M
from hexdb.sources import h3_cells
from hexdb.sources.coordinates import in_space, lengths
from hexdb.sources.shapes import carry
from hexdb.sources.tables.columns import blanked
from hexdb.storage.scan import BATCH_ROWS, Batch, Column
from hexdb.terrain.vectors.overlay import Shapes
from hexdb.terrain.vectors.tally import Tally
from hexdb.view.export.fields import CellValues, labels_of
from hexdb.view.export.stream import Stream, unused

MAX_ROWS = 20_000_000

_AT_ONCE = 8192


class H3Stream(Stream):
    """The H3 cells that have a value, in order of ID."""

    def __init__(self, source: CellValues, resolution: int) -> None:
        super().__init__(source.connection, source.stored, "cell", [])
        if self.crs is None:
            raise InputError(
                f"The map {self.stored.name!r} is a board, which lies nowhere on Earth.",
                "Leave out --h3 (h3= in Python).",
            )
        self.crs, self.axes, self._fields = LONLAT, ("lon", "lat"), source.fields
        self._key = unused("h3", [field.name for field in self._fields])
        self._found = _overlay(source, _check_resolution(resolution))
        if not any(len(cells) for cells, _ in self._found):
            raise source.nothing("to write")

    @property
    def classes(self) -> list[str]:
        return [label for field in self._fields for label in field.classes or []]

    def columns(self) -> list[Column]:
        columns = [Column(self._key, "string", "")]
        for field in self._fields:
            columns.append(Column(field.name, "float64", ""))
            if field.classes is not None:
                columns.append(Column(self._label(field.name), "string", ""))
        return columns

    def batches(self, columns: Sequence[Column]) -> Iterator[Batch]:
        written = distinct(np.concatenate([cells for cells, _ in self._found]))
        self.count = len(written)
        for first in range(0, self.count, BATCH_ROWS):
            cells = written[first : first + BATCH_ROWS]
            batch: dict[str, Any] = {self._key: h3_cells.names(cells)}
            for field, (own, found) in zip(self._fields, self._found, strict=True):
                rows = positions(own, cells)
                values = np.full(len(cells), np.nan)
                values[rows >= 0] = found[rows[rows >= 0]]
                batch[field.name] = blanked(values, np.isnan(values)).tolist()
                if field.classes is not None:
                    batch[self._label(field.name)] = labels_of(values, field.classes).tolist()
            drawn: dict[Column, Any] = {
                self.wkb(): shapely.to_wkb,
                self.wkt(): _to_wkt,
                self.geojson(): shapely.to_geojson,
            }
            if columns[-1] in drawn:
                batch[columns[-1].name] = drawn[columns[-1]](_multipolygons(cells)).tolist()
            yield batch

    def centers(self, batch: Batch) -> tuple[Any, Any]:
        cells, _ = h3_cells.parse(np.array(batch[self._key]), str)
        return h3_cells.centers(cells)

    def _label(self, name: str) -> str:
        return unused(f"{name}_label", [field.name for field in self._fields])


def _check_resolution(resolution: int) -> int:
    resolution = whole_number("H3 resolution", resolution, least=None)
    if not 0 <= resolution <= h3_cells.FINEST:
        raise InputError(f"H3 has no resolution {resolution}.", "Give one from 0 to 15.")
    return resolution


def _overlay(source: CellValues, resolution: int) -> list[tuple[Ints, Floats]]:
    """For each field, H3 cells in order and their values."""
    grid = source.stored.grid
    globe_m2 = 4 * np.pi * (grid.radius_m or EARTH_RADIUS_M) ** 2
    per_cell = h3_cells.count(resolution) * grid.surface.hexagon_area_m2 / globe_m2
    if (rows := per_cell * sum(map(len, source.cells()))) > MAX_ROWS:
        finest = resolution - int(np.ceil(np.log(rows / MAX_ROWS) / np.log(7)))
        raise InputError(
            f"That is about {rows:,.0f} H3 cells, over the limit of {MAX_ROWS:,}.",
            f"Give a resolution of up to {finest}, or a smaller --region (region= in Python).",
        )
    tallies = [Tally(field.stat) for field in source.fields]
    for batch in source.cells():
        values = source.read(batch)
        known = np.flatnonzero(~np.isnan(values).all(axis=0))
        size = int(_AT_ONCE / max(per_cell, 1)) + 1
        for first in range(0, len(known), size):
            cells = batch[known[first : first + size]]
            targets = _touching(grid, cells, resolution)
            polygons = h3_cells.polygons(targets)
            shapes = Shapes(grid, "cell", polygons, LONLAT, np.arange(len(targets)), unite=False)
            for met in shapes.meet(cells):
                # The map's cells are what is shared out here, so the two sides change places.
                turned = met._replace(
                    part=targets[met.feature],
                    feature=np.searchsorted(batch, met.part),
                    weight=met.weight * grid.surface.area_m2(met.part),
                    share=met.weight,
                )
                for tally, own in zip(tallies, values, strict=True):
                    tally.add(turned, own, None)
    return [tally.take_all() for tally in tallies]


def _touching(grid: Grid, cells: Ints, resolution: int) -> Ints:
    """The H3 cells that touch these, and a few more."""

    def place(parts: Ints) -> Floats:
        return in_space(*grid.center(parts), grid.crs, EARTH_RADIUS_M)

    centers, corners = place(cells), grid.lattice.cell_corners(cells)
    reach_m = 1.05 * np.nanmax(lengths(place(corners) - centers[:, None]))
    tree: Any = KDTree(centers)
    return h3_cells.near(
        resolution, lambda x, y: tree.query(in_space(x, y, LONLAT, EARTH_RADIUS_M))[0] - reach_m
    )


def _multipolygons(cells: Ints) -> Geometries:
    parts, owners = simple_parts(carry(h3_cells.polygons(cells), LONLAT, LONLAT))
    return np.asarray(shapely.multipolygons(shapely.orient_polygons(parts), indices=owners))


def _to_wkt(shapes: Geometries) -> Any:
    return shapely.to_wkt(shapes, rounding_precision=-1)
