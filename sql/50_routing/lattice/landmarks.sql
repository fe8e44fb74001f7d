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
-- integer. So a bound never falls by more than a step costs, and no cell is settled twice. A search
-- raises it by 2 in 10^10, which breaks ties toward the goal; its cost is within that of the least.

CREATE OR REPLACE FUNCTION hexdb._farthest() RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT 2147483647 $$;

-- The graph with a `guide`, if an index can be used: the landmarks that say most about the way
-- between two cells, each with its sign and the goal's distance. There are none if the two cells
-- are in different components.
CREATE OR REPLACE FUNCTION hexdb._steered(g hexdb._graph, from_cell bigint, to_cell bigint)
RETURNS hexdb._graph
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    enough CONSTANT integer := 6;  -- more cost more to read than they save
    i profile_indexes;
    starts integer[];
    goals integer[];
    zero integer;  -- where the labels are in those
    place integer;
    guide _guide;
BEGIN
    SELECT * INTO i FROM _usable_index(g.map, g.profile, g.scenarios);
    IF NOT FOUND THEN
        RETURN g;
    END IF;
    starts := _distances_of(i, from_cell);
    goals := _distances_of(i, to_cell);
    zero := cardinality(goals) - i.landmarks;
    guide := ROW(i.id, i.quantum, '{}', '{}', '{}');
    IF starts[zero] = goals[zero] THEN
        FOREACH place IN ARRAY ARRAY(
            SELECT n FROM (
                SELECT n FROM generate_series(1, cardinality(goals)) n WHERE n <> zero
                ORDER BY CASE WHEN i.is_symmetric THEN abs(goals[n] - starts[n])
                              ELSE goals[n] - starts[n] END DESC
                LIMIT enough) best
            ORDER BY n)
        LOOP
            guide.landmarks := guide.landmarks || (place - zero)::bigint;
            guide.signs := guide.signs
                || CASE WHEN i.is_symmetric AND goals[place] < starts[place] THEN -1 ELSE 1 END;
            guide.goals := guide.goals || goals[place];
        END LOOP;
    END IF;
    g.guide := guide;
    RETURN g;
END $$;

-- A cell's distances, in the order of their numbers. None if its block has no open step.
CREATE OR REPLACE FUNCTION hexdb._distances_of(i hexdb.profile_indexes, cell bigint)
RETURNS integer[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
DECLARE
    place CONSTANT integer := _index_in_block(cell) + 1;
    quanta CONSTANT integer[] := ARRAY(
        SELECT b.distances[place] FROM landmark_blocks b
        WHERE (b.index, b.block) = (i.id, _block_of(cell)) ORDER BY b.landmark);
BEGIN
    IF cardinality(array_remove(quanta, NULL))
        NOT IN (0, 1 + i.landmarks * CASE WHEN i.is_symmetric THEN 1 ELSE 2 END)
    THEN
        PERFORM _refuse_block(i.map, _block_of(cell));
    END IF;
    RETURN quanta;
END $$;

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
