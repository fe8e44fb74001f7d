"""Packed maps, whose terrain and layers are arrays. Blocks of any map can share their links."""

from alembic import op

revision = "0013"
down_revision = "0012"

MAPS = """
ALTER TABLE hexdb.maps
    ADD storage text NOT NULL DEFAULT 'tables' CHECK (storage IN ('tables', 'packed'));

COMMENT ON COLUMN hexdb.maps.storage IS
'tables, or packed: such a map has no rows in cells, edges, corners or layer_values.';

COMMENT ON TABLE hexdb.cells IS
'The cells of every map but the packed ones, whose cells come from cells_touching.';
COMMENT ON TABLE hexdb.edges IS
'The sides that two cells share. On the border of a map, one of the two is not stored. '
'A packed map has no rows here: see its view in hexdb_maps.';
COMMENT ON TABLE hexdb.corners IS
'The points where three cells meet. A packed map has no rows here: see its view in hexdb_maps.';
"""

# Older rows need no change: each has links of its own.
GRAPH = """
ALTER TABLE hexdb.graph_blocks
    ALTER neighbors DROP NOT NULL,
    ALTER edges DROP NOT NULL,
    ALTER xyz DROP NOT NULL,
    ADD links_of bigint,
    ADD box box,
    ADD has_border boolean,
    ADD flags smallint[],
    ADD elevation_m real[],
    ADD elevation_min_m real[],
    ADD elevation_max_m real[],
    ADD land_fraction real[],
    ADD corner_elevation_m real[],
    ADD rim_corners bigint[],
    -- Compressed, the IDs leave room on their page for the terrain.
    ALTER ids SET STORAGE EXTENDED;

CREATE INDEX graph_blocks_box_idx ON hexdb.graph_blocks USING gist (box) WHERE box IS NOT NULL;
CREATE INDEX graph_blocks_border_idx ON hexdb.graph_blocks (build) WHERE has_border;
"""

LAYERS = """
CREATE TABLE hexdb.layer_blocks (
    map text NOT NULL,
    layer text NOT NULL,
    slice timestamptz NOT NULL,
    block bigint NOT NULL,
    numbers double precision[] NOT NULL,
    PRIMARY KEY (map, layer, slice, block),
    FOREIGN KEY (map, layer) REFERENCES hexdb.layers (map, name) ON DELETE CASCADE
);

SELECT _hexdb_install.copy_grants('hexdb.layer_values', 'hexdb.layer_blocks');
"""

COMPRESSION = """
DO $$
BEGIN
    ALTER TABLE hexdb.graph_blocks
        ALTER flags SET COMPRESSION lz4,
        ALTER elevation_m SET COMPRESSION lz4,
        ALTER elevation_min_m SET COMPRESSION lz4,
        ALTER elevation_max_m SET COMPRESSION lz4,
        ALTER land_fraction SET COMPRESSION lz4,
        ALTER corner_elevation_m SET COMPRESSION lz4,
        ALTER rim_corners SET COMPRESSION lz4;
    ALTER TABLE hexdb.layer_blocks ALTER numbers SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN
    NULL;  -- The server was built without LZ4. Its default is slower, and as right.
END
$$;
"""


def upgrade() -> None:
    for statements in MAPS, GRAPH, LAYERS, COMPRESSION:
        op.execute(statements)
