"""Maps, and their cells, edges and corners.

The three tables of parts have no foreign key to `maps`: dropping a partition that had one would
lock `maps` against every reader. A trigger in sql/loading.sql deletes a map's parts instead.
Spatial indexes belong to the partitions, because they depend on the map's SRID.
"""

from alembic import op

revision = "0001"
down_revision = None

TABLES = """
CREATE SEQUENCE hexdb.builds AS integer;

CREATE TABLE hexdb.maps (
    name text PRIMARY KEY CHECK (name ~ '^[a-z][a-z0-9_]{0,39}$'),
    shape text NOT NULL,
    frequency integer,
    projection text,
    srid integer NOT NULL,
    crs text,
    radius_m double precision,
    side double precision,
    origin_x double precision,
    origin_y double precision,
    meters_per_unit double precision,
    spacing_m double precision NOT NULL,
    region jsonb,
    terrain jsonb NOT NULL,
    cell_count bigint NOT NULL,
    loaded_at timestamptz NOT NULL DEFAULT now(),
    partition integer NOT NULL UNIQUE,
    build bigint NOT NULL
);

CREATE TABLE hexdb.cells (
    map text NOT NULL,
    id bigint NOT NULL,
    sides smallint NOT NULL,
    is_border boolean NOT NULL,
    area_m2 double precision NOT NULL,
    center geometry(Point) NOT NULL,
    geom geometry NOT NULL,
    elevation_m real,
    elevation_min_m real,
    elevation_max_m real,
    land_fraction real,
    PRIMARY KEY (map, id)
) PARTITION BY LIST (map);

CREATE TABLE hexdb.edges (
    map text NOT NULL,
    id bigint NOT NULL,
    cell_a bigint NOT NULL,
    cell_b bigint NOT NULL,
    corner_a bigint NOT NULL,
    corner_b bigint NOT NULL,
    distance_m double precision NOT NULL,
    by_land boolean NOT NULL,
    by_water boolean NOT NULL,
    geom geometry NOT NULL,
    PRIMARY KEY (map, id)
) PARTITION BY LIST (map);

CREATE TABLE hexdb.corners (
    map text NOT NULL,
    id bigint NOT NULL,
    elevation_m real,
    geom geometry(Point) NOT NULL,
    PRIMARY KEY (map, id)
) PARTITION BY LIST (map);
"""

COMMENTS = {
    "maps": {
        "": "One row for each map: a named grid over the globe or a region, with its terrain.",
        "name": "The name that every function takes first.",
        "shape": "icosahedron, octahedron, tetrahedron or plane.",
        "frequency": "The steps along one edge of the solid. NULL on a plane.",
        "projection": "equal_area, gnomonic, midpoint or kinked. NULL on a plane.",
        "srid": "The SRID of the stored geometry: 4326 on a solid, 0 on a board.",
        "crs": "The same system as a code or as WKT. NULL on a board.",
        "radius_m": "The radius of the body. NULL on a plane.",
        "side": "On a plane, the side of a hexagon, in the units of its CRS.",
        "origin_x": "On a plane, the x of the center of cell (0, 0).",
        "origin_y": "On a plane, the y of the center of cell (0, 0).",
        "meters_per_unit": "On a plane, the meters in one unit of its CRS; 1 on a board.",
        "spacing_m": "The typical distance between neighboring centers.",
        "region": "Which cells are stored. NULL for the whole globe.",
        "terrain": "The sources of heights and water, and the options they were read with.",
        "cell_count": "How many cells are stored.",
        "loaded_at": "When the map, or its latest terrain, was loaded.",
        "partition": "Internal: the number in the names of its partitions.",
        "build": "Internal: the load that its routing data comes from.",
    },
    "cells": {
        "": "The cells of every map.",
        "map": "The name of the map.",
        "id": "The ID of the cell, which depends on the grid alone.",
        "sides": "6, but for the odd cells at the vertices of the solid.",
        "is_border": "Whether a neighbor lies outside the map.",
        "area_m2": "The true area of the cell.",
        "center": "The center of the cell.",
        "geom": "A polygon, or a multipolygon where the antimeridian cuts it.",
        "elevation_m": "The mean height, weighted by area. NULL where there is no data.",
        "elevation_min_m": "The least height in the cell.",
        "elevation_max_m": "The greatest height in the cell.",
        "land_fraction": "The share of the cell that is land, from 0 to 1.",
    },
    "edges": {
        "": "The sides that two cells share. On the border of a map, one of the two is not stored.",
        "map": "The name of the map.",
        "id": "The ID of the edge, the same from either side.",
        "cell_a": "The cell with the lower ID, on the left of the line.",
        "cell_b": "The cell with the higher ID.",
        "corner_a": "The corner where the line starts.",
        "corner_b": "The corner where the line ends.",
        "distance_m": "The distance between the centers of the two cells.",
        "by_land": "Whether the largest patches of land in the two cells touch.",
        "by_water": "Whether the largest patches of water in the two cells touch.",
        "geom": "The shared side: a line, or a multiline where the antimeridian cuts it.",
    },
    "corners": {
        "": "The points where three cells meet.",
        "map": "The name of the map.",
        "id": "The ID of the corner.",
        "elevation_m": "The height at the point. NULL where there is no data.",
        "geom": "The point.",
    },
}


def upgrade() -> None:
    op.execute(TABLES)
    op.execute("COMMENT ON SEQUENCE hexdb.builds IS 'Internal: numbers each run of the loader.'")
    for table, comments in COMMENTS.items():
        for column, comment in comments.items():
            target = f"COLUMN hexdb.{table}.{column}" if column else f"TABLE hexdb.{table}"
            op.execute(f"COMMENT ON {target} IS '{comment}'")
