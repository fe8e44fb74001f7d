"""No statistics of the arrays that blocks are stored in."""

from alembic import op

revision = "0016"
down_revision = "0015"

# ANALYZE would count the elements of 30,000 long arrays in each column, again and again while a
# load runs, and no query is planned by them.
STATISTICS = """
DO $$
DECLARE
    blocks regclass;
    name name;
BEGIN
    FOR blocks, name IN
        SELECT attrelid, attname FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
        WHERE typcategory = 'A' AND attrelid = ANY ('{
            hexdb.graph_blocks, hexdb.cost_blocks, hexdb.layer_blocks, hexdb.landmark_blocks,
            hexdb.coast_blocks, hexdb.coast_cells}'::regclass[])
    LOOP
        EXECUTE 'ALTER TABLE ' || blocks || ' ALTER ' || quote_ident(name) || ' SET STATISTICS 0';
    END LOOP;
END
$$
"""


def upgrade() -> None:
    op.execute(STATISTICS)
