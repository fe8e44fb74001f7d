-- A map's partitions of cells, edges and corners, and their indexes.

CREATE OR REPLACE FUNCTION hexdb._partition(parts text, number integer) RETURNS regclass
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT pg_catalog.to_regclass(pg_catalog.format('hexdb.%I', $1 || '_' || $2))
$$;

-- Empty ones, where it has none. Unlike PARTITION OF, ATTACH holds up no reader.
CREATE OR REPLACE FUNCTION hexdb._create_partitions(map text, number integer) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    parts text;
BEGIN
    FOREACH parts IN ARRAY '{cells, edges, corners}'::text[] LOOP
        CONTINUE WHEN hexdb._partition(parts, number) IS NOT NULL;
        EXECUTE format(
            'CREATE TABLE hexdb.%1$s_%2$s '
            '(LIKE hexdb.%1$s INCLUDING ALL EXCLUDING INDEXES EXCLUDING STATISTICS); '
            'ALTER TABLE hexdb.%1$s ATTACH PARTITION hexdb.%1$s_%2$s FOR VALUES IN (%3$L)',
            parts, number, map);
    END LOOP;
END $$;

-- The statements that make the spatial indexes which they lack. Those named by the SRID serve the
-- views. Edges and corners lie on disk in compact patches, so BRIN finds them in a hundredth of the
-- space that GiST would take. But PostgreSQL 17 builds BRIN in parallel, as on a restore, and
-- crashes if PostGIS is too old to merge boxes.
CREATE OR REPLACE FUNCTION hexdb._missing_indexes(number integer, srid integer) RETURNS SETOF text
LANGUAGE sql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
    WITH brin (is_safe) AS (
        SELECT current_setting('server_version_num')::integer < 170000 OR EXISTS (
            SELECT FROM pg_opclass JOIN pg_amproc ON amprocfamily = opcfamily
            WHERE opcname = 'brin_geometry_inclusion_ops_2d' AND amprocnum = 11)
    )
    SELECT format('CREATE INDEX %s ON hexdb.%ss_%s USING %s',
                  name, kind, number, format(method, hexdb._view_geometry_sql(kind, srid)))
    FROM brin, unnest('{cell, edge, corner}'::text[]) kind,
        (VALUES (false, 'geom', 'gist (geom)'),
                (false, 'srid_' || srid, 'gist ((%s))'),
                (true, 'srid_' || srid, 'brin (geom, (%s)) WITH (pages_per_range = 8)')
        ) i (is_brin, role, method),
        format('%ss_%s_%s', kind, number, role) name
    WHERE is_brin = (brin.is_safe AND kind <> 'cell') AND to_regclass('hexdb.' || name) IS NULL
    ORDER BY kind
$$;
