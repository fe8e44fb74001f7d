"""netCDF, Zarr and xarray's own objects, read through xarray."""

import math
import uuid
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import xarray

from hexdb.errors import HexdbError, InputError, import_extra
from hexdb.grid.arrays import Floats
from hexdb.sources.coordinates import is_degrees
from hexdb.sources.files import DAMAGED, Source
from hexdb.sources.notices import warn
from hexdb.sources.open_files import Key, close_files, kept_open
from hexdb.sources.rasters import cube_axes, gdal
from hexdb.sources.rasters.attributes import (
    flags_of_a_quantity,
    is_time_axis,
    numbers_in,
    possible_flags,
)
from hexdb.sources.rasters.bands import Bands
from hexdb.sources.rasters.chunks import MOST_STEPS, MOST_VALUES, kept_chunk
from hexdb.sources.rasters.damage import check_netcdf
from hexdb.sources.rasters.placing import choose_crs
from hexdb.sources.rasters.resampling import MOST_PIXELS, Lookup, Resampled
from hexdb.sources.rasters.tiles import Tile, Window

_UNDECODED: dict[str, Any] = {"decode_times": False, "decode_timedelta": False}
_LEAST_SIDE = 256
_PACKING = ("scale_factor", "add_offset", "_Unsigned")
_DEFAULT_FILLS = {"int16": -32767, "uint16": 65535, "int32": -2147483647}  # netCDF's


@dataclass(frozen=True, eq=False)
class CubePixels:
    """One band of a variable, turned north up."""

    source: Source
    held: Any
    """The variable, if it is in no file."""
    group: str
    name: Any
    dims: tuple[Any, Any]
    flips: tuple[bool, bool]
    valid: tuple[float, float]
    chunk: tuple[int, ...]
    band: dict[Any, int]

    def read(self, window: Window, *, keeps_zero: bool = False) -> Floats:
        left, top, right, bottom = window
        with _errors_of(self.source):
            variable = self.held
            if variable is None:
                variable = _open(self.source, self.group).variables[self.name]
            wanted = {dim: slice(index, index + 1) for dim, index in self.band.items()}
            for dim, flip, start, stop in zip(
                self.dims, self.flips, (top, left), (bottom, right), strict=True
            ):
                size = variable.sizes[dim]
                wanted[dim] = slice(size - stop, size - start) if flip else slice(start, stop)
            with np.errstate(invalid="ignore"):  # some files fill with signaling NaNs
                values = self._gather(variable, [wanted[dim] for dim in variable.dims])
        rows, columns = map(variable.dims.index, self.dims)
        values = np.moveaxis(values, (rows, columns), (0, 1)).reshape(bottom - top, right - left)
        values = np.ascontiguousarray(np.flip(values, tuple(np.flatnonzero(self.flips))))
        if keeps_zero and variable.encoding.get("_FillValue") == 0:
            values[np.isnan(values)] = 0
        values[(values < self.valid[0]) | (values > self.valid[1])] = np.nan
        return values

    def _gather(self, variable: Any, wanted: list[slice]) -> Floats:
        if not self.chunk:
            return np.array(variable[tuple(wanted)].values, dtype=np.float64)
        values = np.empty([span.stop - span.start for span in wanted])
        for pieces in product(*map(_cut, wanted, self.chunk)):
            whole, inside, target = zip(*pieces, strict=True)
            key = self.source, self.group, self.name, *(span.start for span in whole)
            values[target] = kept_chunk(key, lambda: variable[whole].values)[inside]  # noqa: B023
        return values


def _cut(span: slice, size: int) -> Iterator[tuple[slice, slice, slice]]:
    """Each chunk that a span meets; and their overlap, within the chunk and within the span."""
    for start in range(span.start // size * size, span.stop, size):
        first, last = max(start, span.start), min(start + size, span.stop)
        inside = slice(first - start, last - start)
        yield slice(start, start + size), inside, slice(first - span.start, last - span.start)


def _chunk_shape(variable: Any, dims: tuple[Any, Any]) -> tuple[int, ...]:
    """What to decode at once: whole chunks of the store, over a few steps. Empty if it has none."""
    stored = {dim: sizes[0] for dim, sizes in variable.chunksizes.items()}
    stored = stored or variable.encoding.get("preferred_chunks", {})
    if not all(isinstance(stored.get(dim), int) for dim in dims):
        return ()
    times = math.ceil(_LEAST_SIDE / math.sqrt(math.prod(stored[dim] for dim in dims)))
    shape = {dim: stored[dim] * times for dim in dims}
    room = MOST_VALUES // math.prod(min(shape[dim], variable.sizes[dim]) for dim in dims)
    if steps := [dim for dim, size in variable.sizes.items() if size > 1 and dim not in dims]:
        shape[steps[0]] = max(min(stored.get(steps[0], 1), MOST_STEPS, room), 1)
    return tuple(shape.get(dim, 1) for dim in variable.dims)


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
    source, dataset = (given, _try_to_open(given)) if is_file else _wrap(given)
    if dataset is None:
        return None
    with _errors_of(source):
        wanted = "" if variable is None else str(variable).strip("/")
        grids = _find_grids(dataset, "", crs)
        if is_file and (not grids or (wanted and wanted.partition(":")[0] not in grids)):
            for group in _groups(source):
                grids |= _find_grids(_open(source, group), group, crs)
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


@contextmanager
def _errors_of(source: Source) -> Iterator[None]:
    try:
        yield
    except HexdbError:
        raise
    except Exception as error:  # each of the libraries and codecs below xarray has its own
        close_files(source.job)
        raise source.unreadable(error, DAMAGED if source.is_local else "Check it.") from None


def _wrap(cube: Any) -> tuple[Source, Any]:
    source = Source(f"The {type(cube).__name__}", job=uuid.uuid4().hex)
    if isinstance(cube, xarray.DataArray):
        cube = cube.to_dataset(name="values" if cube.name is None else cube.name)
    with _errors_of(source):
        return source, xarray.decode_cf(cube, **_UNDECODED)


def _try_to_open(source: Source) -> Any:
    if source.is_zarr:
        with _errors_of(source):
            return _open(source)
    try:
        dataset = _open(source)
    except OSError:
        return None
    check_netcdf(source)
    return dataset


def _open(source: Source, group: str = "") -> Any:
    """A group comes with the axes that it inherits."""
    if group:
        return _kept(source, xarray.open_datatree)[group].to_dataset()
    return _kept(source, xarray.open_dataset)


def _groups(source: Source) -> list[str]:
    try:
        return [path for path in _kept(source, xarray.open_datatree).groups if path != "/"]
    except (ValueError, OSError):  # their axes disagree, or a web server does not list them
        return []


def _kept(source: Source, opener: Any) -> Any:
    key = Key(source.location, source.job, f"{opener.__name__} {source.member}")
    return kept_open(key, lambda: _open_anew(source, opener))


def _open_anew(source: Source, opener: Any) -> Any:
    options: dict[str, Any] = {"cache": False, **_UNDECODED}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of several fill values, and of slow metadata
        if not source.is_zarr:
            return opener(source.unpacked_path, engine="netcdf4", **options)
        zarr = import_extra("zarr", "cubes")
        if not source.has_suffix(".zip"):
            return opener(source.location, engine="zarr", **options)
        store = zarr.storage.ZipStore(source.path, mode="r")
        options |= {"group": source.zarr_root() or None, "consolidated": False}
        opened = opener(store, engine="zarr", **options)
        opened.set_close(store.close)
        return opened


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
    if not is_file and "source" not in variable.encoding and _stored_type(variable).kind == "f":
        _warn_of_lost_packing(source, variable)
    voids, valid = _no_data(variable, is_netcdf=is_file and not source.is_zarr)
    first, flips, lookup = _place(source, f"{group}/{name}".lstrip("/"), placing, crs, is_file)
    held, chunk = None if is_file else variable, _chunk_shape(variable, placing.dims)
    pixels = CubePixels(source, held, group, name, placing.dims, flips, valid, chunk, {})
    encoding, attributes = variable.encoding, variable.attrs
    first = replace(
        first,
        unit=str(attributes.get("units", "")) or None,
        attributes={key: str(attributes.get(key, "")) for key in ("positive", "standard_name")},
        nodata=encoding.get("_FillValue", encoding.get("missing_value")),
        is_8_bit=_stored_type(variable).itemsize == 1 and encoding.get("scale_factor", 1) == 1,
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


def _stored_type(variable: Any) -> np.dtype[Any]:
    return np.dtype(variable.encoding.get("dtype", variable.dtype))


def _warn_of_lost_packing(source: Source, variable: Any) -> None:
    """xarray's arithmetic forgets how values were packed, but keeps attributes in packed units."""
    for key in "flag_values", "valid_range", "valid_min", "valid_max":
        given = np.asarray(variable.attrs.get(key, 0.0)).dtype
        if given.kind in "iu" and given.itemsize <= 2:
            warn(
                f"{source.name} has {key} in a file's packed units, but was computed on since, so "
                "they may mask the wrong values. Ingest it as opened, or mask it and drop them."
            )


def _no_data(variable: Any, *, is_netcdf: bool) -> tuple[tuple[float, ...], tuple[float, float]]:
    """The values that are no data though xarray keeps them, and the range of valid ones."""
    attributes, encoding, stored = variable.attrs, variable.encoding, _stored_type(variable)
    packing = {key: encoding[key] for key in _PACKING if key in encoding}

    def unpacked(numbers: Any) -> Floats:
        with np.errstate(invalid="ignore"):
            raw = np.asarray(numbers).astype(np.int64 if stored.kind in "iu" else stored)
        packed = xarray.Dataset({"numbers": ("n", raw.astype(stored), packing)})
        return xarray.decode_cf(packed)["numbers"].values.astype(variable.dtype).astype(np.float64)

    scale, offset = packing.get("scale_factor", 1), packing.get("add_offset", 0)
    voids = flags_of_a_quantity(attributes, scale, offset).tolist()
    if isinstance(missing := encoding.get("missing_value"), str):  # which xarray cannot match
        voids += numbers_in(missing).tolist()
    if is_netcdf and "_FillValue" not in encoding and stored.name in _DEFAULT_FILLS:
        voids.append(_DEFAULT_FILLS[stored.name])
    valid = [-math.inf, math.inf]
    both = attributes.get("valid_range", [attributes.get("valid_min"), attributes.get("valid_max")])
    for side, limit in enumerate(both if np.shape(both) == (2,) else []):
        if len(number := numbers_in(limit)) == 1:
            # CF asks for limits in stored units, but with packed integers, floats are unpacked.
            is_stored = np.asarray(limit).dtype.kind in "iu" or stored.kind == "f"
            valid[side] = unpacked(number)[0] if is_stored else number[0]
    if scale < 0:
        valid = [-limit if math.isinf(limit) else limit for limit in reversed(valid)]
    low, high = valid if valid[0] < valid[1] else (-math.inf, math.inf)
    return tuple(unpacked(voids).tolist()), (low, high)
