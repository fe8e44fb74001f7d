"""One band of one raster file: where it lies, and its values window by window."""

import hashlib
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
from rasterio.enums import MaskFlags
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.vrt import WarpedVRT

from hexdb.errors import InputError
from hexdb.grid.arrays import Floats
from hexdb.grid.definition import LONLAT
from hexdb.sources.coordinates import is_degrees
from hexdb.sources.files import DAMAGED, Source
from hexdb.sources.rasters.pixel_grid import PixelGrid, Transform
from hexdb.sources.shapes import WORLD, reproject

_GDAL_DEFAULTS = {
    "GDAL_CACHEMAX": 32 << 20,  # GDAL's own is a twentieth of the machine, for each process
    "GDAL_ONE_BIG_READ": "NO",  # that shortcut reads the missing tail of a raw file as zeros
    "CPL_VSIL_CURL_NON_CACHED": "/vsi",  # forget what a URL held once it is closed
    "CPL_VSIL_GZIP_WRITE_PROPERTIES": "NO",  # leave no file beside the user's
    "GDAL_HTTP_CONNECTTIMEOUT": 20,
    "GDAL_HTTP_LOW_SPEED_LIMIT": 1,  # give up on a server that sends nothing for a minute
    "GDAL_HTTP_LOW_SPEED_TIME": 60,
    "GDAL_HTTP_MAX_RETRY": 3,
    "GDAL_HTTP_RETRY_DELAY": 1,
}
_OPEN_FILES = 32
_PREVIEW_WIDTH = 4096
_ABSURD = 1e30  # beyond this a number is a fill value, declared or not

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
    nodata: float | None
    is_8_bit: bool
    companions: tuple[Source, ...]
    """The other local files that its pixels come from, such as the tiles of a VRT."""
    voids: tuple[float, ...] = ()
    """Raw values that mean nodata, beside what the file declares."""
    keeps_zero: bool = False
    """Whether 0 is data even where the file calls it nodata, as masks often do."""

    @cached_property
    def pixel_grid(self) -> PixelGrid:
        return PixelGrid(self.crs, self.transform, np.array([[0, 0, self.width, self.height]]))

    def describe(self) -> dict[str, Any]:
        """Its file, with a digest of all else that decides its values: a .prj, a VRT's tiles."""
        if self.source.is_built_in:
            return self.source.describe()
        files = [(Path(file.location).name, file.size, file.mtime_ns) for file in self.companions]
        facts = repr((self.crs, self.transform, self.scale, self.offset, self.nodata, files))
        return {**self.source.describe(), "digest": hashlib.sha256(facts.encode()).hexdigest()[:16]}

    def read(self, left: int, top: int, right: int, bottom: int) -> Floats:
        """A window of scaled values, NaN where there are none."""
        window = ((top, bottom), (left, right))
        with reading(self.source, self.dataset) as dataset:
            raw = dataset.read(self.band, window=window)
            missing = np.isin(raw, self.voids) if self.voids else np.zeros(raw.shape, dtype=bool)
            flags = dataset.mask_flag_enums[self.band - 1]
            is_ignored = self.keeps_zero and self.nodata == 0 and MaskFlags.nodata in flags
            if MaskFlags.all_valid not in flags and not is_ignored:
                missing |= dataset.read_masks(self.band, window=window) == 0
        with np.errstate(invalid="ignore"):  # some files fill with signaling NaNs
            values = raw.astype(np.float64)
        if raw.dtype.kind == "f":
            missing |= np.abs(values) > _ABSURD
        values[missing] = np.nan
        if (self.scale, self.offset) != (1, 0):
            values = values * self.scale + self.offset
        return values

    def preview(self) -> Floats:
        """The distinct values in a few rows, the first and the last among them."""
        rows = np.unique(np.linspace(0, self.height - 1, 5).astype(int)).tolist()
        right = min(self.width, _PREVIEW_WIDTH)
        values = np.hstack([self.read(0, row, right, row + 1) for row in rows])
        return np.unique(values[~np.isnan(values)])

    def footprint(self, crs: str | None) -> shapely.Geometry:
        if self.pixel_grid.is_torn:
            return reproject(self._traced_footprint(), LONLAT, crs)
        corners = np.array([[0, self.width, self.width, 0], [0, 0, self.height, self.height]])
        x, y = self.pixel_grid.to_world(*corners.astype(float))
        if is_degrees(self.crs):
            y = y.clip(-90, 90)
        if self.width >= self.pixel_grid.period > 0:
            return reproject(shapely.box(-180, y.min(), 180, y.max()), self.crs, crs)
        return reproject(shapely.Polygon(np.column_stack([x, y])), self.crs, crs)

    def _traced_footprint(self) -> shapely.Geometry:
        """The outline of a world map has no longitudes, so ask which degrees fall inside it."""
        lon, lat = np.meshgrid(np.arange(-179.5, 180), np.arange(-89.5, 90))
        columns, rows = self.pixel_grid.to_pixels(lon, lat, LONLAT)
        inside = (columns >= 0) & (columns <= self.width) & (rows >= 0) & (rows <= self.height)
        if not inside.any():
            return WORLD
        steps = np.diff(inside.astype(int), axis=1, prepend=0, append=0)
        (row, west), (_, east) = np.nonzero(steps == 1), np.nonzero(steps == -1)
        strips = shapely.box(west - 181, row - 91, east - 179, row - 88)  # a degree to spare
        return shapely.intersection(shapely.union_all(strips), WORLD)


@contextmanager
def reading(source: Source, name: str) -> Iterator[Any]:
    """An open dataset, kept for the next call: GDAL's handles suit one thread of one process."""
    if getattr(_local, "process", None) != os.getpid():
        _local.process, _local.datasets = os.getpid(), OrderedDict()
    datasets, key = _local.datasets, (source, name)
    options = {name: value for name, value in _GDAL_DEFAULTS.items() if name not in os.environ}
    try:
        with rasterio.Env(**options):
            if key not in datasets:
                _close_earlier(datasets, source)
                datasets[key] = _open(source, name)
                if len(datasets) > _OPEN_FILES:
                    datasets.popitem(last=False)[1].close()
            datasets.move_to_end(key)
            yield datasets[key]
    except RasterioError as error:
        datasets.pop(key, None)
        hint = DAMAGED if source.is_local else "Check the address, and that it serves a raster."
        raise source.unreadable(error, hint) from None


def _close_earlier(datasets: dict[tuple[Source, str], Any], source: Source) -> None:
    """While an earlier job's handle is open, GDAL answers from what it cached then."""
    for other, name in list(datasets):
        if other.location == source.location and other.opening != source.opening:
            datasets.pop((other, name)).close()


def _open(source: Source, name: str) -> Any:
    if source.is_local and Source.find(source.location).size != source.size:
        raise InputError(f"{source.name} changed while it was being read.", "Run the job again.")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", NotGeoreferencedWarning)  # opening.py says it better
        warnings.simplefilter("ignore", PendingDeprecationWarning)  # rasterio's use of affine
        dataset = rasterio.open(name)
        if dataset.transform.is_identity and dataset.gcps[1]:
            # With the usual tolerance, a pixel's value would depend on the window read.
            options = {"dtype": "float64", "nodata": np.nan, "tolerance": 1e-6}
            return WarpedVRT(dataset, src_crs=dataset.gcps[1], **options)
        return dataset
