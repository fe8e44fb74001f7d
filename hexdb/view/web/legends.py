"""The colors of a whole map, which are those of its plots. The page paints its tiles by them."""

from typing import Any

import numpy as np
from matplotlib.colors import to_hex

from hexdb.storage import reading
from hexdb.view import values
from hexdb.view.plot import colors
from hexdb.view.web.maps import OpenMap

RAMP_STOPS = 17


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


def layer(stored: OpenMap, name: str) -> dict[str, Any]:
    field = values.field(stored, name)
    summarize = reading.distinct_values if field.is_categorical else reading.value_range
    with stored.link.transaction() as connection:
        found = summarize(connection, stored.name, field.kind, name)
    scale = colors.scale_of(field, found, None, None)
    common = {"kind": field.kind, "no_data": colors.NO_DATA}
    if isinstance(scale, colors.Classes):
        classes = zip(scale.values.tolist(), scale.names, scale.colors.tolist(), strict=True)
        return common | {
            "type": "classes",
            "classes": [{"value": v, "name": n, "color": to_hex(c)} for v, n, c in classes],
        }
    stops = [to_hex(color) for color in scale.colormap(np.linspace(0, 1, RAMP_STOPS))]
    return common | {"type": "ramp", "ramp": _ramp(scale.norm.vmin, scale.norm.vmax, stops)}


def _ramp(low: Any, high: Any, stops: list[str]) -> dict[str, Any]:
    return {"low": float(low), "high": float(high), "colors": stops}
