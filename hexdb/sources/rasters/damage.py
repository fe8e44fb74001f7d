"""Damage that GDAL passes over in silence, reading zeros where values are missing."""

import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from hexdb.errors import InputError
from hexdb.sources.files import DAMAGED, Source

_TEXT_DRIVERS = ("AAIGrid", "GRASSASCIIGrid", "GSAG", "ISG")
_ASCII_HEADER = re.compile(rb"(\s*(?!nan|null|inf)[a-z_]+[ \t]+\S+)*", re.IGNORECASE)
_IN_NUMBERS = b"0123456789+-.,eEnNaAuUlLiIfF" + bytes(range(33))  # with nan, null, inf and blanks
_BYTES_AT_ONCE = 1 << 22


def check_whole(source: Source, dataset: Any, band: int) -> None:
    is_plain_file = source.is_local and source.gdal_name == source.location
    if is_plain_file and (fault := _fault(Path(source.location), dataset)):
        raise InputError(f"{source.name} {fault}.", DAMAGED)
    if dataset.driver in _TEXT_DRIVERS:
        # Asked first for a late row that a truncated file lacks, GDAL searches without end.
        dataset.read(band, window=((0, dataset.height), (0, 1)))


def check_netcdf(source: Source) -> None:
    if _is_short_netcdf(source.unpacked_path):
        raise InputError(f"{source.name} is shorter than its header says.", DAMAGED)


def _fault(path: Path, dataset: Any) -> str | None:
    pixels = dataset.width * dataset.height * dataset.count
    if dataset.driver == "AAIGrid":
        return _ascii_fault(path, pixels)
    is_short = False
    if dataset.driver == "netCDF":
        is_short = _is_short_netcdf(path)
    elif dataset.driver == "ENVI" and dataset.tags(ns="ENVI").get("file_compression") != "1":
        is_short = path.stat().st_size < pixels * np.dtype(dataset.dtypes[0]).itemsize
    return "is shorter than its header says" if is_short else None


def _ascii_fault(path: Path, pixels: int) -> str | None:
    count, before = 0, b" "
    with path.open("rb") as file:
        header = _ASCII_HEADER.match(file.read(1024).replace(b"\xef\xbb\xbf", b"   "))
        file.seek(header.end() if header else 0)
        while text := file.read(_BYTES_AT_ONCE):
            if strays := text.translate(None, _IN_NUMBERS):
                return f"has {chr(strays[0])!r} among its numbers"
            is_blank = np.frombuffer(before + text, np.uint8) <= ord(" ")
            count += int(np.count_nonzero(is_blank[:-1] & ~is_blank[1:]))
            before = text[-1:]
    return None if count == pixels else f"has {count:,} values, but its header says {pixels:,}"


def _is_short_netcdf(path: Path) -> bool:
    """SciPy maps every variable of a classic file without reading it; HDF5 checks itself."""
    with path.open("rb") as file:
        if file.read(4) not in (b"CDF\x01", b"CDF\x02"):
            return False
    from scipy.io import netcdf_file  # each worker of a load would take a while to import it

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of the mapping that a failure leaves behind
        try:
            netcdf_file(path, mmap=True).close()
        except (ValueError, IndexError):
            return True
    return False
