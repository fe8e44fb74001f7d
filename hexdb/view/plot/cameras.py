"""From a map's coordinates to the page, and back."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
import pyproj
import shapely

from hexdb.grid import Grid, sphere
from hexdb.grid.arrays import Floats, Geometries

View: TypeAlias = Literal["world", "globe", "region"]

_MARGIN = 0.02


@dataclass(frozen=True)
class Camera:
    view: View
    projection: pyproj.Proj | None
    """None on a plane, whose own coordinates are the page's."""
    bounds: tuple[float, float, float, float]
    """Left, right, bottom and top."""

    @property
    def width(self) -> float:
        return self.bounds[1] - self.bounds[0]

    @property
    def aspect(self) -> float:
        return (self.bounds[3] - self.bounds[2]) / self.width

    def project(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """NaN for what is out of sight."""
        if self.projection is None:
            return x, y
        across, up = np.nan_to_num(self.projection(x, y), posinf=np.nan)
        return across, up

    def pixels(self, columns: int) -> tuple[Floats, Floats]:
        """The map's coordinates at each pixel's center, the bottom row first. NaN off the globe."""
        left, _, bottom, top = self.bounds
        rows = max(round(columns * self.aspect), 2)
        across, up = np.meshgrid(
            left + (np.arange(columns) + 0.5) * self.width / columns,
            bottom + (np.arange(rows) + 0.5) * (top - bottom) / rows,
        )
        if self.projection is None:
            return across, up
        lon, lat = np.nan_to_num(self.projection(across, up, inverse=True), posinf=np.nan)
        if self.view == "world":  # PROJ wraps around, where the page should stay empty
            edge = self.project(np.full(rows, self._middle + 180), lat[:, columns // 2])[0]
            lon[np.abs(across) > np.abs(edge)[:, None]] = np.nan
        return lon, lat

    def lines(self, geometries: Geometries) -> Floats:
        """Lines on the page, with NaN where they leave it or wrap around."""
        parts = shapely.get_parts(geometries)
        if self.projection is not None:
            parts = shapely.segmentize(parts, 0.5)
        points, part = shapely.get_coordinates(parts, return_index=True)
        page = np.column_stack(self.project(*points.T))
        breaks = np.diff(part) != 0
        if self.view == "world":
            breaks |= np.abs(np.diff(page[:, 0])) > self.width / 4
        return np.insert(page, np.flatnonzero(breaks) + 1, np.nan, axis=0)

    def rim(self) -> Floats | None:
        """The outline of the globe on the page, if it shows."""
        if self.view == "globe":
            turn = np.linspace(0, 2 * np.pi, 361)
            return self.width / 2 * np.column_stack([np.cos(turn), np.sin(turn)])
        if self.view == "world":
            lat = np.linspace(-90, 90, 181)
            side = np.column_stack(self.project(np.full_like(lat, self._middle + 180), lat))
            return np.concatenate([side, -side])
        return None

    @property
    def _middle(self) -> float:
        assert self.projection is not None
        return self.projection(0, 0, inverse=True)[0]


def world(radius_m: float, lon: float) -> Camera:
    projection = pyproj.Proj(proj="eqearth", R=radius_m, lon_0=lon)
    right, top = abs(projection(lon + 180, 0)[0]), projection(lon, 90)[1]
    return Camera("world", projection, (-right, right, -top, top))


def globe(radius_m: float, lon: float, lat: float) -> Camera:
    projection = pyproj.Proj(proj="ortho", R=radius_m, lon_0=lon, lat_0=lat)
    return Camera("globe", projection, (-radius_m, radius_m, -radius_m, radius_m))


def around(grid: Grid, x: Floats, y: Floats) -> Camera:
    """An equal-area view that holds these points; the world, if they spread too far for one."""
    projection = None
    if grid.radius_m is not None:
        points = sphere.to_vectors(x, y, authalic=False)
        middle = (points.min(axis=1, keepdims=True) + points.max(axis=1, keepdims=True)) / 2
        lon, lat = (float(value[0]) for value in sphere.to_degrees(middle, authalic=False))
        if (middle.T @ points).min() <= 0.2 * np.linalg.norm(middle):
            return world(grid.radius_m, 0)
        projection = pyproj.Proj(proj="laea", R=grid.radius_m, lon_0=lon, lat_0=lat)
        x, y = projection(x, y)
    size = max(np.ptp(x), np.ptp(y))
    # A sliver of a region still gets a picture of a usable shape.
    wide, high = (max(_MARGIN * size + grid.spacing, (size / 3 - np.ptp(v)) / 2) for v in (x, y))
    bounds = x.min() - wide, x.max() + wide, y.min() - high, y.max() + high
    return Camera("region", projection, bounds)
