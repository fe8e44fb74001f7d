-- Making a profile's index, whose format landmarks.sql gives.
--
-- No way leads from one component to another, so one search serves a landmark in each. Each next
-- landmark is the cell that is farthest from those before, there and back.

CREATE OR REPLACE FUNCTION hexdb.index_profile(map text, name text, landmarks integer DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    former integer;
    i profile_indexes;
BEGIN
    PERFORM _check_may_define(map, NULL);
    IF landmarks NOT BETWEEN 1 AND 64 THEN
        RAISE 'An index cannot have % landmarks.', landmarks USING
            ERRCODE = 'invalid_parameter_value', HINT = 'Give 1 to 64.';
    END IF;
    IF _keeps_snapshot() THEN
        RAISE 'An index made under % could miss marks made since the transaction began.',
            upper(current_setting('transaction_isolation')) USING
            ERRCODE = 'object_not_in_prerequisite_state',
            HINT = 'Make it after BEGIN ISOLATION LEVEL READ COMMITTED.';
    END IF;
    PERFORM _check_indexable(map);
    PERFORM _lock_map(map, 'define');
    PERFORM _profile(map, name);
    DELETE FROM profile_indexes p WHERE (p.map, p.profile) = (map, name)
    RETURNING p.landmarks INTO former;
    INSERT INTO profile_indexes (map, profile, landmarks, last_mark)
    VALUES (map, name,
            coalesce(landmarks, former, CASE WHEN (_map(map)).cell_count > 1e6 THEN 16 ELSE 32 END),
            (SELECT coalesce(max(m.id), 0) FROM marks m))
    RETURNING * INTO i;
    PERFORM _fill_index(i);
END $$;

COMMENT ON FUNCTION hexdb.index_profile IS
'Store each cell''s distances to some landmarks, which speed up shortest_path and route, and '
'change no cost. By default there are as many as before, or else 32; on over a million cells, 16. '
'The index is made again with the profile''s costs.';

CREATE OR REPLACE FUNCTION hexdb.drop_profile_index(map text, name text) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
BEGIN
    PERFORM _check_may_define(map, NULL), _lock_map(map, 'define');
    PERFORM _profile(map, name);
    DELETE FROM profile_indexes p WHERE (p.map, p.profile) = (map, name);
    IF NOT FOUND THEN
        RAISE 'Profile % of map % has no index.', quote_literal(name), quote_literal(map) USING
            ERRCODE = 'undefined_object',
            HINT = 'The table hexdb.profile_indexes lists those that have one.';
    END IF;
END $$;

COMMENT ON FUNCTION hexdb.drop_profile_index IS 'Remove a profile''s index. The profile stays.';

CREATE OR REPLACE FUNCTION hexdb._describe_index(map text, name text)
RETURNS TABLE (landmarks integer, is_stale boolean, stale_scenarios text[])
LANGUAGE sql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
    SELECT i.landmarks, NOT EXISTS (SELECT FROM _usable_index(i.map, i.profile, NULL)), ARRAY(
        SELECT DISTINCT u.scenario FROM index_undercuts u
        WHERE u.index = i.id AND u.scenario <> '' ORDER BY 1)
    FROM _profile(map, name) p JOIN profile_indexes i ON (i.map, i.profile) = (p.map, p.name)
$$;

CREATE OR REPLACE FUNCTION hexdb._check_indexable(map text) RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    cells CONSTANT bigint := (_map(map)).cell_count;
BEGIN
    IF cells > 20e6 THEN
        RAISE 'Map % has % cells, and an index is limited to 20 million.',
            quote_literal(map), to_char(cells, 'FM999,999,999,999') USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'Searches work without one. Or index a region, or a coarser map.';
    END IF;
END $$;

-- Whatever computes a profile's costs ends by setting its lowest rate. An index is never needed, so
-- that work does not fail for its sake.
CREATE OR REPLACE FUNCTION hexdb._follow_costs() RETURNS trigger
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    i profile_indexes;
BEGIN
    SELECT * INTO i FROM profile_indexes p WHERE (p.map, p.profile) = (NEW.map, NEW.name);
    IF NOT FOUND THEN
        RETURN NULL;
    END IF;
    -- First, so that a change which commits from here on still counts against the new distances.
    DELETE FROM index_undercuts WHERE ctid = ANY (ARRAY(
        SELECT u.ctid FROM index_undercuts u WHERE u.index = i.id FOR UPDATE SKIP LOCKED));
    DELETE FROM landmark_blocks b WHERE b.index = i.id;
    BEGIN
        PERFORM _check_indexable(i.map);
        PERFORM _fill_index(i);
    EXCEPTION  -- The map has grown, a door's cost fails, or the costs are out of date again.
        WHEN data_exception OR undefined_column OR undefined_function
            OR object_not_in_prerequisite_state
    THEN
        UPDATE profile_indexes p SET quantum = NULL, checksum = NULL WHERE p.id = i.id;
        RAISE WARNING 'Searches will do without the index of profile %: %',
            quote_literal(i.profile), SQLERRM;
    END;
    RETURN NULL;
END $$;

CREATE OR REPLACE TRIGGER follow_costs AFTER UPDATE OF min_rate ON hexdb.profiles
FOR EACH ROW EXECUTE FUNCTION hexdb._follow_costs();

CREATE OR REPLACE FUNCTION hexdb._fill_index(i hexdb.profile_indexes) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET jit = off AS $$
BEGIN
    -- One statement, so that all of it comes from the same marks.
    WITH computed AS MATERIALIZED (
        SELECT * FROM _computed_index(i)
    ), written AS (
        INSERT INTO landmark_blocks
        SELECT i.id, c.block, c.landmark, c.distances FROM computed c ORDER BY c.block, c.landmark
    )
    UPDATE profile_indexes p SET (quantum, is_symmetric) = (
        SELECT coalesce(min(c.quantum), 1), bool_and(c.is_symmetric) IS NOT FALSE FROM computed c)
    WHERE p.id = i.id;
    UPDATE profile_indexes p SET checksum = _index_checksum(i.id) WHERE p.id = i.id;
END $$;

CREATE OR REPLACE FUNCTION hexdb._computed_index(i hexdb.profile_indexes)
RETURNS TABLE (
    block bigint, landmark integer, distances integer[], quantum float8, is_symmetric boolean
)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    -- Every scenario is named, so that the C kernels look at every marked block.
    g _graph := _open_graph(i.map, i.profile, ARRAY(
        SELECT DISTINCT m.scenario FROM marks m WHERE m.map = i.map AND m.scenario IS NOT NULL));
    -- Landmarks are chosen among these, which are sorted.
    stride CONSTANT bigint := (_map(i.map)).cell_count / 10000 + 1;
    candidates bigint[] := '{}';
    components integer[] := '{}';
    nearest bigint[];
    round_trips bigint[];

    blocks bigint[] := '{}';  -- those with an open step
    cells bigint[];
    labels integer[];
    seen bigint := 0;
    sources bigint[];
    sign integer;
BEGIN
    g.last_mark := i.last_mark;
    landmark := 0;
    FOR block, cells, labels IN
        SELECT _block_of(c.cell), array_agg(c.cell ORDER BY c.cell),
               array_agg(hashint8(c.component) ORDER BY c.cell)
        FROM _components_kernel(g.map, g, _block_ids(g)) c GROUP BY 1 ORDER BY 1
    LOOP
        blocks := blocks || block;
        distances := _by_index_in_block(cells, labels, 0);
        RETURN NEXT;
        FOR n IN (stride - seen % stride) % stride + 1 .. cardinality(cells) BY stride LOOP
            candidates := candidates || cells[n];
            components := components || labels[n];
        END LOOP;
        seen := seen + cardinality(cells);
    END LOOP;

    -- Three to start from, since one might be a dead end.
    sources := ARRAY(
        SELECT unnest(percentile_disc('{0.3, 0.5, 0.7}'::float8[]) WITHIN GROUP (ORDER BY c.cell))
        FROM unnest(candidates, components) c (cell, component) GROUP BY c.component);
    quantum := _fitting_quantum(g, sources);
    g.quantum := quantum;
    is_symmetric := _is_symmetric(g, blocks);

    FOR round IN 0 .. i.landmarks LOOP  -- round 0 only finds the first landmarks
        round_trips := array_fill(0, ARRAY[cardinality(candidates)]);
        FOREACH sign IN ARRAY CASE WHEN is_symmetric THEN '{1}' ELSE '{1, -1}' END::integer[] LOOP
            landmark := sign * round;
            FOR block, distances IN
                SELECT b, coalesce(d.distances, _by_index_in_block('{}', '{}', sign * _farthest()))
                FROM unnest(blocks) b
                LEFT JOIN _distances_kernel(g.map, g, sources, sign < 0) d ON d.block = b
            LOOP
                FOR n IN width_bucket(_block_start(block) - 1, candidates) + 1
                      .. width_bucket(_block_start(block + 1) - 1, candidates)
                LOOP
                    round_trips[n] := round_trips[n]
                        + nullif(abs(distances[_index_in_block(candidates[n]) + 1]), _farthest());
                END LOOP;
                CONTINUE WHEN round = 0;
                RETURN NEXT;
            END LOOP;
        END LOOP;
        nearest := ARRAY(SELECT least(t.trip, CASE WHEN round > 1 THEN t.former END)
                         FROM unnest(round_trips, nearest) t (trip, former));
        sources := ARRAY(
            SELECT DISTINCT ON (c.component) c.cell
            FROM unnest(candidates, components, nearest) c (cell, component, trip)
            ORDER BY c.component, c.trip DESC NULLS LAST, c.cell);
    END LOOP;
END $$;

-- As fine as lets 32 times a long way fit an integer. It is a hair under one step over a power of
-- two: where all steps cost the same, rounding them down then loses next to nothing.
CREATE OR REPLACE FUNCTION hexdb._fitting_quantum(g hexdb._graph, sources bigint[]) RETURNS float8
LANGUAGE sql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
    SELECT coalesce(step * (1 - 1e-10) * 2 ^ ceil(ln(long / step) / ln(2) - 26), 1)
    FROM (SELECT min(s.cost) AS step, percentile_disc(0.9) WITHIN GROUP (ORDER BY s.cost) AS long
          FROM _search(g, sources) s WHERE s.cost BETWEEN 1e-100 AND 1e100) ways
$$;

-- If each step has its like in the other direction, their hashes cancel out.
CREATE OR REPLACE FUNCTION hexdb._is_symmetric(g hexdb._graph, blocks bigint[]) RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    block bigint;
    b _block;
    hashes bigint := 0;
BEGIN
    FOREACH block IN ARRAY blocks LOOP
        b := _read_block(g, block);
        SELECT hashes # coalesce(bit_xor(hashint8extended(
            _quanta(s.cost, g.quantum)::bigint, b.ids[s.edge >> 3] + (s.edge & 7))), 0)
        INTO hashes
        FROM (SELECT unnest(b.costs), unnest(b.edges), unnest(b.neighbors)) s (cost, edge, neighbor)
        WHERE s.cost < 'Infinity' AND s.neighbor <> 0;
    END LOOP;
    RETURN hashes = 0;
END $$;

-- The rows of landmark_blocks for some sources, in the blocks that a search from them meets.
CREATE OR REPLACE FUNCTION hexdb._distances_kernel(
    map varchar, graph record, sources bigint[], reverse boolean
) RETURNS TABLE (block bigint, distances integer[])
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    g CONSTANT _graph := graph;
    sign CONSTANT integer := CASE WHEN "reverse" THEN -1 ELSE 1 END;
BEGIN
    RETURN QUERY
    SELECT _block_of(s.cell), _by_index_in_block(
        array_agg(s.cell), array_agg(sign * s.cost::integer), sign * _farthest())
    FROM _search_kernel(map, g, sources, NULL, _farthest(), 2147483647, "reverse") s
    GROUP BY 1;
END $$;

-- A number for each of a block's 256 cells, from those of some.
CREATE OR REPLACE FUNCTION hexdb._by_index_in_block(
    cells bigint[], numbers integer[], others integer
) RETURNS integer[] LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    spread integer[] := array_fill(others, ARRAY[_block_cells()]);
BEGIN
    FOR n IN 1 .. cardinality(cells) LOOP
        spread[_index_in_block(cells[n]) + 1] := numbers[n];
    END LOOP;
    RETURN spread;
END $$;
