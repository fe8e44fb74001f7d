"""Inspecting a raster file: which band is meant, where it lies, and whether it is whole."""

import os
from datetime import datetime
from typing import Any

import numpy as np
from rasterio.enums import ColorInterp

from hexdb.errors import InputError
from hexdb.grid.definition import LONLAT
from hexdb.sources.coordinates import NO_CRS, definition, is_degrees, is_same
from hexdb.sources.files import DAMAGED, Rasters, Source, find_rasters
from hexdb.sources.notices import one_warning_of_each_kind, warn
from hexdb.sources.rasters.axes import band_at, true_transform
from hexdb.sources.rasters.damage import check_whole
from hexdb.sources.rasters.pixel_grid import Transform
from hexdb.sources.rasters.tiles import Tile, reading

_CRS_OPTION = "--crs (crs= in Python)"


def open_tiles(
    given: Rasters, crs: str | None, variable: str | int | None, time: datetime | None = None
) -> list[Tile]:
    """`time` chooses among the bands of a file that has one for each time."""
    with one_warning_of_each_kind():
        return [_open_tile(source, crs, variable, time) for source in find_rasters(given)]


def _open_tile(
    source: Source, crs: str | None, variable: str | int | None, time: datetime | None
) -> Tile:
    """Inspect a file, and read both its ends to find it whole."""
    name, band = _choose(source, variable, time)
    with reading(source, name) as dataset:
        if dataset.dtypes[band - 1].startswith("complex"):
            raise InputError(f"{source.name} holds complex numbers.", "Export one real band.")
        check_whole(source, dataset, band)
        tags, transform = dataset.tags(band), true_transform(source, dataset)
        tile = Tile(
            source=source,
            dataset=name,
            band=band,
            crs=_choose_crs(source, dataset, transform, crs),
            transform=transform,
            width=dataset.width,
            height=dataset.height,
            scale=dataset.scales[band - 1],
            offset=dataset.offsets[band - 1],
            unit=dataset.units[band - 1] or tags.get("units"),
            is_depth=tags.get("positive", "").lower() == "down",
            is_striped=dataset.block_shapes[band - 1][1] >= dataset.width,
            nodata=dataset.nodatavals[band - 1],
            is_8_bit=dataset.dtypes[band - 1] in ("int8", "uint8"),
            companions=_companions(source, dataset),
            voids=_missing_values(tags, dataset.dtypes[band - 1]),
        )
    _check_place(tile)
    tile.read(0, 0, 1, 1)
    tile.read(tile.width - 1, tile.height - 1, tile.width, tile.height)
    return tile


def _companions(source: Source, dataset: Any) -> tuple[Source, ...]:
    """Without the overviews and statistics that a GIS leaves beside a file by looking at it."""
    names = sorted(set(dataset.files) - {source.location})
    names = [name for name in names if not name.endswith((".aux.xml", ".ovr"))]
    return tuple(Source.find(name) for name in names if os.path.isfile(name))  # noqa: PTH113


def _missing_values(tags: dict[str, str], dtype: str) -> tuple[float, ...]:
    """netCDF's second way to mark nodata, which GDAL ignores beside a _FillValue."""
    try:
        values = np.array(tags.get("missing_value", "").strip("{}").split(","), dtype=np.float64)
    except ValueError:
        return ()
    return tuple((values.astype(dtype) if dtype == "float32" else values).tolist())


def _choose(source: Source, variable: str | int | None, time: datetime | None) -> tuple[str, int]:
    """The dataset and band that `variable` means: a name, a band's number, or NAME:BAND."""
    wanted = "" if variable is None else str(variable)
    name = source.gdal_name
    with reading(source, name) as dataset:
        inner = {} if dataset.count else dataset.tags(ns="SUBDATASETS")
    if inner:
        full_names = [full for key, full in inner.items() if key.endswith("_NAME")]
        names = {full.rpartition(":")[2].strip("/"): full for full in full_names}
        grids = [short for short in names if not short.endswith(("_bnds", "_bounds"))]
        short, _, wanted = wanted.partition(":")
        if len(grids) == 1 and (not short or short.isdigit()):
            short, wanted = grids[0], short
        if short not in names:
            problem = f"has no variable {short!r}" if short else "holds several variables"
            raise InputError(
                f"{source.name} {problem}.",
                f"Choose one with --variable (variable= in Python): {', '.join(grids)}.",
            )
        name = names[short]
    with reading(source, name) as dataset:
        return name, _choose_band(source, dataset, wanted, time)


def _choose_band(source: Source, dataset: Any, wanted: str, time: datetime | None) -> int:
    if not dataset.count:
        raise InputError(f"{source.name} holds no raster band.", DAMAGED)
    own_name = dataset.tags(1).get("NETCDF_VARNAME")
    if own_name and wanted.partition(":")[0] == own_name:
        wanted = wanted.partition(":")[2]
    if not wanted and time and (band := band_at(source, dataset, time)):
        return band
    if not wanted:
        bands = sum(meaning != ColorInterp.alpha for meaning in dataset.colorinterp)
        if bands > 1:
            warn(
                f"{source.name} has {bands} bands; reading the first. "
                "Choose with --variable (variable= in Python)."
            )
        return 1
    if wanted in dataset.descriptions:
        return dataset.descriptions.index(wanted) + 1
    if wanted.isdigit() and 1 <= int(wanted) <= dataset.count:
        return int(wanted)
    names = [name for name in (own_name, *dataset.descriptions) if name]
    raise InputError(
        f"{source.name} has no variable or band {wanted!r}.",
        "Give --variable (variable= in Python) "
        + ", or ".join([*names, f"a band from 1 to {dataset.count}."]),
    )


def _choose_crs(
    source: Source, dataset: Any, transform: Transform, given: str | None
) -> str | None:
    if given == NO_CRS:
        return None
    if dataset.transform.is_identity and not dataset.crs:
        raise InputError(
            f"{source.name} does not say where its pixels lie.",
            "Georeference it (gdal_translate -a_ullr, or gdalwarp -geoloc for a swath); "
            f"on a game board, give {_CRS_OPTION} the value 'none'.",
        )
    own = dataset.crs.to_wkt() if dataset.crs else None
    if own and not definition(own).is_engineering:
        if given and not source.is_built_in and not is_same(own, given):
            warn(
                f"{source.name} declares {definition(own).name!r}, which is used: "
                f"{_CRS_OPTION} only supplies a missing coordinate system."
            )
        return own
    if given:
        return given
    if not _can_only_be_degrees(dataset, transform):
        raise InputError(
            f"{source.name} has no coordinate system, and its coordinates may not be degrees.",
            f"Name it with {_CRS_OPTION}, such as EPSG:32633; on a game board, 'none'.",
        )
    warn(f"{source.name} has no coordinate system; reading it as longitude and latitude.")
    return LONLAT


def _can_only_be_degrees(dataset: Any, transform: Transform) -> bool:
    a, b, c, d, e, f = transform
    corners = np.array(
        [[0, dataset.width, dataset.width, 0], [0, 0, dataset.height, dataset.height]]
    )
    (west, east), (south, north) = np.sort([[a, b], [d, e]] @ corners + [[c], [f]])[:, [0, -1]]
    step = max(np.hypot(a, d), np.hypot(b, e))
    fits = max(abs(south), abs(north)) <= 90 + step and west >= -180 - step and east <= 360 + step
    declared = "degrees_east" in dataset.tags().values()
    # Pixels of a whole unit or more could as well be meters on a site plan.
    return fits and (declared or step < 1 or east - west >= 360)


def _check_place(tile: Tile) -> None:
    a, b, _, d, e, _ = tile.transform
    if not np.isfinite(tile.transform).all() or a * e == b * d:
        raise InputError(f"The pixels of {tile.source.name} have no size.", DAMAGED)
    if is_degrees(tile.crs):
        _, lat = tile.pixel_grid.to_world(np.full(2, 0.5), np.array([0.5, tile.height - 0.5]))
        misplaced = np.abs(lat).max() > 90 + abs(e)
    else:
        misplaced = np.isnan(tile.pixel_grid.unit_points).all()
    if misplaced:
        raise InputError(
            f"The coordinates of {tile.source.name} lie off the planet in its coordinate system.",
            f"Check {_CRS_OPTION}, or relabel the file with gdal_edit -a_srs.",
        )
