"""One band of one raster file: where it lies, and its values window by window."""

import os
import threading
import warnings
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import shapely
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.vrt import WarpedVRT

from hexdb.errors import HexdbWarning, InputError
from hexdb.grid.arrays import Floats
from hexdb.terrain.canvas import Canvas, Transform
from hexdb.terrain.coordinates import LONLAT, NO_CRS, definition, is_degrees, is_same
from hexdb.terrain.shapes import WORLD, reproject
from hexdb.terrain.sources import Source

_CACHE_BYTES = 64 << 20  # GDAL's own default is a twentieth of the machine, per process
_OPEN_FILES = 32
_ABSURD = 1e30  # beyond this a number is a fill value, declared or not
_DAMAGED = "It may be truncated, corrupt or not a raster: fetch or export it again."
_CRS_OPTION = "--crs (crs= in Python)"

_local = threading.local()


@dataclass(frozen=True, eq=False)
class Tile:
    source: Source
    dataset: str
    """What GDAL opens: the file, or one variable in it."""
    band: int
    crs: str | None
    transform: Transform
    width: int
    height: int
    scale: float
    offset: float
    unit: str | None
    is_depth: bool
    is_striped: bool
    voids: tuple[float, ...] = ()
    """Raw values that mean nodata, beside what the file declares."""

    @cached_property
    def canvas(self) -> Canvas:
        return Canvas(self.crs, self.transform, np.array([[0, 0, self.width, self.height]]))

    def read(self, left: int, top: int, right: int, bottom: int) -> Floats:
        """A window of scaled values, NaN where there are none."""
        window = ((top, bottom), (left, right))
        with _reading(self.source, self.dataset) as dataset:
            raw = dataset.read(self.band, window=window)
            missing = np.isin(raw, self.voids) if self.voids else np.zeros(raw.shape, dtype=bool)
            if MaskFlags.all_valid not in dataset.mask_flag_enums[self.band - 1]:
                missing |= dataset.read_masks(self.band, window=window) == 0
        with np.errstate(invalid="ignore"):  # some files fill with signaling NaNs
            values = raw.astype(np.float64)
        if raw.dtype.kind == "f":
            missing |= np.abs(values) > _ABSURD
        values[missing] = np.nan
        if (self.scale, self.offset) != (1, 0):
            values = values * self.scale + self.offset
        return values

    def footprint(self, crs: str | None) -> shapely.Geometry:
        if self.canvas.is_torn:
            return reproject(self._traced_footprint(), LONLAT, crs)
        corners = np.array([[0, self.width, self.width, 0], [0, 0, self.height, self.height]])
        x, y = self.canvas.to_world(*corners.astype(float))
        if is_degrees(self.crs):
            y = y.clip(-90, 90)
        return reproject(shapely.Polygon(np.column_stack([x, y])), self.crs, crs)

    def _traced_footprint(self) -> shapely.Geometry:
        """The outline of a world map has no longitudes, so ask which degrees fall inside it."""
        lon, lat = np.meshgrid(np.arange(-179.5, 180), np.arange(-89.5, 90))
        columns, rows = self.canvas.to_pixels(lon, lat, LONLAT)
        inside = (columns >= 0) & (columns <= self.width) & (rows >= 0) & (rows <= self.height)
        if not inside.any():
            return WORLD
        steps = np.diff(inside.astype(int), axis=1, prepend=0, append=0)
        (row, west), (_, east) = np.nonzero(steps == 1), np.nonzero(steps == -1)
        strips = shapely.box(west - 181, row - 91, east - 179, row - 88)  # a degree to spare
        return shapely.intersection(shapely.union_all(strips), WORLD)


def open_tile(source: Source, crs: str | None, variable: str | int | None) -> Tile:
    """Inspect a file, and read both its ends to find it whole."""
    name, band = _choose(source, variable)
    with _reading(source, name) as dataset:
        if dataset.dtypes[band - 1].startswith("complex"):
            raise InputError(f"{source.name} holds complex numbers.", "Export one real band.")
        _check_length(source, dataset)
        tags = dataset.tags(band)
        tile = Tile(
            source=source,
            dataset=name,
            band=band,
            crs=_choose_crs(source, dataset, crs),
            transform=tuple(dataset.transform)[:6],
            width=dataset.width,
            height=dataset.height,
            scale=dataset.scales[band - 1],
            offset=dataset.offsets[band - 1],
            unit=dataset.units[band - 1] or tags.get("units"),
            is_depth=tags.get("positive", "").lower() == "down",
            is_striped=dataset.block_shapes[band - 1][1] >= dataset.width,
        )
    _check_place(tile)
    tile.read(0, 0, 1, 1)
    tile.read(tile.width - 1, tile.height - 1, tile.width, tile.height)
    return tile


@contextmanager
def _reading(source: Source, name: str) -> Iterator[Any]:
    """An open dataset, kept for the next call: GDAL's handles suit one thread of one process."""
    if getattr(_local, "process", None) != os.getpid():
        _local.process, _local.datasets = os.getpid(), OrderedDict()
    datasets, key = _local.datasets, (source, name)
    options = {} if "GDAL_CACHEMAX" in os.environ else {"GDAL_CACHEMAX": _CACHE_BYTES}
    try:
        with rasterio.Env(**options):
            if key not in datasets:
                datasets[key] = _open(source, name)
                if len(datasets) > _OPEN_FILES:
                    datasets.popitem(last=False)[1].close()
            datasets.move_to_end(key)
            yield datasets[key]
    except RasterioError as error:
        datasets.pop(key, None)
        hint = _DAMAGED if source.is_local else "Check the address, and that it serves a raster."
        raise source.unreadable(error, hint) from None


def _open(source: Source, name: str) -> Any:
    if source.is_local and Source.find(source.location).size != source.size:
        raise InputError(f"{source.name} changed while it was being read.", "Run the job again.")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", NotGeoreferencedWarning)  # _choose_crs says it better
        dataset = rasterio.open(name)
        if dataset.transform.is_identity and dataset.gcps[1]:
            return WarpedVRT(dataset, src_crs=dataset.gcps[1], dtype="float64", nodata=np.nan)
        return dataset


def _choose(source: Source, variable: str | int | None) -> tuple[str, int]:
    """The dataset and band that `variable` means: a name, a band's number, or NAME:BAND."""
    wanted = "" if variable is None else str(variable)
    name = source.location
    with _reading(source, name) as dataset:
        inner = {} if dataset.count else dataset.tags(ns="SUBDATASETS")
    if inner:
        names = {
            full.rpartition(":")[2].strip("/"): full for k, full in inner.items() if "NAME" in k
        }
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
    with _reading(source, name) as dataset:
        return name, _choose_band(source, dataset, wanted)


def _choose_band(source: Source, dataset: Any, wanted: str) -> int:
    if not dataset.count:
        raise InputError(f"{source.name} holds no raster band.", _DAMAGED)
    own_name = dataset.tags(1).get("NETCDF_VARNAME")
    if own_name and wanted.partition(":")[0] == own_name:
        wanted = wanted.partition(":")[2]
    if not wanted:
        bands = sum(meaning != ColorInterp.alpha for meaning in dataset.colorinterp)
        if bands > 1:
            _warn(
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


def _choose_crs(source: Source, dataset: Any, given: str | None) -> str | None:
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
        if given and not is_same(own, given):
            _warn(
                f"{source.name} declares {definition(own).name!r}, which is used: "
                f"{_CRS_OPTION} only supplies a missing coordinate system."
            )
        return own
    if given:
        return given
    if not _can_only_be_degrees(dataset):
        raise InputError(
            f"{source.name} has no coordinate system, and its coordinates may not be degrees.",
            f"Name it with {_CRS_OPTION}, such as EPSG:32633; on a game board, 'none'.",
        )
    _warn(f"{source.name} has no coordinate system; reading it as longitude and latitude.")
    return LONLAT


def _can_only_be_degrees(dataset: Any) -> bool:
    west, south, east, north = dataset.bounds
    step = max(dataset.res)
    fits = max(abs(south), abs(north)) <= 90 + step and west >= -180 - step and east <= 360 + step
    declared = "degrees_east" in dataset.tags().values()
    # Pixels of a whole unit or more could as well be meters on a site plan.
    return fits and (declared or step < 1 or east - west >= 360)


def _check_length(source: Source, dataset: Any) -> None:
    """Two uncompressed formats read their missing tail as zeros, with no error."""
    if source.size is None or dataset.driver not in ("netCDF", "ENVI"):
        return
    if dataset.driver == "netCDF":
        with Path(source.location).open("rb") as file:
            if file.read(3) != b"CDF":
                return
    needed = dataset.width * dataset.height * dataset.count * np.dtype(dataset.dtypes[0]).itemsize
    if source.size < needed:
        raise InputError(
            f"{source.name} has {source.size:,} bytes, but its pixels need {needed:,}.", _DAMAGED
        )


def _check_place(tile: Tile) -> None:
    a, b, _, d, e, _ = tile.transform
    if not np.isfinite(tile.transform).all() or a * e == b * d:
        raise InputError(f"The pixels of {tile.source.name} have no size.", _DAMAGED)
    if is_degrees(tile.crs):
        _, lat = tile.canvas.to_world(np.full(2, 0.5), np.array([0.5, tile.height - 0.5]))
        misplaced = np.abs(lat).max() > 90 + abs(e)
    else:
        misplaced = np.isnan(tile.canvas.unit_points).all()
    if misplaced:
        raise InputError(
            f"The coordinates of {tile.source.name} lie off the planet in its coordinate system.",
            f"Check {_CRS_OPTION}, or relabel the file with gdal_edit -a_srs.",
        )


def _warn(message: str) -> None:
    warnings.warn(message, HexdbWarning, stacklevel=3)
