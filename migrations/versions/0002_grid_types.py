"""Grids as values, and the rows that grid functions return."""

from alembic import op

revision = "0002"
down_revision = "0001"

STATEMENTS = (
    """
    CREATE TYPE hexdb.grid AS (
        shape text,
        frequency integer,
        projection text,
        radius_m double precision,
        srid integer,
        side double precision,
        origin_x double precision,
        origin_y double precision,
        meters_per_unit double precision
    )
    """,
    """
    CREATE TYPE hexdb.neighbor AS (
        cell bigint,
        edge bigint,
        bearing double precision,
        compass text,
        distance_m double precision
    )
    """,
    "CREATE TYPE hexdb.disk_cell AS (cell bigint, steps integer)",
    "CREATE TYPE hexdb.axial_coordinates AS (q integer, r integer)",
    "CREATE TYPE hexdb.sixfold_coordinates AS (x integer, y integer)",
    # A part's place, and any point's, in sixths of a lattice step within a diamond.
    "CREATE TYPE hexdb._position AS (diamond integer, x integer, y integer)",
    "CREATE TYPE hexdb._spot AS (diamond integer, x double precision, y double precision)",
    "CREATE TYPE hexdb._vector AS (x double precision, y double precision, z double precision)",
    # PL/pgSQL kernels take these, so that hexdb_native's match closer: see sql/lookup.sql.
    "CREATE DOMAIN hexdb._coordinate AS double precision",
    "CREATE DOMAIN hexdb._ewkb AS bytea",
    "CREATE DOMAIN hexdb._any_grid AS hexdb.grid",
)


def upgrade() -> None:
    for statement in STATEMENTS:
        op.execute(statement)
