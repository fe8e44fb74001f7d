"""Lines and their columns as roads, as OpenStreetMap and shapefiles spell them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from hexdb.errors import InputError
from hexdb.grid.arrays import Floats, Geometries, Ints
from hexdb.grid.sphere import EARTH_RADIUS_M
from hexdb.sources.coordinates import is_degrees, is_same
from hexdb.sources.features import Features
from hexdb.sources.notices import warn
from hexdb.sources.shapes import move_vertices

_KM_PER_MILE = 1.609344
_CLOSED = 2
_DIRECTIONS = {
    **dict.fromkeys(["yes", "y", "true", "1", "forward", "f", "ft"], 1),
    **dict.fromkeys(["-1", "reverse", "backward", "t", "tf"], -1),
    **dict.fromkeys(["", "no", "n", "false", "0", "both", "b", "reversible", "alternating"], 0),
}


@dataclass(frozen=True)
class Roads:
    """Arrays with an item for each road. NaN is a speed or a rate that was not given."""

    lines: Geometries
    crs: str | None
    speeds_kmh: Floats
    costs_per_m: Floats
    directions: Ints
    """1 along the line, -1 against it, 0 for both."""
    labels: NDArray[Any]

    def lines_in(self, crs: str | None, spacing_m: float) -> Geometries:
        """Each keeps its direction, and gains few vertices: roads join where they share one."""
        lines = self.lines
        if not is_same(self.crs, crs):
            step = np.sqrt(EARTH_RADIUS_M * spacing_m) / 10  # bends by about 0.1% of a spacing
            if is_degrees(self.crs):  # a line that jumps over 180° must not be filled in
                west, _, east, _ = shapely.bounds(lines).T
                step = np.where(east - west > 180, 720, np.degrees(step / EARTH_RADIUS_M))
            lines = shapely.segmentize(lines, np.maximum(step, shapely.length(lines) / 1000))
            lines = move_vertices(lines, self.crs, crs)
        return shapely.set_srid(lines, 0)


def as_roads(
    features: Features,
    speed_kmh: float | str | None,
    cost_per_m: float | str | None,
    default_speed_kmh: float | None,
    one_way: bool | str,
    label: str | None,
) -> Roads:
    """A text names one of the features' columns; so may the label."""
    features = _only_lines(features)
    count = len(features.geometries)
    speeds = _speeds(features, speed_kmh) if isinstance(speed_kmh, str) else _all(count, speed_kmh)
    rates = features.numbers(cost_per_m) if isinstance(cost_per_m, str) else _all(count, cost_per_m)
    directions = (
        _directions(features, one_way)
        if isinstance(one_way, str)
        else np.full(count, bool(one_way))
    )
    labels = features.texts(label) if label in features.columns else [label] * count

    is_open = directions != _CLOSED
    is_blank = np.isnan(speeds) & np.isnan(rates) & is_open
    speeds[is_blank] = _all(1, default_speed_kmh)
    is_column = isinstance(speed_kmh, str) or isinstance(cost_per_m, str)
    if is_blank.any() and default_speed_kmh is None and is_column:
        raise InputError(
            f"{features.name} has {is_blank.sum():,} road(s) with no speed or rate; the first is "
            f"number {features.positions[is_blank][0] + 1}.",
            "Fill them in, or give --default-speed-kmh (default_speed_kmh= in Python).",
        )
    columns = speeds, rates, directions.astype(np.int64), np.array(labels, object)
    return Roads(features.geometries[is_open], features.crs, *(c[is_open] for c in columns))


def _all(count: int, value: float | None) -> Floats:
    return np.full(count, value, float)


def _only_lines(features: Features) -> Features:
    is_line = shapely.get_dimensions(features.geometries) == 1
    if not is_line.any():
        raise InputError(f"{features.name} holds no lines.", "Roads are lines: check the source.")
    if not is_line.all():
        warn(f"{features.name}: left out {(~is_line).sum():,} point(s) or polygon(s).")
    return replace(
        features,
        geometries=features.geometries[is_line],
        positions=features.positions[is_line],
        columns={name: column[is_line] for name, column in features.columns.items()},
    )


def _speeds(features: Features, field: str) -> Floats:
    """OpenStreetMap writes units after a speed, and its shapefiles have 0 for none."""
    texts = np.strings.lower(np.array([text or "" for text in features.texts(field)]))
    in_miles = np.strings.endswith(texts, "mph")
    has_unit = in_miles | np.strings.endswith(texts, "km/h")
    bare = np.where(has_unit, np.strings.rstrip(texts, "kmph/ "), features.columns[field])
    speeds = replace(features, columns={field: bare}).numbers(field)
    return np.where(speeds == 0, np.nan, speeds * np.where(in_miles, _KM_PER_MILE, 1))


def _directions(features: Features, field: str) -> Ints:
    texts = [(text or "").lower() for text in features.texts(field)]
    words, which = np.unique(texts, return_inverse=True)
    found = set(words.tolist())
    column = f"The column {field!r} of {features.name}"
    remedy = "Write yes for along the line, -1 for against it, and no for both ways."
    if unknown := sorted(found - set(_DIRECTIONS)):
        raise InputError(f"{column} has {unknown[0]!r}, which is no direction.", remedy)
    if found & {"t", "f"} and "b" not in found:
        raise InputError(
            f"{column} has T or F, which may mean true and false, or to and from.", remedy
        )
    meanings = _DIRECTIONS | ({"n": _CLOSED} if found & {"ft", "tf", "b"} else {})
    return np.array([meanings[word] for word in words.tolist()])[which]
