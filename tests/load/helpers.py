import numpy as np
import rasterio

from hexdb import Grid, parallelogram
from tests.databases import query

# Names and numbers of maps differ from load to load, and so are left out.
CONTENTS = {
    **{
        parts: f"SELECT to_jsonb(p) - 'map' - 'geom' - 'center', p.geom::bytea"
        f" FROM hexdb.{parts} p WHERE map = m.name"
        for parts in ("cells", "edges", "corners")
    },
    **{
        blocks: f"SELECT to_jsonb(b) - 'build' FROM hexdb.{blocks} b WHERE build = m.build"
        for blocks in ("graph_blocks", "cost_blocks", "coast_blocks", "coast_cells")
    },
}

ALL_CELLS = "SELECT FROM hexdb.cells_touching('world', ST_MakeEnvelope(-180, -90, 180, 90, 4326))"

STRIP = {"grid": Grid(shape="plane", side=0.25), "region": parallelogram(512, 1)}
"""Few cells in many blocks."""


def hills(lon, lat):
    return 1000 * np.sin(np.radians(3 * lon)) * np.cos(np.radians(lat)) + 5 * lat + 400


def dunes(lon, lat):
    return 2000 + 700 * np.cos(np.radians(2 * lon)) * np.cos(np.radians(lat))


def fingerprint(url, name):
    """For each table, the count and a digest of the map's rows; None if there is no map."""
    digests = ", ".join(
        f"(SELECT count(*) || ' ' || md5(string_agg(md5(r::text), '' ORDER BY md5(r::text)))"
        f" FROM ({rows}) r)"
        for rows in CONTENTS.values()
    )
    found = query(url, f"SELECT {digests} FROM hexdb.maps m WHERE name = %s", name)
    return dict(zip(CONTENTS, found[0], strict=True)) if found else None


def leftovers(url):
    """Tables, routing data and views that belong to no map."""
    found = query(
        url,
        """
        SELECT relname::text FROM pg_class
        WHERE relnamespace = 'hexdb'::regnamespace AND relkind = 'r' AND relname ~ '_[0-9]+$'
          AND NOT EXISTS (SELECT FROM hexdb.maps
                          WHERE relispartition AND relname ~ ('_' || partition || '$'))
        UNION
        SELECT 'routing data of build ' || build
        FROM (SELECT build FROM hexdb.graph_blocks UNION SELECT build FROM hexdb.cost_blocks
              EXCEPT SELECT build FROM hexdb.maps) builds
        UNION
        SELECT viewname FROM pg_views WHERE schemaname = 'hexdb_maps'
          AND regexp_replace(viewname, '_[a-z]+$', '') NOT IN (SELECT name FROM hexdb.maps)
        """,
    )
    return sorted(name for (name,) in found)


def write_raster(path, heights, bounds, crs="EPSG:4326", **options):
    height, width = heights.shape
    west, south, east, north = bounds
    transform = rasterio.Affine((east - west) / width, 0, west, 0, (south - north) / height, north)
    profile = {"driver": "GTiff", "count": 1, "dtype": "float32", "crs": crs} | options
    with rasterio.open(
        path, "w", width=width, height=height, transform=transform, **profile
    ) as out:
        out.write(heights.astype("float32"), 1)
    return path
