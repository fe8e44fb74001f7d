-- Layers: one more named value per part, in slices of time.
--
-- A layer's latest values are those of its latest slice, whole. Taking each part's own latest
-- value instead would leave yesterday's ice on every cell that today's chart does not mention.

COMMENT ON SCHEMA hexdb_maps IS
'Each map''s cells, edges and corners as typed views, with its layers as columns. A GIS opens these.';

COMMENT ON TABLE hexdb.layers IS 'The layers of each map: one more named value per cell, edge or corner.';
COMMENT ON COLUMN hexdb.layers.map IS 'The map''s name.';
COMMENT ON COLUMN hexdb.layers.name IS 'The layer''s name, and that of its column in views and profiles.';
COMMENT ON COLUMN hexdb.layers.kind IS 'The parts that it has values for: cell, edge or corner.';
COMMENT ON COLUMN hexdb.layers.classes IS 'For a layer made from text: the value n stands for classes[n].';
COMMENT ON COLUMN hexdb.layers.latest_time IS 'The time of the latest slice ingested, even if it was empty.';
COMMENT ON COLUMN hexdb.layers.sources IS 'For each slice ingested: its time, files, options and number of values.';
COMMENT ON COLUMN hexdb.layers.options IS 'The options of the last ingest.';
COMMENT ON COLUMN hexdb.layers.updated_at IS 'When the layer was made or last ingested.';
COMMENT ON COLUMN hexdb.layers.value_unit IS 'The unit of its values, if that is known.';

COMMENT ON TABLE hexdb.layer_values IS
'The values of all layers, but for those of packed maps. A part with no row has no value.';
COMMENT ON COLUMN hexdb.layer_values.map IS 'The map''s name.';
COMMENT ON COLUMN hexdb.layer_values.layer IS 'The layer''s name.';
COMMENT ON COLUMN hexdb.layer_values.part IS 'The ID of a cell, an edge or a corner.';
COMMENT ON COLUMN hexdb.layer_values.time IS 'The slice. NULL is timeless, and counts as earlier than any time.';
COMMENT ON COLUMN hexdb.layer_values.value IS 'A finite number.';


-- The catalog knows of empty slices, and the table of those that a user inserted.
CREATE OR REPLACE FUNCTION hexdb._latest_time(map text, layer text) RETURNS timestamptz
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT greatest(
        (SELECT l.latest_time FROM hexdb.layers l WHERE l.map = $1 AND l.name = $2),
        (SELECT pg_catalog.max(v.time) FROM hexdb.layer_values v WHERE v.map = $1 AND v.layer = $2))
$$;


-- An SQL expression for one part's value, given one for the part's ID and one for a slice's time,
-- by default the latest. It calls no function of hexdb's, so that a right to read a view is enough,
-- and costs nothing unless it is selected.
CREATE OR REPLACE FUNCTION hexdb._layer_value_sql(
    map text, layer text, id_sql text, slice_sql text DEFAULT NULL
) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT pg_catalog.format(
        'CASE WHEN %1$s IS NULL THEN (%2$s IS NULL) ELSE (%2$s = %1$s) END',
        coalesce(slice_sql, pg_catalog.format(
            'greatest('
            '(SELECT l.latest_time FROM hexdb.layers l WHERE l.map = %1$L AND l.name = %2$L), '
            '(SELECT pg_catalog.max(t.time) FROM hexdb.layer_values t '
            'WHERE t.map = %1$L AND t.layer = %2$L))', $1, $2)),
        pg_catalog.format(
            'SELECT v.value FROM hexdb.layer_values v '
            'WHERE v.map = %L AND v.layer = %L AND v.part = %s AND v.time', $1, $2, $3))
$$;


CREATE OR REPLACE FUNCTION hexdb._layer(map text, layer text) RETURNS hexdb.layers
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    found_layer hexdb.layers;
BEGIN
    SELECT * INTO found_layer FROM hexdb.layers l WHERE l.map = _layer.map AND l.name = layer;
    IF NOT FOUND THEN
        PERFORM hexdb._map(map);
        RAISE EXCEPTION 'The map % has no layer %.', quote_literal(map), quote_nullable(layer)
        USING ERRCODE = 'undefined_object', HINT = coalesce(
            (SELECT 'Its layers are: ' || string_agg(l.name, ', ' ORDER BY l.name) || '.'
             FROM hexdb.layers l WHERE l.map = _layer.map),
            'It has none yet: add one with hexdb ingest.');
    END IF;
    RETURN found_layer;
END
$$;


-- The times of a layer's slices, in order, with one probe of the index for each.
CREATE OR REPLACE FUNCTION hexdb._slices(layer hexdb.layers) RETURNS timestamptz[]
LANGUAGE sql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
    WITH RECURSIVE filled (time) AS (
        SELECT min(v.time) FROM hexdb.layer_values v WHERE (v.map, v.layer) = ($1.map, $1.name)
        UNION ALL
        SELECT (SELECT min(v.time) FROM hexdb.layer_values v
                WHERE (v.map, v.layer) = ($1.map, $1.name) AND v.time > filled.time)
        FROM filled WHERE filled.time IS NOT NULL
    )
    SELECT ARRAY(
        SELECT filled.time FROM filled WHERE filled.time IS NOT NULL
        UNION
        (SELECT v.time FROM hexdb.layer_values v
         WHERE (v.map, v.layer) = ($1.map, $1.name) AND v.time IS NULL ORDER BY v.time, v.part LIMIT 1)
        UNION
        SELECT (source ->> 'time')::timestamptz FROM jsonb_array_elements($1.sources) source
        ORDER BY 1 NULLS FIRST)
$$;


-- A foreign key cannot say this: the table that holds a part depends on the layer's kind.
CREATE OR REPLACE FUNCTION hexdb._check_layer_parts() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    map text;
    layer text;
    kind text;
    part bigint;
BEGIN
    EXECUTE 'SELECT name FROM hexdb.maps WHERE storage = ''packed'' AND name IN (SELECT map FROM new_rows)'
    INTO map;
    IF map IS NOT NULL THEN
        RAISE EXCEPTION 'The map % is packed, so its layers have no rows in layer_values.',
            quote_literal(map)
        USING ERRCODE = 'invalid_parameter_value', HINT =
            'Write them with hexdb ingest (Map.ingest in Python), which also takes a query. '
            'Or make a map of tables, with hexdb copy --storage tables.';
    END IF;
    EXECUTE format($query$
        SELECT * FROM (
            SELECT n.map, n.layer, l.kind, coalesce(
                min(n.part) FILTER (WHERE hexdb._kind(n.part) IS DISTINCT FROM l.kind),
                hexdb._first_missing(n.map, array_agg(n.part))) AS part
            FROM (SELECT map, layer, part FROM new_rows %s) n
            JOIN hexdb.layers l ON (l.map, l.name) = (n.map, n.layer)
            GROUP BY n.map, n.layer, l.kind, n.part >> 20) checked  -- arrays of a modest size
        WHERE part IS NOT NULL LIMIT 1
    $query$, CASE TG_OP WHEN 'UPDATE' THEN 'EXCEPT SELECT map, layer, part FROM old_rows' END)
    INTO map, layer, kind, part;
    IF part IS NOT NULL THEN
        RAISE EXCEPTION 'The map % has no % with the ID %, so its layer % can have no value there.',
            quote_literal(map), kind, part, quote_literal(layer)
        USING ERRCODE = 'invalid_parameter_value', HINT = format(
            'Insert only IDs from hexdb.%ss WHERE map = %L.', kind, map);
    END IF;
    RETURN NULL;
END
$$;
REVOKE ALL ON FUNCTION hexdb._check_layer_parts FROM PUBLIC;

DO $$
BEGIN
    -- Replacing a trigger would make every writer of the table wait.
    IF NOT EXISTS (SELECT FROM pg_trigger
                   WHERE tgrelid = 'hexdb.layer_values'::regclass AND tgname = 'parts_on_insert') THEN
        CREATE TRIGGER parts_on_insert AFTER INSERT ON hexdb.layer_values
        REFERENCING NEW TABLE AS new_rows
        FOR EACH STATEMENT EXECUTE FUNCTION hexdb._check_layer_parts();
        CREATE TRIGGER parts_on_update AFTER UPDATE ON hexdb.layer_values
        REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows
        FOR EACH STATEMENT EXECUTE FUNCTION hexdb._check_layer_parts();
    END IF;
END
$$;


-- One layer, or all if none is named.
CREATE OR REPLACE FUNCTION hexdb._describe_layers(map text, layer text)
RETURNS TABLE (name text, kind text, classes text[], times timestamptz[],
               sources jsonb, options jsonb, updated_at timestamptz, value_unit text)
LANGUAGE sql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
    SELECT l.name, l.kind, l.classes, hexdb._slices(l), l.sources, l.options, l.updated_at,
           l.value_unit
    FROM hexdb.layers l WHERE l.map = $1 AND l.name = coalesce($2, l.name)
    ORDER BY l.name COLLATE "C"
$$;


CREATE OR REPLACE FUNCTION hexdb._check_layer(name text, kind text) RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    exported CONSTANT text[] := '{lon, lat, center_x, center_y, fid, geometry, wkt, bbox}';
BEGIN
    PERFORM hexdb._check_name('layer', name);
    IF kind IS NULL OR kind NOT IN ('cell', 'edge', 'corner') THEN
        RAISE EXCEPTION 'A layer cannot be of the kind %.', quote_nullable(kind)
        USING ERRCODE = 'invalid_parameter_value', HINT = 'Choose cell, edge or corner.';
    END IF;
    IF name = ANY (exported) OR EXISTS (
        SELECT FROM pg_attribute a
        WHERE a.attrelid = format('hexdb.%I', kind || 's')::regclass AND a.attname = name
    ) THEN
        RAISE EXCEPTION 'A layer cannot be named %: %s have a column of that name.',
            quote_literal(name), kind
        USING ERRCODE = 'invalid_parameter_value',
            HINT = format('Choose another name, such as %L.', 'my_' || name);
    END IF;
END
$$;


CREATE OR REPLACE FUNCTION hexdb.create_layer(
    map text, name text, kind text DEFAULT 'cell', value_unit text DEFAULT NULL)
RETURNS void LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM hexdb._lock_map(map);
    PERFORM hexdb._map(map), hexdb._check_layer(name, kind);
    INSERT INTO hexdb.layers (map, name, kind, value_unit) VALUES (map, name, kind, value_unit)
    ON CONFLICT DO NOTHING;
    IF NOT FOUND THEN
        RAISE EXCEPTION 'The map % already has a layer %.', quote_literal(map), quote_literal(name)
        USING ERRCODE = 'duplicate_object',
            HINT = 'Choose another name, or drop that layer with hexdb.drop_layer.';
    END IF;
    PERFORM hexdb._create_views(map);
END
$$;
COMMENT ON FUNCTION hexdb.create_layer(text, text, text, text) IS
'Add an empty layer of cells, edges or corners to a map, to be filled by INSERT into layer_values or, on a packed map, by hexdb ingest.';


CREATE OR REPLACE FUNCTION hexdb._check_layer_unused(map text, layer text) RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    users CONSTANT text := concat_ws(', ',
        (SELECT string_agg('profile ' || p.name, ', ' ORDER BY p.name) FROM hexdb.profiles p
         WHERE p.map = _check_layer_unused.map AND 'layers.' || layer = ANY (p.inputs)),
        hexdb._view_users(hexdb._view(map, (hexdb._layer(map, layer)).kind), layer));
BEGIN
    IF users <> '' THEN
        RAISE EXCEPTION 'The layer % is in use by: %.', quote_literal(layer), users
        USING ERRCODE = 'dependent_objects_still_exist', HINT = 'Drop or change those first.';
    END IF;
END
$$;


CREATE OR REPLACE FUNCTION hexdb.drop_layer(map text, name text) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM hexdb._lock_map(map);
    PERFORM hexdb._check_layer_unused(map, name);
    DELETE FROM hexdb.layers l WHERE l.map = drop_layer.map AND l.name = drop_layer.name;
    PERFORM hexdb._create_views(map);
END
$$;
COMMENT ON FUNCTION hexdb.drop_layer(text, text) IS
'Remove a layer, with all its slices. Refused while a profile or a view reads it.';


-- Delete one slice's values, and its entry in the catalog.
CREATE OR REPLACE FUNCTION hexdb._clear_slice(map text, layer text, slice timestamptz) RETURNS void
LANGUAGE sql SET search_path FROM CURRENT AS $$
    UPDATE hexdb.layers l SET (sources, latest_time) = (
        SELECT coalesce(jsonb_agg(source), '[]'), max((source ->> 'time')::timestamptz)
        FROM jsonb_array_elements(l.sources) source
        WHERE (source ->> 'time')::timestamptz IS DISTINCT FROM $3)
    WHERE l.map = $1 AND l.name = $2;
    SELECT hexdb._delete_slice($1, $2, $3);
$$;
