-- What a mark may be, and what it does to a search.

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

-- The marks, of any kind, that count for the graph's profile and scenarios.
CREATE OR REPLACE FUNCTION hexdb._marks(g hexdb._graph) RETURNS SETOF hexdb.marks
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT * FROM hexdb.marks m
    WHERE m.map = g.map
      AND (m.profile IS NULL OR m.profile = g.profile)
      AND (m.scenario IS NULL OR m.scenario = ANY (g.scenarios))
$$;

-- Plans are often made while this table is empty, and kept after it has filled. So that a search
-- never reads distant marks, each query below can use one index only, which the collation of `map`
-- picks, and its callers turn sequential scans off.
CREATE OR REPLACE FUNCTION hexdb._marks_of(
    g hexdb._graph, kinds text[], below double precision DEFAULT NULL
) RETURNS SETOF hexdb.marks
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT m.*
    FROM pg_catalog.unnest(kinds) k, pg_catalog.unnest(g.scenarios || ''::text) s, LATERAL (
        SELECT * FROM hexdb.marks m
        WHERE m.map = g.map COLLATE "C" AND m.kind = k AND coalesce(m.scenario, '') = s
          AND (below IS NULL OR m.value < below)
          AND (m.profile IS NULL OR m.profile = g.profile)
        OFFSET 0) m
$$;

CREATE OR REPLACE FUNCTION hexdb._marks_in(g hexdb._graph, block bigint) RETURNS SETOF hexdb.marks
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT * FROM hexdb._marks(g) m
    WHERE m.part >= hexdb._block_start(block) AND m.part < hexdb._block_start(block + 1)
      AND coalesce(m.kind = g.network, m.kind = ANY (hexdb._routing_kinds()))
$$;

-- For the C kernels, which come back to SQL only for the blocks that these touch.
CREATE OR REPLACE FUNCTION hexdb._marked_parts(g hexdb._graph, block bigint) RETURNS bigint[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
BEGIN
    RETURN ARRAY(SELECT m.part FROM hexdb._marks_in(g, block) m);
END $$;

CREATE OR REPLACE AGGREGATE hexdb._product(double precision) (
    SFUNC = float8mul, STYPE = double precision, PARALLEL = SAFE
);

-- Price the doors, and lower the graph's rate by the marks that cheapen a step. The packed costs
-- say nothing of closed steps, where the profile's expression may not even be defined, so it is
-- evaluated here for the doors alone. Each has two door_costs: from cell_a, then from cell_b.
CREATE OR REPLACE FUNCTION hexdb._weigh_marks(g hexdb._graph, p hexdb.profiles)
RETURNS hexdb._graph
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    doors bigint[] := ARRAY(SELECT m.part FROM hexdb._marks_of(g, '{door}') m);
    door_rate double precision;
BEGIN
    IF doors <> '{}' THEN
        EXECUTE format($query$
            SELECT array_agg(edge ORDER BY edge) FILTER (WHERE cell < neighbor),
                   array_agg(cost ORDER BY edge, cell), min(cost / distance_m)
            FROM (SELECT edge, cell, neighbor, distance_m,
                         coalesce(hexdb._checked_cost($3, edge, cell, (%s)::float8),
                                  $2 * distance_m) AS cost
                  FROM (%s) step WHERE edge = ANY ($1)) door
        $query$, p.cost_sql, hexdb._steps_sql(p))
        INTO g.doors, g.door_costs, door_rate USING doors, g.rate, p.name;
    END IF;
    g.rate := least(g.rate, door_rate) * coalesce(
        (SELECT hexdb._product(m.value ORDER BY m.id) FROM hexdb._marks_of(g, '{factor}', 1) m
         GROUP BY m.part ORDER BY 1 LIMIT 1), 1);
    RETURN g;
END $$;

CREATE OR REPLACE FUNCTION hexdb._marked_costs(g hexdb._graph, b hexdb._block)
RETURNS double precision[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    closed CONSTANT double precision := 'Infinity';
    costs double precision[] := b.costs;
    mark record;
    step integer;
    door integer;
    is_from_a boolean;
BEGIN
    -- Walls and doors settle a step's cost, the later overruling; other marks then act on that.
    FOR mark IN
        SELECT m.part, m.kind, m.value, array_position(b.ids, m.part & ~7) AS place
        FROM (SELECT DISTINCT hexdb._block_of(id) AS block FROM unnest(b.ids) id) near,
        LATERAL (SELECT * FROM hexdb._marks_in(g, near.block) OFFSET 0) m
        WHERE m.part & ~7 = ANY (b.ids)
        ORDER BY m.kind NOT IN ('wall', 'door'), m.id
    LOOP
        IF mark.part & 7 <> 0 THEN
            FOREACH step IN ARRAY
                array_positions(b.edges, (8 * mark.place + (mark.part & 7))::smallint)
            LOOP
                is_from_a := b.ids[(step + 5) / 6] < b.ids[b.neighbors[step]];
                IF g.network IS NOT NULL THEN
                    costs[step] := 1;
                ELSIF mark.kind = 'door' THEN
                    door := width_bucket(mark.part, g.doors);
                    CONTINUE WHEN g.doors[door] IS DISTINCT FROM mark.part;
                    costs[step] := g.door_costs[2 * door - is_from_a::integer];
                ELSIF mark.kind = 'wall' OR is_from_a <> (mark.value > 0) THEN
                    costs[step] := closed;
                END IF;
            END LOOP;
        ELSIF g.network IS NULL THEN
            FOREACH step IN ARRAY array_positions(b.neighbors, mark.place::smallint) LOOP
                costs[step] := CASE WHEN mark.kind = 'factor' AND costs[step] < closed
                                    THEN costs[step] * mark.value ELSE closed END;
            END LOOP;
            IF mark.kind = 'blocked' AND mark.place <= b.size THEN
                costs[6 * mark.place - 5 : 6 * mark.place] := array_fill(closed, '{6}');
            END IF;
        END IF;
    END LOOP;
    RETURN costs;
END $$;
