"""A raster's coordinate system, and whether the raster then lies on the planet."""

import numpy as np

from hexdb.errors import InputError
from hexdb.grid.definition import LONLAT
from hexdb.sources.coordinates import NO_CRS, definition, is_degrees, is_same
from hexdb.sources.files import DAMAGED, Source
from hexdb.sources.notices import warn
from hexdb.sources.rasters.pixel_grid import Transform
from hexdb.sources.rasters.tiles import Tile

CRS_OPTION = "--crs (crs= in Python)"


def choose_crs(
    source: Source,
    own: str | None,
    given: str | None,
    transform: Transform,
    shape: tuple[int, ...],
    *,
    is_lonlat: bool,
) -> str | None:
    """`is_lonlat` says that the file's axes are declared as longitude and latitude."""
    if given == NO_CRS:
        return None
    is_lonlat = is_lonlat and _fits_degrees(transform, shape)
    if is_lonlat and not own and not is_degrees(given):
        own = LONLAT
    if own and not definition(own).is_engineering:
        if given and not source.is_built_in and not is_same(own, given):
            warn(
                f"{source.name} declares {definition(own).name!r}, which is used: "
                f"{CRS_OPTION} only supplies a missing coordinate system."
            )
        return own
    if given:
        return given
    if not _can_only_be_degrees(transform, shape):
        raise InputError(
            f"{source.name} has no coordinate system, and its coordinates may not be degrees.",
            f"Name it with {CRS_OPTION}, such as EPSG:32633; on a game board, 'none'.",
        )
    warn(f"{source.name} has no coordinate system; reading it as longitude and latitude.")
    return LONLAT


def _extent(transform: Transform, shape: tuple[int, ...]) -> tuple[float, ...]:
    """West, east, south, north, and the longer side of a pixel."""
    a, b, c, d, e, f = transform
    corners = np.array([[0, 1, 1, 0], [0, 0, 1, 1]]) * [[shape[1]], [shape[0]]]
    limits = np.sort([[a, b], [d, e]] @ corners + [[c], [f]])[:, [0, -1]]
    return *limits.ravel(), max(np.hypot(a, d), np.hypot(b, e))


def _fits_degrees(transform: Transform, shape: tuple[int, ...]) -> bool:
    west, east, south, north, step = _extent(transform, shape)
    return max(-south, north) <= 91 + step and max(-west, east) <= 720 + step


def _can_only_be_degrees(transform: Transform, shape: tuple[int, ...]) -> bool:
    west, east, south, north, step = _extent(transform, shape)
    fits = max(-south, north) <= 90 + step and west >= -180 - step and east <= 360 + step
    # Pixels of a whole unit or more could as well be meters on a site plan.
    return fits and (step < 1 or east - west >= 360)


def check_place(tile: Tile) -> None:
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
            f"Check {CRS_OPTION}, or relabel the file with gdal_edit -a_srs.",
        )
