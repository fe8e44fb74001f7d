"""Grids as values, and the rows that grid functions return."""

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    pass
