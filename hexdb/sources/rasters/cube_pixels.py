"""A cube's values: reading a window of them, and telling which are no data."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import xarray

from hexdb.grid.arrays import Floats
from hexdb.sources.files import Source
from hexdb.sources.notices import warn
from hexdb.sources.rasters.attributes import (
    flags_of_a_quantity,
    numbers_in,
)
from hexdb.sources.rasters.chunks import MOST_STEPS, MOST_VALUES, kept_chunk
from hexdb.sources.rasters.cube_files import errors_of, open_group
from hexdb.sources.rasters.tiles import Window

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
        with errors_of(self.source):
            variable = self.held
            if variable is None:
                variable = open_group(self.source, self.group).variables[self.name]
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


def chunk_shape(variable: Any, dims: tuple[Any, Any]) -> tuple[int, ...]:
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


def stored_type(variable: Any) -> np.dtype[Any]:
    return np.dtype(variable.encoding.get("dtype", variable.dtype))


def warn_of_lost_packing(source: Source, variable: Any) -> None:
    """xarray's arithmetic forgets how values were packed, but keeps attributes in packed units."""
    for key in "flag_values", "valid_range", "valid_min", "valid_max":
        given = np.asarray(variable.attrs.get(key, 0.0)).dtype
        if given.kind in "iu" and given.itemsize <= 2:
            warn(
                f"{source.name} has {key} in a file's packed units, but was computed on since, so "
                "they may mask the wrong values. Ingest it as opened, or mask it and drop them."
            )


def no_data(variable: Any, *, is_netcdf: bool) -> tuple[tuple[float, ...], tuple[float, float]]:
    """The values that are no data though xarray keeps them, and the range of valid ones."""
    attributes, encoding, stored = variable.attrs, variable.encoding, stored_type(variable)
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
