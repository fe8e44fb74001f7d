"""A whole picture: cells, overlays, legend and color bar."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple, get_args

import numpy as np
import shapely
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from hexdb.db.queries.arguments import Names, Region, as_names
from hexdb.db.queries.base import MapBase
from hexdb.db.queries.layers import LayerQueries
from hexdb.db.queries.shapes import Places, read_geometries
from hexdb.db.results import Band, Bands, CellCosts, Route
from hexdb.errors import InputError
from hexdb.grid import Grid
from hexdb.grid.arguments import choice, whole_number
from hexdb.grid.arrays import Floats, Ints, distinct
from hexdb.sources.times import Time
from hexdb.view import values, wording
from hexdb.view.marks import ANYONE, Scope, marked_parts, road_lines, wall_segments
from hexdb.view.plot import cameras, colors
from hexdb.view.plot.cameras import Camera, View
from hexdb.view.plot.overlays import Page

DPI = 160
_OUTLINED_PX = 11
"""Cells get outlines from this size up."""
_MOST_PX = 6000


class _Picture(Figure):
    """Shows itself in a notebook, though pyplot does not know of it."""

    def _repr_png_(self) -> bytes:
        self.savefig(buffer := BytesIO(), format="png", bbox_inches="tight")
        return buffer.getvalue()


class _Coloring(NamedTuple):
    colormap: str | None
    limits: tuple[float, float] | None
    time: datetime | None
    """That of the layer's slice."""

    def scale_of(self, field: values.Field, found: Floats) -> colors.Scale | colors.Classes:
        scale = colors.scale_of(field, found, self.colormap, self.limits)
        if self.time is None or self.time == values.BEFORE_ALL_SLICES:
            return scale
        return scale._replace(label=f"{scale.label}, {wording.moment(self.time)}")


def plot(
    stored: MapBase,
    path: str | os.PathLike[str] | None = None,
    *,
    view: View | None = None,
    center: tuple[float, float] | None = None,
    region: Region | None = None,
    layer: str | CellCosts | None = None,
    colormap: str | None = None,
    limits: tuple[float, float] | None = None,
    routes: Route | Sequence[Route] | Mapping[str, Route] = (),
    bands: Sequence[Band] = (),
    places: Places | None = None,
    marks: bool = True,
    roads: bool = True,
    scenarios: Names = None,
    title: str | None = None,
    width_px: int = 1600,
    axes: Axes | None = None,
    as_of: Time | None = None,
) -> Figure:
    """Draw the map, save it if a `path` is given (PNG, PDF, SVG …), and return the figure.

    `view` is "world", "globe" (both about `center`) or "region"; by default the whole map shows.
    Cells are colored by terrain, or between `limits` by `layer`: a name, a cost surface or a
    corridor. A layer shows its latest slice, or the one in force `as_of` a time. Over the cells go
    `bands` from `isochrones` or `reach_bands`, the roads and marks that count in `scenarios`,
    `places`, and `routes` or journeys, named by their keys if they come as a dict.
    With `axes`, it draws into your own figure.
    """
    if path is not None:
        _check_path(Path(path))
    if whole_number("width", width_px, least=100) > _MOST_PX:
        raise InputError(f"{width_px} pixels is too wide.", f"The most is {_MOST_PX}.")
    field = values.field(stored, layer) if isinstance(layer, str) else layer
    coloring = _Coloring(colormap, limits, _slice(stored, field, as_of))
    camera = _camera(stored, view, center, region)
    columns = round(width_px / max(1, 1.25 * camera.aspect))
    if axes is None:
        axes = _new_axes(columns, camera.aspect)
    page = Page(axes, camera, stored.grid)

    x, y = camera.pixels(columns)
    cells = stored.grid.cell_at(x, y)
    cell_px = stored.grid.spacing * columns / camera.width
    image, shown, scale = _paint_cells(stored, cells, cell_px, field, coloring)
    _tint_bands(page, image, x, y, bands)
    page.image(image)
    if cell_px >= _OUTLINED_PX:
        page.outlines(shown)
    if isinstance(field, values.Field) and field.kind != "cell":
        scale = _draw_parts(page, stored, shown, cell_px, field, coloring)
    if not stored.grid.is_plane:
        page.graticule(x, y)
    scope = Scope(ANYONE, as_names(scenarios) or [])
    if roads:
        page.roads(road_lines(stored, scope))
    if marks:
        _draw_marks(page, stored, scope, is_outlined=cell_px >= _OUTLINED_PX)
    if places is not None:
        page.places(read_geometries(stored, places))
    page.routes(_named(routes))
    _finish(page, scale, title)

    figure = axes.get_figure(root=True)
    assert figure is not None
    if path is not None:
        save(figure, path)
    return figure


def save(figure: Figure, path: str | os.PathLike[str]) -> None:
    figure.savefig(path, bbox_inches="tight", pad_inches=0.08)


def _slice(
    stored: MapBase, field: values.Field | CellCosts | None, as_of: Time | None
) -> datetime | None:
    """The time of the slice to draw. For a timeless one among dated ones, any before those."""
    if isinstance(field, values.Field) and field.name not in values.CELL_COLUMNS:
        layer = LayerQueries(stored.link, stored.name).layer(field.name)
        if as_of is None:
            return layer.find_slice(None)
        return layer.slice_as_of(as_of) or values.BEFORE_ALL_SLICES
    if as_of is not None:
        raise InputError("Only a layer has slices of time.", "Name one, or give no time.")
    return None


def _check_path(path: Path) -> None:
    formats = FigureCanvasAgg.get_supported_filetypes()
    if path.suffix[1:].lower() not in formats:
        raise InputError(f"{path} names no picture format.", "End it in .png, .jpg, .pdf or .svg.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent}.", "Make it, or write elsewhere.")


def _camera(
    stored: MapBase, view: View | None, center: tuple[float, float] | None, region: Any
) -> Camera:
    grid = stored.grid
    if view is None:
        view = "region" if center is None else "globe"
    choice("view", view, get_args(View))
    if view == "region":
        if center is not None:
            raise InputError("A regional view has no center.", "Give it a region instead.")
        return _regional_camera(stored, region)
    if grid.radius_m is None:
        raise InputError(f"A plane map has no {view} view.", "Leave the view and center out.")
    if region is not None:
        raise InputError(f"The {view} view takes no region.", "Turn it with a center instead.")
    if center is None:
        return (
            cameras.world(grid.radius_m, 0)
            if view == "world"
            else cameras.globe(grid.radius_m, 10, 25)
        )
    grid.cell_at(*center)  # refuses what is no place
    if view == "world":
        return cameras.world(grid.radius_m, center[0])
    return cameras.globe(grid.radius_m, *center)


def _regional_camera(stored: MapBase, region: Any) -> Camera:
    grid = stored.grid
    if region is not None:
        from hexdb.terrain.regions import read_region

        area = read_region(region, grid.crs)
        dense = shapely.segmentize(area, shapely.length(area) / 400 or 1)
        return cameras.around(grid, *shapely.get_coordinates(dense).T)
    border = values.border_cells(stored)
    if grid.radius_m is not None:
        # A rim alone does not say on which side of it the map lies.
        coarse = Grid(4)
        samples = grid.cell_at(*coarse.center(coarse.cells()))
        border = np.append(border, samples[values.read(stored, "cell", [], samples)[0]])
    return cameras.around(grid, *grid.center(border))


def _new_axes(columns: int, aspect: float) -> Axes:
    figure = _Picture(figsize=(columns / DPI, columns * aspect / DPI), dpi=DPI)
    return figure.add_axes((0, 0, 1, 1))


def _paint_cells(
    stored: MapBase,
    cells: Ints,
    cell_px: float,
    layer: values.Field | CellCosts | None,
    coloring: _Coloring,
) -> tuple[Floats, Ints, colors.Scale | colors.Classes | None]:
    """The pixels' colors, the stored cells among them, and the scale of the colors."""
    cells, pixels = np.unique(cells, return_inverse=True)
    names = [layer.name] if isinstance(layer, values.Field) and layer.kind == "cell" else []
    columns = ["elevation_m", "land_fraction", *names]
    is_stored, found = values.read(stored, "cell", columns, cells, coloring.time)
    scale: colors.Scale | colors.Classes | None
    # Only terrain is shaded: values must read true against their scale.
    if isinstance(layer, values.Field) and names:
        scale = coloring.scale_of(layer, found[2])
        image = scale.paint(found[2])[pixels]
    else:
        painted, scale = colors.terrain(found[0], found[1])
        colors.shade(image := painted[pixels], found[0][pixels], cell_px)
    if isinstance(layer, CellCosts):
        costs = np.append(layer.cost, np.nan)[np.searchsorted(layer.cell, cells)]
        costs[~np.isin(cells, layer.cell)] = np.nan
        unit, size = wording.handy_unit(layer.cost.max(initial=0), layer.unit)
        costs /= size
        limits = coloring.limits and (coloring.limits[0] / size, coloring.limits[1] / size)
        field = values.Field("Cost", "cell", None, False, unit)
        scale = colors.scale_of(field, costs, coloring.colormap, limits)
        np.copyto(image, scale.paint(costs)[pixels], where=~np.isnan(costs)[pixels, None])
    image[~is_stored[pixels]] = 1, 1, 1, 0
    return image, cells[is_stored], scale


def _tint_bands(page: Page, image: Floats, x: Floats, y: Floats, bands: Sequence[Band]) -> None:
    """Where they are, by the pixels' coordinates. The relief shows through."""
    unit = bands.unit if isinstance(bands, Bands) else None
    labels = [wording.cost(band.max_cost, unit) for band in bands]
    if len(set(labels)) < len(labels) or unit is None:
        labels = [f"{band.max_cost:,.10g} {unit or ''}".strip() for band in bands]
    palette = colormaps["plasma_r"](np.linspace(0.05, 0.8, len(bands)))
    for band, color, label in zip(bands, palette, labels, strict=True):
        shapely.prepare(band.geom)
        inside = shapely.intersects_xy(band.geom, x, y)
        image[inside, :3] = 0.35 * image[inside, :3] + 0.65 * color[:3]
        page.legend.append((Patch(color=color), f"{'Up' if unit else 'Cost up'} to {label}"))


def _draw_parts(
    page: Page,
    stored: MapBase,
    cells: Ints,
    cell_px: float,
    field: values.Field,
    coloring: _Coloring,
) -> colors.Scale | colors.Classes:
    around = stored.grid.cell_edges if field.kind == "edge" else stored.grid.cell_corners
    parts = distinct(around(cells))
    [found] = values.read(stored, field.kind, [field.name], parts, coloring.time)[1]
    scale = coloring.scale_of(field, found)
    known = np.isfinite(found)
    size_pt = float(np.clip(0.35 * cell_px * 72 / DPI, 1.5, 6))
    page.parts(parts[known], scale.paint(found[known]), field.kind, size_pt)
    return scale


def _draw_marks(page: Page, stored: MapBase, scope: Scope, *, is_outlined: bool) -> None:
    """A wall is drawn on its own line and, where cells show, dotted on the sides that it closes."""
    marked = defaultdict(lambda: np.empty(0, np.int64), marked_parts(stored, scope))
    detail = page.camera.width / _MOST_PX / (stored.grid.radius_m or 1)
    bare, segments = wall_segments(stored, scope, marked["wall"], detail)
    page.walls(bare, segments)
    if is_outlined:
        page.closed_sides(np.setdiff1d(marked["wall"], bare))
    page.blocks(marked["blocked"])
    page.doors(marked["door"])


def _named(routes: Route | Sequence[Route] | Mapping[str, Route]) -> Mapping[str, Route]:
    if isinstance(routes, Mapping):
        return routes
    if isinstance(routes, Route):
        return {"Route": routes}
    return {f"Route {number}": route for number, route in enumerate(routes, 1)}


def _finish(page: Page, scale: colors.Scale | colors.Classes | None, title: str | None) -> None:
    axes, camera = page.axes, page.camera
    axes.set(xlim=camera.bounds[:2], ylim=camera.bounds[2:], aspect="equal")
    axes.tick_params(labelsize=8)
    if camera.view != "region":
        axes.set_axis_off()
    elif page.grid.crs is not None:
        page.scale_bar()
    if page.grid.is_plane:
        axes.ticklabel_format(style="plain", useOffset=False)
    # Users' text is never read as mathematics, whatever dollar signs it has.
    if title:
        axes.set_title(title, fontsize=12, parse_math=False)
    if isinstance(scale, colors.Classes):
        page.legend += [
            (Patch(color=c), name) for c, name in zip(scale.colors, scale.names, strict=True)
        ]
    elif scale is not None:
        place = axes.inset_axes((1.025, 0.2, 0.018, 0.6))
        bar = axes.figure.colorbar(ScalarMappable(scale.norm, scale.colormap), place)
        bar.set_label(scale.label, parse_math=False)
        bar.ax.tick_params(labelsize=8)
        bar.ax.ticklabel_format(axis="y", useOffset=False, scilimits=(-5, 10))
    if page.legend:
        handles, labels = zip(*page.legend, strict=True)
        columns = 2 if max(map(len, labels)) > 24 else 5
        below = -0.06 if camera.view == "region" else -0.01
        legend = axes.legend(
            handles,
            labels,
            title=scale.label if isinstance(scale, colors.Classes) else None,
            loc="upper center",
            bbox_to_anchor=(0.5, below),
            ncols=columns,
            frameon=False,
            fontsize=9,
        )
        for text in legend.get_title(), *legend.get_texts():
            text.set_parse_math(False)
