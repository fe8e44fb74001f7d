"""Opening rasters: the reader for each, and the bands that a user's choice comes to."""

import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from importlib.util import find_spec
from typing import Any, Literal

import numpy as np

from hexdb.errors import InputError
from hexdb.grid.arrays import Ints
from hexdb.sources.files import Source, cubes_in, find_rasters
from hexdb.sources.notices import one_warning_of_each_kind, warn
from hexdb.sources.rasters.bands import Bands
from hexdb.sources.rasters.gdal import open_with_gdal
from hexdb.sources.rasters.placing import check_place
from hexdb.sources.rasters.tiles import Tile
from hexdb.sources.times import Period, abridged

Slices = dict[datetime | None, list[Tile]]
"""For each time, the tiles that together show it."""

_NETCDF = (".nc", ".nc4", ".nc3", ".cdf", ".netcdf", ".nc.gz")
_HDF5 = (".h5", ".hdf", ".hdf5", ".he5", ".bag", ".kea")
_INSTALL = "Install hexdb with its 'cubes' extra: pip install 'hexdb[cubes]'"


def open_tiles(given: Any, crs: str | None, variable: str | int | None) -> list[Tile]:
    return open_slices(given, crs, variable, None, {})[None]


def open_slices(
    given: Any,
    crs: str | None,
    variable: str | int | None,
    time: Period | Literal["all"] | None,
    select: Mapping[str, Any],
) -> Slices:
    """Rasters at one time, or at each of their own. One with no times serves any that is named."""
    slices: Slices = {}
    missed: list[tuple[Bands, Ints]] = []
    own_times = set()
    with one_warning_of_each_kind():
        for item in cubes_in(given) or find_rasters(given):
            bands, number = _open_bands(item, crs, variable)
            among = bands.selected(select) if number is None else np.array([number])
            is_picked = number is not None or (bands.unread_time or [None])[0] in select
            chosen = _choose(bands, among, time, is_picked=is_picked)
            tiles = _without_flags({moment: bands.open(band) for moment, band in chosen.items()})
            if time is None and bands.times is not None:
                own_times.add(bands.times[chosen[None]])
            for moment, tile in tiles.items():
                slices.setdefault(moment, []).append(tile)
            if tiles:
                _check([*tiles.values()])
            else:
                missed.append((bands, among))
    if len(own_times) > 1:
        warn(
            f"Joining rasters of {len(own_times):,} different times into one. To keep them apart, "
            "give --time (time= in Python) 'all' or one of their times."
        )
    if not slices:
        raise _no_such_time(missed, time)
    return slices


def _open_bands(item: Any, crs: str | None, variable: str | int | None) -> tuple[Bands, int | None]:
    if not isinstance(item, Source) or _suits_xarray(item):
        from hexdb.sources.rasters.cubes import open_cube

        if opened := open_cube(item, crs, variable):
            return opened
    try:
        return open_with_gdal(item, crs, variable)
    except InputError as error:
        if (item.is_zarr or _is_netcdf(item)) and not _suits_xarray(item):
            raise InputError(
                error.message, f"{error.hint} Or let xarray read it. {_INSTALL}"
            ) from None
        raise


def _suits_xarray(source: Source) -> bool:
    if source.is_zarr:
        return all(map(find_spec, ("xarray", "cftime", "zarr")))
    return _is_netcdf(source) and all(map(find_spec, ("xarray", "cftime", "netCDF4")))


def _is_netcdf(source: Source) -> bool:
    """GMT's .grd is netCDF, and so are many files with no suffix. Other HDF5 is left to GDAL."""
    if source.has_suffix(*_NETCDF) or not source.is_local:
        return source.has_path and source.has_suffix(*_NETCDF)
    with suppress(OSError, EOFError, zlib.error), source.open() as file:
        return file.read(4).startswith((b"CDF", b"\x89HDF")) and not source.has_suffix(*_HDF5)
    return False


def _choose(
    bands: Bands, among: Ints, time: Period | Literal["all"] | None, *, is_picked: bool
) -> Mapping[Any, int]:
    """A band that the user picked is stored under the time given, whatever its own."""
    if time is None:
        return {None: bands.first(among)}
    if bands.unread_time and (time == "all" or not is_picked):
        axis, cause = bands.unread_time
        raise InputError(
            f"The times of {bands.source} cannot be read. {cause}",
            f"Pick one step with --select {axis}=VALUE, or its number with --variable.",
        )
    if not isinstance(time, Period):
        if bands.times is None:
            raise InputError(
                f"{bands.source} does not say what times it holds.",
                "Give --time (time= in Python) its time, in place of 'all'.",
            )
        return bands.by_time(among)
    if bands.times is None or is_picked:
        return {time.start: bands.first(among)}
    band = bands.at(among, time)
    return {} if band is None else {time.start: band}


def _without_flags(tiles: dict[Any, Tile]) -> dict[Any, Tile]:
    """The first band decides for all."""
    if tiles and next(iter(tiles.values())).has_flags_among_a_quantity():
        return {key: replace(tile, voids=tile.voids + tile.flags) for key, tile in tiles.items()}
    return tiles


def _check(tiles: list[Tile]) -> None:
    """Read both ends of a file's bands, to find it whole."""
    first, last = tiles[0], tiles[-1]
    check_place(first)
    first.read(0, 0, 1, 1)
    last.read(last.width - 1, last.height - 1, last.width, last.height)


def _no_such_time(missed: list[tuple[Bands, Ints]], time: Period | str | None) -> InputError:
    times = np.unique(
        np.concatenate([b.times[among] for b, among in missed if b.times is not None])
    )
    known = [moment.isoformat() for moment in times[~np.isnat(times)].tolist()]
    more = f" and {len(missed) - 1:,} more" if len(missed) > 1 else ""
    wanted = time.start.isoformat() if isinstance(time, Period) else "any real date"
    extent = f"; its times run from {known[0]} to {known[-1]}" if len(known) > 1 else ""
    return InputError(
        f"{missed[0][0].source}{more} has no bands at {wanted}{extent}.",
        f"Give --time (time= in Python) 'all' or one of its times: {abridged(known) or 'none'}. "
        "To store a band under another time, give --variable its number.",
    )
