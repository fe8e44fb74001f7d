"""The number by which PostGIS knows a grid's coordinate system."""

import warnings

import psycopg
import pyproj
from pyproj.enums import WktVersion

from hexdb.errors import InputError
from hexdb.storage.session import Session, log, value

OWN_SRIDS = range(920_000, 998_999)
"""Above the systems that PostGIS ships, so that dumps carry these, and below those it reserves."""

_MAX_TEXT = 2048


def find_srid(session: Session, crs: str | None) -> int:
    """Look a system up in spatial_ref_sys, adding it if need be. A board has 0."""
    if crs is None:
        return 0
    system = pyproj.CRS(crs)
    if authority := system.to_authority(min_confidence=100):
        query = (
            "SELECT min(srid) FROM spatial_ref_sys WHERE (auth_name, auth_srid::text) = (%s, %s)"
        )
        if srid := value(session, query, *authority):
            return srid
    wkt, proj = _definitions(system)
    with session.transaction():
        session.execute("SELECT pg_advisory_xact_lock(hashtext('hexdb srid'))")
        query = "SELECT min(srid) FROM spatial_ref_sys WHERE (srtext, proj4text) = (%s, %s)"
        return value(session, query, wkt, proj) or _register(session, system.name, wkt, proj)


def _definitions(system: pyproj.CRS) -> tuple[str, str]:
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        proj = system.to_proj4()  # loses detail, but PostGIS reads it only for want of the WKT
    wkt = system.to_wkt()
    if len(wkt) > _MAX_TEXT:
        wkt = system.to_wkt(WktVersion.WKT1_GDAL)
    return wkt, proj


def _register(session: Session, name: str, wkt: str, proj: str) -> int:
    try:
        srid = value(
            session,
            "INSERT INTO spatial_ref_sys (srid, srtext, proj4text)"
            " SELECT greatest(max(srid) + 1, %s), %s, %s FROM spatial_ref_sys WHERE srid < %s"
            " RETURNING srid",
            *(OWN_SRIDS.start, wkt, proj, OWN_SRIDS.stop),
        )
    except psycopg.errors.InsufficientPrivilege as error:
        raise InputError(
            f"The database does not know the grid's coordinate system ({proj}), "
            "and this role may not add it.",
            "Choose a system with an EPSG code, or ask for INSERT on spatial_ref_sys.",
        ) from error
    log.info("Added the coordinate system '%s' to spatial_ref_sys as SRID %d.", name, srid)
    return srid
