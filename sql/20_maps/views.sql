-- The views in hexdb_maps: a map's parts with one typed geometry each, and its layers as columns.
--
-- Users build on these views and grant rights on them, so they are extended in place. PostgreSQL
-- cannot take a column out of a view: when a layer goes, the view is made anew with the same grants
-- or, if something depends on it, keeps an empty column `_unused_<n>` that the next layer takes.

CREATE OR REPLACE FUNCTION hexdb._view(map text, kind text) RETURNS regclass
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT pg_catalog.to_regclass(pg_catalog.format('hexdb_maps.%I', $1 || '_' || $2 || 's'))
$$;


-- What depends on a view, or on one of its columns, in words; NULL if nothing does.
CREATE OR REPLACE FUNCTION hexdb._view_users(target regclass, column_name text DEFAULT NULL)
RETURNS text LANGUAGE sql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
    SELECT string_agg(DISTINCT CASE
        WHEN r.rulename = '_RETURN' THEN pg_describe_object('pg_class'::regclass, r.ev_class, 0)
        ELSE pg_describe_object(d.classid, d.objid, d.objsubid) END, ', ')
    FROM pg_depend d
    LEFT JOIN pg_rewrite r ON d.classid = 'pg_rewrite'::regclass AND r.oid = d.objid
    LEFT JOIN pg_attribute a ON a.attrelid = d.refobjid AND a.attnum = d.refobjsubid
    WHERE d.deptype <> 'i' AND (r.ev_class = target AND r.rulename = '_RETURN') IS NOT TRUE
      AND (d.refclassid, d.refobjid) IN (
          ('pg_class'::regclass, target),
          ('pg_type'::regclass, (SELECT c.reltype FROM pg_class c WHERE c.oid = target)))
      AND (column_name IS NULL OR a.attname = column_name)
$$;


CREATE OR REPLACE FUNCTION hexdb._view_columns(kind text) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE $1
        WHEN 'cell' THEN '{id, sides, is_border, area_m2, elevation_m, elevation_min_m,
                           elevation_max_m, land_fraction}'::text[]
        WHEN 'edge' THEN '{id, cell_a, cell_b, corner_a, corner_b, distance_m, by_land, by_water}'
        WHEN 'corner' THEN '{id, elevation_m}'
    END
$$;


-- The columns that users have added to cells, edges or corners.
CREATE OR REPLACE FUNCTION hexdb._added_columns(kind text)
RETURNS TABLE (name text, is_generated boolean)
LANGUAGE sql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
    SELECT a.attname::text, a.attgenerated <> '' OR a.attidentity <> '' FROM pg_attribute a
    WHERE a.attrelid = format('hexdb.%ss', kind)::regclass AND a.attnum > 0 AND NOT a.attisdropped
      AND a.attname <> ALL (hexdb._view_columns(kind) || '{map, geom}'::text[])
      AND (kind, a.attname) <> ('cell', 'center')
$$;


-- A GIS wants one type per column, and only parts that the antimeridian cuts are stored as Multi.
-- The loader indexes this, so it must not fail on the dead rows of a map that had another SRID.
CREATE OR REPLACE FUNCTION hexdb._view_geometry_sql(kind text, srid integer) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT pg_catalog.format(CASE $1
        WHEN 'cell' THEN 'ST_SetSRID(ST_Multi(geom), %1$s)::geometry(MultiPolygon, %1$s)'
        WHEN 'edge' THEN 'ST_SetSRID(ST_Multi(geom), %1$s)::geometry(MultiLineString, %1$s)'
        WHEN 'corner' THEN 'ST_SetSRID(geom, %1$s)::geometry(Point, %1$s)'
    END, $2)
$$;


-- A view's grants, in the words of GRANT. `column_name` is NULL for the whole view.
CREATE OR REPLACE FUNCTION hexdb._view_rights(target regclass)
RETURNS TABLE (column_name text, privilege text, grantee text, is_grantable boolean)
LANGUAGE sql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
    SELECT acls.name,
        format('%s %s ON %s', g.privilege_type, '(' || quote_ident(acls.name) || ')', target),
        CASE g.grantee WHEN 0 THEN 'PUBLIC' ELSE g.grantee::regrole::text END,
        g.is_grantable
    FROM (
        SELECT NULL, coalesce(c.relacl, acldefault('r', c.relowner)) FROM pg_class c WHERE c.oid = target
        UNION ALL
        SELECT a.attname::text, a.attacl FROM pg_attribute a WHERE a.attrelid = target
    ) acls (name, acl), aclexplode(acls.acl) g
$$;


-- Take back the grants on one column, or with NULL on the whole view.
CREATE OR REPLACE FUNCTION hexdb._revoke_view_rights(target regclass, column_name text) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    EXECUTE coalesce((
        SELECT string_agg(format('REVOKE %s FROM %s CASCADE', r.privilege, r.grantee), '; ')
        FROM hexdb._view_rights(target) r
        WHERE r.column_name IS NOT DISTINCT FROM _revoke_view_rights.column_name), '');
END
$$;


CREATE OR REPLACE FUNCTION hexdb._create_view(map text, kind text) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    target CONSTANT text := format('hexdb_maps.%I', map || '_' || kind || 's');
    existing CONSTANT regclass := hexdb._view(map, kind);
    fixed CONSTANT text[] := hexdb._view_columns(kind) || 'geom'::text;
    wanted CONSTANT text[] := ARRAY(
        SELECT l.name FROM hexdb.layers l
        WHERE l.map = _create_view.map AND l.kind = _create_view.kind ORDER BY l.name);
    shown text[] := ARRAY(
        SELECT a.attname::text FROM pg_attribute a
        WHERE a.attrelid = existing AND a.attnum > cardinality(fixed) ORDER BY a.attnum);
    added text[] := ARRAY(SELECT n FROM unnest(wanted) n WHERE n <> ALL (shown));
    is_packed CONSTANT boolean := hexdb._is_packed(map);
    grants text;
    renamed text;
BEGIN
    IF existing IS NOT NULL AND shown <@ wanted AND wanted <@ shown THEN
        RETURN;  -- and so takes no lock that would hold up readers
    END IF;
    PERFORM hexdb._touch_map(map);  -- an older snapshot may lack a layer

    IF NOT shown <@ wanted AND hexdb._view_users(existing) IS NULL THEN
        SELECT format('ALTER VIEW %s OWNER TO %s; ', target, c.relowner::regrole) || coalesce((
            SELECT string_agg(format('GRANT %s TO %s %s', r.privilege, r.grantee,
                                     CASE WHEN r.is_grantable THEN 'WITH GRANT OPTION' END), '; ')
            FROM hexdb._view_rights(existing) r
            WHERE r.column_name IS NULL OR r.column_name = ANY (fixed || wanted)), '')
        INTO grants FROM pg_class c WHERE c.oid = existing;
        shown := ARRAY(SELECT n FROM unnest(shown) n WHERE n = ANY (wanted));
        EXECUTE format('DROP VIEW %s', existing);
    END IF;
    FOR place IN 1 .. cardinality(shown) LOOP
        CONTINUE WHEN shown[place] = ANY (wanted);
        renamed := coalesce(added[1], '_unused_' || place);
        CONTINUE WHEN renamed = shown[place];
        PERFORM hexdb._revoke_view_rights(existing, shown[place]);
        EXECUTE format('ALTER VIEW %s RENAME COLUMN %I TO %I', existing, shown[place], renamed);
        shown[place] := renamed;
        added := added[2:];
    END LOOP;

    EXECUTE format(
        'CREATE OR REPLACE VIEW %s AS SELECT %s, %s AS geom %s FROM %s',
        target,
        array_to_string(hexdb._view_columns(kind), ', '),
        hexdb._view_geometry_sql(kind, (hexdb._map(map)).srid),
        (SELECT string_agg(format(', %s AS %I', CASE
                    WHEN n <> ALL (wanted) THEN 'NULL::double precision'
                    WHEN is_packed THEN format('p.%I', n)
                    ELSE hexdb._layer_value_sql(map, n, 'p.id') END, n), '' ORDER BY place)
         FROM unnest(shown || added) WITH ORDINALITY AS columns (n, place)),
        CASE WHEN is_packed
            THEN format('(%s) p', hexdb._packed_parts_sql(map, kind, wanted, format(
                'SELECT hexdb._block_parts(%1$L, %2$L, block) FROM hexdb._blocks_to_view(%1$L) block',
                map, kind)))
            ELSE format('hexdb.%I p WHERE p.map = %L', kind || 's', map) END);
    EXECUTE format('COMMENT ON VIEW %s IS %L', target, format(
        'The %ss of the map %s, with the latest values of its layers. The key is id.', kind, map)
        || CASE WHEN is_packed THEN ' The map is packed, so every query here reads all of it.' ELSE '' END);
    IF grants IS NOT NULL THEN
        PERFORM hexdb._revoke_view_rights(target::regclass, NULL);  -- what default privileges gave
        EXECUTE grants;
    END IF;
END
$$;


CREATE OR REPLACE FUNCTION hexdb._create_views(map text) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM hexdb._lock_map(map);
    PERFORM hexdb._alter_views(
        map, 'SELECT hexdb._create_view($1, kind) FROM unnest(''{cell, edge, corner}''::text[]) kind');
END
$$;


CREATE OR REPLACE FUNCTION hexdb._drop_views(map text) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    target regclass;
    users text;
    doomed regclass[];
BEGIN
    FOR target IN SELECT hexdb._view(map, kind) FROM unnest('{cell, edge, corner}'::text[]) kind LOOP
        CONTINUE WHEN target IS NULL;
        users := hexdb._view_users(target);
        IF users IS NOT NULL THEN
            RAISE EXCEPTION 'The view % is in use by: %.', target, users
            USING ERRCODE = 'dependent_objects_still_exist', HINT = 'Drop those first.';
        END IF;
        doomed := doomed || target;
    END LOOP;
    IF doomed IS NOT NULL THEN
        PERFORM hexdb._alter_views(map, 'DROP VIEW ' || array_to_string(doomed, ', '));
    END IF;
END
$$;
