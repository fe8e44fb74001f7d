"""The heights of a block, and the land and water that a sea level makes of them."""

import numpy as np

from hexdb.grid.arrays import Bools, Floats, Ints
from hexdb.terrain.coasts.runs import CoastScan
from hexdb.terrain.rasters.fields import Formula, Mosaic
from hexdb.terrain.rasters.statistics import Summary, interpolate, summarize
from hexdb.terrain.scanning.blocks import Block
from hexdb.terrain.scanning.patches import LAND, UNKNOWN, WATER, KindAreas, LandAndWater, trace
from hexdb.terrain.scanning.scan import Chunk, Runs, scan
from hexdb.terrain.water import below, uniform


class Relief:
    """Cells finer than their pixels are interpolated. Only the others are scanned for heights."""

    def __init__(self, field: Mosaic | Formula, sea_level: float, block: Block) -> None:
        self._field, self._sea_level, self._block = field, sea_level, block
        self._plan = field.plan(block)
        self.at_corners = field.at(*block.corner_points, block.grid.crs)
        """For the block's corners."""
        self.heights = np.full((3, len(block)), np.nan)
        """Rows of mean, least and greatest."""
        if (is_fine := field.outsizes(block)).any():
            self.heights[:, is_fine] = interpolate(field, block.take(is_fine), self.at_corners)

        self._is_scanned = np.isnan(self.heights[0])
        self._areas, self._is_settled = np.zeros((len(block), 2)), np.zeros(len(block), bool)
        if self._is_scanned.any():
            self._scan(self._is_scanned)

    def surface(self, ends: Ints, coast: CoastScan) -> LandAndWater:
        block, sea_level, is_fine = self._block, self._sea_level, ~self._is_scanned
        if is_fine.any():
            fine = block.take(is_fine)
            kinds = uniform(
                self._field, fine, self._plan, lambda heights: below(heights, sea_level)
            )
            self._areas[is_fine] = fine.areas[:, None] * (kinds[:, None] == [LAND, WATER])
            self._is_settled[is_fine] = kinds != UNKNOWN
        return trace(
            block,
            ends,
            areas=self._areas,
            is_settled=self._is_settled,
            plan=self._plan,
            runs=coast.watching(lambda chunk: self._runs(chunk, self._field.values(chunk))),
            assumed=below(self.heights[0], sea_level),
        )

    def _scan(self, which: Bools) -> None:
        block = self._block.take(which)
        summary, tally = Summary(len(block)), KindAreas(block)
        for chunk in scan(block, self._plan):
            values = self._field.values(chunk)
            runs = self._runs(chunk, values)
            summary.add(runs, values)
            tally.add(runs)
        heights = self.heights[:, which] = summarize(self._field, block, summary)
        tally.assume(below(heights[0], self._sea_level))
        self._areas[which], self._is_settled[which] = tally.areas[:, :UNKNOWN], tally.is_settled

    def _runs(self, chunk: Chunk, values: Floats) -> Runs:
        return self._field.trim(chunk, values).runs(below(values, self._sea_level))
