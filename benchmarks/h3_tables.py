"""The loader's peer: H3's cells, edges and vertices with ETOPO5, and a table for pgRouting.

It is built the fastest way that we found: h3ronpy wherever that has the function, hexdb's own
binary COPY on two connections, and indexes afterwards. It does less than hexdb. An edge is water
when both its cells are, there is one profile, and nothing is cut at ±180°.
"""

from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from typing import Any

import numpy as np
import psycopg
import pyarrow as pa
import rasterio
from h3.api import basic_int as h3
from h3ronpy import cells_area_m2, change_resolution, vector

from benchmarks.harness import H3_RESOLUTION
from hexdb.grid import sphere
from hexdb.storage.copy import copy_rows, points

TABLES = """
CREATE SCHEMA glued;
CREATE TABLE glued.cells (id bigint, area_m2 float8, center geometry, geom geometry,
    elevation_m real, elevation_min_m real, elevation_max_m real, land_fraction real);
CREATE TABLE glued.edges (id bigint, cell_a bigint, cell_b bigint, distance_m float8,
    geom geometry);
CREATE TABLE glued.vertices (id bigint, elevation_m real, geom geometry);
CREATE TABLE glued.sea (id bigint, source bigint, target bigint, cost float8);
"""
INDEXES = [  # the kinds that hexdb makes
    "CREATE INDEX ON glued.cells USING gist (geom)",
    "CREATE UNIQUE INDEX ON glued.edges (id)",
    "CREATE UNIQUE INDEX ON glued.vertices (id)",
    "CREATE UNIQUE INDEX ON glued.cells (id)",
    "CREATE INDEX ON glued.edges USING brin (geom)",
    "CREATE INDEX ON glued.vertices USING brin (geom)",
    "SET default_statistics_target = 10;"  # as in hexdb's load
    " ANALYZE glued.cells, glued.edges, glued.vertices, glued.sea",
]


def load(url: str) -> None:
    with rasterio.open(files("hexdb.sources") / "data" / "etopo5.tif") as raster:
        heights, transform = raster.read(1), raster.transform
    cells = np.sort(
        np.asarray(change_resolution(np.array(h3.get_res0_cells(), np.uint64), H3_RESOLUTION))
    )
    center = vector.cells_to_coordinates(cells)
    lon, lat = np.asarray(center["lng"]), np.asarray(center["lat"])

    _execute(url, TABLES)
    with ThreadPoolExecutor(2) as pool:
        pending = pool.submit(_terrain, cells, heights, transform)
        edges, vertices = _edges(cells, lon, lat), _vertices(cells, heights, transform)
        copies = [
            pool.submit(_copy, url, *table) for table in [("edges", edges), ("vertices", vertices)]
        ]
        terrain = pending.result()
        shapes = {
            "center": points(lon, lat, 4326),
            "geom": _packed(vector.cells_to_wkb_polygons(cells)),
        }
        _copy(
            url,
            "cells",
            {"id": cells.astype(np.int64), "area_m2": np.asarray(cells_area_m2(cells))}
            | shapes
            | terrain,
        )
        ends = np.searchsorted(cells.astype(np.int64), [edges["cell_a"], edges["cell_b"]])
        is_sea = (terrain["elevation_m"][ends] < 0).all(axis=0)
        names = {"id": "id", "source": "cell_a", "target": "cell_b", "cost": "distance_m"}
        _copy(url, "sea", {name: edges[column][is_sea] for name, column in names.items()})
        for copy in copies:
            copy.result()
        list(pool.map(lambda statement: _execute(url, statement), INDEXES))


def bytes_a_cell(url: str) -> float:
    return _execute(
        url,
        "SELECT sum(pg_total_relation_size(oid))::float8 / (SELECT count(*) FROM glued.cells)"
        " FROM pg_class WHERE relnamespace = 'glued'::regnamespace AND relkind = 'r'",
    )


def _terrain(cells: np.ndarray, heights: np.ndarray, transform: Any) -> dict[str, np.ndarray]:
    lon, lat = np.meshgrid(
        transform.c + transform.a * (np.arange(heights.shape[1]) + 0.5),
        (transform.f + transform.e * (np.arange(heights.shape[0]) + 0.5)).clip(-89.99, 89.99),
    )
    cell = np.searchsorted(
        cells, np.asarray(vector.coordinates_to_cells(lat.ravel(), lon.ravel(), H3_RESOLUTION))
    )
    values, weights = heights.ravel().astype(np.float32), np.cos(np.radians(lat)).ravel()
    total = np.bincount(cell, weights, len(cells))
    low, high = np.full((2, len(cells)), [[np.inf], [-np.inf]], np.float32)
    np.minimum.at(low, cell, values)
    np.maximum.at(high, cell, values)
    return {
        "elevation_m": (np.bincount(cell, weights * values) / total).astype(np.float32),
        "elevation_min_m": low,
        "elevation_max_m": high,
        "land_fraction": (np.bincount(cell, weights * (values >= 0)) / total).astype(np.float32),
    }


def _edges(cells: np.ndarray, lon: np.ndarray, lat: np.ndarray) -> dict[str, Any]:
    around = list(map(h3.origin_to_directed_edges, cells.tolist()))
    ids = np.fromiter((edge for edges in around for edge in edges), np.int64)
    origins = np.repeat(cells.astype(np.int64), list(map(len, around)))
    destinations = np.fromiter(map(h3.get_directed_edge_destination, ids.tolist()), np.int64)
    ids, a, b = (values[origins < destinations] for values in (ids, origins, destinations))
    centers = sphere.to_vectors(lon, lat, authalic=False)
    ends = (centers[:, np.searchsorted(cells.astype(np.int64), end)] for end in (a, b))
    return {
        "id": ids,
        "cell_a": a,
        "cell_b": b,
        "distance_m": sphere.EARTH_RADIUS_M * sphere.arc(*ends),
        "geom": _packed(vector.directededges_to_wkb_linestrings(ids.astype(np.uint64))),
    }


def _vertices(cells: np.ndarray, heights: np.ndarray, transform: Any) -> dict[str, Any]:
    around = map(h3.cell_to_vertexes, cells.tolist())
    ids = np.unique(np.fromiter((vertex for vertices in around for vertex in vertices), np.int64))
    wkb = _packed(vector.vertexes_to_wkb_points(ids.astype(np.uint64)))
    lon, lat = wkb[0].reshape(len(ids), -1)[:, -16:].copy().view("<f8").T
    column, line = (np.floor(values).astype(int) for values in ~transform * (lon, lat))
    elevation = heights[line.clip(0, len(heights) - 1), column % heights.shape[1]]
    return {"id": ids, "elevation_m": elevation.astype(np.float32), "geom": wkb}


def _packed(wkb: Any) -> tuple[np.ndarray, np.ndarray]:
    _, offsets, data = pa.array(wkb).cast(pa.large_binary()).buffers()
    offsets = np.frombuffer(offsets, np.int64)[: len(wkb) + 1]
    return np.frombuffer(data, np.uint8)[: offsets[-1]], np.diff(offsets)


def _copy(url: str, table: str, columns: dict[str, Any]) -> None:
    with psycopg.connect(url) as connection:
        copy_rows(connection, f"glued.{table}", columns)


def _execute(url: str, statement: str) -> Any:
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchone()[0] if cursor.description else None
