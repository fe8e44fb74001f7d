-- The line and the cost of a journey that has a departure. sql/native/core/timetable.c is the twin.
--
-- Once the front has spread, each cell is given the costs of the time at which it was reached, and
-- lines and contours are drawn on those as on any others. A line that is pulled tight is shorter than
-- the front's way. What that gains is carried forward, stretch by stretch, since a wait may swallow
-- it and a change of pace will scale it.

-- The rate of the step between two cells in a slice or, if they are one, of its cheapest step.
CREATE OR REPLACE FUNCTION hexdb._step_rate(g hexdb._graph, tail bigint, head bigint, number integer)
RETURNS float8
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN (SELECT coalesce(min(s.cost / s.distance_m), 'Infinity')
            FROM _steps_from(_in_slice(g, number), ARRAY[tail]) s WHERE head IN (tail, s.neighbor));
END $$;

-- A block's costs, each from the slice in which its cell was reached or, if it was not, a neighbor.
-- A step is closed if it closed at any time before its far end was reached. `times` go with the
-- block's ids, and are NaN where the front never came.
--
-- A change of pace that is the same everywhere bends no way. So with a `source`, the costs of each
-- slice are given in that cell's rate.
CREATE OR REPLACE FUNCTION hexdb._costs_as_met(
    g hexdb._graph, b hexdb._block, times float8[], source bigint DEFAULT NULL
) RETURNS float8[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    closed CONSTANT float8 := 'Infinity';
    starts CONSTANT float8[] := g.slice_starts;
    met float8[] := array_fill(closed, ARRAY[6 * b.size]);
    wanted record;
    costs float8[];
    pace float8;
    step integer;
BEGIN
    FOR wanted IN
        WITH step AS (
            SELECT n, nullif(times[b.neighbors[n]], 'NaN') AS far_time, coalesce(
                nullif(times[(n + 5) / 6], 'NaN'),
                nullif(min(times[b.neighbors[n]]) OVER (PARTITION BY (n + 5) / 6), 'NaN')) AS time
            FROM generate_series(1, 6 * b.size) n WHERE b.neighbors[n] <> 0
        )
        SELECT slice, array_agg(n) FILTER (WHERE slice = first) AS begun,
               array_agg(n) FILTER (WHERE slice > first) AS going
        FROM step, width_bucket(time, starts) AS first, generate_series(first, greatest(first, CASE
            WHEN b.costs[n] < closed THEN width_bucket(far_time, starts) END)) AS slice
        GROUP BY slice ORDER BY slice
    LOOP
        costs := (_read_block(_in_slice(g, wanted.slice), _block_of(b.ids[1]))).costs;
        pace := coalesce(nullif(nullif(_step_rate(g, source, source, wanted.slice), 0), closed), 1);
        FOREACH step IN ARRAY coalesce(wanted.begun, '{}') LOOP
            met[step] := costs[step] / pace;
        END LOOP;
        FOREACH step IN ARRAY coalesce(wanted.going, '{}') LOOP
            CONTINUE WHEN costs[step] <> closed;
            met[step] := closed;
        END LOOP;
    END LOOP;
    RETURN met;
END $$;

-- The graph whose blocks have those costs, after a search, and the search's blocks priced by it.
CREATE OR REPLACE FUNCTION hexdb._as_met(
    INOUT g hexdb._graph, firsts integer[], INOUT blocks hexdb._ground_block[],
    stops hexdb._waypoints[], best float8[], source bigint
)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT SET enable_nestloop = off AS $$
DECLARE
    ids bigint[];
    costs float8[];
BEGIN
    WITH reached AS MATERIALIZED (
        SELECT n.cell, min(best[firsts[slot] - 1 + n.number]) AS time
        FROM generate_subscripts(firsts, 1) slot,
            unnest((blocks[slot]).ids[:(blocks[slot]).size] || (stops[slot]).cells)
                WITH ORDINALITY AS n (cell, number)
        GROUP BY n.cell
    ), met AS MATERIALIZED (
        SELECT block, _costs_as_met(
            g, _read_block(g, block), array_agg(coalesce(time, 'NaN') ORDER BY place), source)
            AS costs
        FROM (SELECT _block_of((blocks[slot]).ids[1]) AS block, named.*
              FROM generate_subscripts(firsts, 1) slot,
                  unnest((blocks[slot]).ids) WITH ORDINALITY AS named (cell, place)) named
        LEFT JOIN reached USING (cell)
        GROUP BY block
    )
    SELECT array_agg(block), array_agg(met.costs || array_fill(
        'Infinity'::float8, ARRAY[6 * _block_cells() - cardinality(met.costs)]))
    INTO ids, costs FROM met;
    g.met_blocks := ids;
    g.met_costs := ARRAY(SELECT unnest(costs));
    FOR slot IN 1 .. cardinality(firsts) LOOP
        CONTINUE WHEN (blocks[slot]).size IS NULL;
        blocks[slot] := _price_block(g, _block_of((blocks[slot]).ids[1]));
    END LOOP;
END $$;

-- For each of some points, the length of a line up to the point beside it. Both run the same way,
-- between the same ends. It looks only a little ahead, since the line may double back.
CREATE OR REPLACE FUNCTION hexdb._lengths_along(
    g hexdb._graph, points hexdb._vector[], bends hexdb._vector[]
) RETURNS float8[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    reach CONSTANT float8 := 3;  -- in lengths of the stretch to a point
    bends_m float8[] := '{0}';
    lengths_m float8[] := '{0}';
    piece integer := 1;
    most_m float8;
    nearest_m float8;
    foot _vector;
BEGIN
    FOR n IN 2 .. cardinality(bends) LOOP
        bends_m[n] := bends_m[n - 1] + _span_m(g, bends[n - 1], bends[n]);
    END LOOP;
    FOR i IN 2 .. cardinality(points) - 1 LOOP
        most_m := lengths_m[i - 1] + reach * _span_m(g, points[i - 1], points[i]);
        nearest_m := 'Infinity';
        FOR n IN piece .. least(width_bucket(most_m, bends_m), cardinality(bends) - 1) LOOP
            foot := _nearest_point(g.is_plane, points[i], bends[n], bends[n + 1]);
            CONTINUE WHEN _span_m(g, points[i], foot) >= nearest_m;
            nearest_m := _span_m(g, points[i], foot);
            piece := n;
            lengths_m[i] := bends_m[n] + _span_m(g, bends[n], foot);
        END LOOP;
        lengths_m[i] := greatest(lengths_m[i], lengths_m[i - 1]);
    END LOOP;
    RETURN lengths_m || bends_m[cardinality(bends)];
END $$;

-- When a stretch between two nodes ends that begins at `now`, and stands for so much of the line.
-- `times` are the front's at those nodes. Where the ground is even, and the front was not held up, it
-- takes what that length says. Elsewhere it takes the effort that the front made.
CREATE OR REPLACE FUNCTION hexdb._stretch_finish(
    g hexdb._graph, tail hexdb._station, head hexdb._station, times float8[], length_m float8,
    now float8
) RETURNS float8
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    held_up CONSTANT float8 := 1.001;
    starts CONSTANT float8[] := g.slice_starts;
    unchanged CONSTANT float8 := now + times[2] - times[1];
    span_m CONSTANT float8 :=
        _span_m(g, ROW(tail.x, tail.y, tail.z)::_vector, ROW(head.x, head.y, head.z)::_vector);
    first CONSTANT integer := width_bucket(least(now, times[1]), starts);
    last CONSTANT integer := width_bucket(greatest(times[1], times[2]), starts);
    is_even boolean := tail.ceiling >= 0;
    rates float8[];
    effort_m float8;
    finish float8;
BEGIN
    IF is_even IS NULL OR NOT is_even AND (now = times[1] OR first = last) THEN
        RETURN unchanged;
    END IF;
    FOR number IN first .. last LOOP
        rates[number] := _step_rate(g, tail.cell, head.cell, number);
    END LOOP;
    IF 0 = ANY (rates) THEN
        RETURN unchanged;
    END IF;
    is_even := is_even AND 'Infinity' > ALL (rates[width_bucket(times[1], starts):]);
    effort_m := _progress(starts, rates, times[1], times[2]);
    finish := _finish(starts, rates, now,
                      CASE WHEN is_even AND effort_m <= held_up * span_m THEN length_m ELSE effort_m END);
    RETURN CASE WHEN (is_even OR effort_m > 0) AND finish < 'Infinity' THEN finish ELSE unchanged END;
END $$;

-- How long a journey takes along its line. `passed` are its nodes and `times` the front's. Like the
-- bends, they run back from the target. A node has the ceiling of the stretch that leaves it: -1 if that
-- is uneven, and NULL if it is a road or a snap.
CREATE OR REPLACE FUNCTION hexdb._timetable_cost(
    g hexdb._graph, passed hexdb._station[], times float8[], bends float8[]
) RETURNS float8
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    lengths_m float8[];
    now float8 := 0;
BEGIN
    IF cardinality(bends) = 3 THEN
        RETURN now;
    END IF;
    g.met_costs := NULL;  -- which every call would copy
    lengths_m := _lengths_along(g, _points_in(_stations_xyz(passed)), _points_in(bends));
    FOR n IN REVERSE cardinality(passed) .. 2 LOOP
        now := _stretch_finish(g, passed[n], passed[n - 1], ARRAY[times[n], times[n - 1]],
                               lengths_m[n] - lengths_m[n - 1], now);
    END LOOP;
    RETURN now;
END $$;
