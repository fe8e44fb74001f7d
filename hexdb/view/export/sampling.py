"""A raster's values, a tile at a time: from each pixel's center, or from many points in it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import shapely
from rasterio.windows import Window

from hexdb.errors import InputError
from hexdb.grid.arrays import Floats, Ints, Vectors, ragged_batches
from hexdb.grid.definition import LONLAT
from hexdb.grid.sphere import EARTH_RADIUS_M
from hexdb.grid.surfaces import Globe
from hexdb.sources.coordinates import ball_around, convert, in_space, is_degrees, lengths
from hexdb.sources.rasters.pixel_grid import PixelGrid
from hexdb.terrain.groups import ranks
from hexdb.terrain.vectors.overlay import Meetings, nearest_parts
from hexdb.terrain.vectors.tally import Tally
from hexdb.view.export.fields import CellValues

MAX_SAMPLES = 10**10
TILE = 512

_BATCH = TILE**2
_MANY_SAMPLES = 100  # in a pixel: then it pays to find out whether it touches the map


def windows(pixels: PixelGrid) -> Iterator[Window]:
    width, height = pixels.bounds[2:].tolist()
    for top in range(0, height, TILE):
        for left in range(0, width, TILE):
            yield Window(left, top, min(TILE, width - left), min(TILE, height - top))


class _Samples(NamedTuple):
    """Points in a tile's pixels, and the cells there."""

    pixel: Ints
    cell: Ints
    columns: Floats
    rows: Floats


class Sampler:
    def __init__(self, source: CellValues, pixels: PixelGrid) -> None:
        self._source, self._pixels, self._grid = source, pixels, source.stored.grid
        grid = self._grid
        self._radius_m = grid.radius_m or EARTH_RADIUS_M
        self._sides = np.array(pixels.pixel_size(self._radius_m))
        self._spacing = grid.spacing if grid.crs is None else grid.spacing_m
        spacings = self._sides / self._spacing
        # Every cell must hold some of the points by which a sum is shared out.
        stretch = grid.surface.lattice.solid.max_stretch if isinstance(grid.surface, Globe) else 1
        for_sums = np.ceil(3 * stretch * spacings)
        for_others = np.ceil(2 * spacings) if spacings.max() > 1 else np.ones(2)
        self._across = [
            tuple(map(int, for_sums if field.stat == "sum" else for_others))
            for field in source.fields
        ]
        most = max(x * y for x, y in self._across)
        self._middle, self._radius = self._disk(is_tight=most > _MANY_SAMPLES)
        self._reach = self._radius + self._sides.sum()
        near = min(pixels.bounds[2:].prod(), (2 * self._reach / self._sides).prod())
        if near * most > MAX_SAMPLES:
            raise InputError(
                f"Pixels {spacings.max():,.3g} cells wide take over {MAX_SAMPLES:,} samples.",
                "Choose finer pixels or fewer, or first ingest the layer into a coarser map.",
            )
        if any(field.stat == "sum" for field in source.fields):
            self._summed, self._wholes = self._sampled_areas(*map(int, for_sums))

    def tile(self, window: Window) -> Floats:
        """By field, row and column."""
        fields = self._source.fields
        tile = np.full((len(fields), window.height * window.width), np.nan)
        for across in set(self._across):
            bands = [band for band, own in enumerate(self._across) if own == across]
            tallies = {band: Tally(fields[band].stat) for band in bands}
            has_sums = any(fields[band].stat == "sum" for band in bands)
            for samples in self._samples(window, *across):
                cells, which = ranks(samples.cell)
                values = self._source.read(cells)
                if across == (1, 1) and not has_sums:
                    tile[np.c_[bands], samples.pixel] = values[bands][:, which]
                    continue
                areas = self._areas(samples) / np.prod(across)
                wholes = (
                    self._wholes[np.searchsorted(self._summed, samples.cell)] if has_sums else 1
                )
                met = Meetings.of(samples.pixel, which, 2, areas, areas / wholes)
                for band, tally in tallies.items():
                    tally.add(met, values[band], None)
            for band, tally in tallies.items():
                pixel, found = tally.take_all()
                tile[band, pixel] = found
        return tile.reshape(-1, window.height, window.width)

    def _sampled_areas(self, wide: int, high: int) -> tuple[Ints, Floats]:
        """Cells, and the areas over which their sums are shared out.

        That is the area of a cell's samples, so that nothing is lost or gained; or, if the raster
        holds only some of it, its true area.
        """
        tally, grid, pixels = Tally("sum"), self._grid, self._pixels
        for window in windows(pixels):
            for samples in self._samples(window, wide, high):
                rows = np.arange(len(samples.cell))
                met = Meetings.of(samples.cell, rows, 2, 1.0, 1 / (wide * high))
                tally.add(met, self._areas(samples), None)
        cells, areas = tally.take_all()
        for first in range(0, len(cells), _BATCH):
            own, sampled = cells[first : first + _BATCH], areas[first : first + _BATCH]
            corners = grid.lattice.cell_corners(own)
            # The center too, since all the corners round a pole may be on a raster that lacks it.
            x, y = grid.center(np.c_[own, np.where(corners == 0, own[:, None], corners)])
            at = np.array(pixels.to_pixels(x, y, grid.crs))
            is_cut = ~((at > -1e-6) & (at < pixels.bounds[2:, None, None] + 1e-6)).all(axis=(0, 2))
            sampled[is_cut] = np.maximum(sampled[is_cut], grid.surface.area_m2(own[is_cut]))
        return cells, areas

    def _samples(self, window: Window, wide: int, high: int) -> Iterator[_Samples]:
        """So many points across and down each pixel that is near the map."""
        pixels = self._pixels
        top, left = np.divmod(np.arange(window.height * window.width), window.width)
        top, left, near = top + window.row_off, left + window.col_off, np.arange(len(top))
        if np.isfinite(self._reach):
            away = lengths(pixels.in_space(left + 0.5, top + 0.5, self._radius_m) - self._middle)
            near = np.flatnonzero(~(away > self._reach))
            if wide * high > _MANY_SAMPLES:
                along, down = pixels.pixel_sides(left[near] + 0.5, top[near] + 0.5, self._radius_m)
                diagonal = np.maximum(lengths(along + down), lengths(along - down))
                near = near[~(away[near] > self._radius + 0.6 * diagonal)]
        for run, place in ragged_batches(np.full(len(near), wide * high), _BATCH):
            pixel = near[run]
            columns = left[pixel] + (place % wide + 0.5) / wide
            rows = top[pixel] + (place // wide + 0.5) / high
            x, y = pixels.to_world(columns, rows)
            is_off = is_degrees(pixels.crs) & (np.abs(y) > 90)
            if pixels.is_torn:  # beyond the outline of a world map, the world may begin again
                back = pixels.to_pixels(*convert(x, y, pixels.crs, LONLAT), LONLAT)
                is_off |= ~(np.hypot(back[0] - columns, back[1] - rows) < 0.5)
            xy = np.column_stack([np.where(is_off, np.nan, x), y])
            cells, kept = nearest_parts(self._grid, "cell", xy, pixels.crs)
            if len(cells):
                yield _Samples(pixel[kept], cells, columns[kept], rows[kept])

    def _areas(self, samples: _Samples) -> Floats:
        """The m² that a pixel would have at each sample, as the map measures them."""
        step, surface = 1e-3 / max(map(max, self._across)), self._grid.surface

        def points(right: float, down: float) -> Vectors:
            x, y = self._pixels.to_world(samples.columns + right, samples.rows + down)
            return surface.from_coordinates(*convert(x, y, self._pixels.crs, self._grid.crs))

        here = points(0, 0)
        spans = np.cross(points(step, 0) - here, points(0, step) - here, axis=0)
        areas = np.linalg.norm(spans, axis=0) * (surface.unit_m / step) ** 2
        return np.nan_to_num(areas).clip(np.finfo(np.float32).tiny)

    def _disk(self, *, is_tight: bool) -> tuple[Floats, float]:
        """The middle and the radius of a regional map. A tight one takes a look at every cell."""
        grid = self._grid
        if (box := self._source.stored._value("_surroundings")) is None:
            return np.zeros(3), np.inf
        x, y = shapely.get_coordinates(shapely.segmentize(box, box.length / 256)).T
        points, margin = in_space(x, y, grid.crs, self._radius_m), 0.0
        if is_tight:
            batches = (
                in_space(*grid.center(cells), grid.crs, self._radius_m)
                for cells in self._source.cells()
            )
            limits = [limit(batch, axis=0) for batch in batches for limit in (np.min, np.max)]
            points = np.array(limits) if limits else points
            points, margin = np.array([points.min(axis=0), points.max(axis=0)]), 3 * self._spacing
        middle, radius = ball_around(points)
        is_large = grid.crs is not None and radius > self._radius_m / 2
        return middle, np.inf if is_large else 1.1 * radius + margin
