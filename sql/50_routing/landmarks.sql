-- How a profile's index steers A*. sql/native/core/landmarks.c is the twin.
--
-- A way from a landmark to the goal is no longer than one by way of some cell. So what remains from
-- that cell is at least the goal's distance less its own. landmark_blocks holds these distances,
-- 256 to a row in the order of the block's cells, numbered thus:
--
--   0     no distance, but a label of the cell's component
--   n     from landmark n
--   -n    to landmark n, negated, so that the same difference serves. A symmetric index has none:
--         there the difference counts with either sign.
--
-- They are sums of steps that were each rounded down to whole quanta, and stop at the largest
-- integer. So a bound never falls by more than a step costs, and no cell is settled twice.

CREATE OR REPLACE FUNCTION hexdb._farthest() RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT 2147483647 $$;

-- The graph with a `guide`, if an index can be used: the landmarks that say most about the way
-- between two cells, each with its sign and the goal's distance. There are none if the two cells are
-- in different components.
CREATE OR REPLACE FUNCTION hexdb._steered(g hexdb._graph, from_cell bigint, to_cell bigint)
RETURNS hexdb._graph
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    enough CONSTANT integer := 6;  -- more cost more to read than they save
    guide _guide;
    is_symmetric boolean;
BEGIN
    SELECT i.id, i.quantum, i.is_symmetric INTO guide.index, guide.quantum, is_symmetric
    FROM _usable_index(g.map, g.profile, g.scenarios) i;
    IF NOT FOUND THEN
        RETURN g;
    END IF;
    SELECT array_agg(landmark), array_agg(sign), array_agg(goal)
    INTO guide.landmarks, guide.signs, guide.goals
    FROM (SELECT * FROM (
        SELECT landmark, sign, b.quanta AS goal
        FROM _distances_of(guide.index, from_cell) a
        JOIN _distances_of(guide.index, to_cell) b USING (landmark),
        LATERAL (SELECT CASE WHEN is_symmetric AND b.quanta < a.quanta THEN -1 ELSE 1 END) s (sign)
        WHERE landmark <> 0 OR a.quanta <> b.quanta
        ORDER BY landmark = 0 DESC, sign * (b.quanta::bigint - a.quanta) DESC LIMIT enough
    ) best ORDER BY landmark) sorted;
    IF (0 <> ALL (guide.landmarks)) IS NOT TRUE THEN
        guide := ROW(guide.index, guide.quantum, '{}', '{}', '{}');
    END IF;
    g.guide := guide;
    RETURN g;
END $$;

CREATE OR REPLACE FUNCTION hexdb._distances_of(index bigint, cell bigint)
RETURNS TABLE (landmark bigint, quanta integer) LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT b.landmark::bigint, b.distances[hexdb._index_in_block(cell) + 1]
    FROM hexdb.landmark_blocks b WHERE (b.index, b.block) = ($1, hexdb._block_of(cell))
$$;

-- A block's distances for a guide, by landmark and cell.
CREATE OR REPLACE FUNCTION hexdb._read_distances(map text, guide hexdb._guide, block bigint)
RETURNS hexdb._distances
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
DECLARE
    quanta CONSTANT integer[] := ARRAY(
        SELECT b.distances FROM landmark_blocks b
        WHERE (b.index, b.block) = (guide.index, _read_distances.block)
          AND b.landmark = ANY (guide.landmarks) AND cardinality(b.distances) = _block_cells()
        ORDER BY b.landmark);
BEGIN
    IF cardinality(quanta) <> _block_cells() * cardinality(guide.landmarks) THEN
        PERFORM _refuse_block(map, block);
    END IF;
    RETURN ROW(quanta);
END $$;

-- A step's cost in whole quanta. A closed step stays closed.
CREATE OR REPLACE FUNCTION hexdb._quanta(cost float8, quantum float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN cost < quantum THEN 0
                WHEN cost < quantum * hexdb._farthest() THEN pg_catalog.floor(cost / quantum)
                WHEN cost < 'Infinity' THEN hexdb._farthest() ELSE 'Infinity'::float8 END
$$;
