"""Where and when the pixels of a netCDF file lie, by its own axes.

GDAL takes a variable's last dimension for x, spaces x and y evenly between their ends,
and makes a band of each time.
"""

import re
import warnings
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
import rasterio
from rasterio.errors import RasterioError

from hexdb.errors import InputError
from hexdb.grid.arrays import Floats
from hexdb.sources.files import Source
from hexdb.sources.rasters.pixel_grid import Transform

_EAST = re.compile(r"degrees?[_ ]?e(ast)?", re.IGNORECASE)
_NORTH = re.compile(r"degrees?[_ ]?n(orth)?", re.IGNORECASE)
_SINCE = re.compile(
    r"(day|hour|minute|second)s? since (\d+)-(\d+)-(\d+)"
    r"(?:[ T](\d+):(\d+)(?::(\d+)(?:\.0*)?)?)? ?(?:Z|UTC|\+?0+:?0*)?"
)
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
    if _fits(lon, *across) and _fits(lat, *down):
        return transform
    if _fits(lat, *across) and _fits(lon, *down):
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


def band_at(source: Source, dataset: Any, time: datetime) -> int | None:
    """The band at a time, or the only one on a day; None if the bands' times are not known."""
    times = _band_times(dataset)
    if len(times) < 2:
        return None
    bands = [band for band, own in enumerate(times, 1) if own == time]
    if not bands and time.time() == datetime.min.time():  # daily files are often stamped at noon
        bands = [band for band, own in enumerate(times, 1) if own.date() == time.date()]
    if len(bands) != 1:
        raise InputError(
            f"{source.name} has {len(bands) or 'no'} bands at {time.isoformat()}; "
            f"its times run from {min(times).isoformat()} to {max(times).isoformat()}.",
            "Give --time (time= in Python) one of them, or --variable a band's number.",
        )
    return bands[0]


def _band_times(dataset: Any) -> list[datetime]:
    tags = dataset.tags()
    for axis in tags.get("NETCDF_DIM_EXTRA", "").strip("{}").split(","):
        since = _SINCE.fullmatch(tags.get(f"{axis}#units", "").strip())
        if not since or tags.get(f"{axis}#calendar", "standard").lower() not in _CALENDARS:
            continue
        unit, *fields = since.groups("0")
        year, month, day, hour, minute, second = map(int, fields)
        if year < _FIRST_GREGORIAN_YEAR:
            continue
        start = datetime(year, month, day, hour, minute, second, tzinfo=UTC)
        step = timedelta(**{f"{unit}s": 1}).total_seconds()
        counts = (float(dataset.tags(band)[f"NETCDF_DIM_{axis}"]) for band in dataset.indexes)
        return [start + timedelta(seconds=round(count * step)) for count in counts]
    return []
