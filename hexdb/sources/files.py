"""Finding the files that a user names, and recording which they were."""

import glob
import gzip
import os
import re
import uuid
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import unquote, urlsplit

from hexdb.errors import InputError
from hexdb.sources.open_files import Key, kept_copy

PathLike = str | os.PathLike[str]
Rasters = PathLike | Iterable[PathLike]

RASTER_SUFFIXES = (
    *(".tif", ".tiff", ".vrt", ".nc", ".nc4", ".grd", ".hgt", ".hgt.zip", ".asc", ".img"),
    *(".bil", ".flt", ".dem", ".dt0", ".dt1", ".dt2", ".jp2", ".bag", ".grib", ".grib2", ".grb2"),
)
DAMAGED = "It may be truncated, corrupt or not a raster: fetch or export it again."

_SIDECARS = (".xml", ".ovr", ".msk", ".prj", ".tfw", ".hdr", ".txt", ".md", ".json", ".pdf")
_ZARR_FILES = ("zarr.json", ".zgroup")
_PATIENCE_S = 60
_DATA = Path(__file__).parent / "data"
_BUILT_IN = {"etopo5": _DATA / "etopo5.tif", "shoreline": _DATA / "shoreline.tif"}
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
    """The file meant, if this is a ZIP archive."""
    job: str = ""
    """Whose reading this is: see `open_files`."""

    @classmethod
    def find(cls, given: PathLike) -> "Source":
        text = os.fspath(given)
        path = built_in(text) or Path(text).expanduser()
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
    def has_path(self) -> bool:
        return self.is_local or self.location.lower().startswith(("http://", "https://"))

    @property
    def path(self) -> Path:
        """The file on disk. One on the web is downloaded, once for each job and worker."""
        if self.is_local:
            return Path(self.location)
        # An SRTM tile's name says where it lies.
        name = re.sub(r"[^\w.-]|^\.*$", "_", urlsplit(self.location).path.rpartition("/")[2][-99:])
        try:
            return kept_copy(Key(self.location, self.job, name), lambda: _fetch(self.location))
        except (OSError, ValueError, HTTPException) as error:
            raise self.unreadable(error, "Check the address.") from None

    @property
    def unpacked_path(self) -> Path:
        """As `path`, for libraries that cannot look into an archive."""
        if not (self.member or self.has_suffix(".gz")):
            return self.path
        name = f"unpacked-{uuid.uuid5(uuid.NAMESPACE_URL, self.member or '')}"
        return kept_copy(Key(self.location, self.job, name), self.open)

    def open(self) -> Any:
        """Its bytes, unpacked."""
        if self.member:
            with zipfile.ZipFile(self.path) as archive:
                return archive.open(self.member)
        return gzip.open(self.path) if self.has_suffix(".gz") else self.path.open("rb")

    @cached_property
    def is_zarr(self) -> bool:
        if self.has_path and self.has_suffix(".zip"):
            return self.zarr_root() is not None
        return self.has_suffix(".zarr") or (self.is_local and _is_zarr_folder(self.path))

    def zarr_root(self) -> str | None:
        """The folder in a ZIP archive that is a Zarr store."""
        with suppress(zipfile.BadZipFile, OSError), zipfile.ZipFile(self.path) as archive:
            names = [name.rpartition("/") for name in archive.namelist()]
            return min((at for at, _, name in names if name in _ZARR_FILES), key=len, default=None)
        return None

    def has_suffix(self, *suffixes: str) -> bool:
        name = (self.member or self.location).lower().rstrip("/")
        return (name.partition("?")[0] if "://" in name else name).endswith(suffixes)

    def members(self) -> list[str]:
        """The files in a ZIP archive, without the hidden ones that macOS adds."""
        with zipfile.ZipFile(self.path) as archive:
            names = [name for name in archive.namelist() if not name.endswith("/")]
        return sorted(name for name in names if not Path(name).name.startswith("."))

    @property
    def gdal_name(self) -> str:
        if self.member:
            return f"/vsizip/{{{self.path}}}/{self.member}"
        if self.has_path and self.has_suffix(".gz"):
            return f"/vsigzip/{self.path}"
        return self.location

    @property
    def name(self) -> str:
        """What messages and records call it: never a password or a signed query."""
        if self.member:
            return f"{replace(self, member=None).name}/{self.member}"
        if not self.is_local:
            return re.sub(r"(?<=://)[^/]*@|\?.*", "", _PASSWORD.sub("", self.location)).strip()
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


def built_in(name: str) -> Path | None:
    """A user's own file or folder called "shoreline" comes first: it was readable by that name."""
    return None if name == "shoreline" and Path(name).exists() else _BUILT_IN.get(name)


def _fetch(url: str) -> Any:
    from urllib import request

    parts = urlsplit(url)
    address = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
    logins = request.HTTPPasswordMgrWithPriorAuth()
    if parts.username:
        login = unquote(parts.username), unquote(parts.password or "")
        logins.add_password(None, address, *login, is_authenticated=True)
    opener = request.build_opener(request.HTTPBasicAuthHandler(logins))
    try:
        return opener.open(address, timeout=_PATIENCE_S)
    except HTTPError as error:
        error.close()
        raise


def _is_zarr_folder(path: Path) -> bool:
    return path.is_dir() and any((path / name).exists() for name in _ZARR_FILES)


def is_cube(given: Any) -> bool:
    """Whether this is a DataArray or a Dataset of xarray's."""
    return hasattr(given, "isel") and hasattr(given, "coords")


def cubes_in(given: Any) -> list[Any]:
    """One such object, or a list of them, as a list; else nothing."""
    items = given if isinstance(given, list | tuple) else [given]
    return list(items) if all(map(is_cube, items)) else []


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
    sources, job = dict.fromkeys(map(Source.find, names)), uuid.uuid4().hex
    return [inner for source in sources for inner in _unzip(replace(source, job=job))]


def _unzip(source: Source) -> list[Source]:
    if not (source.has_path and source.has_suffix(".zip")) or source.is_zarr:
        return [source]
    try:
        members = list(filter(is_raster_name, source.members()))
    except (zipfile.BadZipFile, OSError) as error:
        raise source.unreadable(error, DAMAGED) from None
    if not members:
        raise InputError(
            f"The archive {source.name} holds no raster of a known type.",
            "Unpack it, and name the file.",
        )
    return [replace(source, member=member) for member in members]


def is_raster_name(name: str) -> bool:
    """Going by its name. Hidden files are those that macOS leaves beside the real ones."""
    base = Path(name).name.lower()
    return not base.startswith(".") and base.removesuffix(".gz").endswith(RASTER_SUFFIXES)


def _expand(text: str) -> list[str]:
    if built_in(text) or _GDAL_NAME.match(text):
        return [text]
    path = Path(text).expanduser()
    is_one_raster = path.suffix == ".zarr" or _is_zarr_folder(path) or (path / "hdr.adf").exists()
    if path.is_dir() and not is_one_raster:
        names = [str(file) for file in path.rglob("*") if is_raster_name(file.name)]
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
