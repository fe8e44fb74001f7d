-- How a search sees marks: laid over each block as it is read.
--
-- Plans are often made while mark_effects is empty, and kept after it has filled. A search must
-- never read distant marks, so the planner is left no choice: sequential scans are off, and each
-- query fits one index only. The index on factors has `map` in the "C" collation, so that only a
-- query that asks for that collation can use it.

-- The effects that count for the graph's profile and scenarios, on a range of parts.
CREATE OR REPLACE FUNCTION hexdb._effects(g hexdb._graph, first bigint, last bigint)
RETURNS SETOF hexdb.mark_effects LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT * FROM (
        SELECT * FROM hexdb.mark_effects e
        WHERE e.map = g.map AND e.part >= first AND e.part <= last OFFSET 0) e
    WHERE e.profile IN ('', g.profile) AND e.scenario = ANY (g.scenarios || ''::text)
$$;

CREATE OR REPLACE FUNCTION hexdb._block_effects(g hexdb._graph, block bigint)
RETURNS SETOF hexdb.mark_effects LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT * FROM hexdb._effects(g, hexdb._block_start(block), hexdb._block_start(block + 1) - 1)
$$;

-- At most what factors multiply any step by, and at most 1. NULL if no mark counts at all.
CREATE OR REPLACE FUNCTION hexdb._lowest_factor(g hexdb._graph) RETURNS float8
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
    RETURN (
        SELECT _product(least(lowest.factor, 1))
        FROM (SELECT DISTINCT unnest(g.scenarios || ''::text) AS name) scenario,
        unnest(ARRAY['', g.profile]) AS profile (name), LATERAL (
            SELECT e.factor FROM mark_effects e
            WHERE e.map = g.map COLLATE "C" AND e.scenario = scenario.name COLLATE "C"
              AND e.profile = profile.name COLLATE "C"
            ORDER BY e.factor LIMIT 1) lowest
        HAVING count(*) > 0);
END $$;

-- Whether a part has a mark of the kind wall, one_way or blocked, even one that is overruled.
CREATE OR REPLACE FUNCTION hexdb._is_marked(g hexdb._graph, part bigint, kind text) RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
BEGIN
    IF NOT g.has_marks THEN
        RETURN false;
    END IF;
    RETURN EXISTS (
        SELECT FROM _effects(g, _is_marked.part, _is_marked.part) e
        WHERE CASE kind WHEN 'wall' THEN e.wall IS NOT NULL
                        WHEN 'blocked' THEN e.closed_sides IS NOT NULL
                        ELSE e.is_closed_from_a OR e.is_closed_from_b END);
END $$;

-- Only the blocks that these touch need their costs worked out. For those, C comes back to SQL.
CREATE OR REPLACE FUNCTION hexdb._marked_parts(g hexdb._graph, blocks bigint[]) RETURNS bigint[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
BEGIN
    IF g.network IS NOT NULL THEN
        RETURN ARRAY(SELECT m.part FROM unnest(blocks) block,
                     LATERAL (SELECT * FROM _network_marks(g, block) OFFSET 0) m);
    END IF;
    RETURN ARRAY(
        SELECT e.part FROM unnest(blocks) block, LATERAL (
            SELECT part FROM _block_effects(g, block)
            UNION ALL SELECT unnest(_avoided_edges(g, block))) e);
END $$;

-- The edges in a block that this one query avoids. They are sorted.
CREATE OR REPLACE FUNCTION hexdb._avoided_edges(g hexdb._graph, block bigint) RETURNS bigint[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT g.avoided_edges[pg_catalog.width_bucket(hexdb._block_start(block), g.avoided_edges) + 1
                         : pg_catalog.width_bucket(hexdb._block_start(block + 1), g.avoided_edges)]
$$;

-- The blocks that some cells lie in.
CREATE OR REPLACE FUNCTION hexdb._blocks_of(ids bigint[]) RETURNS SETOF bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE ROWS 9 AS $$
    SELECT DISTINCT hexdb._block_of(id) FROM pg_catalog.unnest(ids) id
$$;

-- A block's steps across an edge: none, one or both.
CREATE OR REPLACE FUNCTION hexdb._steps_across(ids bigint[], edges smallint[], edge bigint)
RETURNS integer[] LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT pg_catalog.array_positions(
        edges, (8 * pg_catalog.array_position(ids, edge & ~7) + (edge & 7))::smallint)
$$;

CREATE OR REPLACE FUNCTION hexdb._network_costs(g hexdb._graph, b hexdb._block) RETURNS float8[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    costs float8[] := b.costs;
    step integer;
BEGIN
    FOR step IN
        SELECT unnest(_steps_across(b.ids, b.edges, m.part))
        FROM _blocks_of(b.ids) block, LATERAL (SELECT * FROM _network_marks(g, block) OFFSET 0) m
        WHERE _kind(m.part) = 'edge'
    LOOP
        costs[step] := 1;
    END LOOP;
    RETURN costs;
END $$;

-- A step that only a wall closes costs g.wall_cost: infinity on the lattice; NaN over the ground,
-- where what is on the near side of the wall's line may still cross; NULL to leave it open.
CREATE OR REPLACE FUNCTION hexdb._marked_costs(g hexdb._graph, b hexdb._block) RETURNS float8[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    closed CONSTANT float8 := 'Infinity';
    costs float8[] := b.costs;
    effect record;
    opening record;
    step integer;
    doors bigint[] := '{}';  -- on steps that the terrain closes
    walled integer[] := '{}';
    barred integer[] := '{}';
    factors float8[];  -- by the row of the cell entered
BEGIN
    FOR effect IN
        SELECT e.part, array_position(b.ids, e.part) AS row_no, _product(e.factor) AS factor,
               max(e.wall) AS wall, max(e.door) AS door, max(e.closed_sides) AS closed_sides,
               bool_or(e.is_closed_from_a) AS from_a, bool_or(e.is_closed_from_b) AS from_b
        FROM _blocks_of(b.ids) block, LATERAL (
            SELECT part, factor, wall, door, closed_sides, is_closed_from_a, is_closed_from_b
            FROM _block_effects(g, block) WHERE g.last_mark IS NULL
            UNION ALL
            SELECT * FROM _indexed_effects(g, block) WHERE g.last_mark IS NOT NULL
            UNION ALL
            SELECT unnest(_avoided_edges(g, block)), 1, _last_id(), NULL, NULL, NULL, NULL
        ) e
        WHERE e.part & ~7 = ANY (b.ids)
        GROUP BY e.part
    LOOP
        IF effect.row_no IS NULL THEN
            FOREACH step IN ARRAY _steps_across(b.ids, b.edges, effect.part) LOOP
                IF effect.door IS NOT NULL AND (effect.wall > effect.door) IS NOT TRUE THEN
                    IF costs[step] = closed THEN
                        doors := doors || effect.part;
                    END IF;
                ELSIF effect.wall IS NOT NULL THEN
                    walled := walled || step;
                END IF;
                IF (CASE WHEN b.ids[(step + 5) / 6] < b.ids[b.neighbors[step]]
                         THEN effect.from_a ELSE effect.from_b END) THEN
                    barred := barred || step;
                END IF;
            END LOOP;
        ELSIF effect.closed_sides IS NULL THEN
            factors[effect.row_no] := effect.factor;
        ELSE
            barred := barred || array_positions(b.neighbors, effect.row_no::smallint) || ARRAY(
                SELECT generate_series(6 * effect.row_no - 5, 6 * effect.row_no)
                WHERE effect.row_no <= b.size);
        END IF;
    END LOOP;

    IF doors <> '{}' THEN
        FOR opening IN SELECT * FROM _door_steps(_profile(g.map, g.profile), g.slice, doors) LOOP
            FOREACH step IN ARRAY _steps_across(b.ids, b.edges, opening.edge) LOOP
                CONTINUE WHEN b.ids[(step + 5) / 6] <> opening.cell;
                costs[step] := coalesce(opening.cost, g.terrain_rate * opening.distance_m);
            END LOOP;
        END LOOP;
    END IF;
    FOR row_no IN coalesce(array_lower(factors, 1), 1) .. coalesce(array_upper(factors, 1), 0) LOOP
        CONTINUE WHEN factors[row_no] IS NULL;
        FOREACH step IN ARRAY array_positions(b.neighbors, row_no::smallint) LOOP
            CONTINUE WHEN costs[step] = closed;
            costs[step] := _multiply(costs[step], factors[row_no]);
        END LOOP;
    END LOOP;
    FOREACH step IN ARRAY walled LOOP
        CONTINUE WHEN costs[step] = closed OR g.wall_cost IS NULL;
        costs[step] := g.wall_cost;
    END LOOP;
    FOREACH step IN ARRAY barred LOOP
        costs[step] := closed;
    END LOOP;
    RETURN costs;
END $$;
