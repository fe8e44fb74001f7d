-- Noticing when what a profile reads has changed, so that no search answers from old costs.
--
-- Statement triggers add a row to stale_profiles, with the blocks whose costs may differ, in the
-- writer's own transaction: whoever sees the change sees the row. A refresh deletes only the rows
-- that it can see, and so needs no lock on the tables. The triggers run as the owner, so a writer
-- needs no right to that table.

-- The profiles that read any of some inputs. No other is made until this transaction ends.
CREATE OR REPLACE FUNCTION hexdb._readers(map text, inputs text[]) RETURNS text[]
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
BEGIN
    PERFORM hexdb._lock_map(map, 'edit');
    RETURN ARRAY(SELECT p.name FROM hexdb.profiles p JOIN hexdb.maps m ON m.name = p.map
                 WHERE p.map = map AND p.inputs && inputs);
END $$;

-- Only in those slices of their costs that come from the layers at these times.
CREATE OR REPLACE FUNCTION hexdb._mark_stale(
    map text, profiles text[], blocks int8multirange DEFAULT '{(,)}', layer_times jsonb DEFAULT '{}'
) RETURNS void
LANGUAGE sql AS $$
    INSERT INTO hexdb.stale_profiles AS s (map, profile, blocks, layer_times)
    SELECT $1, pg_catalog.unnest($2), $3, $4
    ON CONFLICT ON CONSTRAINT stale_profiles_pkey DO UPDATE SET blocks = s.blocks + $3
    WHERE NOT s.blocks @> $3
$$;

-- The blocks with a step that names any of some parts, which are all of one block.
CREATE OR REPLACE FUNCTION hexdb._blocks_around(map text, parts bigint[]) RETURNS int8multirange
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    owners CONSTANT bigint[] := ARRAY(SELECT DISTINCT part & ~7 FROM unnest(parts) part);
    own record;
BEGIN
    SELECT s.build, s.size, hexdb._unpacked(s.ids) AS ids INTO own FROM hexdb.graph_blocks s
    WHERE s.build = (SELECT m.build FROM hexdb.maps m WHERE m.name = map)
      AND s.block = hexdb._block_of(parts[1]);
    IF (own.size = hexdb._block_cells() OR owners <@ own.ids[:own.size]) IS NOT TRUE THEN
        RETURN '{(,)}';  -- an edge has its ID from a cell beyond the map
    END IF;
    RETURN (
        SELECT range_agg(int8range(near.block, near.block + 1))
        FROM (SELECT DISTINCT hexdb._block_of(id) AS block
              FROM unnest(own.ids[own.size:]) id) near
        WHERE cardinality(owners) > 16  -- so many reach most of them, and are slow to compare
           OR (SELECT s.ids && owners FROM hexdb.graph_blocks s
               WHERE (s.build, s.block) = (own.build, near.block)));
END $$;

-- A query for the blocks around the parts that another query gives, on the map $1.
CREATE OR REPLACE FUNCTION hexdb._blocks_around_sql(parts_sql text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT pg_catalog.format(
        'SELECT range_agg(hexdb._blocks_around($1, parts)) FROM ('
        'SELECT array_agg(part) AS parts FROM (%s) p (part) GROUP BY hexdb._block_of(part)) b', $1)
$$;

-- Its arguments are 'cells' or 'edges' and, on a partition, the map's name.
CREATE OR REPLACE FUNCTION hexdb._parts_changed() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    relation CONSTANT text := TG_ARGV[0];
    map text;
    changed text[];
    readers text[];
    blocks int8multirange;
BEGIN
    FOR map, changed IN EXECUTE CASE TG_OP
        WHEN 'INSERT' THEN 'SELECT DISTINCT map, $1 FROM new_rows ORDER BY 1'
        WHEN 'DELETE' THEN 'SELECT DISTINCT map, $1 FROM old_rows ORDER BY 1'
        WHEN 'TRUNCATE' THEN 'SELECT name, $1 FROM hexdb.maps WHERE name = coalesce($2, name) ORDER BY 1'
        ELSE format($query$
            SELECT map, array_remove(ARRAY[%s], NULL)
            FROM old_rows o FULL JOIN new_rows n USING (map, id) GROUP BY 1 ORDER BY 1
        $query$, (
            -- By their bytes, since not every type that a user may add has an equality.
            SELECT string_agg(format(
                'CASE WHEN bool_or(record_image_ne(ROW(o.%1$I), ROW(n.%1$I))) THEN %2$L END',
                a.attname, relation || '.' || a.attname), ', ')
            FROM pg_attribute a
            WHERE a.attrelid = TG_RELID AND a.attnum > 0 AND NOT a.attisdropped))
        END USING ARRAY[relation || '.id'], TG_ARGV[1]
    LOOP
        readers := hexdb._readers(map, changed);
        CONTINUE WHEN readers = '{}';
        IF relation || '.id' = ANY (changed) THEN
            PERFORM hexdb._mark_stale(map, readers);
        ELSE
            EXECUTE hexdb._blocks_around_sql('SELECT id FROM new_rows WHERE map = $1')
            INTO blocks USING map;
            PERFORM hexdb._mark_stale(map, readers, blocks);
        END IF;
    END LOOP;
    RETURN NULL;
END $$;

-- Whether a layer has a later slice, which is then kept until this transaction ends.
CREATE OR REPLACE FUNCTION hexdb._is_superseded(map text, layer text, slice timestamptz)
RETURNS boolean
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
BEGIN
    PERFORM FROM hexdb.layers l
    WHERE (l.map, l.name) = (map, layer) AND l.latest_time > coalesce(slice, '-infinity')
    FOR SHARE SKIP LOCKED;
    IF NOT FOUND THEN
        PERFORM FROM hexdb.layer_values v
        WHERE (v.map, v.layer) = (map, layer) AND v.time > coalesce(slice, '-infinity')
        ORDER BY v.time LIMIT 1 FOR KEY SHARE SKIP LOCKED;
    END IF;
    RETURN FOUND;
END $$;

-- The profiles whose costs come from a slice of a layer, or will at their next refresh.
CREATE OR REPLACE FUNCTION hexdb._slice_readers(map text, layer text, slice timestamptz)
RETURNS text[]
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    readers CONSTANT text[] := hexdb._readers(map, ARRAY['layers.' || layer]);
BEGIN
    IF readers = '{}' OR NOT hexdb._is_superseded(map, layer, slice) THEN
        RETURN readers;
    END IF;
    -- Costs that still come from this slice could be kept, if the later one goes again.
    RETURN ARRAY(
        SELECT p.name FROM hexdb.profiles p
        WHERE p.map = map AND p.name = ANY (readers) AND (p.timed
            OR hexdb._layer_times(p, '-infinity')
                @> jsonb_build_object(layer, slice AT TIME ZONE 'UTC')));
END $$;

CREATE OR REPLACE FUNCTION hexdb._slice_changed(
    map text, layer text, slice timestamptz, blocks int8multirange
) RETURNS void
LANGUAGE sql AS $$
    SELECT hexdb._mark_stale(map, hexdb._slice_readers(map, layer, slice), blocks,
                             pg_catalog.jsonb_build_object(layer, slice AT TIME ZONE 'UTC'))
$$;

CREATE OR REPLACE FUNCTION hexdb._layer_values_changed() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT SET jit = off AS $$
#variable_conflict use_variable
DECLARE
    touched CONSTANT text := CASE TG_OP
        WHEN 'INSERT' THEN 'new_rows'
        WHEN 'DELETE' THEN 'old_rows'
        ELSE '(TABLE old_rows UNION ALL TABLE new_rows) touched' END;
    is_packed CONSTANT boolean := TG_TABLE_NAME = 'layer_blocks';
    time_sql CONSTANT text := CASE WHEN is_packed THEN 'nullif(slice, ''-infinity'')' ELSE 'time' END;
    map text;
    layer text;
    slice timestamptz;
    blocks int8multirange;
BEGIN
    IF TG_OP = 'TRUNCATE' THEN
        PERFORM hexdb._mark_stale(l.map, hexdb._readers(l.map, ARRAY['layers.' || l.name]))
        FROM hexdb.layers l ORDER BY l.map;
        RETURN NULL;
    END IF;
    FOR map, layer, slice IN
        EXECUTE format('SELECT DISTINCT map, layer, %s FROM %s ORDER BY 1', time_sql, touched)
    LOOP
        CONTINUE WHEN hexdb._slice_readers(map, layer, slice) = '{}';
        EXECUTE hexdb._blocks_around_sql(format(
            'SELECT part FROM %s %s WHERE (map, layer, %s) IS NOT DISTINCT FROM ($1, $2, $3)', touched,
            CASE WHEN is_packed THEN ', hexdb._block_values((SELECT l.kind FROM hexdb.layers l '
                'WHERE (l.map, l.name) = ($1, $2)), block, numbers)' END,
            time_sql))
        INTO blocks USING map, layer, slice;
        PERFORM hexdb._slice_changed(map, layer, slice, blocks);
    END LOOP;
    RETURN NULL;
END $$;

-- No block is named: a refresh sees for itself which slices there are.
CREATE OR REPLACE FUNCTION hexdb._slices_changed() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    readers CONSTANT text[] := hexdb._readers(OLD.map, ARRAY['layers.' || OLD.name]);
BEGIN
    PERFORM hexdb._mark_stale(OLD.map, array_agg(p.name), '{}') FROM hexdb.profiles p
    WHERE p.map = OLD.map AND p.name = ANY (readers)
      AND (p.timed OR OLD.latest_time IS DISTINCT FROM NEW.latest_time);
    RETURN NULL;
END $$;

REVOKE ALL ON FUNCTION
    hexdb._parts_changed, hexdb._layer_values_changed, hexdb._slices_changed FROM PUBLIC;

-- A statement fires only the triggers of the table that it names, so each partition needs its own.
CREATE OR REPLACE FUNCTION hexdb._watch(relation regclass, call text) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    event text;
    transitions text;
BEGIN
    FOR event, transitions IN VALUES
        ('insert', 'REFERENCING NEW TABLE AS new_rows'),
        ('update', 'REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows'),
        ('delete', 'REFERENCING OLD TABLE AS old_rows'),
        ('truncate', '')
    LOOP
        CONTINUE WHEN EXISTS (
            SELECT FROM pg_trigger t
            WHERE t.tgrelid = relation AND t.tgname = 'stale_on_' || event);
        EXECUTE format('CREATE TRIGGER %I AFTER %s ON %s %s FOR EACH STATEMENT EXECUTE FUNCTION %s',
                       'stale_on_' || event, event, relation, transitions, call);
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION hexdb._watch_parts(stored hexdb.maps) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM hexdb._watch(hexdb._partition(parts, stored.partition),
                         format('hexdb._parts_changed(%s, %L)', parts, stored.name))
    FROM unnest('{cells,edges}'::text[]) parts WHERE stored.storage = 'tables';
END $$;

DO $$
BEGIN
    PERFORM hexdb._watch('hexdb.cells', 'hexdb._parts_changed(cells)'),
            hexdb._watch('hexdb.edges', 'hexdb._parts_changed(edges)'),
            hexdb._watch('hexdb.layer_values', 'hexdb._layer_values_changed()'),
            hexdb._watch('hexdb.layer_blocks', 'hexdb._layer_values_changed()');
END $$;

CREATE OR REPLACE TRIGGER stale_on_new_slice AFTER UPDATE ON hexdb.layers
FOR EACH ROW WHEN ((OLD.latest_time, OLD.sources) IS DISTINCT FROM (NEW.latest_time, NEW.sources))
EXECUTE FUNCTION hexdb._slices_changed();
