"""The row that zonal_stats returns."""

from alembic import op

revision = "0015"
down_revision = "0014"

TYPE = """
CREATE TYPE hexdb.zonal_result AS (
    area_m2 double precision,
    sum double precision,
    mean double precision,
    min double precision,
    max double precision,
    majority double precision
)
"""


def upgrade() -> None:
    op.execute(TYPE)
