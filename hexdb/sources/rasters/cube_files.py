"""Opening netCDF, Zarr and xarray's own objects as datasets."""

import uuid
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import xarray

from hexdb.errors import HexdbError, import_extra
from hexdb.sources.files import DAMAGED, Source
from hexdb.sources.open_files import Key, close_files, kept_open
from hexdb.sources.rasters.damage import check_netcdf

_UNDECODED: dict[str, Any] = {"decode_times": False, "decode_timedelta": False}


@contextmanager
def errors_of(source: Source) -> Iterator[None]:
    try:
        yield
    except HexdbError:
        raise
    except Exception as error:  # each of the libraries and codecs below xarray has its own
        close_files(source.job)
        raise source.unreadable(error, DAMAGED if source.is_local else "Check it.") from None


def wrap(cube: Any) -> tuple[Source, Any]:
    source = Source(f"The {type(cube).__name__}", job=uuid.uuid4().hex)
    if isinstance(cube, xarray.DataArray):
        cube = cube.to_dataset(name="values" if cube.name is None else cube.name)
    with errors_of(source):
        return source, xarray.decode_cf(cube, **_UNDECODED)


def try_to_open(source: Source) -> Any:
    if source.is_zarr:
        with errors_of(source):
            return open_group(source)
    try:
        dataset = open_group(source)
    except OSError:
        return None
    check_netcdf(source)
    return dataset


def open_group(source: Source, group: str = "") -> Any:
    """A group comes with the axes that it inherits."""
    if group:
        return _kept(source, xarray.open_datatree)[group].to_dataset()
    return _kept(source, xarray.open_dataset)


def groups(source: Source) -> list[str]:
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
