"""A raster as one value per cell."""

from datetime import datetime
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hexdb.errors import InputError
from hexdb.grid import Grid
from hexdb.grid.arrays import Floats, Ints, distinct
from hexdb.grid.ids import slot_of
from hexdb.sources.coordinates import parse_crs
from hexdb.sources.files import Rasters
from hexdb.sources.notices import warn
from hexdb.sources.rasters.opening import open_tiles
from hexdb.terrain.rasters.aligned import AlignedTiles
from hexdb.terrain.rasters.border_fill import fill_border
from hexdb.terrain.rasters.fields import Mosaic, evaluate
from hexdb.terrain.rasters.statistics import Classes, Summary, Total, summarize
from hexdb.terrain.scanning.blocks import Block
from hexdb.terrain.scanning.scan import Chunk, scan

STATS = ("mean", "min", "max", "sum", "count", "mode")

_TOTALS = ("sum", "count")
_SAMPLES_PER_SPACING = 8
_SAMPLES_PER_SPACING_FOR_SUMS = 16  # in a sum, errors of sampling do not average out


class RasterLayer:
    """One statistic of rasters (a path, URL, folder, glob or list). Safe to pickle and share.

    `crs` serves the files that declare none, and `variable` picks a variable or a band.
    Where a file has a band for each time, `time` picks it.
    """

    def __init__(
        self,
        source: Rasters,
        *,
        stat: str | None = None,
        crs: Any = None,
        variable: str | int | None = None,
        time: datetime | None = None,
    ) -> None:
        if stat not in (None, *STATS):
            raise InputError(
                f"There is no statistic {stat!r} of rasters.",
                f"Give --stat (stat= in Python) one of {', '.join(STATS)}.",
            )
        self.stat = stat or "mean"
        self._options = {"stat": self.stat, "crs": parse_crs(crs), "variable": variable}
        self._mosaic = Mosaic(open_tiles(source, parse_crs(crs), variable, time))
        first = self._mosaic.tiles[0]
        if stat is None and first.is_8_bit and (first.scale, first.offset) == (1, 0):
            warn(
                f"{self._mosaic.name} holds bytes, which are often classes; taking their mean. "
                "Give --stat (stat= in Python) mode for classes, or mean for a quantity."
            )

    def describe(self) -> dict[str, Any]:
        """The sources and options, as JSON values free of secrets."""
        return {"sources": self._mosaic.describe(), **self._options}

    def check(self, grid: Grid) -> None:
        """Refuse a grid that these rasters cannot serve, before any work is done."""
        self._mosaic.check_grid(grid)

    def sample(self, grid: Grid, parts: ArrayLike) -> Floats:
        """The value of each part of a compact patch; NaN where the rasters have no data.

        An edge or a corner takes the value at its center. A part gets the same value
        whichever patch it is asked with.
        """
        parts = np.asarray(parts, dtype=np.int64)
        values, is_cell = np.empty(parts.shape), slot_of(parts) == 0
        if is_cell.any():
            block = Block(grid, distinct(parts[is_cell]))
            values[is_cell] = self._in_cells(block)[np.searchsorted(block.cells, parts[is_cell])]
        if not is_cell.all():
            values[~is_cell] = self._at_centers(grid, parts[~is_cell])
        return values

    def _in_cells(self, block: Block) -> Floats:
        self._mosaic.check(block.grid.crs)
        if self.stat in _TOTALS:
            return self._totals(block)
        return self._modes(block) if self.stat == "mode" else self._summaries(block)

    def _at_centers(self, grid: Grid, parts: Ints) -> Floats:
        if self.stat in _TOTALS:
            raise InputError(
                f"An edge or a corner has no area over which to take a raster's {self.stat}.",
                "Put the layer on cells, or give --stat mean (stat= in Python).",
            )
        self._mosaic.check(grid.crs)
        return self._mosaic.at(*grid.center(parts), grid.crs, smooth=self.stat == "mean")

    def _summaries(self, block: Block) -> Floats:
        summary = Summary(len(block))
        for chunk in scan(block, self._mosaic.plan(block, _SAMPLES_PER_SPACING)):
            values = self._mosaic.values(chunk)
            summary.add(chunk.runs(np.isnan(values)), values)
        if self.stat == "mean":
            return summarize(self._mosaic, block, summary)[0]
        extremes = summary.lowest if self.stat == "min" else summary.highest
        return fill_border(self._mosaic.groups_under(block), block, extremes)

    def _modes(self, block: Block) -> Floats:
        classes = Classes(len(block), self._mosaic.name)
        for chunk in scan(block, self._mosaic.plan(block, _SAMPLES_PER_SPACING)):
            # As NaN differs from itself, a void would fall into one run for each sample.
            classes.add(chunk.runs(np.nan_to_num(self._mosaic.values(chunk), nan=np.inf)))
        return fill_border(self._mosaic.groups_under(block), block, classes.mode)

    def _totals(self, block: Block) -> Floats:
        """Each group is shared out from its own pixels, since resampling would change its total."""
        total = Total(len(block))
        groups = self._mosaic.groups_under(block)
        for index, group in enumerate(groups):
            for chunk in scan(block, group.plan(_SAMPLES_PER_SPACING_FOR_SUMS)):
                values = group.values(chunk)
                _hide_overlap(values, chunk, groups[:index])
                if self.stat == "count":
                    values = np.where(np.isnan(values), np.nan, 1)
                total.add(chunk.runs(np.isnan(values)), values * chunk.pixel_shares()[:, None])
        return total.value


def _hide_overlap(values: Floats, chunk: Chunk, above: list[AlignedTiles]) -> None:
    """Blank the samples for which an earlier group has data."""
    for group in above:
        covering = evaluate(chunk, partial(group.at, crs=chunk.pixel_grid.crs, smooth=False))
        values[~np.isnan(covering)] = np.nan
