"""Finding the files that a user names, and recording which they were."""

import glob
import os
import re
import uuid
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from hexdb.errors import InputError

PathLike = str | os.PathLike[str]
Rasters = PathLike | Iterable[PathLike]

RASTER_SUFFIXES = (
    *(".tif", ".tiff", ".vrt", ".nc", ".nc4", ".grd", ".hgt", ".hgt.zip", ".asc", ".img"),
    *(".bil", ".flt", ".dem", ".dt0", ".dt1", ".dt2", ".jp2", ".bag", ".grib", ".grib2", ".grb2"),
)
DAMAGED = "It may be truncated, corrupt or not a raster: fetch or export it again."

_SIDECARS = (".xml", ".ovr", ".msk", ".prj", ".tfw", ".hdr", ".txt", ".md", ".json", ".pdf")
_BUILT_IN = {"etopo5": Path(__file__).parent / "data" / "etopo5.tif"}
_GDAL_NAME = re.compile(r"/vsi|[A-Za-z][\w+]+:")  # a URL, /vsizip/..., NETCDF:...; not C:
_PASSWORD = re.compile(
    r"(?<=://)[^/\s]*@"  # in a URL
    r"|(?i:\b(?:password|pwd)\s*=\s*(?:'(?:\\.|[^'])*'|[^\s;]+))"  # in PG:... or ODBC:...
)


@dataclass(frozen=True)
class Source:
    """A file or a URL. Size and time tell one state of a local file from the next."""

    location: str
    size: int | None = None
    mtime_ns: int | None = None
    member: str | None = None
    """The raster meant, if this is a ZIP archive."""
    opening: str = ""
    """Tells one job's reading from the next: a VRT or a URL changes with no sign of it."""

    @classmethod
    def find(cls, given: PathLike) -> "Source":
        text = os.fspath(given)
        path = _BUILT_IN.get(text) or Path(text).expanduser()
        if _GDAL_NAME.match(text) and not os.path.exists(path):  # noqa: PTH110 (never raises)
            return cls(text)
        try:
            status = path.stat()
        except OSError as error:
            raise InputError(
                f"Cannot open {text}: {error.strerror}.", "Check the path and its permissions."
            ) from error
        return cls(str(path.absolute()), status.st_size, status.st_mtime_ns)

    @property
    def is_local(self) -> bool:
        return self.size is not None

    @property
    def is_built_in(self) -> bool:
        return self.name in _BUILT_IN

    @property
    def gdal_name(self) -> str:
        if self.member:
            return f"/vsizip/{{{self.location}}}/{self.member}"
        is_packed = self.is_local and self.location.lower().endswith(".gz")
        return f"/vsigzip/{self.location}" if is_packed else self.location

    @property
    def name(self) -> str:
        """What messages and records call it: never a password or a signed query."""
        if not self.is_local:
            return re.sub(r"(?<=://)[^/]*@|\?.*", "", _PASSWORD.sub("", self.location)).strip()
        if self.member:
            return f"{self.location}/{self.member}"
        names = {str(path.absolute()): name for name, path in _BUILT_IN.items()}
        return names.get(self.location, self.location)

    def describe(self) -> dict[str, Any]:
        if self.is_built_in:  # its time changes with every install, its content does not
            return {"source": self.name, "size": self.size}
        return {"source": self.name, "size": self.size, "mtime_ns": self.mtime_ns}

    def unreadable(self, error: BaseException, hint: str) -> InputError:
        """An error that names this file, with the innermost cause that a library gave."""
        while error.__cause__ is not None:
            error = error.__cause__
        cause = str(error)
        if not self.is_local:
            cause = re.sub(r"\?[^\s'\",]*", "", _PASSWORD.sub("", cause))
        return InputError(f"Cannot read {self.name}: {cause.rstrip('. ')}.", hint)


def find_rasters(given: Rasters) -> list[Source]:
    """The files behind paths, URLs, folders and globs, in the order given and then by name."""
    items = [given] if isinstance(given, str | os.PathLike) else given
    if not isinstance(items, list | tuple) or not all(
        isinstance(item, str | os.PathLike) for item in items
    ):
        raise InputError(
            f"A {type(given).__name__} of this kind does not name rasters.",
            "Give a path, a URL, a folder, a glob, or a list of those.",
        )
    if not items:
        raise InputError("The list of rasters is empty.", "Name at least one file.")
    names = [name for item in items for name in _expand(os.fspath(item))]
    sources, opening = dict.fromkeys(map(Source.find, names)), uuid.uuid4().hex
    return [inner for source in sources for inner in _unzip(replace(source, opening=opening))]


def _unzip(source: Source) -> list[Source]:
    if not source.is_local or not source.location.lower().endswith(".zip"):
        return [source]
    try:
        with zipfile.ZipFile(source.location) as archive:
            members = sorted(filter(_is_raster, archive.namelist()))
    except (zipfile.BadZipFile, OSError) as error:
        raise source.unreadable(error, DAMAGED) from None
    if not members:
        raise InputError(
            f"The archive {source.name} holds no raster of a known type.",
            "Unpack it, and name the file.",
        )
    return [replace(source, member=member) for member in members]


def _is_raster(name: str) -> bool:
    """Going by its name. Hidden files are those that macOS leaves beside the real ones."""
    base = Path(name).name.lower()
    return not base.startswith(".") and base.removesuffix(".gz").endswith(RASTER_SUFFIXES)


def _expand(text: str) -> list[str]:
    if text in _BUILT_IN or _GDAL_NAME.match(text):
        return [text]
    path = Path(text).expanduser()
    if path.is_dir() and path.suffix != ".zarr" and not (path / "hdr.adf").exists():
        names = [str(file) for file in path.rglob("*") if _is_raster(file.name)]
        if not names:
            raise InputError(
                f"The folder {text} holds no raster of a known type.",
                f"Name its files with a glob, such as '{path / '*.dat'}'.",
            )
        return sorted(names)
    if path.exists() or not re.search(r"[*?\[]", text):
        return [text]
    matches = glob.glob(str(path), recursive=True)  # noqa: PTH207 (patterns may be absolute)
    names = [name for name in matches if not name.lower().endswith(_SIDECARS)]
    if not matches:
        raise InputError(f"No file matches {text}.", "Check the pattern and the working folder.")
    return sorted(names or matches)  # ArcGIS saves its ASCII grids as .txt
