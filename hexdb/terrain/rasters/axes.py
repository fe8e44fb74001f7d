"""Where the pixels of a netCDF file lie by its own longitudes and latitudes.

GDAL takes a variable's last dimension for x, and spaces both axes evenly between their ends.
"""

import re
import warnings
from typing import Any

import numpy as np
import rasterio
from rasterio.errors import RasterioError

from hexdb.errors import InputError
from hexdb.grid.arrays import Floats
from hexdb.terrain.scanning.canvas import Transform
from hexdb.terrain.sources import Source

_EAST = re.compile(r"degrees?[_ ]?e(ast)?", re.IGNORECASE)
_NORTH = re.compile(r"degrees?[_ ]?n(orth)?", re.IGNORECASE)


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
