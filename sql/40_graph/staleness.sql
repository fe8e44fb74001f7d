-- Noticing when what a profile reads has changed, so that no search answers from old costs.
--
-- Statement triggers add a row to stale_profiles in the writer's own transaction: whoever sees
-- the change sees the row. A refresh deletes only the rows that it can see, and so needs no lock
-- on the tables. The triggers run as the owner, so a writer needs no right to that table.

CREATE OR REPLACE FUNCTION hexdb._mark_stale(map text, changed text[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
BEGIN
    PERFORM FROM hexdb.profiles p WHERE (p.map, p.name) = (map, 'distance') FOR KEY SHARE;
    INSERT INTO hexdb.stale_profiles (map, profile)
    SELECT p.map, p.name FROM hexdb.profiles p JOIN hexdb.maps m ON m.name = p.map
    WHERE p.map = map AND p.inputs && changed
    ON CONFLICT DO NOTHING;
END $$;

-- A writer cannot mark a profile that it does not see yet. So a new profile waits for the map's
-- writers, by the row that they all lock above, and later ones wait for it. The idle update makes
-- a writer with an older snapshot fail to serialize.
CREATE OR REPLACE FUNCTION hexdb._await_writers(map text) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
BEGIN
    IF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
        RAISE 'A profile created under % could miss changes made since the transaction began.',
            upper(current_setting('transaction_isolation')) USING
            ERRCODE = 'object_not_in_prerequisite_state',
            HINT = 'Create it after BEGIN ISOLATION LEVEL READ COMMITTED.';
    END IF;
    PERFORM FROM hexdb.profiles p WHERE (p.map, p.name) = (map, 'distance') FOR UPDATE;
    UPDATE hexdb.profiles p SET cost = p.cost WHERE (p.map, p.name) = (map, 'distance');
END $$;

-- Its arguments are 'cells' or 'edges' and, on a partition, the map's name.
CREATE OR REPLACE FUNCTION hexdb._parts_changed() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    relation CONSTANT text := TG_ARGV[0];
BEGIN
    IF TG_OP = 'TRUNCATE' THEN
        PERFORM hexdb._mark_stale(m.name, ARRAY[relation || '.id'])
        FROM hexdb.maps m WHERE m.name = coalesce(TG_ARGV[1], m.name);
    ELSIF TG_OP = 'UPDATE' THEN
        EXECUTE format($query$
            SELECT hexdb._mark_stale(map, changed)
            FROM (SELECT map, array_remove(ARRAY[%s], NULL) AS changed
                  FROM old_rows o FULL JOIN new_rows n USING (map, id) GROUP BY map) per_map
            WHERE changed <> '{}'
        $query$, (
            -- By their bytes, since not every type that a user may add has an equality.
            SELECT string_agg(format(
                'CASE WHEN bool_or(record_image_ne(ROW(o.%1$I), ROW(n.%1$I))) THEN %2$L END',
                a.attname, relation || '.' || a.attname), ', ')
            FROM pg_attribute a
            WHERE a.attrelid = TG_RELID AND a.attnum > 0 AND NOT a.attisdropped));
    ELSE
        EXECUTE format('SELECT hexdb._mark_stale(map, $1) FROM (SELECT DISTINCT map FROM %I) m',
                       CASE TG_OP WHEN 'INSERT' THEN 'new_rows' ELSE 'old_rows' END)
        USING ARRAY[relation || '.id'];
    END IF;
    RETURN NULL;
END $$;

CREATE OR REPLACE FUNCTION hexdb._layer_values_changed() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT SET jit = off AS $$
BEGIN
    EXECUTE format($query$
        SELECT hexdb._mark_stale(map, array_agg('layers.' || layer))
        FROM (SELECT DISTINCT map, layer FROM (%s) touched) changed GROUP BY map
    $query$, CASE TG_OP
        WHEN 'INSERT' THEN 'TABLE new_rows'
        WHEN 'DELETE' THEN 'TABLE old_rows'
        WHEN 'UPDATE' THEN 'TABLE old_rows UNION ALL TABLE new_rows'
        ELSE 'SELECT map, name AS layer FROM hexdb.layers' END);
    RETURN NULL;
END $$;

CREATE OR REPLACE FUNCTION hexdb._latest_slice_changed() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM hexdb._mark_stale(OLD.map, ARRAY['layers.' || OLD.name]);
    RETURN NULL;
END $$;

REVOKE ALL ON FUNCTION
    hexdb._parts_changed, hexdb._layer_values_changed, hexdb._latest_slice_changed FROM PUBLIC;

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

DO $$
BEGIN
    PERFORM hexdb._watch('hexdb.cells', 'hexdb._parts_changed(cells)'),
            hexdb._watch('hexdb.edges', 'hexdb._parts_changed(edges)'),
            hexdb._watch('hexdb.layer_values', 'hexdb._layer_values_changed()');
END $$;

CREATE OR REPLACE TRIGGER stale_on_new_slice AFTER UPDATE ON hexdb.layers
FOR EACH ROW WHEN (OLD.latest_time IS DISTINCT FROM NEW.latest_time)
EXECUTE FUNCTION hexdb._latest_slice_changed();
