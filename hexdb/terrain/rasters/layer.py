"""A raster as one value per part."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hexdb.errors import InputError
from hexdb.grid import Grid
from hexdb.grid.arrays import Floats, Ints, distinct
from hexdb.grid.ids import Kind, slot_of
from hexdb.sources.rasters.tiles import Tile
from hexdb.terrain.rasters.aligned import AlignedTiles
from hexdb.terrain.rasters.border_fill import fill_border
from hexdb.terrain.rasters.fields import Mosaic, evaluate
from hexdb.terrain.rasters.statistics import Classes, Summary, Total, summarize
from hexdb.terrain.scanning.blocks import Block
from hexdb.terrain.scanning.scan import Chunk, Plan, scan

STATS = ("mean", "min", "max", "sum", "count", "mode")

_SAMPLES_PER_SPACING = 8
_SAMPLES_PER_SPACING_FOR_SUMS = 16  # in a sum, errors of sampling do not average out
_MOST_CUTS_KEPT = 2_000_000


class NearbyParts:
    """Rasters with the same pixels share the search for these parts' cells."""

    def __init__(self, grid: Grid, parts: ArrayLike) -> None:
        self.grid, self.parts = grid, np.asarray(parts, dtype=np.int64)
        self.is_cell = slot_of(self.parts) == 0
        self._scans: dict[Any, list[Chunk]] = {}
        self._room = _MOST_CUTS_KEPT

    @cached_property
    def block(self) -> Block:
        return Block(self.grid, distinct(self.parts[self.is_cell]))

    def scan(self, plan: Plan) -> Iterator[Chunk]:
        pixels = plan.pixel_grid
        sampling = plan.samples_per_spacing, plan.chunk_shape
        key = pixels.crs, pixels.transform, pixels.extents.tobytes(), sampling
        if key in self._scans:
            yield from self._scans[key]
            return
        chunks: list[Chunk] = []
        for chunk in scan(self.block, plan):
            self._room -= len(chunk.cuts)
            chunks = [*chunks, chunk] if self._room > 0 else []
            yield chunk
        if self._room > 0:
            self._scans[key] = chunks


class RasterLayer:
    """One statistic of some tiles. Safe to pickle and share.

    A cell gets no value unless `min_coverage` of the pixels in it, by area, have data.
    """

    def __init__(self, tiles: list[Tile], stat: str = "mean", min_coverage: float = 0) -> None:
        if stat not in STATS:
            raise InputError(
                f"There is no statistic {stat!r} of rasters.",
                f"Give --stat (stat= in Python) one of {', '.join(STATS)}.",
            )
        if not 0 <= min_coverage <= 1:
            raise InputError(
                f"A cell cannot have a coverage of {min_coverage}.",
                "Give --min-coverage (min_coverage= in Python) a share from 0 to 1.",
            )
        self.stat, self._min_coverage = stat, min_coverage
        self._is_total = stat in ("sum", "count")
        self._mosaic = Mosaic(
            [replace(tile, total=stat) for tile in tiles] if self._is_total else tiles
        )

    def check(self, grid: Grid, kind: Kind = "cell") -> None:
        """Refuse what these rasters cannot serve, before any work is done."""
        self._mosaic.check_grid(grid)
        if kind != "cell" and (self._is_total or self._min_coverage):
            raise InputError(
                "An edge or a corner has no area over which to take a raster's "
                f"{self.stat if self._is_total else 'coverage'}.",
                "Put the layer on cells, or "
                + ("give --stat mean (stat= in Python)." if self._is_total else "leave it out."),
            )

    def sample(self, nearby: NearbyParts) -> Floats:
        """The value of each part; NaN where the rasters have no data.

        An edge or a corner takes the value at its center. A part gets the same value
        whichever others it is asked with.
        """
        parts, is_cell, values = nearby.parts, nearby.is_cell, np.empty(nearby.parts.shape)
        if is_cell.any():
            rows = nearby.block.cells.searchsorted(parts[is_cell])
            values[is_cell] = self._in_cells(nearby)[rows]
        if not is_cell.all():
            values[~is_cell] = self._at_centers(nearby.grid, parts[~is_cell])
        return values

    def _in_cells(self, nearby: NearbyParts) -> Floats:
        if self._is_total:
            values = self._totals(nearby)
        else:
            values = self._modes(nearby) if self.stat == "mode" else self._summaries(nearby)
        if self._min_coverage:
            values[self._coverage(nearby) < self._min_coverage] = np.nan
        return values

    def _at_centers(self, grid: Grid, parts: Ints) -> Floats:
        return self._mosaic.at(*grid.center(parts), grid.crs, smooth=self.stat == "mean")

    def _chunks(self, nearby: NearbyParts) -> Iterator[tuple[Chunk, Floats]]:
        for chunk in nearby.scan(self._mosaic.plan(nearby.block, _SAMPLES_PER_SPACING)):
            yield chunk, self._mosaic.values(chunk)

    def _coverage(self, nearby: NearbyParts) -> Floats:
        summary = Summary(len(nearby.block))
        for chunk, values in self._chunks(nearby):
            has_data = ~np.isnan(values)
            summary.add(self._mosaic.trim(chunk, values).runs(has_data), has_data * 1.0)
        return summary.mean

    def _summaries(self, nearby: NearbyParts) -> Floats:
        block = nearby.block
        summary = Summary(len(block))
        for chunk, values in self._chunks(nearby):
            summary.add(chunk.runs(np.isnan(values)), values)
        if self.stat == "mean":
            return summarize(self._mosaic, block, summary)[0]
        extremes = summary.lowest if self.stat == "min" else summary.highest
        return fill_border(self._mosaic.groups_under(block), block, extremes)

    def _modes(self, nearby: NearbyParts) -> Floats:
        block = nearby.block
        classes = Classes(len(block), self._mosaic.name)
        for chunk, values in self._chunks(nearby):
            # As NaN differs from itself, a void would fall into one run for each sample.
            classes.add(chunk.runs(np.nan_to_num(values, nan=np.inf)))
        return fill_border(self._mosaic.groups_under(block), block, classes.mode)

    def _totals(self, nearby: NearbyParts) -> Floats:
        """Each group is shared out from its own pixels, since resampling would change its total."""
        total = Total(len(nearby.block))
        groups = self._mosaic.groups_under(nearby.block)
        for index, group in enumerate(groups):
            for chunk in nearby.scan(group.plan(_SAMPLES_PER_SPACING_FOR_SUMS)):
                values = group.values(chunk)
                _hide_overlap(values, chunk, groups[:index])
                total.add(chunk.runs(np.isnan(values)), values * chunk.pixel_shares()[:, None])
        return total.value


def _hide_overlap(values: Floats, chunk: Chunk, above: list[AlignedTiles]) -> None:
    """Blank the samples for which an earlier group has data."""
    for group in above:
        covering = evaluate(chunk, partial(group.at, crs=chunk.pixel_grid.crs, smooth=False))
        values[~np.isnan(covering)] = np.nan
