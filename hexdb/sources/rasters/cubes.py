"""netCDF, Zarr and xarray's own objects: choosing a variable, and giving it as bands."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from hexdb.errors import InputError
from hexdb.sources.coordinates import is_degrees
from hexdb.sources.files import DAMAGED, Source
from hexdb.sources.rasters import cube_axes, gdal
from hexdb.sources.rasters.attributes import (
    is_time_axis,
    possible_flags,
)
from hexdb.sources.rasters.bands import Bands
from hexdb.sources.rasters.cube_files import errors_of, groups, open_group, try_to_open, wrap
from hexdb.sources.rasters.cube_pixels import (
    CubePixels,
    chunk_shape,
    no_data,
    stored_type,
    warn_of_lost_packing,
)
from hexdb.sources.rasters.placing import choose_crs
from hexdb.sources.rasters.resampling import MOST_PIXELS, Lookup, Resampled
from hexdb.sources.rasters.tiles import Tile


class _Grid(NamedTuple):
    """A variable whose values lie on a grid."""

    dataset: Any
    group: str
    name: Any
    placing: cube_axes.Placing


def open_cube(
    given: Source | Any, crs: str | None, variable: str | int | None
) -> tuple[Bands, int | None] | None:
    """A variable's bands, and the one that `variable` numbers. None leaves the file to GDAL."""
    is_file = isinstance(given, Source)
    source, dataset = (given, try_to_open(given)) if is_file else wrap(given)
    if dataset is None:
        return None
    with errors_of(source):
        wanted = "" if variable is None else str(variable).strip("/")
        grids = _find_grids(dataset, "", crs)
        if is_file and (not grids or (wanted and wanted.partition(":")[0] not in grids)):
            for group in groups(source):
                grids |= _find_grids(open_group(source, group), group, crs)
        if is_file and not source.is_zarr and not grids:
            return None  # such as one of GMT's oldest kind
        name, number = _choose_variable(source, grids, wanted)
        bands = _open_bands(source, grids[name], crs, is_file)
    if number and not (number.isdigit() and 1 <= int(number) <= bands.count):
        raise InputError(
            f"{source.name} has no band {number!r}.",
            f"Give --variable (variable= in Python) {name}:1 to {name}:{bands.count}.",
        )
    return bands, int(number) - 1 if number else None


def _find_grids(dataset: Any, group: str, crs: str | None) -> dict[str, _Grid]:
    return {
        f"{group}/{name}".lstrip("/"): _Grid(dataset, group, name, placing)
        for name, data in dataset.data_vars.items()
        if data.ndim > 1 and data.dtype.kind in "biuf" and not _is_auxiliary(dataset, name)
        if (placing := cube_axes.find_placing(dataset, name, has_crs=bool(crs)))
    }


def _is_auxiliary(dataset: Any, name: Any) -> bool:
    bounds = {other.attrs.get("bounds") for other in dataset.variables.values()}
    is_bounds = name in bounds or str(name).endswith(("_bnds", "_bounds"))
    return is_bounds or cube_axes.is_degrees_axis(name, dataset.variables[name])


def _choose_variable(source: Source, grids: dict[str, _Grid], wanted: str) -> tuple[str, str]:
    """From a name or a standard name, a band's number, or NAME:BAND."""
    if not grids:
        raise InputError(
            f"{source.name} has no grid whose axes say where its pixels lie.",
            "Give its axes the units degrees_east and degrees_north. For stations or a mesh, "
            "ingest xarray's to_dataframe().",
        )
    name, _, number = (wanted, "", "") if wanted in grids else wanted.partition(":")
    if name in grids:
        return name, number
    if len(grids) == 1 and (not name or name.isdigit()):
        return next(iter(grids)), name
    alike = [
        key
        for key, grid in grids.items()
        if name in (grid.name, grid.dataset[grid.name].attrs.get("standard_name"))
    ]
    if len(alike) == 1:
        return alike[0], number
    raise InputError(
        f"{source.name} " + (f"has no variable {name!r}." if name else "holds several variables."),
        f"Choose one with --variable (variable= in Python): {', '.join(grids)}.",
    )


def _open_bands(source: Source, grid: _Grid, crs: str | None, is_file: bool) -> Bands:
    dataset, group, name, placing = grid
    variable = dataset.variables[name]
    sizes = {dim: size for dim, size in variable.sizes.items() if dim not in placing.dims}
    if not variable.size:
        raise InputError(f"{source.name} holds no values of {name}.", DAMAGED)
    if not is_file and "source" not in variable.encoding and stored_type(variable).kind == "f":
        warn_of_lost_packing(source, variable)
    voids, valid = no_data(variable, is_netcdf=is_file and not source.is_zarr)
    first, flips, lookup = _place(source, f"{group}/{name}".lstrip("/"), placing, crs, is_file)
    held, chunk = None if is_file else variable, chunk_shape(variable, placing.dims)
    pixels = CubePixels(source, held, group, name, placing.dims, flips, valid, chunk, {})
    encoding, attributes = variable.encoding, variable.attrs
    first = replace(
        first,
        unit=str(attributes.get("units", "")) or None,
        attributes={key: str(attributes.get(key, "")) for key in ("positive", "standard_name")},
        nodata=encoding.get("_FillValue", encoding.get("missing_value")),
        is_8_bit=stored_type(variable).itemsize == 1 and encoding.get("scale_factor", 1) == 1,
        voids=voids,
        flags=() if "scale_factor" in encoding and voids else possible_flags(attributes),
        is_striped=variable.dims[-1] == placing.dims[1] and (not chunk or chunk[-1] >= first.width),
    )

    def open_band(band: int) -> Tile:
        place = np.unravel_index(band, tuple(sizes.values())) if sizes else ()
        own = replace(pixels, band=dict(zip(sizes, map(int, place), strict=True)))
        return replace(first, pixels=own if lookup is None else Resampled(own, lookup))

    def for_each_band(ticks: Any) -> Any:
        return ticks.set_dims(sizes).values.ravel()

    coordinates = dataset[name].coords
    axes = {
        key: coordinates[key].variable
        for key in (*sizes, *coordinates)
        if set(coordinates[key].dims) <= set(sizes)
    }
    times = []
    if (time := cube_axes.find_time(dataset, name, list(sizes))) is not None:
        times = list(map(for_each_band, cube_axes.decode_times(dataset, time, list(sizes))))
    else:
        steps = (dim for dim, size in sizes.items() if size > 1)
        time = next((dim for dim in steps if is_time_axis(str(dim), axes[dim].attrs)), None)
    unread = None
    if times:
        del axes[time]
    elif time is not None:
        unit = axes[time].attrs.get("units", "")
        unread = str(time), f"The unit of {time!r}, {unit!r}, names no fixed date and step."
    return Bands(
        source.name,
        math.prod(sizes.values()),
        open_band,
        axes={str(key): for_each_band(ticks) for key, ticks in axes.items()},
        times=times[0] if times else None,
        bounds=(times[1], times[2]) if len(times) == 3 else None,
        unread_time=unread,
    )


def _place(
    source: Source, name: Any, placing: Any, given_crs: str | None, is_file: bool
) -> tuple[Tile, tuple[bool, bool], Lookup | None]:
    """A tile with no pixels yet; whether to flip the rows and the columns; how to resample."""
    x, y, own, lookup = placing.x, placing.y, placing.crs, None
    if is_file and not own and not placing.is_lonlat:  # GDAL knows other ways of declaring it
        own = gdal.declared_crs(source, str(name))
    if x.ndim == 1 and (placing.is_lonlat or is_degrees(own)) and np.ptp(x) < 360:
        x = np.unwrap(x, period=360)
    transform = cube_axes.even_transform(x, y) if x.ndim == 1 else None
    shape = (len(y), len(x)) if x.ndim == 1 else x.shape
    flips = bool(transform and y[0] < y[-1]), bool(transform and x[0] > x[-1])
    if transform is None:
        if math.prod(shape) > MOST_PIXELS or min(shape) < 2:
            raise InputError(
                f"{source.name} has an uneven grid of {shape[0]:,} by {shape[1]:,} pixels, and "
                f"hexdb resamples those from 2 by 2 up to {MOST_PIXELS:,} pixels.",
                "Resample it to an even grid first, or ingest xarray's to_dataframe().",
            )
        is_lonlat = placing.is_lonlat
        lookup = (
            Lookup.of_points(x, y) if x.ndim == 2 else Lookup.of_axes(x, y, in_degrees=is_lonlat)
        )
        transform, shape = lookup.transform, lookup.shown.shape
    crs = choose_crs(source, own, given_crs, transform, shape, is_lonlat=placing.is_lonlat)
    tile = Tile(source, None, crs, transform, shape[1], shape[0], is_in_memory=not is_file)  # type: ignore[arg-type]
    return tile, flips, lookup
