"""Profiles keep their costs by slices of time, and searches travel through them."""

from alembic import op

revision = "0010"
down_revision = "0009"

TABLES = """
ALTER TABLE hexdb.profiles ADD timed boolean NOT NULL DEFAULT false;

CREATE TABLE hexdb.profile_slices (
    map text NOT NULL,
    profile text NOT NULL,
    slice timestamptz NOT NULL,
    layer_times jsonb NOT NULL,
    min_rate double precision,
    PRIMARY KEY (map, profile, slice),
    FOREIGN KEY (map, profile) REFERENCES hexdb.profiles (map, name) ON DELETE CASCADE
);
SELECT _hexdb_install.copy_grants('hexdb.cost_blocks', 'hexdb.profile_slices');
INSERT INTO hexdb.profile_slices SELECT map, name, '-infinity', '{}', min_rate FROM hexdb.profiles;

ALTER TABLE hexdb.cost_blocks
    ADD slice timestamptz NOT NULL DEFAULT '-infinity',
    DROP CONSTRAINT cost_blocks_pkey,
    ADD PRIMARY KEY (build, profile, slice, block);

ALTER TABLE hexdb.stale_profiles
    ADD layer_times jsonb NOT NULL DEFAULT '{}',
    DROP CONSTRAINT stale_profiles_pkey,
    ADD PRIMARY KEY (map, profile, changed_by, layer_times);
"""

# sql/50_routing/time/clock.sql explains these.
SEARCHES = """
ALTER TYPE hexdb._graph
    ADD ATTRIBUTE slice timestamptz,
    ADD ATTRIBUTE slices timestamptz[],
    ADD ATTRIBUTE slice_starts double precision[],
    ADD ATTRIBUTE met_blocks bigint[],
    ADD ATTRIBUTE met_costs double precision[];
"""


def upgrade() -> None:
    for statements in TABLES, SEARCHES:
        op.execute(statements)
