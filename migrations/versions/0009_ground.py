"""What marks add up to, the lines of walls, and the rows of searches over the ground."""

from alembic import op

revision = "0009"
down_revision = "0008"

MARKS = """
-- A straight piece of a wall's line, with the ID of its mark.
CREATE TYPE hexdb._segment AS (wall bigint, a hexdb._vector, b hexdb._vector);

-- A trigger deletes these rows. A foreign key would forbid TRUNCATE hexdb.marks.
CREATE TABLE hexdb.wall_lines (mark bigint PRIMARY KEY, segments hexdb._segment[] NOT NULL);

CREATE TABLE hexdb.mark_effects (
    map text NOT NULL,
    part bigint NOT NULL,
    scenario text NOT NULL,
    profile text NOT NULL,
    wall bigint,
    door bigint,
    closed_sides bigint,
    is_closed_from_a boolean,
    is_closed_from_b boolean,
    factor double precision,
    cells bigint[],
    segments hexdb._segment[],
    PRIMARY KEY (map, part, scenario, profile)
);
-- The collation keeps look-ups of one part off this index.
CREATE INDEX mark_effects_factor_idx
    ON hexdb.mark_effects (map COLLATE "C", scenario COLLATE "C", profile COLLATE "C", factor);
CREATE INDEX mark_effects_cells_idx ON hexdb.mark_effects USING gin (cells)
    WITH (fastupdate = off) WHERE cells IS NOT NULL;
DROP INDEX hexdb.marks_kind_idx;

CREATE TABLE hexdb.door_rates (
    map text NOT NULL,
    profile text NOT NULL,
    rate double precision NOT NULL,
    PRIMARY KEY (map, profile, rate),
    FOREIGN KEY (map, profile) REFERENCES hexdb.profiles (map, name) ON DELETE CASCADE
);

SELECT _hexdb_install.copy_grants('hexdb.graph_blocks', internal)
FROM unnest('{hexdb.wall_lines, hexdb.mark_effects, hexdb.door_rates}'::regclass[]) AS internal;
"""

RESULTS = """
CREATE TYPE hexdb.journey AS (
    status text,
    cost double precision,
    unit text,
    length_m double precision,
    snap_m double precision,
    arrive_at timestamptz,
    roads text[],
    cells bigint[],
    geom geometry
);
CREATE TYPE hexdb.travel_entry AS (
    source_index integer,
    target_index integer,
    status text,
    cost double precision,
    length_m double precision
);
CREATE TYPE hexdb.surface_cell AS (cell bigint, cost double precision, source_index integer);
CREATE TYPE hexdb.corridor_cell AS (cell bigint, cost double precision);
"""

# sql/50_routing/ground/ground.sql and waypoints.sql explain these.
SEARCHES = """
CREATE TYPE hexdb._wall AS (edge bigint, cells bigint[], segments hexdb._segment[]);
CREATE TYPE hexdb._waypoint AS (
    key bigint, cell bigint, point hexdb._vector, may_leave boolean, may_enter boolean
);
CREATE TYPE hexdb._piece AS (
    road bigint,
    cost_per_m double precision,
    is_one_way boolean,
    is_permanent boolean,
    a hexdb._waypoint,
    b hexdb._waypoint
);
CREATE TYPE hexdb._waypoints AS (
    keys bigint[],
    cells bigint[],
    xyz double precision[],
    exits integer[],
    entries integer[],
    tails integer[],
    heads bigint[],
    head_cells bigint[],
    roads bigint[],
    rates double precision[]
);
CREATE TYPE hexdb._ground_block AS (
    size integer,
    ids bigint[],
    neighbors smallint[],
    xyz double precision[],
    costs double precision[],
    lengths double precision[],
    rises double precision[],
    out_rates double precision[],
    in_rates double precision[],
    outs double precision[],
    ins double precision[],
    nexts integer[],
    base_lengths double precision[],
    triangle_rates double precision[],
    corner_rates double precision[]
);
CREATE TYPE hexdb._location AS (
    slot integer, row_no integer, waypoint integer, cell bigint, key bigint, point hexdb._vector
);

DROP AGGREGATE IF EXISTS hexdb._product(double precision);
DROP TYPE hexdb._graph CASCADE;
CREATE TYPE hexdb._graph AS (
    map text,
    build bigint,
    profile text,
    scenarios text[],
    network text,
    is_plane boolean,
    scale_m double precision,
    rate double precision,
    terrain_rate double precision,
    has_marks boolean,
    wall_cost double precision,

    is_backward boolean,
    is_walk boolean,
    priced_end text,
    needs_review boolean,
    has_roads boolean,
    avoided_area geometry,
    avoided_edges bigint[],
    avoided_walls hexdb._wall[],
    pieces hexdb._piece[],
    piece_blocks bigint[]
);
"""


def upgrade() -> None:
    for statements in MARKS, RESULTS, SEARCHES:
        op.execute(statements)
