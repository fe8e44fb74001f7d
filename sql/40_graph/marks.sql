-- What a mark may be. summed_marks.sql adds marks up, and marked_costs.sql shows them to a search.

COMMENT ON TABLE hexdb.marks IS
'Your own edits to a map. An INSERT, UPDATE or DELETE here counts in the very next query.';
COMMENT ON COLUMN hexdb.marks.id IS
'Of a wall and a door on one edge, that with the higher ID wins.';
COMMENT ON COLUMN hexdb.marks.map IS 'The name of the map.';
COMMENT ON COLUMN hexdb.marks.part IS 'The ID of a cell, edge or corner that the map holds.';
COMMENT ON COLUMN hexdb.marks.kind IS
'Routing reads wall, door and one_way on edges, and blocked and factor on cells. '
'Any other kind is your own.';
COMMENT ON COLUMN hexdb.marks.value IS
'For one_way, 1 (only from cell_a) or -1 (only from cell_b). '
'For factor, what multiplies the cost of entering the cell.';
COMMENT ON COLUMN hexdb.marks.profile IS 'The profile that it applies to. NULL for all.';
COMMENT ON COLUMN hexdb.marks.scenario IS
'It counts only in searches that name this scenario. NULL for always.';
COMMENT ON COLUMN hexdb.marks.label IS 'Any text of yours.';

CREATE OR REPLACE FUNCTION hexdb._routing_kinds() RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT '{wall,door,one_way,blocked,factor}'::text[]
$$;

-- Above every ID. What a query avoids has it, and so overrules every mark and road.
CREATE OR REPLACE FUNCTION hexdb._last_id() RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT 9223372036854775807 $$;

-- Within these limits, no cost overflows or underflows.
CREATE OR REPLACE FUNCTION hexdb._is_fair_factor(factor float8) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT factor = 0 OR factor BETWEEN 1e-100 AND 1e100 $$;

CREATE OR REPLACE FUNCTION hexdb._check_mark() RETURNS trigger
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    meant text := translate(lower(btrim(NEW.kind)), '- ', '__');
    problem text;
    remedy text;
BEGIN
    meant := CASE meant WHEN 'oneway' THEN 'one_way' WHEN 'block' THEN 'blocked'
                        WHEN 'walls' THEN 'wall' WHEN 'doors' THEN 'door' ELSE meant END;
    IF meant <> NEW.kind AND meant = ANY (hexdb._routing_kinds()) THEN
        problem := format('Routing would ignore a mark of kind %L.', NEW.kind);
        remedy := format('Spell it %L.', meant);
    ELSIF NEW.scenario = '' THEN
        problem := 'The name of a scenario cannot be empty.';
        remedy := 'Give NULL for a mark that always counts.';
    ELSIF NEW.kind IN ('wall', 'door', 'one_way') AND NEW.part & 7 NOT BETWEEN 1 AND 3 THEN
        problem := format('A %L mark goes on an edge, and %s is not one.', NEW.kind, NEW.part);
        remedy := 'Find edges with hexdb.edge_at, or mark a cell as ''blocked''.';
    ELSIF NEW.kind IN ('blocked', 'factor') AND NEW.part & 7 <> 0 THEN
        problem := format('A %L mark goes on a cell, and %s is not one.', NEW.kind, NEW.part);
        remedy := 'Find cells with hexdb.cell_at or hexdb.cover, or mark an edge as a ''wall''.';
    ELSIF NEW.kind = 'one_way' AND (NEW.value IN (1, -1)) IS NOT TRUE THEN
        problem := format('A ''one_way'' mark cannot have the value %s.',
                          coalesce(NEW.value::text, 'NULL'));
        remedy := 'Give 1 to allow only the step from cell_a, or -1 for only that from cell_b.';
    ELSIF NEW.kind = 'factor' AND (NEW.value >= 0 AND NEW.value < 'Infinity') IS NOT TRUE THEN
        problem := format('A ''factor'' mark cannot have the value %s.',
                          coalesce(NEW.value::text, 'NULL'));
        remedy := 'Give a finite number, 0 or more. To close a cell, mark it as ''blocked''.';
    ELSIF NEW.kind = 'factor' AND NOT hexdb._is_fair_factor(NEW.value) THEN
        problem := format('A ''factor'' mark cannot have the value %s.', NEW.value);
        remedy := 'Give 0, or 1e-100 to 1e100. To close a cell, mark it as ''blocked''.';
    ELSE
        RETURN NEW;
    END IF;
    RAISE USING MESSAGE = problem, HINT = remedy, ERRCODE = 'invalid_parameter_value';
END $$;

CREATE OR REPLACE TRIGGER check_mark BEFORE INSERT OR UPDATE ON hexdb.marks
FOR EACH ROW EXECUTE FUNCTION hexdb._check_mark();

-- Foreign keys would refuse these too, but later and with no word of the remedy.
CREATE OR REPLACE FUNCTION hexdb._check_mark_owner() RETURNS trigger
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM hexdb._lock_map(NEW.map, 'mark');
    PERFORM hexdb._profile(NEW.map, coalesce(NEW.profile, 'distance'));
    RETURN NEW;
END $$;

CREATE OR REPLACE TRIGGER check_owner BEFORE INSERT OR UPDATE OF map, profile ON hexdb.marks
FOR EACH ROW EXECUTE FUNCTION hexdb._check_mark_owner();

CREATE OR REPLACE FUNCTION hexdb._check_marked_parts() RETURNS trigger
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    marked record;
    stray bigint;
BEGIN
    FOR marked IN SELECT m.map, array_agg(m.part) AS parts FROM new_rows m GROUP BY m.map LOOP
        stray := hexdb._first_missing(marked.map, marked.parts);
        IF stray IS NOT NULL THEN
            PERFORM hexdb._check_id(hexdb.grid_of(marked.map), stray);
            RAISE 'Part % lies outside map %, so it cannot be marked.',
                stray, quote_literal(marked.map) USING
                ERRCODE = 'invalid_parameter_value',
                HINT = 'hexdb.cell_at and hexdb.edge_at give parts that the map holds.';
        END IF;
    END LOOP;
    RETURN NULL;
END $$;

CREATE OR REPLACE TRIGGER check_inserted_parts AFTER INSERT ON hexdb.marks
REFERENCING NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION hexdb._check_marked_parts();
CREATE OR REPLACE TRIGGER check_updated_parts AFTER UPDATE ON hexdb.marks
REFERENCING NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION hexdb._check_marked_parts();

-- The marks of the graph's own kind of network in a block.
CREATE OR REPLACE FUNCTION hexdb._network_marks(g hexdb._graph, block bigint)
RETURNS SETOF hexdb.marks LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT * FROM hexdb.marks m
    WHERE m.map = g.map AND m.kind = g.network
      AND m.part >= hexdb._block_start(block) AND m.part < hexdb._block_start(block + 1)
      AND (m.profile IS NULL OR m.profile = g.profile)
      AND (m.scenario IS NULL OR m.scenario = ANY (g.scenarios))
$$;
