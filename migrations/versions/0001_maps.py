"""Maps, and their cells, edges and corners."""

revision = "0001"
down_revision = None


def upgrade() -> None:
    pass
