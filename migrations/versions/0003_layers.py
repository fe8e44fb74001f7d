"""Layers, and their values."""

from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.execute("CREATE SCHEMA IF NOT EXISTS hexdb_maps")
    op.execute("""
        CREATE TABLE hexdb.layers (
            map text NOT NULL REFERENCES hexdb.maps (name) ON DELETE CASCADE,
            name text NOT NULL,
            kind text NOT NULL DEFAULT 'cell' CHECK (kind IN ('cell', 'edge', 'corner')),
            classes text[],
            latest_time timestamptz,
            sources jsonb NOT NULL DEFAULT '[]',
            options jsonb NOT NULL DEFAULT '{}',
            updated_at timestamptz NOT NULL DEFAULT now(),
            PRIMARY KEY (map, name)
        )
    """)
    # The key has the time before the part, so that one slice is one range of the index.
    op.execute("""
        CREATE TABLE hexdb.layer_values (
            map text NOT NULL,
            layer text NOT NULL,
            part bigint NOT NULL,
            time timestamptz,
            value double precision,
            CONSTRAINT layer_values_key UNIQUE NULLS NOT DISTINCT (map, layer, time, part),
            CONSTRAINT layer_values_finite CHECK (value > '-Infinity' AND value < 'Infinity'),
            CONSTRAINT layer_values_layer_fkey FOREIGN KEY (map, layer)
                REFERENCES hexdb.layers (map, name) ON DELETE CASCADE
        )
    """)
