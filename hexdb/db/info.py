"""What a database holds, and how much room it takes."""

from typing import Any, cast

from sqlalchemy import text

from hexdb.db.connection import Link
from hexdb.db.results import MapInfo
from hexdb.storage.summary import DISK_BYTES, contents

_MAPS = f"""
SELECT name, shape, frequency, projection, srid, crs, radius_m, side, origin_x, origin_y, spacing_m,
    cell_count, region, terrain, storage, loaded_at, {DISK_BYTES} AS disk_bytes,
    ARRAY(SELECT l.name FROM hexdb.layers l WHERE l.map = m.name ORDER BY 1) AS layers,
    ARRAY(SELECT p.name FROM hexdb.profiles p WHERE p.map = m.name ORDER BY 1) AS profiles,
    (SELECT count(*) FROM hexdb.marks k WHERE k.map = m.name) AS marks,
    (SELECT count(*) FROM hexdb.roads r WHERE r.map = m.name) AS roads
FROM hexdb.maps m ORDER BY name
"""

_SERVER = """
SELECT split_part(current_setting('server_version'), ' ', 1) AS postgresql,
    (SELECT extversion FROM pg_extension WHERE extname = 'postgis') AS postgis,
    CASE WHEN EXISTS (SELECT FROM pg_extension WHERE extname = 'hexdb_native')
        THEN 'native' ELSE 'plpgsql' END AS kernels
"""


def describe_server(link: Link) -> dict[str, Any]:
    """The versions of PostgreSQL and PostGIS, and which kernels look up and search."""
    return _rows(link, _SERVER)[0]


def describe_maps(link: Link) -> list[dict[str, Any]]:
    """Each map's grid, sources, size, layers and profiles. Reads none of its parts."""
    return _rows(link, _MAPS)


def describe_map(link: Link, name: str) -> MapInfo:
    """The same for one map, with its counts and heights."""
    with link.long_transaction("REPEATABLE READ") as connection:
        link = Link(connection)
        _rows(link, "SELECT name FROM hexdb._map(:name)", name=name)  # raises for an unknown map
        (found,) = _rows(link, f"SELECT * FROM ({_MAPS}) maps WHERE name = :name", name=name)
        return cast(MapInfo, found | contents(connection, name))


def dependents(link: Link, name: str) -> list[str]:
    """What users have built on a map: layers, profiles, marks, roads, foreign keys and views."""
    return [
        row["what"] for row in _rows(link, "SELECT hexdb._dependents(:name) AS what", name=name)
    ]


def format_bytes(count: float) -> str:
    for unit in ("bytes", "kB", "MB", "GB", "TB"):
        if count < 999.5:
            return f"{count:.3g} {unit}"
        count /= 1000
    return f"{count:,.0f} PB"


def _rows(link: Link, query: str, **parameters: object) -> list[dict[str, Any]]:
    with link.transaction() as connection:
        return [dict(row) for row in connection.execute(text(query), parameters).mappings()]
