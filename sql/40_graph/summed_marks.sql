-- What the marks on a part add up to. Triggers keep it, so repeated marks cost a search nothing.
--
-- A part has a row in mark_effects for each scenario and profile that its marks name; '' is all.
--
--   wall, door          the latest such mark
--   closed_sides        the latest that has no line but the part's own sides: a block, or a wall
--                       that was put on the edge by its ID
--   is_closed_from_a/b  by one-way marks
--   factor              the product of the factors; 1 if there are none
--   segments            the lines of the walls, each segment once, with the latest wall that has it
--   cells               for a wall or a block, the cells whose triangles its line may enter
--
-- Only bitmap scans are left on below, since they must use a key. Where a table was last analyzed
-- empty, the planner would else read a whole index for each part.

COMMENT ON TABLE hexdb.mark_effects IS 'Internal: what the marks on each part add up to.';

-- A product that stops at 1e±200, where PostgreSQL would raise an error.
CREATE OR REPLACE FUNCTION hexdb._multiply(a float8, b float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN a = 0 OR b = 0 THEN 0
                WHEN pg_catalog.log(a) + pg_catalog.log(b) > 200 THEN 1e200
                WHEN pg_catalog.log(a) + pg_catalog.log(b) < -200 THEN 1e-200
                ELSE a * b END
$$;

CREATE OR REPLACE AGGREGATE hexdb._product(float8) (
    SFUNC = hexdb._multiply, STYPE = float8, INITCOND = 1, PARALLEL = SAFE
);

-- The cells at the corners of the triangles that hold a cell, or the step across an edge.
CREATE OR REPLACE FUNCTION hexdb._cells_beside(grid hexdb.grid, part bigint) RETURNS bigint[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    ends bigint[];
BEGIN
    IF _kind(part) = 'cell' THEN
        RETURN part || _cell_cells(grid, part);
    END IF;
    ends := _edge_corners(grid, part);
    RETURN ARRAY(
        SELECT DISTINCT unnest(_corner_cells(grid, ends[1]) || _corner_cells(grid, ends[2]))
        ORDER BY 1);
END $$;

-- The rows that mark_effects should hold for some of a map's parts.
CREATE OR REPLACE FUNCTION hexdb._added_up(map text, parts bigint[])
RETURNS SETOF hexdb.mark_effects
LANGUAGE sql STABLE PARALLEL SAFE SET search_path FROM CURRENT
SET enable_seqscan = off SET enable_indexscan = off SET jit = off AS $$
    SELECT map, part, scenario, profile, wall, door, closed_sides, from_a, from_b, factor,
           CASE WHEN coalesce(wall, closed_sides) IS NOT NULL
                THEN _cells_beside((SELECT grid_of(map)), part) END,
           CASE WHEN drawn IS NOT NULL THEN ARRAY(
               SELECT ROW(max(l.mark), s.a, s.b)::_segment
               FROM wall_lines l, unnest(l.segments) s WHERE l.mark = ANY (drawn)
               GROUP BY s.a, s.b ORDER BY s.a, s.b
           ) END
    FROM (SELECT DISTINCT unnest(parts) AS part) asked, LATERAL (
        SELECT coalesce(m.scenario, '') AS scenario, coalesce(m.profile, '') AS profile,
               max(m.id) FILTER (WHERE m.kind = 'wall') AS wall,
               max(m.id) FILTER (WHERE m.kind = 'door') AS door,
               max(m.id) FILTER (WHERE m.kind = 'blocked' OR m.kind = 'wall' AND NOT m.is_drawn)
                   AS closed_sides,
               bool_or(m.kind = 'one_way' AND m.value < 0) AS from_a,
               bool_or(m.kind = 'one_way' AND m.value > 0) AS from_b,
               _product(m.value ORDER BY m.id) FILTER (WHERE m.kind = 'factor') AS factor,
               array_agg(m.id) FILTER (WHERE m.kind = 'wall' AND m.is_drawn) AS drawn
        FROM (SELECT m.*, EXISTS (SELECT FROM wall_lines l WHERE l.mark = m.id OFFSET 0) AS is_drawn
              FROM marks m
              WHERE m.map = $1 AND m.part = asked.part AND m.kind = ANY (_routing_kinds())) m
        GROUP BY 1, 2
    ) effect
$$;

-- Bring the rows of some marks' parts up to date. Editors of one part take turns on its row, which
-- is locked before the marks are read, so that neither misses the other's.
CREATE OR REPLACE FUNCTION hexdb._add_up(map text, changed hexdb.marks[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_seqscan = off SET enable_indexscan = off
SET jit = off SET plan_cache_mode = force_custom_plan AS $$
#variable_conflict use_column
DECLARE
    keys CONSTANT mark_effects[] := ARRAY(
        SELECT ROW(c.map, c.part, coalesce(c.scenario, ''), coalesce(c.profile, ''),
                   NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)::mark_effects
        FROM unnest(changed) c WHERE c.kind = ANY (_routing_kinds())
        GROUP BY c.map, c.part, c.scenario, c.profile ORDER BY c.part, c.scenario, c.profile);
BEGIN
    INSERT INTO mark_effects SELECT * FROM unnest(keys)
    ON CONFLICT (map, part, scenario, profile) DO UPDATE SET wall = NULL WHERE false;

    WITH fresh AS MATERIALIZED (
        SELECT * FROM unnest(keys) k (map, part, scenario, profile, w, d, s, a, b, f, c, l)
        LEFT JOIN _added_up(_add_up.map, ARRAY(SELECT k.part FROM unnest(keys) k))
            USING (map, part, scenario, profile)
    ), emptied AS (
        DELETE FROM mark_effects e USING fresh f
        WHERE (e.map, e.part, e.scenario, e.profile) = (f.map, f.part, f.scenario, f.profile)
          AND f.factor IS NULL
    )
    UPDATE mark_effects e
    SET wall = f.wall, door = f.door, closed_sides = f.closed_sides, factor = f.factor,
        is_closed_from_a = f.is_closed_from_a, is_closed_from_b = f.is_closed_from_b,
        cells = f.cells, segments = f.segments
    FROM fresh f
    WHERE (e.map, e.part, e.scenario, e.profile) = (f.map, f.part, f.scenario, f.profile)
      AND f.factor IS NOT NULL;
END $$;

CREATE OR REPLACE FUNCTION hexdb._check_factors(added hexdb.marks[]) RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT SET enable_seqscan = off SET enable_indexscan = off SET jit = off AS $$
DECLARE
    excess record;
BEGIN
    SELECT e.part, e.factor INTO excess
    FROM unnest(added) m, LATERAL (
        SELECT * FROM mark_effects e
        WHERE (e.map, e.part, e.scenario, e.profile)
            = (m.map, m.part, coalesce(m.scenario, ''), coalesce(m.profile, '')) OFFSET 0) e
    WHERE m.kind = 'factor' AND NOT _is_fair_factor(e.factor) LIMIT 1;
    IF FOUND THEN
        RAISE 'The factors on cell % would multiply to %.', excess.part, excess.factor USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'Their product may be 0, or 1e-100 to 1e100. Remove the earlier ones.';
    END IF;
END $$;

-- It runs as the owner, so that an editor needs rights to the marks alone.
CREATE OR REPLACE FUNCTION hexdb._follow_marks() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT SET jit = off
SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    added marks[];
    removed marks[];
BEGIN
    IF TG_OP = 'TRUNCATE' THEN
        DELETE FROM mark_effects;
        DELETE FROM wall_lines;
        PERFORM _undercut_indexes(NULL);
        RETURN NULL;
    END IF;
    -- Each trigger has only the tables of its own event.
    EXECUTE format(
        'SELECT ARRAY(SELECT ROW(m.*)::marks FROM %s m), ARRAY(SELECT ROW(m.*)::marks FROM %s m)',
        CASE TG_OP WHEN 'INSERT' THEN '(TABLE new_rows LIMIT 0)' ELSE 'old_rows' END,
        CASE TG_OP WHEN 'DELETE' THEN '(TABLE old_rows LIMIT 0)' ELSE 'new_rows' END
    ) INTO removed, added;
    PERFORM _note_undercuts(removed, added);
    IF TG_OP = 'INSERT' THEN
        INSERT INTO wall_lines SELECT m.id, w.segments
        FROM _unflat_walls(nullif(current_setting('hexdb.wall_lines', true), '')::float8[]) w
        JOIN unnest(added) m ON m.part = w.edge AND m.kind = 'wall';
    END IF;
    DELETE FROM wall_lines l WHERE l.mark = ANY (ARRAY(  -- a wall that is moved loses its line too
        SELECT id FROM (SELECT id, map, part FROM unnest(removed)
                        EXCEPT SELECT id, map, part FROM unnest(added)) gone));
    PERFORM _add_up(m.map, array_agg(m))
    FROM unnest(removed || added) m GROUP BY m.map ORDER BY m.map;
    PERFORM _check_factors(added);
    PERFORM _note_doors(p, doors.edges)
    FROM (SELECT m.map, array_agg(m.part) AS edges FROM unnest(added) m WHERE m.kind = 'door'
          GROUP BY m.map) doors
    JOIN profiles p USING (map);
    RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION hexdb._follow_marks FROM PUBLIC;

-- Triggers fire in the order of their names, so these come after the checks.
CREATE OR REPLACE TRIGGER follow_inserts AFTER INSERT ON hexdb.marks
REFERENCING NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION hexdb._follow_marks();
CREATE OR REPLACE TRIGGER follow_updates AFTER UPDATE ON hexdb.marks
REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows
FOR EACH STATEMENT EXECUTE FUNCTION hexdb._follow_marks();
CREATE OR REPLACE TRIGGER follow_deletes AFTER DELETE ON hexdb.marks
REFERENCING OLD TABLE AS old_rows FOR EACH STATEMENT EXECUTE FUNCTION hexdb._follow_marks();
CREATE OR REPLACE TRIGGER follow_truncation AFTER TRUNCATE ON hexdb.marks
FOR EACH STATEMENT EXECUTE FUNCTION hexdb._follow_marks();

-- For `hexdb check`. Only edits made with triggers turned off can part the two tables.
CREATE OR REPLACE FUNCTION hexdb._check_effects(map text) RETURNS SETOF text
LANGUAGE sql STABLE PARALLEL SAFE SET search_path FROM CURRENT SET jit = off AS $$
    SELECT format('Searches see other marks than the table has on %s parts, such as %s. '
                  'Run ''hexdb init''.', count(DISTINCT part), min(part))
    FROM (SELECT * FROM mark_effects e WHERE e.map = $1) kept
    FULL JOIN _added_up($1, ARRAY(SELECT m.part FROM marks m WHERE m.map = $1)) fresh
        USING (map, part, scenario, profile)
    WHERE kept IS DISTINCT FROM fresh
    HAVING count(*) > 0
$$;

-- Marks from before this table, or such edits.
DO $$
DECLARE
    outdated text;
BEGIN
    FOR outdated IN SELECT m.name FROM maps m WHERE EXISTS (SELECT FROM _check_effects(m.name)) LOOP
        DELETE FROM mark_effects e WHERE e.map = outdated;
        INSERT INTO mark_effects
        SELECT * FROM _added_up(outdated, ARRAY(SELECT m.part FROM marks m WHERE m.map = outdated));
        PERFORM _reprice_doors(p) FROM profiles p WHERE p.map = outdated;
        PERFORM _undercut_indexes(outdated);
    END LOOP;
END $$;
