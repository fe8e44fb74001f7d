"""The coast inside cells. A map gets its rows when it is next loaded."""

from alembic import op

revision = "0014"
down_revision = "0013"

# sql/40_graph/coasts.sql explains these.
TABLES = """
CREATE TABLE hexdb.coast_cells (
    build bigint NOT NULL,
    cell bigint NOT NULL,
    frame double precision[] NOT NULL,
    center_run smallint NOT NULL,
    rows smallint[] NOT NULL,
    starts smallint[] NOT NULL,
    ends smallint[] NOT NULL,
    patches smallint[] NOT NULL,
    parents smallint[] NOT NULL,
    near_patches smallint[] NOT NULL,
    far_cells bigint[] NOT NULL,
    far_patches smallint[] NOT NULL,
    PRIMARY KEY (build, cell)
) WITH (toast_tuple_target = 8160);

CREATE TABLE hexdb.coast_blocks (
    build bigint NOT NULL,
    medium text NOT NULL,
    block bigint NOT NULL,
    shores integer[] NOT NULL,
    narrows smallint[] NOT NULL,
    narrow_edges bigint[] NOT NULL,
    narrow_costs double precision[] NOT NULL,
    keys bigint[] NOT NULL,
    cells bigint[] NOT NULL,
    xyz double precision[] NOT NULL,
    exits integer[] NOT NULL,
    tails integer[] NOT NULL,
    heads bigint[] NOT NULL,
    head_cells bigint[] NOT NULL,
    PRIMARY KEY (build, medium, block)
) WITH (toast_tuple_target = 8160);
ALTER TABLE hexdb.coast_blocks ALTER xyz SET STORAGE EXTERNAL;

SELECT _hexdb_install.copy_grants('hexdb.graph_blocks', internal)
FROM unnest('{hexdb.coast_cells, hexdb.coast_blocks}'::regclass[]) AS internal;

DO $$
BEGIN
    ALTER TABLE hexdb.coast_blocks
        ALTER shores SET COMPRESSION lz4,
        ALTER keys SET COMPRESSION lz4,
        ALTER cells SET COMPRESSION lz4,
        ALTER exits SET COMPRESSION lz4,
        ALTER tails SET COMPRESSION lz4,
        ALTER heads SET COMPRESSION lz4,
        ALTER head_cells SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN
    NULL;  -- The server was built without LZ4. Its default is slower, and as right.
END
$$;

ALTER TABLE hexdb.profiles ADD medium text;
"""

SEARCHES = """
ALTER TYPE hexdb._graph ADD ATTRIBUTE coast text;
ALTER TYPE hexdb._block ADD ATTRIBUTE shores integer[];
ALTER TYPE hexdb._ground_block ADD ATTRIBUTE shores integer[];
"""


def upgrade() -> None:
    for statements in TABLES, SEARCHES:
        op.execute(statements)
