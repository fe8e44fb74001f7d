"""What is drawn over the cells."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
import shapely
from matplotlib import patheffects
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Polygon
from matplotlib.ticker import MaxNLocator
from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar  # type: ignore[import-untyped]

from hexdb.db.results import Journey, Route
from hexdb.grid import Grid
from hexdb.grid.arrays import Floats, Geometries, Ints, distinct, simple_parts
from hexdb.view.plot.cameras import Camera
from hexdb.view.wording import cost, length

INK = "#1d2630"
ROUTE_COLORS = ["#d7263d", "#f49d1a", "#7b2fbe", "#1546e0", "#00875a", "#e75fb3"]
_ROAD = "#6b2d12"
_ROAD_STYLES = {"anywhere": ("Road", "-"), "ends": ("Ferry, canal or tunnel", "--")}
_DOOR = "#ffe14d"
_HALO = [patheffects.withStroke(linewidth=3.2, foreground="white", alpha=0.75)]
_NO_LINES = np.empty(0, object)


class Page:
    """Axes seen through a camera. `legend` gathers what has a name."""

    def __init__(self, axes: Axes, camera: Camera, grid: Grid) -> None:
        self.axes, self.camera, self.grid = axes, camera, grid
        self.legend: list[tuple[Artist, str]] = []

    def image(self, colors: Floats) -> None:
        """A color for each of the camera's pixels."""
        drawn = self.axes.imshow(
            colors, extent=self.camera.bounds, origin="lower", interpolation="antialiased"
        )
        if (rim := self.camera.rim()) is not None:
            edge = Polygon(rim, fill=False, edgecolor=INK, linewidth=0.7, clip_on=False, zorder=3)
            drawn.set_clip_path(self.axes.add_patch(edge))

    def lines(self, geometries: Any, label: str | None = None, **style: Any) -> None:
        points = self.camera.lines(np.append(_NO_LINES, geometries))
        if len(points):
            (line,) = self.axes.plot(*points.T, solid_capstyle="round", **style)
            if label:
                self.legend.append((line, label))

    def dots(self, x: Any, y: Any, label: str | None = None, **style: Any) -> None:
        if len(x):
            style.setdefault("zorder", 5)
            dots = self.axes.scatter(*self.camera.project(x, y), **style)
            if label:
                self.legend.append((dots, label))

    def outlines(self, cells: Ints) -> None:
        sides = self.grid.boundary(distinct(self.grid.cell_edges(cells)))
        self.lines(sides, color=INK, alpha=0.3, linewidth=0.35)

    def parts(self, parts: Ints, colors: Floats, kind: str, size_pt: float) -> None:
        """Edges or corners, each in its own color."""
        if kind == "corner":
            self.dots(*self.grid.center(parts), c=colors, s=size_pt**2, linewidths=0, zorder=3)
            return
        ends = np.stack(self.camera.project(*self.grid.center(self.grid.edge_corners(parts))), -1)
        stays = np.abs(ends[:, 0, 0] - ends[:, 1, 0]) < self.camera.width / 2
        lines = LineCollection(list(ends[stays]), colors=colors[stays], linewidths=size_pt / 2)
        self.axes.add_collection(lines, autolim=False)

    def walls(self, edges: Ints, segments: Floats) -> None:
        """The sides of some edges, and segments given as pairs of coordinates."""
        if not self.grid.is_plane:  # one across 180° must not go round the globe
            segments = np.stack([np.unwrap(segments[..., 0], period=360), segments[..., 1]], -1)
        lines = np.append(self.grid.boundary(edges), np.asarray(shapely.linestrings(segments)))
        self.lines(lines, "Wall", color=INK, linewidth=1.6, zorder=4)

    def closed_sides(self, edges: Ints) -> None:
        sides = self.grid.boundary(edges)
        self.lines(sides, "Wall on the lattice", color=INK, linewidth=0.9, linestyle=":", zorder=4)

    def blocks(self, parts: Ints) -> None:
        self.dots(*self.grid.center(parts), "Blocked", c=INK, marker="x", s=12, linewidths=0.8)

    def doors(self, edges: Ints) -> None:
        x, y = self.grid.center(edges)
        self.dots(x, y, "Door", c=_DOOR, marker="D", s=16, edgecolors=INK, zorder=7)

    def roads(self, by_access: Mapping[str, Geometries]) -> None:
        """Dashed where one gets on and off only at the ends. Many roads get thinner lines."""
        width = float(np.clip(12 / np.sqrt(sum(map(len, by_access.values())) + 1), 0.25, 1.1))
        for access, (label, dashes) in _ROAD_STYLES.items():
            lines = by_access.get(access, _NO_LINES)
            self.lines(lines, label, color=_ROAD, linewidth=width, linestyle=dashes, zorder=3.5)

    def places(self, geometries: Geometries) -> None:
        """Points as dots, and other shapes by their lines."""
        parts, _ = simple_parts(geometries)
        dimensions = shapely.get_dimensions(parts)
        lines = np.where(dimensions == 2, shapely.boundary(parts), parts)[dimensions > 0]
        self.lines(lines, color=INK, linewidth=1, path_effects=_HALO, zorder=6)
        points = shapely.get_coordinates(parts[dimensions == 0])
        self.dots(*points.T, c="white", s=30, edgecolors=INK, zorder=6)

    def routes(self, routes: Mapping[str, Route]) -> None:
        for (name, route), color in zip(routes.items(), cycle(ROUTE_COLORS), strict=False):
            if route.geom is None:
                self.legend.append((self.axes.plot([], [], " ")[0], f"{name}: {route.status}"))
                continue
            label = f"{name}: {length(route.length_m or 0)}"
            if isinstance(route, Journey) and route.unit != "m":
                label += f", {cost(route.cost or 0, route.unit)}"
            self.lines(route.geom, label, color=color, linewidth=1.8, path_effects=_HALO, zorder=5)
            ends = shapely.get_coordinates(route.geom)[[0, -1]]
            self.dots(*ends.T, c="white", s=22, edgecolors=INK, zorder=6)

    def graticule(self, lon: Floats, lat: Floats) -> None:
        """Meridians and parallels over the pixels' range, named on the frame of a region."""
        meridians, parallels = np.arange(-180.0, 180, 30), np.arange(-60.0, 61, 30)
        west, east, south, north = -180.0, 180.0, -90.0, 90.0
        if self.camera.view == "region":
            middle = lon[len(lon) // 2, lon.shape[1] // 2]
            lon = middle + (lon - middle + 180) % 360 - 180
            west, east, south, north = (
                np.nanmin(lon),
                np.nanmax(lon),
                np.nanmin(lat),
                np.nanmax(lat),
            )
            locator = MaxNLocator(6, steps=[1, 2, 3, 5, 10])
            meridians = np.array(locator.tick_values(west, east))
            parallels = np.array(locator.tick_values(south, north))
            left, right, bottom, top = self.camera.bounds
            self.axes.set_xticks(
                *_ticks(lon[0], (meridians + 180) % 360 - 180, meridians, left, right, "EW")
            )
            self.axes.set_yticks(*_ticks(lat[:, 0], parallels, parallels, bottom, top, "NS"))
        along, up = np.linspace(west, east, 60), np.linspace(south, north, 60)
        lines = [np.column_stack([np.full(60, meridian), up]) for meridian in meridians]
        lines += [np.column_stack([along, np.full(60, at)]) for at in parallels if abs(at) < 90]
        self.lines(shapely.linestrings(lines), color=INK, alpha=0.18, linewidth=0.4)

    def scale_bar(self) -> None:
        meters_per_unit = self.grid.spacing_m / self.grid.spacing
        meters = MaxNLocator(10, steps=[1, 2, 5, 10]).tick_values(
            0, self.camera.width * meters_per_unit
        )[1]
        bar = AnchoredSizeBar(
            self.axes.transData,
            meters / meters_per_unit,
            length(meters),
            "lower right",
            0.4,
            0.6,
            3,
        )
        bar.patch.set(alpha=0.8, linewidth=0)
        self.axes.add_artist(bar)


def _ticks(
    along_frame: Floats, shown: Floats, wanted: Floats, start: float, end: float, signs: str
) -> tuple[list[float], list[str]]:
    """Where a side of the frame, given as its pixels' degrees, passes the values wanted."""
    is_beyond = along_frame[:, None] > wanted
    is_smooth = np.abs(np.diff(along_frame)) < 90
    pixel, which = np.nonzero(np.diff(is_beyond, axis=0) & is_smooth[:, None])
    places = start + (pixel + 1) * (end - start) / len(along_frame)
    degrees = shown[which].round(8).tolist()
    return places.tolist(), [f"{abs(d):.10g}°{signs[d < 0] * (d % 180 != 0)}" for d in degrees]
