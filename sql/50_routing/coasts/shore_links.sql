-- How places, roads and the turning points of walls join the waypoints of a coast.
--
-- In a coastal cell, such a loose waypoint is linked only to what it sees across the medium. One that
-- may see nothing, at the head of an inlet, is given a way to the hub of its patch as well.

-- Beyond the keys of a query's places, but like them served where no step is open.
CREATE OR REPLACE FUNCTION hexdb._bend_key(number bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT -(1::bigint << 31) - number $$;

-- The bends of the way from a point in a run to its patch's hub, then the hub. As at a load, it passes
-- a gate from each run to its parent, and is bent at the end of the gate that it misses most.
CREATE OR REPLACE FUNCTION hexdb._way_to_hub(
    g hexdb._graph, m hexdb.coast_cells, run integer, start hexdb._vector
) RETURNS hexdb._vector[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    tolerance CONSTANT float8 := 0.5;
    is_plane CONSTANT boolean := g.is_plane;
    width CONSTANT float8 := sqrt(_dot(_xyz(m.frame, 3), _xyz(m.frame, 3)));  -- of a sample
    height CONSTANT float8 := sqrt(_dot(_xyz(m.frame, 4), _xyz(m.frame, 4)));
    narrowing float8;  -- of that width, toward a pole
    parent integer := m.parents[run];
    low float8;
    high float8;
    lefts point[] := '{}';
    rights point[] := '{}';
    here point := _to_samples(is_plane, m.frame, start);
    passed integer := 0;  -- the gates behind `here`
    goals point[];  -- a stack, each with the gate that it is on
    gates integer[];
    worst record;
    length float8;
    count integer;
    way _vector[] := '{}';
BEGIN
    WHILE parent > 0 AND cardinality(lefts) < cardinality(m.rows) LOOP
        low := least(greatest(m.starts[run], m.starts[parent]), m.ends[parent] - 1) + 0.5;
        high := greatest(least(m.ends[run], m.ends[parent]), m.starts[parent] + 1) - 0.5;
        lefts := lefts || point(
            CASE WHEN m.rows[parent] > m.rows[run] THEN low ELSE high END, m.rows[parent] + 0.5::float8);
        rights := rights || point(
            CASE WHEN m.rows[parent] > m.rows[run] THEN high ELSE low END, m.rows[parent] + 0.5::float8);
        run := parent;
        parent := m.parents[run];
    END LOOP;
    goals := ARRAY[CASE run WHEN m.center_run THEN _to_samples(is_plane, m.frame, _xyz(m.frame, 1))
        ELSE point((m.starts[run]::integer + m.ends[run]) / 2::float8, m.rows[run] + 0.5::float8) END];
    gates := ARRAY[cardinality(lefts) + 1];

    WHILE cardinality(goals) > 0 LOOP
        length := greatest(here <-> goals[1], 1e-9);
        -- Dividing points, as complex numbers, turns the line onto the first axis.
        SELECT gate, bend INTO worst
        FROM generate_series(passed + 1, gates[1] - 1) AS gate,
            LATERAL (VALUES (lefts[gate], -length), (rights[gate], length)) AS side (bend, scale),
            LATERAL (SELECT ((bend - here) / (goals[1] - here + point(1e-9, 0)))[1] * scale) m (miss)
        WHERE miss > tolerance ORDER BY miss DESC, gate LIMIT 1;
        IF FOUND THEN
            goals := worst.bend || goals;
            gates := worst.gate || gates;
            CONTINUE;
        END IF;
        narrowing := CASE WHEN m.frame[15] = 0 THEN 1 ELSE greatest(
            cos(m.frame[5] + here[1] * m.frame[11]), cos(m.frame[5] + (goals[1])[1] * m.frame[11])) END;
        count := 1 + floor((point((goals[1] - here)[0] * narrowing * width, (goals[1] - here)[1] * height)
            <-> point(0, 0)) / m.frame[14]);
        FOR n IN 1 .. count LOOP
            way := way || _from_samples(
                is_plane, m.frame, here + (goals[1] - here) * point(n::float8 / count, 0));
        END LOOP;
        here := goals[1];
        passed := gates[1];
        goals := goals[2:];
        gates := gates[2:];
    END LOOP;
    RETURN way;
END $$;

-- The same for any point of a coastal cell. One that is off the medium first goes to the nearest
-- patch that leads out of the cell, if that is within so many samples.
CREATE OR REPLACE FUNCTION hexdb._way_in(
    g hexdb._graph, cell bigint, start hexdb._vector, most_samples float8
) RETURNS hexdb._vector[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    m CONSTANT coast_cells := _mask(g, cell);
    at CONSTANT point := _to_samples(g.is_plane, m.frame, start);
    run CONSTANT integer := _run_at(m, at);
BEGIN
    IF m.patches[run] * _medium_sign(g) > 0 THEN
        RETURN _way_to_hub(g, m, run, start);
    END IF;
    RETURN (
        SELECT near.point || _way_to_hub(g, m, near.run, near.point)
        FROM (
            SELECT *, _to_samples(g.is_plane, m.frame, s.point) <-> at AS samples
            FROM _nearest_samples(g, m, start) s WHERE s.patch = ANY (m.near_patches)
            ORDER BY samples, s.patch LIMIT 1
        ) near WHERE samples <= most_samples);
END $$;

-- A link between two waypoints, in the directions that the first allows.
CREATE OR REPLACE FUNCTION hexdb._link(a hexdb._waypoint, b hexdb._waypoint) RETURNS hexdb._piece
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN a.may_leave THEN ROW(-1, NULL, NOT a.may_enter, true, a, b)::hexdb._piece
                ELSE ROW(-1, NULL, true, true, b, a)::hexdb._piece END
$$;

-- A block's pieces, with those that join its loose waypoints to the coast, and without any over the
-- terrain that would leave the medium.
CREATE OR REPLACE FUNCTION hexdb._with_shore_links(
    g hexdb._graph, coast hexdb._waypoints, data hexdb._block, pieces hexdb._piece[],
    turns hexdb._waypoint[]
) RETURNS hexdb._piece[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    bends _piece[];
    in_sight _piece[];
BEGIN
    WITH loose AS MATERIALIZED (
        -- A road with no access along it is meant to be left at its ends, wherever those lie.
        SELECT DISTINCT ON (key) ROW(key, cell, point, may_leave, may_enter)::_waypoint AS node, key,
               cell, point, CASE
                   WHEN _is_place(key) OR bool_or(is_only_access) OVER same THEN 'Infinity'::float8
                   WHEN count(*) FILTER (WHERE is_whole) OVER same = 1 THEN 2
               END AS most_samples
        FROM (
            SELECT (way.own).*, p.road > 0 AND (way.other).key < -(1::bigint << 41) AS is_whole,
                   p.road > 0 AND (way.other).key < -(1::bigint << 41)
                       AND NOT (way.other).may_enter AS is_only_access
            FROM unnest(pieces) p, LATERAL (VALUES (p.a, p.b), (p.b, p.a)) AS way (own, other)
            UNION ALL
            SELECT *, false, false FROM unnest(turns)
        ) ends
        WHERE (may_leave OR may_enter) AND _is_coastal(data.shores[array_position(data.ids, cell)])
        WINDOW same AS (PARTITION BY key)
    ), bend AS MATERIALIZED (
        SELECT l.node AS start, l.key, b.ordinality AS number, ROW(
            _bend_key(dense_rank() OVER (ORDER BY l.cell, b.x, b.y, b.z)), l.cell,
            ROW(b.x, b.y, b.z), true, true)::_waypoint AS node
        FROM loose l, unnest(_way_in(g, l.cell, l.point, l.most_samples)) WITH ORDINALITY b
        WHERE l.most_samples IS NOT NULL
    ), own AS MATERIALIZED (
        SELECT node, (node).key, (node).cell, _numbers((node).point) AS xyz
        FROM (SELECT node FROM loose UNION SELECT node FROM bend) nodes
    ), mark AS MATERIALIZED (
        SELECT ROW(coast.keys[n], cell, _xyz(coast.xyz, n), false, false)::_waypoint AS node,
               coast.keys[n] AS key, cell, coast.xyz[3 * n - 2 : 3 * n] AS xyz
        FROM (SELECT DISTINCT cell FROM loose) cells, unnest(array_positions(coast.cells, cell)) AS n
        UNION ALL
        SELECT * FROM own WHERE key IN (SELECT (node).key FROM bend)
    ), doubtful AS MATERIALIZED (
        SELECT row_number() OVER () AS n, * FROM (
            SELECT own.node AS a, mark.node AS b, NULL::_piece AS piece,
                   ARRAY[cell, cell] AS cells, own.xyz || mark.xyz AS ends
            FROM own JOIN mark USING (cell) WHERE mark.key <> own.key
            UNION ALL
            SELECT NULL, NULL, p, ARRAY[(p.a).cell, (p.b).cell],
                   _numbers((p.a).point) || _numbers((p.b).point)
            FROM unnest(pieces) p WHERE p.road = -1) ways
    )
    SELECT ARRAY(SELECT _link(coalesce(lag(node) OVER (PARTITION BY key ORDER BY number), start), node)
                 FROM bend),
           ARRAY(SELECT coalesce(piece, _link(a, b)) FROM doubtful WHERE n NOT IN (
               SELECT unnest(_hidden_ways(g, array_agg(cells), array_agg(ends))) FROM doubtful))
    INTO bends, in_sight;
    RETURN ARRAY(SELECT p FROM unnest(pieces) p WHERE p.road <> -1) || bends || in_sight;
END $$;

-- A block's cells, neighbors and shores, and nothing else. The search has checked them already.
CREATE OR REPLACE FUNCTION hexdb._shore_block(g hexdb._graph, block bigint) RETURNS hexdb._block
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_variable
DECLARE
    b _block;
BEGIN
    SELECT s.size, _unpacked(s.ids), _unpacked(l.neighbors), _block_xyz(g.map, s.xyz, s.ids),
           _unpacked(c.shores)
    INTO b.size, b.ids, b.neighbors, b.xyz, b.shores
    FROM coast_blocks c, graph_blocks s, _links(s.build, coalesce(s.links_of, s.block)) l
    WHERE (c.build, c.medium, c.block) = (g.build, g.coast, block)
      AND (s.build, s.block) = (g.build, block);
    RETURN b;
END $$;

-- A block's waypoints of the coast. All its fields are NULL if it has none.
CREATE OR REPLACE FUNCTION hexdb._coast_waypoints(g hexdb._graph, block bigint)
RETURNS hexdb._waypoints
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_variable
DECLARE
    coast _waypoints;
BEGIN
    SELECT _unpacked(c.keys), _unpacked(c.cells), _unpacked(c.xyz), _unpacked(c.exits),
           _unpacked(c.exits), _unpacked(c.tails), _unpacked(c.heads), _unpacked(c.head_cells),
           array_fill(-1::bigint, ARRAY[cardinality(c.tails)]),
           array_fill('NaN'::float8, ARRAY[cardinality(c.tails)])
    INTO coast
    FROM coast_blocks c WHERE (c.build, c.medium, c.block) = (g.build, g.coast, block) AND c.keys <> '{}';
    RETURN coast;
END $$;

-- The same, with the links closed that a wall or a block cuts.
CREATE OR REPLACE FUNCTION hexdb._cut_coast(g hexdb._graph, block bigint, coast hexdb._waypoints)
RETURNS hexdb._waypoints
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    near CONSTANT bigint[] := ARRAY(
        SELECT DISTINCT w.cell
        FROM _barriers(g, ARRAY(SELECT DISTINCT unnest(coast.cells || coast.head_cells))) w);
    links integer[];
    pieces _piece[];
    nodes _waypoint[];
    exits integer[];
    found_row record;
BEGIN
    WITH link AS MATERIALIZED (
        SELECT * FROM unnest(coast.tails, coast.heads, coast.head_cells)
            WITH ORDINALITY AS link (tail, key, cell, n)
        WHERE coast.cells[tail] = ANY (near) OR cell = ANY (near)
    ), far AS MATERIALIZED (
        SELECT other, c.keys, c.xyz
        FROM _blocks_of(ARRAY(SELECT cell FROM link)) AS other, _coast_waypoints(g, other) c
    )
    SELECT array_agg(link.n), array_agg(ROW(
        -1, NULL, true, true,
        ROW(coast.keys[tail], coast.cells[tail], _xyz(coast.xyz, tail), false, false),
        ROW(link.key, link.cell, _xyz(c.xyz, width_bucket(link.key, c.keys)), false, false))::_piece)
    INTO links, pieces
    FROM link JOIN far c ON c.other = _block_of(link.cell)
    WHERE c.keys[width_bucket(link.key, c.keys)] = link.key;
    FOR found_row IN SELECT DISTINCT c.piece FROM _cuts(g, pieces) c LOOP
        coast.rates[links[found_row.piece]] := 'Infinity';
    END LOOP;

    SELECT array_agg(ROW(key, cell, _xyz(coast.xyz, n::integer), true, true)::_waypoint),
           array_agg(bits)
    INTO nodes, exits
    FROM unnest(coast.keys, coast.cells, coast.exits) WITH ORDINALITY AS node (key, cell, bits, n)
    WHERE bits <> 0 AND cell = ANY (near);
    FOR found_row IN
        SELECT width_bucket(key, coast.keys) AS n, bits FROM _walled_centers(g, block, nodes, exits)
    LOOP
        coast.exits[found_row.n] := coast.exits[found_row.n] & ~found_row.bits;
    END LOOP;
    coast.entries := coast.exits;
    RETURN coast;
END $$;

-- For those of a block's loose waypoints that have any, the centers that the shore hides.
CREATE OR REPLACE FUNCTION hexdb._hidden_centers(
    g hexdb._graph, data hexdb._block, waypoints hexdb._waypoint[]
) RETURNS TABLE (key bigint, bits integer)
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 10 SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off AS $$
BEGIN
    IF data.shores IS NULL THEN
        RETURN;
    END IF;
    RETURN QUERY
    SELECT keys[n], bit_or(1 << sides[n])
    FROM (
        SELECT array_agg(p.key) AS keys, array_agg(side) AS sides,
               array_agg(ARRAY[p.cell, data.ids[row_no]]) AS cells,
               array_agg(p.xyz || data.xyz[3 * row_no - 2 : 3 * row_no]) AS ends
        FROM (SELECT w.key, cell, _numbers(point) AS xyz, array_position(data.ids, cell) AS own
              FROM unnest(waypoints) w WHERE may_leave OR may_enter OFFSET 0) p,
        generate_series(0, 6) AS side,
        LATERAL (SELECT CASE side WHEN 6 THEN own
                                  ELSE data.neighbors[6 * own - 5 + side] END) AS far (row_no)
        WHERE row_no <> 0 AND _coastal_bits(data.shores[own]) & (64 | (1 << side)) <> 0
    ) ways, unnest(_hidden_ways(g, cells, ends)) AS n
    GROUP BY 1;
END $$;
