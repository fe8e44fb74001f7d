"""The unit of a layer's values."""

from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.execute("ALTER TABLE hexdb.layers ADD COLUMN value_unit text")
