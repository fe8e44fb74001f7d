"""Where and when the bands lie that GDAL makes of GRIB, and of netCDF where xarray is missing.

GDAL takes a variable's last dimension for x, and spaces x and y evenly between their ends.
"""

import re
import warnings
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import rasterio
from rasterio.errors import RasterioError

from hexdb.errors import InputError
from hexdb.grid.arrays import Floats
from hexdb.sources.files import Source
from hexdb.sources.notices import warn
from hexdb.sources.rasters.attributes import is_time_axis, numbers_in
from hexdb.sources.rasters.pixel_grid import Transform
from hexdb.sources.times import Times

_EAST = re.compile(r"degrees?[_ ]?e(ast)?", re.IGNORECASE)
_NORTH = re.compile(r"degrees?[_ ]?n(orth)?", re.IGNORECASE)
_SINCE = re.compile(
    r"(day|hour|minute|second)s? since (\d+)-(\d+)-(\d+)"
    r"(?:[ T](\d+):(\d+)(?::(\d+)(?:\.0*)?)?)? ?(?:Z|UTC|\+?0+:?0*)?"
)
_AXIS = "NETCDF_DIM_"
_ASK_XARRAY = "As netCDF or Zarr they may be, with hexdb's 'cubes' extra."
_CALENDARS = ("standard", "gregorian", "proleptic_gregorian")
_FIRST_GREGORIAN_YEAR = 1583


def true_transform(source: Source, dataset: Any) -> Transform:
    """GDAL's transform, turned if the file is stored longitude first. Uneven axes are refused."""
    a, b, c, d, e, f = transform = tuple(dataset.transform)[:6]
    if dataset.driver != "netCDF" or dataset.transform.is_identity:
        return transform
    if dataset.crs and not dataset.crs.is_geographic:
        return transform
    lon, lat = _read_axis(dataset, _EAST), _read_axis(dataset, _NORTH)
    if sorted([len(lon), len(lat)]) != sorted(dataset.shape):
        return transform
    across, down = (c, a, dataset.width), (f, e, dataset.height)
    may_be_turned = _fits(lat, *across) and _fits(lon, *down)
    if _fits(lon, *across) and _fits(lat, *down):
        if may_be_turned:
            warn(f"Taking the rows of {source.name} for latitudes. The 'cubes' extra can tell.")
        return transform
    if may_be_turned:
        return d, e, f, a, b, c
    raise InputError(
        f"The longitudes or latitudes of {source.name} are not evenly spaced.",
        "Resample it to an even grid first, such as with cdo remapbil or xarray's interp.",
    )


def _read_axis(dataset: Any, unit: re.Pattern[str]) -> Floats:
    """The values of the one-dimensional variable that has this unit; empty if there is none."""
    for key, text in dataset.tags().items():
        if key.endswith("#units") and unit.fullmatch(text) and dataset.files:
            name = f'NETCDF:"{dataset.files[0]}":{key.removesuffix("#units")}'
            try:
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore")  # that an axis is not georeferenced
                    with rasterio.open(name) as axis:
                        if axis.height == 1:
                            return axis.read(1)[0] * np.float64(axis.scales[0]) + axis.offsets[0]
            except RasterioError:
                continue
    return np.empty(0)


def _fits(degrees: Floats, start: float, step: float, count: int) -> bool:
    """Whether each value lies in a pixel of its own, in either order and on any turn."""
    if len(degrees) != count:
        return False
    centers = start + step * (np.arange(count) + 0.5)
    strays = (np.array([degrees, degrees[::-1]]) - centers + 180) % 360 - 180
    return bool((np.abs(strays) <= 0.51 * abs(step)).all(axis=1).any())


def band_axes(dataset: Any, numbers: list[int]) -> dict[str, Any]:
    """The fields of `Bands` that say where these bands lie in time and on other axes."""
    tags = [dataset.tags(band) for band in numbers]
    if "GRIB_VALID_TIME" in tags[0]:
        return _grib_axes(tags)
    found: dict[str, Any] = {"axes": {}}
    # In a group, an attribute's name starts with the group's path.
    attributes = {key.rpartition("/")[2]: text for key, text in dataset.tags().items()}
    for axis in (key.removeprefix(_AXIS) for key in tags[0] if key.startswith(_AXIS)):
        ticks = numbers_in([own.get(f"{_AXIS}{axis}", "") for own in tags])
        unit = attributes.get(f"{axis}#units", "").strip()
        times = _plain_times(ticks, unit, attributes.get(f"{axis}#calendar", "standard"))
        if len(ticks) and times is not None:
            found["times"] = times
        elif len(ticks):
            found["axes"][axis] = ticks
            if " since " in unit.lower() or (np.ptp(ticks) and is_time_axis(axis, {})):
                found["unread_time"] = axis, _ASK_XARRAY
    if dataset.driver == "Zarr" and any("time" in key.lower() for key in tags[0]):
        found = {"axes": {"time": np.arange(len(tags))}, "unread_time": ("time", _ASK_XARRAY)}
    return found


def _grib_axes(tags: list[dict[str, str]]) -> dict[str, Any]:
    def column(tag: str) -> list[str]:
        return [own.get(tag, "") for own in tags]

    def times(tag: str) -> Times:
        seconds = [int(text.split()[0]) for text in column(tag)]
        return np.array(seconds, "datetime64[s]").astype("datetime64[us]")

    levels, _, surfaces = zip(
        *(name.rpartition("-") for name in column("GRIB_SHORT_NAME")), strict=True
    )
    axes = {
        "element": np.array(column("GRIB_ELEMENT")),
        "level": np.array(levels),
        "surface": np.array(surfaces),
        "reference_time": times("GRIB_REF_TIME").astype("datetime64[s]"),
    }
    return {"axes": axes, "times": times("GRIB_VALID_TIME")}


def _plain_times(counts: Floats, unit: str, calendar: str) -> Times | None:
    """Only those in UTC on the Gregorian calendar: the others are left to cftime."""
    since = _SINCE.fullmatch(unit)
    if not since or calendar.lower() not in _CALENDARS or int(since[2]) < _FIRST_GREGORIAN_YEAR:
        return None
    step, *fields = since.groups("0")
    year, month, day, hour, minute, second = map(int, fields)
    seconds = np.round(counts * timedelta(**{f"{step}s": 1}).total_seconds())
    start = np.datetime64(datetime(year, month, day, hour, minute, second), "us")
    return start + seconds.astype("timedelta64[s]")
