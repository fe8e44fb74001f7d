"""Curvilinear grids and uneven axes, read as an even raster of smaller pixels."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from hexdb.grid.arrays import Floats, Ints
from hexdb.grid.definition import LONLAT
from hexdb.sources.coordinates import in_space, lengths
from hexdb.sources.rasters.pixel_grid import Transform
from hexdb.sources.rasters.tiles import Pixels, Total, Window

MOST_PIXELS = 40_000_000
_SPLITS = 3  # even pixels across a typical one of the source
_WIDEST_GAP = 5  # steps
_FEW_PIXELS = 1_000_000  # a small grid can be followed more closely


@dataclass(frozen=True, eq=False)
class Lookup:
    """Which pixel of the source each even pixel shows. A source's pixel goes by its flat index."""

    transform: Transform
    shown: NDArray[np.int32]
    """-1 off the source."""
    homes: Ints
    """For each pixel of the source, the flat index of the even one that holds its center."""
    source_shape: tuple[int, int]

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.shown[self.shown >= 0], minlength=len(self.homes))

    @cached_property
    def unseen(self) -> Ints:
        """The source's pixels that are too small to be shown."""
        return np.flatnonzero((self.counts == 0) & (self.homes >= 0))

    @classmethod
    def of_axes(cls, x: Floats, y: Floats, *, in_degrees: bool) -> Self:
        """Each pixel reaches halfway to its neighbors."""
        across, down = _edges(x), _edges(y)
        if in_degrees:
            down = down.clip(-90, 90)
        steps = _steps(np.median(np.diff(across)), np.median(np.diff(down)), across, down)
        if in_degrees:
            steps[0] = 360 / math.ceil(360 / steps[0])
        transform, centers_x, centers_y = _even_pixels(across, down, steps)
        columns, rows = _nearest(x, across, centers_x), _nearest(y, down, centers_y)
        is_off = (rows < 0)[:, None] | (columns < 0)
        shown = np.where(is_off, -1, rows[:, None] * len(x) + columns).astype(np.int32)
        homes = _homes(*np.meshgrid(x, y), transform, shown.shape)
        return cls(transform, shown, homes, (len(y), len(x)))

    @classmethod
    def of_points(cls, lon: Floats, lat: Floats) -> Self:
        """From the longitude and latitude of each pixel's center; the nearest one is shown."""
        lon, lat = np.where((np.abs(lat) <= 90) & (np.abs(lon) <= 720), [lon, lat], np.nan)
        points = in_space(lon, lat, LONLAT, 1)
        sides = np.array([lengths(np.asarray(side)) for side in np.gradient(points, axis=(0, 1))])
        typical = np.nanmedian(sides, axis=(1, 2))
        reach = np.nan_to_num(0.6 * np.hypot(*sides), nan=0.6 * np.hypot(*typical)).ravel()
        known = np.flatnonzero(~np.isnan(lon))
        across, down = _extent(lon.flat[known], lat.flat[known], np.degrees(reach.max()))
        step = np.degrees(typical.min())
        widest = 1 if down[0] * down[1] <= 0 else np.cos(np.radians(np.abs(down).min()))
        steps = _steps(step / widest, step, across, down)
        steps[0] = 360 / math.ceil(360 / steps[0])
        transform, centers_x, centers_y = _even_pixels(across, down, steps)

        inside = points.reshape(-1, 3)[known]
        tree = KDTree(np.vstack([inside, _beyond_the_border(points, KDTree(inside))]))
        owners = np.append(known, np.full(tree.n + 1 - len(known), -1))
        shown = np.empty((len(centers_y), len(centers_x)), np.int32)
        for row, center in enumerate(centers_y):
            asked = in_space(centers_x, np.full(len(centers_x), center), LONLAT, 1)
            distance, nearest = tree.query(asked, distance_upper_bound=reach.max())
            shown[row] = np.where(distance <= reach[owners[nearest]], owners[nearest], -1)
        lon = (lon - across[0]) % 360 + across[0]
        return cls(transform, shown, _homes(lon, lat, transform, shown.shape), lon.shape)


@dataclass(frozen=True)
class Resampled:
    pixels: Pixels
    lookup: Lookup

    def read(self, window: Window, *, keeps_zero: bool = False) -> Floats:
        left, top, right, bottom = window
        return self._take(self.lookup.shown[top:bottom, left:right], keeps_zero)

    def share_out(self, window: Window, values: Floats, measure: Total) -> Floats:
        """Divide each source pixel among those that show it, so that a sum keeps its total."""
        left, top, right, bottom = window
        lookup = self.lookup
        shares = values / lookup.counts[lookup.shown[top:bottom, left:right]].clip(1)
        rows, columns = np.divmod(lookup.homes[lookup.unseen], lookup.shown.shape[1])
        near = np.flatnonzero(
            (rows >= top) & (rows < bottom) & (columns >= left) & (columns < right)
        )
        unseen = measure(self._take(lookup.unseen[near], keeps_zero=False))
        near, unseen = near[~np.isnan(unseen)], unseen[~np.isnan(unseen)]
        homes = rows[near] - top, columns[near] - left
        shares[homes] = np.nan_to_num(shares[homes])
        np.add.at(shares, homes, unseen)
        return shares

    def _take(self, flat: NDArray[Any], keeps_zero: bool) -> Floats:
        values = np.full(flat.shape, np.nan)
        rows, columns = np.divmod(flat[flat >= 0], self.lookup.source_shape[1])
        if len(rows):
            left, top = int(columns.min()), int(rows.min())
            window = left, top, int(columns.max()) + 1, int(rows.max()) + 1
            held = self.pixels.read(window, keeps_zero=keeps_zero)
            values[flat >= 0] = held[rows - top, columns - left]
        return values


def _edges(ticks: Floats) -> Floats:
    padded = np.pad(np.sort(ticks), 1, "reflect", reflect_type="odd")
    return (padded[1:] + padded[:-1]) / 2


def _nearest(ticks: Floats, edges: Floats, places: Floats) -> Ints:
    """The tick for each place; -1 off the axis, and in a gap far wider than the steps beside it."""
    order, steps = np.argsort(ticks), np.diff(np.sort(ticks))
    reach = _WIDEST_GAP / 2 * np.minimum(np.append(steps, np.inf), np.insert(steps, 0, np.inf))
    rank = (np.searchsorted(edges, places) - 1).clip(0, len(ticks) - 1)
    is_near = np.abs(places - ticks[order[rank]]) <= reach[rank]
    return np.where(is_near & (places > edges[0]) & (places <= edges[-1]), order[rank], -1)


def _extent(lon: Floats, lat: Floats, margin: float) -> tuple[Floats, Floats]:
    """West and east, on either side of the widest gap between longitudes; south and north."""
    down = np.array([lat.min() - margin, lat.max() + margin]).clip(-90, 90)
    ordered = np.unique((lon + 180) % 360 - 180)
    gaps = np.diff(ordered, prepend=ordered[-1] - 360)
    margin /= np.cos(np.radians(np.abs(down).max()))
    if gaps.max() <= 2 * margin:
        return np.array([-180.0, 180.0]), down
    return ordered[gaps.argmax()] + np.array([-margin, 360 - gaps.max() + margin]), down


def _steps(width: Any, height: Any, across: Floats, down: Floats) -> Floats:
    count = np.ptp(across) / width * np.ptp(down) / height
    wanted = np.clip(count * _SPLITS**2, min(_FEW_PIXELS, count * 100), MOST_PIXELS)
    return np.array([width, height]) / math.sqrt(wanted / count)


def _even_pixels(across: Floats, down: Floats, steps: Floats) -> tuple[Transform, Floats, Floats]:
    columns, rows = np.ceil([np.ptp(across), np.ptp(down)] / steps - 1e-9).astype(int)
    width, height, west, north = map(float, (steps[0], np.ptp(down) / rows, across[0], down[-1]))
    x, y = west + (np.arange(columns) + 0.5) * width, north - (np.arange(rows) + 0.5) * height
    return (width, 0.0, west, 0.0, -height, north), x, y


def _homes(x: Floats, y: Floats, transform: Transform, shape: tuple[int, ...]) -> Ints:
    width, _, west, _, height, north = transform
    columns = np.floor((x - west) / width).clip(0, shape[1] - 1)
    rows = np.floor((y - north) / height).clip(0, shape[0] - 1)
    return np.nan_to_num(rows * shape[1] + columns, nan=-1).astype(np.int64).ravel()


def _beyond_the_border(points: Floats, tree: KDTree) -> Floats:
    """A ring of points one step outside the grid: what is nearer to them is off it.

    Where the grid closes on itself, as round the globe, they fall on its own points, and go.
    """
    borders = np.vstack([points[0], points[-1], points[:, 0], points[:, -1]])
    steps = borders - np.vstack([points[1], points[-2], points[:, 1], points[:, -2]])
    is_known = ~np.isnan(steps).any(axis=1)
    outside, steps = (borders + steps)[is_known], steps[is_known]
    outside /= lengths(outside)[:, None]
    return outside[tree.query(outside)[0] > 0.7 * lengths(steps)]
