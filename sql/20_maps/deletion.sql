-- What goes with a map when it is deleted, and what would lose its meaning under another grid.

-- DELETE, unlike TRUNCATE or DROP, keeps older snapshots whole, honors users' foreign keys and
-- holds up no reader. The loader removes the emptied partitions afterward.
CREATE OR REPLACE FUNCTION hexdb._delete_parts(number integer) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    parts text;
BEGIN
    FOREACH parts IN ARRAY '{corners, edges, cells}'::text[] LOOP
        CONTINUE WHEN hexdb._partition(parts, number) IS NULL;
        EXECUTE format('DELETE FROM %s', hexdb._partition(parts, number));
    END LOOP;
END
$$;


-- For a user's own DELETE. The loader has its turn before it touches the row.
CREATE OR REPLACE FUNCTION hexdb._lock_deleted_map() RETURNS trigger
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM hexdb._lock_map(OLD.name);
    RETURN OLD;
END
$$;

CREATE OR REPLACE TRIGGER take_turn BEFORE DELETE ON hexdb.maps
FOR EACH ROW EXECUTE FUNCTION hexdb._lock_deleted_map();


CREATE OR REPLACE FUNCTION hexdb._follow_deleted_map() RETURNS trigger
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM hexdb._delete_parts(OLD.partition);
    PERFORM hexdb._drop_views(OLD.name);
    RETURN NULL;
END
$$;

CREATE OR REPLACE TRIGGER delete_parts AFTER DELETE ON hexdb.maps
FOR EACH ROW EXECUTE FUNCTION hexdb._follow_deleted_map();


-- The tables of users that have rows with a foreign key into the map.
CREATE OR REPLACE FUNCTION hexdb._referencing_tables(map text) RETURNS SETOF regclass
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    reference record;
    has_rows boolean;
BEGIN
    FOR reference IN
        SELECT k.conrelid::regclass AS source, (
            SELECT string_agg(CASE
                WHEN target.attname IN ('map', 'name') THEN format('%I = $1', own.attname)
                ELSE format('%I IS NOT NULL', own.attname) END, ' AND ')
            FROM unnest(k.conkey, k.confkey) pair (own, target)
            JOIN pg_attribute own ON (own.attrelid, own.attnum) = (k.conrelid, pair.own)
            JOIN pg_attribute target ON (target.attrelid, target.attnum) = (k.confrelid, pair.target)
        ) AS condition
        FROM pg_constraint k
        WHERE k.contype = 'f' AND k.conparentid = 0 AND k.connamespace <> 'hexdb'::regnamespace
          AND k.confrelid = ANY ('{hexdb.maps, hexdb.cells, hexdb.edges, hexdb.corners}'::regclass[])
    LOOP
        BEGIN
            EXECUTE format('SELECT EXISTS (SELECT FROM %s WHERE %s)',
                           reference.source, reference.condition)
            INTO has_rows USING map;
        EXCEPTION WHEN insufficient_privilege THEN
            has_rows := true;  -- What cannot be read is taken to be there.
        END;
        IF has_rows OR row_security_active(reference.source) THEN
            RETURN NEXT reference.source;
        END IF;
    END LOOP;
END
$$;


-- Whatever users have built on a map, in words.
CREATE OR REPLACE FUNCTION hexdb._dependents(map text) RETURNS SETOF text
LANGUAGE sql SET search_path FROM CURRENT AS $$
    SELECT 'layer ' || l.name FROM hexdb.layers l WHERE l.map = $1
    UNION ALL
    SELECT 'profile ' || p.name FROM hexdb.profiles p WHERE p.map = $1 AND NOT p.is_built_in
    UNION ALL
    SELECT count(*) || CASE count(*) WHEN 1 THEN ' mark' ELSE ' marks' END
    FROM hexdb.marks m WHERE m.map = $1 HAVING count(*) > 0
    UNION ALL
    SELECT count(*) || CASE count(*) WHEN 1 THEN ' road' ELSE ' roads' END
    FROM hexdb.roads r WHERE r.map = $1 HAVING count(*) > 0
    UNION ALL
    SELECT DISTINCT 'rows of ' || source FROM hexdb._referencing_tables($1) source
    UNION ALL
    SELECT DISTINCT users
    FROM unnest('{cell, edge, corner}'::text[]) kind, hexdb._view_users(hexdb._view($1, kind)) users
    WHERE users IS NOT NULL
$$;
