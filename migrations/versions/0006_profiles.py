"""Profiles gain a unit and a base, and are refreshed by blocks. Layers can be replicated."""

from alembic import op

revision = "0006"
down_revision = "0005"

TABLES = """
ALTER TABLE hexdb.profiles
    ADD unit text,
    ADD base text,
    ADD factor_sql text,
    ADD own_passable_sql text,
    ADD FOREIGN KEY (map, base) REFERENCES hexdb.profiles (map, name);

ALTER TABLE hexdb.stale_profiles ADD blocks int8multirange NOT NULL DEFAULT '{(,)}';

-- Its key has a column that may be NULL, and so cannot identify a row to a subscriber.
ALTER TABLE hexdb.layer_values REPLICA IDENTITY FULL;

UPDATE hexdb.profiles
SET unit = CASE name WHEN 'walk' THEN 's' WHEN 'steps' THEN 'steps' ELSE 'm' END
WHERE is_built_in;
"""


def upgrade() -> None:
    op.execute(TABLES)
