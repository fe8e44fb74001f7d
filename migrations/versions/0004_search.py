"""Profiles, marks, and the packed graph that searches read."""

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    pass
