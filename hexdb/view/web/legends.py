"""The colors of a whole map, which are those of its plots. The page paints its tiles by them."""

from datetime import datetime
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex

from hexdb.storage import reading
from hexdb.view import values
from hexdb.view.plot import colors
from hexdb.view.web.maps import OpenMap

RAMP_STOPS = 17
MOST_CLASSES = 500
SURVEYED_VALUES = 3_000_000
MOST_SURVEYED_SLICES = 50


def terrain(stored: OpenMap) -> dict[str, Any]:
    """A ramp for water and one for land. Rare extremes are left off their ends."""
    rows = stored.sample("elevation_m", "land_fraction")
    heights, land = np.array([tuple(row) for row in rows], float).reshape(-1, 2).T
    is_water, is_known = land < 0.5, np.isfinite(heights)
    depths, tops = heights[is_water & is_known], heights[~is_water & is_known]
    deepest = min(0, np.percentile(depths, 0.1)) if depths.size else 0
    shore = 0 if deepest < 0 or not tops.size else tops.min()
    highest = max(shore, np.percentile(tops, 99.9)) if tops.size else 0
    return {
        "type": "terrain",
        "water": _ramp(deepest, 0, colors.SEA),
        "land": _ramp(shore, highest, colors.LAND),
        "no_data": colors.NO_DATA if is_known.any() else colors.LAND[0],
    }


def layer(stored: OpenMap, name: str, *, all_slices: bool, as_classes: bool) -> dict[str, Any]:
    """The colors of the latest slice, or one set for all slices so that they can be compared."""
    field = values.field(stored, name)
    as_classes = as_classes or field.is_categorical
    summarize = reading.distinct_values if as_classes else reading.value_range
    times = _some_slices(stored, name) if all_slices else [None]
    with stored.link.transaction() as connection:
        parts = [summarize(connection, stored.name, field.kind, name, time) for time in times]
    found = np.unique(np.concatenate(parts))
    found = found[np.isfinite(found)]
    common = {"kind": field.kind, "no_data": colors.NO_DATA, "is_empty": not len(found)}
    if as_classes and len(found):
        listed = colors.classes_of(field, found[:MOST_CLASSES])
        classes = zip(listed.values.tolist(), listed.names, listed.colors.tolist(), strict=True)
        return common | {
            "type": "classes",
            "classes": [{"value": v, "name": n, "color": to_hex(c)} for v, n, c in classes],
        }
    stops = [to_hex(color) for color in colormaps[colors.RAMP](np.linspace(0, 1, RAMP_STOPS))]
    low, high = found[[0, -1]] if len(found) else (0, 1)
    return common | {"type": "ramp", "ramp": _ramp(low, high, stops)}


def _some_slices(stored: OpenMap, name: str) -> list[datetime | None]:
    """Times spread over a layer's slices, as many as are quick to read."""
    times = next((layer.times for layer in stored.layers() if layer.name == name), [])
    if not any(times):
        return [None]
    count = np.clip(SURVEYED_VALUES // stored.record.cell_count, 3, MOST_SURVEYED_SLICES)
    places = np.unique(np.linspace(0, len(times) - 1, count).round().astype(int))
    return [times[place] or values.BEFORE_ALL_SLICES for place in places.tolist()]


def _ramp(low: Any, high: Any, stops: list[str]) -> dict[str, Any]:
    return {"low": float(low), "high": float(high), "colors": stops}
