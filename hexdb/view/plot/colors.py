"""Shaded relief, and the color scales of terrain and layers."""

from typing import NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import (
    Colormap,
    LinearSegmentedColormap,
    Normalize,
    TwoSlopeNorm,
    hsv_to_rgb,
    to_rgba_array,
)
from scipy import ndimage

from hexdb.errors import InputError
from hexdb.grid.arrays import Floats
from hexdb.view.values import Field

SEA = ["#27496d", "#4a7aa3", "#7fadcb", "#bcdcea"]
LAND = ["#86ab77", "#b9c68c", "#dccf9b", "#bfa078", "#9c8069", "#d5cdc6", "#ffffff"]
NO_DATA = "#dcdcdc"
RAMP = "viridis"
MOST_CLASSES = 20


class Scale(NamedTuple):
    colormap: Colormap
    norm: Normalize
    label: str

    def paint(self, values: Floats) -> Floats:
        return self.colormap.with_extremes(bad=NO_DATA)(self.norm(np.ma.masked_invalid(values)))


class Classes(NamedTuple):
    values: Floats
    colors: Floats
    names: list[str]
    label: str

    def paint(self, values: Floats) -> Floats:
        no_data = colormaps["gray"].with_extremes(bad=NO_DATA)(np.nan)
        return np.vstack([self.colors, no_data])[np.searchsorted(self.values, values)]


def terrain(elevation: Floats, land_fraction: Floats) -> tuple[Floats, Scale | None]:
    """Colors by height, with the coast where `land_fraction` has it; and their scale."""
    is_water, known = land_fraction < 0.5, np.isfinite(elevation)
    depths, heights = elevation[is_water & known], elevation[~is_water & known]
    has_sea = depths.min(initial=0) < 0
    top = np.percentile(heights, 99.9) if heights.size else 0
    shore = 0 if has_sea or not heights.size else heights.min()
    land = Scale(_ramp(LAND), Normalize(shore, max(top, shore + 1)), "Elevation (m)")
    sea = Scale(_ramp(SEA), Normalize(np.percentile(depths, 0.1) if has_sea else -1, 0), land.label)
    sea_floor = np.where(known | ~is_water, elevation, 0)
    colors = np.where(is_water[..., None], sea.paint(sea_floor), land.paint(elevation))
    if top <= shore:
        return colors, sea if has_sea else None
    if not has_sea or sea.norm.vmin >= 0:  # type: ignore[operator]
        return colors, land
    both = _ramp(np.vstack([ramp.colormap(np.linspace(0, 1, 128)) for ramp in (sea, land)]))
    return colors, Scale(both, TwoSlopeNorm(0, sea.norm.vmin, land.norm.vmax), land.label)


def scale_of(
    field: Field, values: Floats, colormap: str | None, limits: tuple[float, float] | None
) -> Scale | Classes:
    if colormap is not None and colormap not in colormaps:
        raise InputError(
            f"There is no colormap {colormap!r}.", "Use one of Matplotlib's, such as magma."
        )
    present = np.unique(values[np.isfinite(values)])
    if field.is_categorical and limits is None and 0 < len(present) <= MOST_CLASSES:
        return classes_of(field, present, colormap)
    low, high = limits or (present[[0, -1]] if present.size else (0, 1))
    return Scale(colormaps[colormap or RAMP], Normalize(low, high), field.label)


def classes_of(field: Field, present: Floats, colormap: str | None = None) -> Classes:
    """A color and a name for each of some values, which are distinct and in order."""
    ranks = np.arange(len(present))
    palette = colormaps[colormap or ("tab10" if len(present) <= 10 else "tab20")]
    if palette.N > MOST_CLASSES:
        colors = palette(np.linspace(0, 1, len(present)))
    elif len(present) <= MOST_CLASSES:
        colors = palette(ranks)
    else:  # irrational steps never repeat a color, and keep neighbors in the list far apart
        steps = ranks[:, None] * [0.618034, 0.414214, 0.732051] % 1
        colors = to_rgba_array(hsv_to_rgb(steps * [1, 0.5, 0.4] + [0, 0.3, 0.58]))
    names = dict(enumerate(field.classes or [], 1))
    labels = [names.get(value, _in_full(value)) for value in present.tolist()]
    return Classes(present, colors, labels, field.label)


def shade(colors: Floats, elevation: Floats, cell_px: float) -> None:
    """Light the colors from the upper left, with as much exaggeration as makes relief show."""
    known = np.isfinite(elevation)
    # Blur the steps between cells into slopes, without taking missing data for a cliff.
    blur = max(0.6, 0.45 * cell_px)
    weight = ndimage.gaussian_filter(known.astype(float), blur) + 1e-12
    rise_up, rise_right = np.gradient(
        ndimage.gaussian_filter(np.nan_to_num(elevation), blur) / weight
    )
    facing = np.where(known, rise_right - rise_up, 0)
    steep = np.percentile(np.abs(facing[known]), 97) if known.any() else 0
    if steep > 1e-6:
        colors[..., :3] *= 1 + 0.22 * np.tanh(facing / steep)[..., None]
        colors.clip(0, 1, out=colors)


def _in_full(value: float) -> str:
    """Every digit of a code. A fraction may have been a 32-bit float, with noise after its 7th."""
    return f"{value:.0f}" if value.is_integer() and abs(value) < 1e21 else f"{value:.7g}"


def _ramp(colors: list[str] | Floats) -> Colormap:
    return LinearSegmentedColormap.from_list("ramp", list(colors))
