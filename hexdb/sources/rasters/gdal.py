"""Rasters that GDAL reads: which dataset and bands are meant, and their pixels."""

import os
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import rasterio
from numpy.typing import NDArray
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.vrt import WarpedVRT

from hexdb.errors import InputError
from hexdb.sources.coordinates import NO_CRS
from hexdb.sources.files import DAMAGED, Source
from hexdb.sources.open_files import Key, close_files, kept_open
from hexdb.sources.rasters.attributes import flags_of_a_quantity, numbers_in, possible_flags
from hexdb.sources.rasters.bands import Bands
from hexdb.sources.rasters.chunks import kept_chunk
from hexdb.sources.rasters.damage import check_whole
from hexdb.sources.rasters.gdal_axes import band_axes, true_transform
from hexdb.sources.rasters.placing import CRS_OPTION, choose_crs
from hexdb.sources.rasters.tiles import Tile, Window
from hexdb.sources.rasters.units import CELSIUS, KELVIN

_GDAL_DEFAULTS = {
    "GDAL_CACHEMAX": 32 << 20,  # GDAL's own is a twentieth of the machine, for each process
    "GRIB_CACHEMAX": 0,  # hexdb keeps the bands that it has decoded
    "GDAL_ONE_BIG_READ": "NO",  # that shortcut reads the missing tail of a raw file as zeros
    "CPL_VSIL_CURL_NON_CACHED": "/vsi",  # forget what a URL held once it is closed
    "CPL_VSIL_GZIP_WRITE_PROPERTIES": "NO",  # leave no file beside the user's
    "GDAL_HTTP_CONNECTTIMEOUT": 20,
    "GDAL_HTTP_LOW_SPEED_LIMIT": 1,  # give up on a server that sends nothing for a minute
    "GDAL_HTTP_LOW_SPEED_TIME": 60,
    "GDAL_HTTP_MAX_RETRY": 3,
    "GDAL_HTTP_RETRY_DELAY": 1,
}


@dataclass(frozen=True)
class GdalPixels:
    source: Source
    dataset: str | None
    """What GDAL opens: one variable in the file, or with None the file itself."""
    band: int
    whole: Window | None = None
    """All of the band, if no less can be decoded, as in GRIB."""

    def read(self, window: Window, *, keeps_zero: bool = False) -> NDArray[Any]:
        if self.whole is None:
            return self._decode(window, keeps_zero)
        left, top, right, bottom = window
        band = kept_chunk((self, keeps_zero), partial(self._decode, self.whole, keeps_zero))
        return band[top:bottom, left:right].copy()

    def _decode(self, window: Window, keeps_zero: bool) -> NDArray[Any]:
        left, top, right, bottom = window
        ranges, index = ((top, bottom), (left, right)), self.band - 1
        with reading(self.source, self.dataset) as dataset:
            values = dataset.read(self.band, window=ranges)
            flags, nodata = dataset.mask_flag_enums[index], dataset.nodatavals[index]
            is_ignored = keeps_zero and nodata == 0 and MaskFlags.nodata in flags
            is_masked = MaskFlags.all_valid not in flags and not is_ignored
            if is_masked or values.dtype.kind == "f":
                with np.errstate(invalid="ignore"):  # some files fill with signaling NaNs
                    values = values.astype(np.float64)
            if is_masked:
                values[dataset.read_masks(self.band, window=ranges) == 0] = np.nan
        return values


def open_with_gdal(
    source: Source, crs: str | None, variable: str | int | None
) -> tuple[Bands, int | None]:
    """The bands that `variable` names, and 0 if it gives the number of one."""
    name, wanted = _choose_dataset(source, "" if variable is None else str(variable))
    with reading(source, name) as dataset:
        numbers, is_numbered = _choose_bands(source, dataset, wanted)
        check_whole(source, dataset, numbers[0])
        placed = _place(source, name, dataset, crs)
        axes = band_axes(dataset, numbers)
        whole = (0, 0, dataset.width, dataset.height) if dataset.driver == "GRIB" else None

    def open_band(band: int) -> Tile:
        return _open_band(placed, GdalPixels(source, name, numbers[band], whole))

    return Bands(source.name, len(numbers), open_band, **axes), 0 if is_numbered else None


def declared_crs(source: Source, variable: str) -> str | None:
    with suppress(InputError), reading(source, _choose_dataset(source, variable)[0]) as dataset:
        return dataset.crs.to_wkt() if dataset.crs else None
    return None


def _place(source: Source, name: str | None, dataset: Any, crs: str | None) -> Tile:
    if crs != NO_CRS and dataset.transform.is_identity and not dataset.crs:
        raise InputError(
            f"{source.name} does not say where its pixels lie.",
            "Georeference it (gdal_translate -a_ullr, or gdalwarp -geoloc for a swath); "
            f"on a game board, give {CRS_OPTION} the value 'none'.",
        )
    own, transform = dataset.crs.to_wkt() if dataset.crs else None, true_transform(source, dataset)
    is_lonlat = "degrees_east" in dataset.tags().values()
    return Tile(
        source,
        GdalPixels(source, name, 1),
        choose_crs(source, own, crs, transform, dataset.shape, is_lonlat=is_lonlat),
        transform,
        dataset.width,
        dataset.height,
        companions=_companions(source, dataset),
    )


def _open_band(placed: Tile, pixels: GdalPixels) -> Tile:
    with reading(pixels.source, pixels.dataset) as dataset:
        index, tags = pixels.band - 1, dataset.tags(pixels.band)
        dtype, scale = dataset.dtypes[index], dataset.scales[index]
        if dtype.startswith("complex"):
            raise InputError(
                f"{pixels.source.name} holds complex numbers.", "Export one real band."
            )
        unit = dataset.units[index] or tags.get("units") or tags.get("GRIB_UNIT", "").strip("[-]")
        is_converted = tags.get("GRIB_UNIT") == "[C]"  # by GDAL, as GRIB holds only kelvin
        # GDAL ignores missing_value beside a _FillValue.
        voids = np.append(
            numbers_in(tags.get("missing_value")),
            flags_of_a_quantity({**tags, "units": unit}, scale, dataset.offsets[index]),
        )
        return replace(
            placed,
            pixels=pixels,
            scale=scale,
            offset=dataset.offsets[index],
            unit=CELSIUS if is_converted else unit or None,
            converted_from=KELVIN if is_converted else None,
            attributes={key: tags.get(key, "") for key in ("positive", "standard_name")},
            is_striped=dataset.block_shapes[index][1] >= dataset.width,
            nodata=dataset.nodatavals[index],
            is_8_bit=dtype in ("int8", "uint8"),
            voids=tuple((voids.astype(dtype) if dtype == "float32" else voids).tolist()),
            flags=possible_flags(tags),
        )


def _companions(source: Source, dataset: Any) -> tuple[Source, ...]:
    """Without the overviews and statistics that a GIS leaves beside a file by looking at it."""
    names = sorted(set(dataset.files) - {source.location})
    names = [name for name in names if not name.endswith((".aux.xml", ".ovr"))]
    return tuple(Source.find(name) for name in names if os.path.isfile(name))  # noqa: PTH113


def _choose_dataset(source: Source, wanted: str) -> tuple[str | None, str]:
    """The inner dataset that NAME or NAME:BAND means, and what is left to choose a band by."""
    with reading(source, None) as dataset:
        inner = {} if dataset.count else dataset.tags(ns="SUBDATASETS")
    if not inner:
        return None, wanted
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
    return names[short], wanted


def _choose_bands(source: Source, dataset: Any, wanted: str) -> tuple[list[int], bool]:
    """The numbers of the bands that have a name, and whether it is one's number."""
    if not dataset.count:
        raise InputError(f"{source.name} holds no raster band.", DAMAGED)
    own_name = dataset.tags(1).get("NETCDF_VARNAME")
    if own_name and wanted.partition(":")[0] == own_name:
        wanted = wanted.partition(":")[2]
    if not wanted:
        meanings = enumerate(dataset.colorinterp, 1)
        return [band for band, meaning in meanings if meaning != ColorInterp.alpha] or [1], False
    names = {
        band: (dataset.tags(band).get("GRIB_ELEMENT"), description)
        for band, description in enumerate(dataset.descriptions, 1)
    }
    if found := [band for band, own in names.items() if wanted in own]:
        return found, False
    if wanted.isdigit() and 1 <= int(wanted) <= dataset.count:
        return [int(wanted)], True
    known = dict.fromkeys([own_name, *(element or text for element, text in names.values())])
    raise InputError(
        f"{source.name} has no variable or band {wanted!r}.",
        "Give --variable (variable= in Python) "
        + ", or ".join([*filter(None, known), f"a band from 1 to {dataset.count}."]),
    )


def settings() -> AbstractContextManager[Any]:
    """GDAL's, for a read. Making them takes longer than a small read, so hold them over many."""
    options = {key: value for key, value in _GDAL_DEFAULTS.items() if key not in os.environ}
    are_held = rasterio.env.hasenv() and options.items() <= rasterio.env.getenv().items()
    return nullcontext() if are_held else rasterio.Env(**options)


@contextmanager
def reading(source: Source, name: str | None) -> Iterator[Any]:
    """An open dataset, kept for the next call."""
    name = name or source.gdal_name
    try:
        with settings():
            yield kept_open(Key(source.location, source.job, name), lambda: _open(source, name))
    except RasterioError as error:
        close_files(source.job)
        hint = DAMAGED if source.is_local else "Check the address, and that it serves a raster."
        raise source.unreadable(error, hint) from None


def _open(source: Source, name: str) -> Any:
    if source.is_local and Source.find(source.location).size != source.size:
        raise InputError(f"{source.name} changed while it was being read.", "Run the job again.")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", NotGeoreferencedWarning)  # hexdb has its own message
        warnings.simplefilter("ignore", PendingDeprecationWarning)  # rasterio's use of affine
        dataset = rasterio.open(name)
        if dataset.transform.is_identity and dataset.gcps[1]:
            # With the usual tolerance, a pixel's value would depend on the window read.
            options = {"dtype": "float64", "nodata": np.nan, "tolerance": 1e-6}
            return WarpedVRT(dataset, src_crs=dataset.gcps[1], **options)
        return dataset
