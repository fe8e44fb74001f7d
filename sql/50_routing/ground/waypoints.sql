-- The nodes of a search over the ground that are no centers: those of roads and coasts, the places
-- asked about, and points just outside the ends and corners of walls.
--
-- A waypoint has a negative key, and lies in a cell. It is linked to the centers of that cell and
-- its neighbors, unless a wall or the shore stands between, and by pieces to other waypoints. A
-- block's waypoints are a hexdb._waypoints:
--
--   keys, cells, xyz   for each, in the order of the keys
--   exits, entries     a bit for each center that it leads to, and is reached from: those across
--                      its cell's six sides, then its own
--   tails              for each piece, the subscript of the waypoint that it leaves
--   heads, head_cells  the waypoint that it leads to, which another block may hold, or none
--   roads, rates       its road (0 for a snap, -1 for terrain) and its rate (NaN for the terrain's)

CREATE OR REPLACE FUNCTION hexdb._is_place(key bigint) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT key < 0 AND key > -(1::bigint << 32) $$;

CREATE OR REPLACE FUNCTION hexdb._is_on_coast(key bigint) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT key < -(3::bigint << 61) $$;

CREATE OR REPLACE FUNCTION hexdb._is_on_road(key bigint) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT key < -(1::bigint << 40) AND NOT hexdb._is_on_coast(key)
$$;

-- Where a way round the walls in some cells would turn: a few points a cell, the sharpest first.
-- One counts only where the lattice leads round too. So it shortens ways, but opens none, as it
-- would through the sliver between two walls that were meant to meet.
CREATE OR REPLACE FUNCTION hexdb._turning_points(g hexdb._graph, own bigint[])
RETURNS SETOF hexdb._waypoint
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 5 SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    grid CONSTANT grid := grid_of(g.map);
    margin CONSTANT float8 := 0.02 * _spacing_m(grid) / g.scale_m;
BEGIN
    RETURN QUERY
    WITH segment AS (
        SELECT DISTINCT w.a, w.b FROM _barriers(g, own, true) w
    ), vertex AS (
        -- The sum of the wall's directions from a vertex is 1 long at an end, and 0 on a straight.
        SELECT point, count(*) AS arms, ROW(sum(arm.x), sum(arm.y), sum(arm.z))::_vector AS inward
        FROM segment, LATERAL (VALUES (a, b), (b, a)) way (point, other),
            _unit(_plus(other, point, -1)) AS arm
        GROUP BY point
    ), sharp AS MATERIALIZED (
        SELECT v.*, _part_under(grid, 'cell', outside) AS cell, outside
        FROM vertex v, _point_between(
            g.is_plane, point, _plus(point, inward, -1),
            margin / sqrt(greatest(_dot(inward, inward), 0.25))
        ) AS outside
        WHERE _dot(inward, inward) > 0.25
    ), chosen AS MATERIALIZED (
        SELECT *, _part_under(grid, 'corner', point) AS corner FROM (
            SELECT *, row_number() OVER (
                PARTITION BY cell ORDER BY arms, _dot(inward, inward) DESC, point) AS rank
            FROM sharp WHERE cell = ANY (own)) ranked
        WHERE rank <= 4
    ), open AS MATERIALIZED (
        SELECT s.edge
        FROM _steps_from(g, ARRAY(SELECT unnest(_corner_cells(grid, corner)) FROM chosen)) s
        WHERE s.cost IS NOT NULL
    )
    SELECT -(1::bigint << 32) - row_number() OVER (ORDER BY point), cell, outside, true, true
    FROM chosen, _corner_edges(grid, corner) AS edges
    WHERE (SELECT count(*) FROM open WHERE edge = ANY (edges)) >= CASE arms WHEN 1 THEN 4 ELSE 2 END;
END $$;

-- For those of a block's waypoints that have any, the centers that a wall or a block hides. Where
-- `exits` has bits for a waypoint, only those centers are tried.
CREATE OR REPLACE FUNCTION hexdb._walled_centers(
    g hexdb._graph, block bigint, waypoints hexdb._waypoint[], exits integer[] DEFAULT NULL
) RETURNS TABLE (key bigint, bits integer)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    data _block;
BEGIN
    IF NOT g.has_marks THEN
        RETURN;
    END IF;
    data := _read_block(_bare_graph(g.map), block);
    RETURN QUERY
    SELECT keys[w.way], bit_or(1 << sides[w.way])
    FROM (
        SELECT array_agg(p.key) AS keys, array_agg(side) AS sides, array_agg(p.cell) AS cells,
               array_agg(p.point) AS starts, array_agg(_xyz(data.xyz, far.row_no)) AS ends
        FROM unnest(waypoints) WITH ORDINALITY p, array_position(data.ids, p.cell) AS own,
        generate_series(0, 6) AS side,
        LATERAL (SELECT CASE side WHEN 6 THEN own
                                  ELSE data.neighbors[6 * own - 5 + side] END) AS far (row_no)
        WHERE (p.may_leave OR p.may_enter) AND far.row_no <> 0
          AND (exits[p.ordinality] & (1 << side) <> 0) IS NOT FALSE
    ) ways, _barriers_met(g, cells, starts, ends) w
    WHERE w.is_crossed GROUP BY 1;
END $$;

-- All its fields are NULL if the block has none. A caller may know that no mark touches the block.
CREATE OR REPLACE FUNCTION hexdb._block_waypoints(
    g hexdb._graph, block bigint, may_be_marked boolean DEFAULT true
) RETURNS hexdb._waypoints
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT SET jit = off
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
DECLARE
    pieces _piece[] := '{}';
    turns _waypoint[] := '{}';
    own bigint[];
    coast _waypoints;
    data _block;
BEGIN
    IF g.coast IS NOT NULL THEN
        coast := _coast_waypoints(g, block);
    END IF;
    IF g.has_roads THEN
        pieces := ARRAY(SELECT p FROM _roads_in(g, block) p);
    END IF;
    IF block = ANY (g.piece_blocks) THEN
        pieces := pieces || ARRAY(
            SELECT p FROM unnest(g.pieces) p
            WHERE block IN (_block_of((p.a).cell), _block_of((p.b).cell)));
    END IF;
    IF g.has_marks THEN
        own := _block_cell_ids(g, block);
        g.has_marks := _has_barriers(g, ARRAY(
            SELECT unnest(own) WHERE may_be_marked
            UNION SELECT unnest(ARRAY[(p.a).cell, (p.b).cell]) FROM unnest(pieces) p));
    END IF;
    IF g.has_marks THEN
        turns := ARRAY(SELECT _turning_points(g, own));
        IF coast.keys IS NOT NULL THEN
            coast := _cut_coast(g, block, coast);
        END IF;
    END IF;
    IF pieces = '{}' AND turns = '{}' THEN
        RETURN coast;
    ELSIF g.coast IS NOT NULL THEN
        data := _shore_block(g, block);
    END IF;
    IF data.shores IS NOT NULL THEN
        pieces := _with_shore_links(g, coast, data, pieces, turns);
    END IF;
    RETURN _packed_waypoints(g, block, _uncut(g, pieces), turns, coast, data);
END $$;

-- They follow those of the coast, if there is one, and `data` is then the block.
CREATE OR REPLACE FUNCTION hexdb._packed_waypoints(
    g hexdb._graph, block bigint, pieces hexdb._piece[], turns hexdb._waypoint[],
    coast hexdb._waypoints, data hexdb._block
) RETURNS hexdb._waypoints
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT SET jit = off
SET plan_cache_mode = force_generic_plan SET enable_nestloop = off AS $$
DECLARE
    all_centers CONSTANT integer := 127;
    is_backward CONSTANT boolean := g.is_backward;
    own CONSTANT _waypoint[] := ARRAY(
        SELECT ROW(key, min(cell), ROW(min((point).x), min((point).y), min((point).z)),
                   bool_or(CASE WHEN is_backward THEN may_enter ELSE may_leave END),
                   bool_or(CASE WHEN is_backward THEN may_leave ELSE may_enter END))::_waypoint
        FROM unnest(ARRAY(SELECT unnest(ARRAY[p.a, p.b]) FROM unnest(pieces) p) || turns)
        WHERE _block_of(cell) = block AND NOT _is_on_coast(key) GROUP BY key ORDER BY key);
    packed _waypoints;
BEGIN
    SELECT coast.keys || array_agg(key), coast.cells || array_agg(cell),
           coast.exits || array_agg(CASE WHEN may_leave THEN seen ELSE 0 END),
           coast.entries || array_agg(CASE WHEN may_enter THEN seen ELSE 0 END)
    INTO packed.keys, packed.cells, packed.exits, packed.entries
    FROM (
        SELECT *, all_centers & ~coalesce(walled.bits, 0) & ~coalesce(hidden.bits, 0) AS seen
        FROM unnest(own) LEFT JOIN _walled_centers(g, block, own) walled USING (key)
        LEFT JOIN _hidden_centers(g, data, own) hidden USING (key) ORDER BY key) w;
    packed.xyz := coast.xyz
        || ARRAY(SELECT unnest(ARRAY[(point).x, (point).y, (point).z]) FROM unnest(own));

    SELECT coast.tails || array_agg(tail), coast.heads || array_agg((head).key),
           coast.head_cells || array_agg((head).cell), coast.roads || array_agg(road),
           coast.rates || array_agg(coalesce(cost_per_m, 'NaN'))
    INTO packed.tails, packed.heads, packed.head_cells, packed.roads, packed.rates
    FROM (
        SELECT width_bucket((way.tail).key, packed.keys) AS tail, way.head, p.road, p.cost_per_m
        FROM unnest(pieces) p,
        LATERAL (VALUES (p.a, p.b, NOT is_backward), (p.b, p.a, is_backward))
            AS way (tail, head, is_along)
        WHERE (is_along OR NOT p.is_one_way) AND _block_of((way.tail).cell) = block
          AND (p.a).key <> (p.b).key
        ORDER BY 1, p.road
    ) links;
    RETURN packed;
END $$;

-- Those of some pieces that no wall or block closes.
CREATE OR REPLACE FUNCTION hexdb._uncut(g hexdb._graph, pieces hexdb._piece[]) RETURNS hexdb._piece[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT SET jit = off AS $$
BEGIN
    IF NOT g.has_marks THEN
        RETURN pieces;
    END IF;
    RETURN ARRAY(
        SELECT pieces[n] FROM generate_series(1, cardinality(pieces)) n
        WHERE n NOT IN (SELECT c.piece FROM _cuts(g, pieces) c WHERE c.road <> 0));
END $$;
