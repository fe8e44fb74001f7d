"""Small cubes, and a layer's values by place."""

import numpy as np
import xarray

import hexdb

GRID = hexdb.Grid(frequency=8)
LON, LAT = np.arange(-175.0, 180, 10), np.arange(-85.0, 90, 10)
EAST, NORTH = {"units": "degrees_east"}, {"units": "degrees_north"}


def cube(values=1.0, lon=LON, lat=LAT, attrs=None, **axes):
    """A variable v, with `axes` before its own. With no `values`, step n holds n, from 1."""
    sizes = [len(ticks[1] if isinstance(ticks, tuple) else ticks) for ticks in axes.values()]
    if values is None:
        values = np.arange(1.0, np.prod(sizes) + 1).reshape(*sizes, 1, 1)
    data = np.broadcast_to(values, (*sizes, len(lat), len(lon))).copy()
    coords = axes | {"lat": ("lat", lat, NORTH), "lon": ("lon", lon, EAST)}
    return xarray.Dataset({"v": (list(coords), data, attrs or {})}, coords)


def saved(dataset, path, **options):
    dataset.to_netcdf(path, **options)
    return path


def by_id(stored, layer, **when):
    parts, values = stored.layer_values(layer, **when)
    return dict(zip(parts.tolist(), values.tolist(), strict=True))


def value_at(stored, layer, lon, lat, **when):
    return by_id(stored, layer, **when).get(stored.grid.cell_at(lon, lat))


def extent(report):
    return report.minimum, report.maximum
