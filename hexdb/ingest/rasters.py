"""Rasters and cubes as layers: opened here, and sampled block by block on the loader's workers."""

from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from typing import Any, NamedTuple

from hexdb.grid import Grid
from hexdb.grid.arrays import Ints
from hexdb.grid.ids import Kind
from hexdb.ingest.options import spelled
from hexdb.ingest.target import Target
from hexdb.load.workers import Workers
from hexdb.progress import Progress, counting
from hexdb.sources.coordinates import parse_crs
from hexdb.sources.notices import warn
from hexdb.sources.open_files import close_files
from hexdb.sources.rasters.chunks import MOST_STEPS, MOST_VALUES
from hexdb.sources.rasters.opening import open_slices
from hexdb.sources.rasters.units import in_unit
from hexdb.terrain.parts import MapParts, Piece, Pieces
from hexdb.terrain.rasters.layer import NearbyParts, RasterLayer

_FOR_TABLES = (
    "time_field",
    "x_field",
    "y_field",
    "h3_field",
    "lat_first",
    "decimal",
    "encoding",
    "as_text",
)
_WORTH_WORKERS_BLOCKS = 200
_WORTH_WORKERS_PIXELS = 200_000_000


class _Step(NamedTuple):
    layer: int
    time: datetime | None
    kind: Kind
    raster: RasterLayer


class _Sampler:
    """The task of an ingest, which any process can be sent: some steps over one block."""

    def __init__(self, grid: Grid, steps: list[_Step], *, outlives_ingest: bool) -> None:
        self._grid, self._steps, self._outlives_ingest = grid, steps, outlives_ingest

    def __call__(self, item: tuple[list[int], Ints]) -> list[Piece]:
        nearby, steps = NearbyParts(self._grid, item[1]), [self._steps[index] for index in item[0]]
        try:
            return [Piece(s.layer, s.time, nearby.parts, s.raster.sample(nearby)) for s in steps]
        finally:
            if self._outlives_ingest:
                close_files(keeps_copies=True)

    def close(self) -> None:
        close_files()


class RasterSource:
    def __init__(self, source: Any, targets: list[Target], grid: Grid, parts: MapParts) -> None:
        self._grid, self._parts, self._steps = grid, parts, list[_Step]()
        self._workers = Workers(targets[0].options.workers, targets[0].options.scheduler)
        self._pixels, self._is_in_memory = 0, False
        for index, target in enumerate(targets):
            self._open(source, index, target, is_alone=len(targets) == 1)

    def _open(self, source: Any, index: int, target: Target, *, is_alone: bool) -> None:
        options, report = target.options, target.report
        options.refuse(_FOR_TABLES, "tables, not rasters")
        # What a table calls a field, a raster calls a variable or a band.
        variable = options.field if options.variable is None else options.variable
        if not is_alone:
            variable = options.name if options.field is None else options.field
        crs = parse_crs(options.crs)
        slices = open_slices(source, crs, variable, options.period, options.select or {})

        tiles = [tile for some in slices.values() for tile in some]
        unit = target.value_unit or next(filter(None, (tile.unit for tile in tiles)), None)
        report.stat, files = options.stat or "mean", len({tile.source for tile in tiles})
        report.source = tiles[0].source.name + (f" and {files - 1} more" if files > 1 else "")
        for time, some in slices.items():
            if report.stat != "count":
                some = [in_unit(tile, unit) for tile in some]
                report.value_unit = unit
                report.converted_from = report.converted_from or some[0].converted_from
            raster = RasterLayer(some, report.stat, options.min_coverage or 0)
            raster.check(self._grid, report.kind)
            self._steps.append(_Step(index, time, report.kind, raster))
            target.files[time] = [tile.describe() for tile in some]
        report.value_unit = report.value_unit or target.value_unit
        target.recorded = options.recorded(stat=report.stat, crs=crs, variable=variable)
        self._pixels += sum(tile.width * tile.height for tile in tiles)
        self._is_in_memory |= tiles[0].is_in_memory
        if (
            options.stat is None
            and tiles[0].is_8_bit
            and (tiles[0].scale, tiles[0].offset) == (1, 0)
        ):
            warn(
                f"{tiles[0].source.name} holds bytes, which are often classes; taking their mean. "
                f"Give {spelled('stat')} mode for classes, or mean for a quantity."
            )

    def pieces(self, progress: Progress) -> Pieces:
        work = list(self._work())
        workers = self._workers.fitted(None, is_small=self._is_small())
        sampler = _Sampler(self._grid, self._steps, outlives_ingest=workers.scheduler is not None)
        items = ((steps, self._parts.in_block(kind, block)) for steps, kind, block in work)
        with closing(workers.map(sampler, items, len(work))) as results:
            for pieces in counting(results, "write", len(work), progress):
                yield from pieces

    def count_rows(self) -> None:
        """Rasters have none."""

    def _work(self) -> Iterator[tuple[list[int], Kind, int]]:
        """Steps that go together share the search for each block's pixels."""
        together = min(max(MOST_VALUES * len(self._steps) // self._pixels, 1), MOST_STEPS)
        for kind in dict.fromkeys(step.kind for step in self._steps):
            own = [index for index, step in enumerate(self._steps) if step.kind == kind]
            for start in range(0, len(own), together):
                for block in self._parts.blocks(kind):
                    yield own[start : start + together], kind, block

    def _is_small(self) -> bool:
        """Workers take seconds to start, and each would need a copy of a cube in memory."""
        blocks = sum(len(self._parts.blocks(step.kind)) for step in self._steps)
        is_large = blocks > _WORTH_WORKERS_BLOCKS or self._pixels > _WORTH_WORKERS_PIXELS
        return not is_large or self._is_in_memory
