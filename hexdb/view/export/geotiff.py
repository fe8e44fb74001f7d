"""GeoTIFF, written a tile at a time."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import rasterio

from hexdb.sources.rasters.pixel_grid import PixelGrid
from hexdb.view.export.fields import CellField, CellValues
from hexdb.view.export.sampling import TILE, Sampler, windows

_SINGLE_PRECISION = ("elevation_m", "elevation_min_m", "elevation_max_m", "land_fraction")


def write_geotiff(source: CellValues, pixels: PixelGrid, path: Path) -> int:
    """A band for each field. It returns how many pixels have a value."""
    width, height = pixels.bounds[2:].tolist()
    sampler, count = Sampler(source, pixels), 0
    dtype, nodata = _type(source.fields)
    with (
        rasterio.Env(GDAL_CACHEMAX=64, GDAL_PAM_ENABLED=False),
        rasterio.open(
            path,
            "w",
            driver="GTiff",
            width=width,
            height=height,
            count=len(source.fields),
            dtype=dtype,
            nodata=nodata,
            crs=pixels.crs,
            transform=rasterio.Affine(*pixels.transform),
            tiled=True,
            blockxsize=TILE,
            blockysize=TILE,
            interleave="band",
            photometric="minisblack",
            compress="deflate",
            bigtiff="if_safer",
        ) as file,
    ):
        for band, field in enumerate(source.fields, 1):
            _describe(file, band, field)
        for window in windows(pixels):
            values = sampler.tile(window)
            count += int((~np.isnan(values)).any(axis=0).sum())
            file.write(np.where(np.isnan(values), nodata, values).astype(dtype), window=window)
    return count


def _type(fields: list[CellField]) -> tuple[Any, float]:
    """The smallest type that holds every band exactly, and its nodata."""
    if all(field.classes for field in fields):
        return np.min_scalar_type(max(len(field.classes or ()) for field in fields)), 0
    is_single = all(field.name in _SINGLE_PRECISION for field in fields)
    return np.dtype("float32" if is_single else "float64"), np.nan


def _describe(file: Any, band: int, field: CellField) -> None:
    file.set_band_description(band, field.name)
    file.update_tags(band, stat=field.stat)
    if field.unit:
        file.set_band_unit(band, field.unit)
    if field.classes:
        file.update_tags(band, classes=json.dumps(field.classes, ensure_ascii=False))
