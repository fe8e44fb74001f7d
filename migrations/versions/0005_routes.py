"""The rows that route functions return."""

from alembic import op

revision = "0005"
down_revision = "0004"

TYPES = """
CREATE TYPE hexdb.route_result AS (
    status text,
    cost double precision,
    length_m double precision,
    snap_m double precision,
    cells bigint[],
    geom geometry
);
CREATE TYPE hexdb.route_leg AS (
    leg integer,
    status text,
    cost double precision,
    length_m double precision,
    snap_m double precision,
    cells bigint[],
    geom geometry
);
CREATE TYPE hexdb.cost_band AS (
    min_cost double precision, max_cost double precision, cell_count bigint, geom geometry
);

-- Where a place joins the graph. `point` lies in the cell: the place itself, if that does.
CREATE TYPE hexdb._anchor AS (cell bigint, snap_m double precision, point geometry);

-- A point on a line, a cell that it touches, and the highest rate at which the line may be
-- redrawn between the station before and this one.
CREATE TYPE hexdb._station AS (
    x double precision,
    y double precision,
    z double precision,
    cell bigint,
    ceiling double precision
);
"""


def upgrade() -> None:
    op.execute(TYPES)
