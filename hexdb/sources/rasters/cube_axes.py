"""Where and when the values of an xarray variable lie, by its axes' attributes or else names."""

import re
import warnings
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
import pyproj
import xarray

from hexdb.grid.arrays import Floats
from hexdb.grid.definition import LONLAT
from hexdb.sources.coordinates import convert, definition
from hexdb.sources.rasters.pixel_grid import Transform
from hexdb.sources.times import Times

_LONGITUDE = "longitude", r"degrees?[_ ]?e(ast)?", r"(nav_|x)?lon(g|gitude)?"
_LATITUDE = "latitude", r"degrees?[_ ]?n(orth)?", r"(nav_|x)?lat(itude)?"
_X = "X", ("projection_x_coordinate", "grid_longitude"), ("x", "rlon", "easting", "xc")
_Y = "Y", ("projection_y_coordinate", "grid_latitude"), ("y", "rlat", "northing", "yc")
_DEFINITIONS = ("crs_wkt", "spatial_ref", "grid_mapping_name")
_LENGTH = re.compile(r"(\d+\.?\d*)? *(k|kilo)?m(eters?|etres?)?")
_WEST_OR_SOUTH = re.compile(r"degrees?[_ ]?(w(est)?|south)")


class Placing(NamedTuple):
    """The centers of a variable's pixels: along its two axes, or for each pixel."""

    dims: tuple[Any, Any]
    """Those of the rows and the columns."""
    x: Floats
    y: Floats
    crs: str | None
    """The system that the dataset declares."""
    is_lonlat: bool


def find_placing(dataset: Any, name: Any, *, has_crs: bool) -> Placing | None:
    """`has_crs` says that the user named a system for x and y."""
    variable = dataset[name]
    crs, mapping = _grid_mapping(dataset, variable)
    lon, lat = (_find_degrees(dataset, variable, kind) for kind in (_LONGITUDE, _LATITUDE))
    has_degrees = lon is not None and lat is not None
    if has_degrees and lon.ndim == lat.ndim == 1:
        if lon.dims == lat.dims:  # stations, or a mesh
            return None
        if np.abs(_degrees(lat)).max() <= 91:
            own = crs if crs and definition(crs).is_geographic and not _is_rotated(crs) else None
            return Placing((*lat.dims, *lon.dims), _degrees(lon), _degrees(lat), own, True)
    x, y = _find_plain_axes(dataset, variable)
    is_projected = x is not None and (not _is_rotated(crs) if crs else has_crs)
    if has_degrees and lon.ndim > 1 and lon.dims == lat.dims and not is_projected:
        first = dict.fromkeys(lon.dims[:-2], 0)  # WRF repeats them for each time
        return Placing(lon.dims[-2:], _degrees(lon[first]), _degrees(lat[first]), None, True)
    if x is None:
        return None
    if crs and _is_rotated(crs):
        degrees = convert(*np.meshgrid(_floats(x), _floats(y)), crs, LONLAT)
        return Placing((*y.dims, *x.dims), *degrees, None, True)
    return Placing((*y.dims, *x.dims), _in_meters(x, mapping), _in_meters(y, mapping), crs, False)


def even_transform(x: Floats, y: Floats) -> Transform | None:
    """North up, if every value lies in a pixel of its own; a lone one takes the other's step."""
    steps = [float(np.ptp(ticks)) / (len(ticks) - 1) for ticks in (x, y) if len(ticks) > 1] or [0.0]
    width, height = steps[0], steps[-1]
    for ticks, step in (x, width), (y, height):
        if np.abs(ticks - np.linspace(ticks[0], ticks[-1], len(ticks))).max() > 0.51 * step:
            return None
    return width, 0.0, float(x.min()) - width / 2, 0.0, -height, float(y.max()) + height / 2


def _floats(axis: Any) -> Floats:
    return np.asarray(axis.values, dtype=np.float64)


def _degrees(axis: Any) -> Floats:
    """East or north, from radians or from degrees counted the other way."""
    unit = _text(axis, "units").lower()
    if unit.startswith("rad"):
        return np.degrees(_floats(axis))
    return -_floats(axis) if _WEST_OR_SOUTH.fullmatch(unit) else _floats(axis)


def _text(variable: Any, attribute: str) -> str:
    return str(variable.attrs.get(attribute, variable.encoding.get(attribute, ""))).strip()


def is_degrees_axis(name: Any, variable: Any) -> bool:
    return any(_is_of_kind(name, variable, kind) for kind in (_LONGITUDE, _LATITUDE))


def _is_of_kind(name: Any, variable: Any, kind: tuple[str, str, str]) -> bool:
    standard, unit, usual = kind
    units, own = _text(variable, "units").lower(), _text(variable, "standard_name")
    if own == standard or own.startswith(("grid_", "projection_")):
        return own == standard
    is_named = re.fullmatch(usual, str(name).lower()) and units[:3] in ("", "deg", "rad")
    return bool(is_named or re.fullmatch(unit, units))


def _find_degrees(dataset: Any, variable: Any, kind: tuple[str, str, str]) -> Any:
    """Of several that fit, one that the variable lists, and then the one of fewest dimensions."""
    listed = [*_text(variable, "coordinates").split(), *variable.dims]
    found = {
        name: other
        for name, other in dataset.variables.items()
        if other.ndim and set(other.dims) <= set(variable.dims) and _is_of_kind(name, other, kind)
    }
    return found.get(min(found, key=lambda n: (n not in listed, found[n].ndim), default=None))


def _find_plain_axes(dataset: Any, variable: Any) -> tuple[Any, Any]:
    """x and y. If nothing names them they are the last two dimensions, as GDAL takes them."""
    axes = {dim: dataset.variables[dim] for dim in variable.dims if dim in dataset.variables}
    x, y = (
        next(
            (
                dim
                for dim, axis in axes.items()
                if _text(axis, "axis").upper() == letter
                or _text(axis, "standard_name") in standard
                or str(dim).lower() in usual
            ),
            None,
        )
        for letter, standard, usual in (_X, _Y)
    )
    if x is None or y is None:
        y, x = variable.dims[-2:]
    are_lengths = all(
        dim in axes and axes[dim].dtype.kind in "fiu" and not _is_time(axes[dim]) for dim in (x, y)
    )
    return (axes[x], axes[y]) if are_lengths else (None, None)


def _grid_mapping(dataset: Any, variable: Any) -> tuple[str | None, dict[str, Any]]:
    names = [_text(variable, "grid_mapping").partition(":")[0], *variable.coords]
    for name in filter(dataset.variables.__contains__, names):
        attributes = dataset.variables[name].attrs
        if any(key in attributes for key in _DEFINITIONS):
            with suppress(pyproj.exceptions.CRSError, KeyError, ValueError, TypeError):
                return pyproj.CRS.from_cf(attributes).to_wkt(), attributes
    return None, {}


def _is_rotated(crs: str) -> bool:
    return definition(crs).is_geographic and definition(crs).is_derived


def _in_meters(axis: Any, mapping: dict[str, Any]) -> Floats:
    """Models give km or 100 km, and geostationary satellites the angle of their scan."""
    unit = _text(axis, "units").lower()
    if mapping and (length := _LENGTH.fullmatch(unit)) and (length[1] or length[2]):
        declared = pyproj.CRS.from_cf(mapping).axis_info[0].unit_conversion_factor
        return _floats(axis) * float(length[1] or 1) * (1000 if length[2] else 1) / declared
    height = mapping.get("perspective_point_height", 1) if unit.startswith("rad") else 1
    return _floats(axis) * float(height)


def _is_time(variable: Any) -> bool:
    is_cftime = variable.dtype == object and hasattr(variable.values.flat[0], "calendar")
    return variable.dtype.kind == "M" or is_cftime or " since " in _text(variable, "units").lower()


def find_time(dataset: Any, name: Any, dims: list[Any]) -> Any:
    """The name of the time for which the values hold, and not of when a forecast was made."""
    variable = dataset[name]
    times = {
        key: other
        for key, other in variable.coords.items()
        if set(other.dims) <= set(dims) and other.size and _is_time(other.variable)
    }

    def rank(key: Any) -> tuple[bool, ...]:
        standard = _text(times[key], "standard_name")
        is_start = standard == "forecast_reference_time" or str(key).startswith("ref")
        return not is_start, key == "valid_time", times[key].ndim > 0, standard == "time"

    return max(times, key=rank, default=None)


def decode_times(dataset: Any, name: Any, dims: list[Any]) -> list[Any]:
    """The times as a variable, then the starts and ends of any bounds. Empty if unreadable."""
    bounds = _text(dataset[name], "bounds")
    names = [name, *([bounds] if bounds in dataset.variables else [])]
    leads = [
        key
        for key, other in dataset.coords.items()
        if set(other.dims) <= set(dims)
        and (_text(other, "standard_name") == "forecast_period" or other.dtype.kind == "m")
    ]
    is_start = _text(dataset[name], "standard_name") != "time" and name != "valid_time"
    lead = leads[0] if leads and is_start else None
    wanted = {key: dataset.variables[key].copy() for key in (*names, *filter(None, [lead]))}
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # that it falls back on cftime, or pads a year
            decoded = xarray.decode_cf(xarray.Dataset(wanted), decode_timedelta=True).load()
    except (ValueError, OverflowError, TypeError):
        return []
    times, *limits = (
        xarray.Variable(decoded[key].dims, _real_times(decoded[key].values)) for key in names
    )
    if lead is not None:
        valid = times + decoded.variables[lead]
        return [xarray.Variable(valid.dims, _real_times(valid.values))]
    is_paired = limits and limits[0].shape == (*times.shape, 2)
    return [times, limits[0][..., 0], limits[0][..., 1]] if is_paired else [times]


def _real_times(times: Any) -> Times:
    """To the second. A model's date stands for the real one that is written alike."""
    if times.dtype.kind != "M":
        real = np.array(list(map(_written_alike, times.flat)), "datetime64[us]")
        times = real.reshape(times.shape)
    rounded = times.astype("datetime64[us]") + np.timedelta64(500, "ms")
    return np.asarray(rounded.astype("datetime64[s]").astype("datetime64[us]"))


def _written_alike(time: Any) -> datetime | None:
    try:
        fields = time.year, time.month, time.day, time.hour, time.minute, time.second
        return datetime(*fields, time.microsecond)
    except (ValueError, AttributeError):
        return None
