"""The types that nesting and the grid's kernels need."""

from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.execute("CREATE TYPE hexdb.cell_share AS (cell bigint, share double precision)")
    # PL/pgSQL kernels take this, so that hexdb_native's match closer: see docs/native.md.
    op.execute("CREATE DOMAIN hexdb._id AS bigint")
