"""Roads, and the pieces of them that searches read."""

from alembic import op

revision = "0007"
down_revision = "0006"

ROADS = """
CREATE TABLE hexdb.roads (
    id bigint PRIMARY KEY,
    map text NOT NULL REFERENCES hexdb.maps (name) ON DELETE CASCADE,
    profile text NOT NULL,
    geom geometry NOT NULL,
    speed_kmh double precision,
    cost_per_m double precision NOT NULL,
    one_way boolean NOT NULL DEFAULT false,
    access text NOT NULL DEFAULT 'anywhere',
    scenario text,
    label text,
    FOREIGN KEY (map, profile) REFERENCES hexdb.profiles (map, name)
);
CREATE INDEX roads_rate_idx ON hexdb.roads (map, profile, coalesce(scenario, ''), cost_per_m);

CREATE TABLE hexdb.road_pieces (
    road bigint NOT NULL,
    number bigint NOT NULL,
    block bigint NOT NULL,
    cost_per_m double precision NOT NULL,
    a_key bigint NOT NULL,
    a_cell bigint NOT NULL,
    a_x double precision NOT NULL,
    a_y double precision NOT NULL,
    a_z double precision NOT NULL,
    b_key bigint NOT NULL,
    b_cell bigint NOT NULL,
    b_x double precision NOT NULL,
    b_y double precision NOT NULL,
    b_z double precision NOT NULL,
    a_is_access boolean NOT NULL,
    b_is_access boolean NOT NULL,
    is_one_way boolean NOT NULL,
    map text NOT NULL,
    profile text NOT NULL,
    scenario text,
    PRIMARY KEY (road, number, block)
);
CREATE INDEX road_pieces_block_idx ON hexdb.road_pieces (map, profile, block);

SELECT _hexdb_install.copy_grants('hexdb.marks', 'hexdb.roads'),
       _hexdb_install.copy_grants('hexdb.graph_blocks', 'hexdb.road_pieces');
"""


def upgrade() -> None:
    op.execute(ROADS)
