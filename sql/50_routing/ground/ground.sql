-- What it costs to cross the ground in any direction. sql/native/core/ground.c is the twin.
--
-- A step's stored cost is a rate times an effort. The effort is its length or, for a walker, the
-- time that Tobler gives it. Any other piece has an effort of its own, and a rate from the steps
-- beside it. A profile that reads one end of a step alone gives each cell a rate, so both
-- directions take the mean of the two: half of a step lies in each cell.
--
-- A backward search is a forward one with each step's two directions swapped. So "out", "in" and
-- "rise" are in the direction of the search.

-- A graph for searches over the ground. Beyond the lattice's fields, it has:
--
--   is_walk         whether efforts come from the heights
--   priced_end      'from' or 'to': whose rate a step has. NULL if that depends on its direction.
--   needs_review    whether a way may come from a neighbor that is settled later: see front.sql
--   coast           'water' or 'land', if the profile keeps to that and the map has coasts
--   avoided_…       what this query may not touch, as walls that overrule everything
--   slices          those that it travels through, if it has a departure: see clock.sql
--   pieces          what joins this query's places to the rest: see places.sql
CREATE OR REPLACE FUNCTION hexdb._open_ground(
    map text, profile text, scenarios text[], avoid geometry, reverse boolean,
    depart_at timestamptz DEFAULT NULL
) RETURNS hexdb._graph
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    g _graph := _open_graph(map, profile, scenarios, depart_at);
    m CONSTANT maps := _map(map);
    p CONSTANT profiles := _profile(map, profile);
    road_rate CONSTANT float8 := _road_rate(g);
    expression text := p.cost_sql;
    walk_rate float8;
BEGIN
    IF 'steps' IN (p.name, p.base) THEN
        RAISE 'Profile % counts steps, and a way over the ground has none.',
            quote_literal(p.name) USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'Use the profile distance, or search the lattice with route or reach.';
    END IF;
    IF "reverse" AND depart_at IS NOT NULL THEN
        RAISE 'A search in reverse takes no depart_at, since it does not know when it arrives.' USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'Leave out depart_at to read the latest slice, or use travel_matrix to the places.';
    END IF;
    g.wall_cost := 'NaN';
    g.is_backward := false;
    g.is_walk := false;
    IF 'walk' IN (p.name, p.base) THEN
        expression := coalesce(p.factor_sql, '');
        walk_rate := (_profile(map, 'walk')).min_rate;
        g.is_walk := walk_rate IS NOT NULL AND (
            m.terrain ->> 'elevation' IS NOT NULL OR NOT _nearly_equal(walk_rate, _walking_s(1, 0)));
    END IF;
    IF g.is_walk THEN  -- the best slope may lie between the lattice's directions
        g.rate := g.rate * _walking_s(1, -0.05) / walk_rate;
    END IF;
    g.priced_end := CASE
        WHEN expression ~ '"(step\.bearing|(from|to)_cell\.id)"' THEN NULL
        WHEN expression !~ '"from_cell\.' THEN 'to'
        WHEN expression !~ '"to_cell\.' THEN 'from'
    END;
    g.needs_review := g.is_walk OR g.priced_end IS NULL OR _is_skewed(m.shape);
    g.coast := _coast_of(p, g.build);
    g.has_roads := road_rate IS NOT NULL;
    g.rate := least(g.rate, road_rate);
    g.piece_blocks := '{}';

    IF NOT ST_IsEmpty(avoid) THEN
        PERFORM _refuse_wrapped_polygons(grid_of(map), avoid);
        g.has_marks := true;
        g.avoided_walls := _walls_along(map, avoid, true)
            || _walls_along(map, _squares_round(grid_of(map), avoid), true);
        g.avoided_edges := ARRAY(SELECT DISTINCT w.edge FROM unnest(g.avoided_walls) w ORDER BY 1);
        g.avoided_area := (
            SELECT ST_Union(_on_map(map, d.geom)) FROM ST_Dump(avoid) d
            WHERE ST_Dimension(d.geom) = 2);
    END IF;
    RETURN CASE WHEN "reverse" THEN _turned(g) ELSE g END;
END $$;

-- The same graph, for a search the other way.
CREATE OR REPLACE FUNCTION hexdb._turned(g hexdb._graph) RETURNS hexdb._graph
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    g.is_backward := NOT g.is_backward;
    g.priced_end := CASE g.priced_end WHEN 'from' THEN 'to' WHEN 'to' THEN 'from' END;
    RETURN g;
END $$;

-- A small square round each of a geometry's points, so that it can be avoided. NULL if it has none.
CREATE OR REPLACE FUNCTION hexdb._squares_round(grid hexdb.grid, geom geometry) RETURNS geometry
LANGUAGE sql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
    SELECT ST_Collect(ST_MakeEnvelope(
        ST_X(point) - half, greatest(ST_Y(point) - half, -pole),
        ST_X(point) + half, least(ST_Y(point) + half, pole), grid.srid))
    FROM _points_of(geom) AS given, _in_grid_point(grid, given) AS point, LATERAL (
        SELECT _spacing_in_units(grid) / 50, CASE WHEN grid.shape <> 'plane' THEN 90 END
    ) s (half, pole)
$$;

CREATE OR REPLACE FUNCTION hexdb._is_avoided(g hexdb._graph, grid hexdb.grid, point hexdb._vector)
RETURNS boolean LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN g.avoided_area IS NOT NULL AND ST_Intersects(g.avoided_area, _to_geometry(grid, point));
END $$;

-- A walker gains height fastest on a slope of 1 in 3.5, and so zigzags on any that is steeper.
CREATE OR REPLACE FUNCTION hexdb._effort(is_walk boolean, length_m float8, rise_m float8)
RETURNS float8 LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF NOT is_walk OR length_m = 0 THEN
        RETURN length_m;
    END IF;
    length_m := greatest(length_m, 3.5 * abs(rise_m));
    RETURN hexdb._walking_s(length_m, rise_m);
END $$;

CREATE OR REPLACE FUNCTION hexdb._block_heights(g hexdb._graph, block bigint) RETURNS float8[]
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN _heights(g.map, _block_cell_ids(g, block));
END $$;

-- A block priced for the ground. For each step it has its length and rise; the rates and costs out
-- and back in; the next step counterclockwise; and the triangle between the two: the length of its
-- third side, and its rate, which is infinite unless all three sides are open both ways, and clear
-- of the shore.
--
-- That rate is what a way saves by cutting across. It is never much above that of the cheapest
-- side, so that a toll is paid in full at any angle, nor above those of the ways in, which stay
-- positive. The corner rate is the cell's own, if each side has the mean rate of its two ends.
CREATE OR REPLACE FUNCTION hexdb._price_block(g hexdb._graph, block bigint)
RETURNS hexdb._ground_block
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET enable_nestloop = off SET jit = off AS $$
DECLARE
    closed CONSTANT float8 := 'Infinity';
    b CONSTANT _block := _read_block(g, block);
    heights CONSTANT float8[] := CASE WHEN g.is_walk THEN _heights(g.map, b.ids) END;
    is_walk CONSTANT boolean := g.is_walk;
    is_backward CONSTANT boolean := g.is_backward;
    is_shared CONSTANT boolean := g.priced_end IS NOT NULL;
    priced _ground_block;
BEGIN
    WITH near AS MATERIALIZED (
        SELECT other = block AS is_own, rows,
               CASE WHEN other = block THEN b ELSE _read_block(g, other) END AS data
        FROM (SELECT _block_of(id) AS other, array_agg(id) AS rows FROM unnest(b.ids) id
            GROUP BY 1) o
    ), height AS (
        SELECT * FROM unnest(b.ids, heights) AS h (id, m)
    ), stored AS MATERIALIZED (
        SELECT CASE WHEN is_own THEN s.step END AS step, s.cell, s.neighbor, s.distance_m,
               (data).costs[s.step] AS cost, _is_hidden((data).shores, s.step) AS is_hidden
        FROM near, _block_steps(g, data, CASE WHEN NOT is_own
            THEN ARRAY(SELECT _row_in(data, id) FROM unnest(rows) id) END) s
    ), rated AS MATERIALIZED (
        SELECT s.*, rise_m, s.cost / CASE WHEN is_walk THEN _walking_s(s.distance_m, rise_m)
                                          ELSE s.distance_m END AS rate
        FROM stored s JOIN height tail ON tail.id = s.cell JOIN height head ON head.id = s.neighbor,
        LATERAL (SELECT coalesce(nullif(head.m - tail.m, 'NaN'), 0) AS rise_m) r
    ), paired AS MATERIALIZED (
        SELECT s.step, s.cell, s.neighbor, s.distance_m, s.rise_m, s.is_hidden,
               (s.rate + back.rate) / 2 AS mean,
               CASE WHEN is_backward THEN back.rate ELSE s.rate END AS out_rate,
               CASE WHEN is_backward THEN s.rate ELSE back.rate END AS in_rate
        FROM rated s JOIN rated back ON (back.cell, back.neighbor) = (s.neighbor, s.cell)
    ), side AS (
        SELECT *, rise_m * CASE WHEN is_backward THEN -1 ELSE 1 END AS rise,
               coalesce(lead(step) OVER ring, first_value(step) OVER ring) AS next
        FROM paired WHERE step IS NOT NULL WINDOW ring AS (PARTITION BY cell ORDER BY step)
    )
    SELECT b.size, b.ids, b.neighbors, b.xyz, b.costs,
           array_agg(coalesce(length, 0)), array_agg(coalesce(rise, 0)),
           array_agg(coalesce(out_rate, closed)), array_agg(coalesce(in_rate, closed)),
           array_agg(coalesce(out_cost, closed)), array_agg(coalesce(in_cost, closed)),
           array_agg(coalesce(next, 0)), array_agg(coalesce(base_length, 0)),
           array_agg(coalesce(triangle_rate, closed)), array_agg(coalesce(corner_rate, closed)),
           b.shores
    INTO priced
    FROM (
        SELECT s.distance_m AS length, s.rise, s.out_rate, s.in_rate, s.next,
               base.distance_m AS base_length,
               CASE WHEN is_shared AND s.mean < closed THEN s.mean ELSE s.out_rate END
                   * CASE WHEN is_walk THEN _effort(true, s.distance_m, s.rise)
                          ELSE s.distance_m END AS out_cost,
               CASE WHEN is_shared AND s.mean < closed THEN s.mean ELSE s.in_rate END
                   * CASE WHEN is_walk THEN _effort(true, s.distance_m, -s.rise)
                          ELSE s.distance_m END AS in_cost,
               CASE WHEN s.mean + t.mean + base.mean < closed
                   AND NOT (s.is_hidden OR t.is_hidden OR base.is_hidden) THEN least(
                   (s.mean + t.mean) / 2, 1.2 * least(s.mean, t.mean, base.mean),
                   1.3 * least(s.in_rate, t.in_rate)) END AS triangle_rate,
               CASE WHEN s.out_rate + t.out_rate > base.out_rate
                    THEN s.out_rate + t.out_rate - base.out_rate END AS corner_rate
        FROM generate_series(1, 6 * b.size) AS n
        LEFT JOIN side s ON s.step = n
        LEFT JOIN side t ON t.step = s.next
        LEFT JOIN paired base ON (base.cell, base.neighbor) = (s.neighbor, t.neighbor)
        ORDER BY n
    ) steps;
    RETURN priced;
END $$;

CREATE OR REPLACE FUNCTION hexdb._span_m(g hexdb._graph, p hexdb._vector, q hexdb._vector)
RETURNS float8 LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    chord CONSTANT float8 := sqrt((p.x - q.x) ^ 2 + (p.y - q.y) ^ 2 + (p.z - q.z) ^ 2);
BEGIN
    RETURN _arc_m(g.is_plane, g.scale_m, chord);
END $$;

-- The least of a cell's six costs or rates. Infinite if all are closed.
CREATE OR REPLACE FUNCTION hexdb._least_of(six float8[]) RETURNS float8
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN least(six[1], six[2], six[3], six[4], six[5], six[6], 'Infinity');
END $$;

-- The functions below take a block by its slot in an array, which spares copying it.

-- The step from a row to a cell, or NULL.
CREATE OR REPLACE FUNCTION hexdb._step_toward(
    blocks hexdb._ground_block[], slot integer, row_no integer, cell bigint
) RETURNS integer
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    FOR step IN 6 * row_no - 5 .. 6 * row_no LOOP
        IF (blocks[slot]).ids[(blocks[slot]).neighbors[step]] = cell THEN
            RETURN step;
        END IF;
    END LOOP;
    RETURN NULL;
END $$;

-- Whether a meter in a cell costs the same in every direction.
CREATE OR REPLACE FUNCTION hexdb._has_own_rate(
    g hexdb._graph, blocks hexdb._ground_block[], slot integer, row_no integer
) RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT NOT g.is_walk AND (g.priced_end IS NOT NULL
        OR (blocks[slot]).out_rates[6 * row_no - 5 : 6 * row_no]
         = (blocks[slot]).in_rates[6 * row_no - 5 : 6 * row_no])
$$;

-- The rate within a cell in some direction, which may be none. Infinite if no step is open.
CREATE OR REPLACE FUNCTION hexdb._cell_rate(
    g hexdb._graph, blocks hexdb._ground_block[], slot integer, row_no integer, way hexdb._vector
) RETURNS float8
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    rates CONSTANT float8[] := CASE g.priced_end
        WHEN 'to' THEN (blocks[slot]).in_rates[6 * row_no - 5 : 6 * row_no]
        ELSE (blocks[slot]).out_rates[6 * row_no - 5 : 6 * row_no] END;
    stride _vector;
    weight float8;
    weights float8 := 0;
    total float8 := 0;
    own float8;
BEGIN
    IF g.priced_end IS NULL AND _has_own_rate(g, blocks, slot, row_no) THEN
        own := _least_of((blocks[slot]).corner_rates[6 * row_no - 5 : 6 * row_no]);
        IF own < 'Infinity' THEN
            RETURN own;
        END IF;
    END IF;
    FOR side IN 1 .. 6 LOOP
        CONTINUE WHEN g.priced_end IS NOT NULL OR rates[side] >= 'Infinity';
        stride := _stride(blocks[slot], 6 * row_no - 6 + side);
        weight := greatest(
            _dot(stride, way) / nullif(sqrt(_dot(stride, stride) * _dot(way, way)), 0) - 0.5, 1e-9);
        weights := weights + weight;
        total := total + weight * rates[side];
    END LOOP;
    RETURN coalesce(total / nullif(weights, 0), _least_of(rates));
END $$;

-- How far a point lies above a cell's center, on the plane that fits its neighbors.
CREATE OR REPLACE FUNCTION hexdb._rise_to(
    blocks hexdb._ground_block[], slot integer, row_no integer, point hexdb._vector
) RETURNS float8
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    stride _vector;
    total float8 := 0;
    squares float8 := 0;
BEGIN
    point := _plus(point, _xyz((blocks[slot]).xyz, row_no), -1);
    FOR step IN 6 * row_no - 5 .. 6 * row_no LOOP
        CONTINUE WHEN (blocks[slot]).neighbors[step] = 0;
        stride := _stride(blocks[slot], step);
        total := total + (blocks[slot]).rises[step] * _dot(stride, point);
        squares := squares + _dot(stride, stride);
    END LOOP;
    RETURN coalesce(2 * total / nullif(squares, 0), 0);
END $$;

-- The cost of a short way that begins in one cell, and ends in it or in a neighbor. It pays each
-- cell's rate, and any toll on the step between them. Where no step is open, the lowest rate serves a
-- place, and a way along the shore, which may pass by the walls round a center.
CREATE OR REPLACE FUNCTION hexdb._link_cost(
    g hexdb._graph, blocks hexdb._ground_block[], slot integer, row_no integer, start hexdb._vector,
    far_slot integer, far_row integer, finish hexdb._vector, serves_place boolean
) RETURNS float8
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    closed CONSTANT float8 := 'Infinity';
    way CONSTANT _vector := _plus(finish, start, -1);
    length_m CONSTANT float8 := _arc_m(g.is_plane, g.scale_m, sqrt(_dot(way, way)));
    rate float8 := _cell_rate(g, blocks, slot, row_no, way);
    far_rate float8;
    rise_m float8 := 0;
    toll float8;
    step integer;
    stride _vector;
    middle _vector;
    share float8 := 0.5;  -- of the way, in the first cell
BEGIN
    IF g.is_walk THEN
        rise_m := _rise_to(blocks, far_slot, far_row, finish)
            - _rise_to(blocks, slot, row_no, start);
    END IF;
    IF far_slot <> slot OR far_row <> row_no THEN
        step := _step_toward(blocks, slot, row_no, (blocks[far_slot]).ids[far_row]);
        IF step IS NULL OR (blocks[slot]).out_rates[step] = closed THEN
            RETURN closed;
        END IF;
        rise_m := rise_m + (blocks[slot]).rises[step];
        far_rate := _cell_rate(g, blocks, far_slot, far_row, way);
        IF rate + far_rate = closed THEN
            rate := least(rate, far_rate);
        ELSE
            toll := nullif((blocks[slot]).outs[step], 'NaN') - (rate + far_rate) / 2
                * _effort(g.is_walk, (blocks[slot]).lengths[step], (blocks[slot]).rises[step]);
            stride := _stride(blocks[slot], step);
            IF _dot(stride, way) > 0 THEN
                middle := _plus(_xyz((blocks[slot]).xyz, row_no), stride, 0.5);
                share := _dot(stride, _plus(middle, start, -1)) / _dot(stride, way);
            END IF;
            rate := far_rate + (rate - far_rate) * least(greatest(share, 0), 1);
        END IF;
    END IF;
    IF rate = closed THEN
        RETURN CASE WHEN serves_place OR _is_coastal((blocks[slot]).shores[row_no])
                AND 'NaN' = ANY ((blocks[slot]).out_rates[6 * row_no - 5 : 6 * row_no])
            THEN g.terrain_rate * length_m ELSE closed END;
    END IF;
    RETURN greatest(rate * _effort(g.is_walk, length_m, rise_m) + greatest(toll, 0),
        g.rate * length_m);
END $$;

-- From a cell's center to the one that a step leads to.
CREATE OR REPLACE FUNCTION hexdb._stride(b hexdb._ground_block, step integer) RETURNS hexdb._vector
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT ROW(b.xyz[3 * b.neighbors[step] - 2] - b.xyz[3 * ((step + 5) / 6) - 2],
               b.xyz[3 * b.neighbors[step] - 1] - b.xyz[3 * ((step + 5) / 6) - 1],
               b.xyz[3 * b.neighbors[step]] - b.xyz[3 * ((step + 5) / 6)])::hexdb._vector
$$;
