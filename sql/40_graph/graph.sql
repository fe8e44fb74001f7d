-- The graph: how a search sees a map.
--
-- A block is the cells that share `_block_of(id)`. Its row in graph_blocks holds:
--
--   size       how many of its cells are stored
--   ids        those cells in order, then the halo: the other cells that its steps name.
--              A cell's row, `row_no` in the code, is its index into ids.
--   neighbors  for step 6 * (row - 1) + side, the row of the cell entered; 0 if there is none.
--              Sides run counterclockwise from 1.
--   edges      for each step, the edge crossed, as 8 * the row of the cell that owns it, plus the
--              lowest three bits of its ID
--   links_of   if those two are NULL, the block that has them. Most blocks are alike in this.
--   xyz        three numbers for each of the ids: a unit vector, or x, y and 0 on a plane. Read it
--              through _block_xyz, which computes it for a packed map.
--   patches    four for each stored cell: x and y in its land, then in its water. NaN is none, and
--              infinity the center.
--
-- A row in cost_blocks holds one profile's cost for each step, infinite where it is closed; a
-- block with no open step has no row. A timed profile has such rows for each slice: see slices.sql.
-- A packed map has no built-in costs, but its terrain in further columns: see 20_maps/packed.sql.
-- Marks are in no block. They are laid over one as it is read, so a search needs no cache, and is
-- right under any snapshot.

CREATE OR REPLACE FUNCTION hexdb._xyz(xyz float8[], row_no integer) RETURNS hexdb._vector
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT ROW(xyz[3 * row_no - 2], xyz[3 * row_no - 1], xyz[3 * row_no])::hexdb._vector
$$;

-- The other way round.
CREATE OR REPLACE FUNCTION hexdb._numbers(point hexdb._vector) RETURNS float8[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT ARRAY[point.x, point.y, point.z] $$;

CREATE OR REPLACE FUNCTION hexdb._points_in(xyz float8[]) RETURNS hexdb._vector[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT ARRAY(SELECT hexdb._xyz(xyz, n) FROM generate_series(1, cardinality(xyz) / 3) AS n)
$$;

CREATE OR REPLACE FUNCTION hexdb._chord(
    xyz double precision[], row_no integer,
    x double precision, y double precision, z double precision
) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT pg_catalog.sqrt((xyz[3 * row_no - 2] - x) * (xyz[3 * row_no - 2] - x)
                         + (xyz[3 * row_no - 1] - y) * (xyz[3 * row_no - 1] - y)
                         + (xyz[3 * row_no] - z) * (xyz[3 * row_no] - z))
$$;

CREATE OR REPLACE FUNCTION hexdb._arc_m(
    is_plane boolean, scale_m double precision, chord double precision
) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT scale_m * CASE WHEN is_plane THEN chord
                          ELSE 2 * pg_catalog.asin(least(chord / 2, 1)) END
$$;

CREATE OR REPLACE FUNCTION hexdb._row_in(b hexdb._block, cell bigint) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT pg_catalog.array_position(b.ids[:b.size], cell)
$$;

-- The map's cells and links alone: no costs and no marks.
CREATE OR REPLACE FUNCTION hexdb._bare_graph(map text) RETURNS hexdb._graph
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    stored hexdb.maps := hexdb._map(coalesce(map, ''));
    g hexdb._graph;
BEGIN
    g.map := stored.name;
    g.build := stored.build;
    g.is_plane := stored.shape = 'plane';
    g.scale_m := coalesce(stored.radius_m, stored.meters_per_unit);
    g.slice := '-infinity';
    g.rate := 0;
    g.has_marks := false;
    g.wall_cost := 'Infinity';
    RETURN g;
END $$;

-- All that a search needs to know before it reads a block. `rate` times a distance is never
-- more than the cost of any way over that distance.
CREATE OR REPLACE FUNCTION hexdb._open_graph(
    map text, profile text, scenarios text[], depart_at timestamptz DEFAULT NULL
) RETURNS hexdb._graph
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    g hexdb._graph := hexdb._bare_graph(map);
    p hexdb.profiles := hexdb._profile(map, profile);
    factor double precision;
BEGIN
    IF EXISTS (SELECT FROM hexdb.stale_profiles s WHERE s.map = p.map AND s.profile = p.name) THEN
        RAISE 'The costs of profile % on map % are out of date: what it reads has changed.',
            quote_literal(p.name), quote_literal(p.map) USING
            ERRCODE = 'object_not_in_prerequisite_state',
            HINT = format('Run SELECT hexdb.refresh_profile(%L, %L), '
                          'or ''hexdb profiles refresh %1$s''.', p.map, p.name);
    END IF;
    g.profile := p.name;
    g.slice := hexdb._latest_slice(p);
    g.scenarios := scenarios || hexdb._unlifted(scenarios);
    g.terrain_rate := coalesce(p.min_rate, 1);
    IF depart_at IS NOT NULL THEN
        g := hexdb._departing(g, p, depart_at);
    END IF;
    factor := hexdb._lowest_factor(g);
    g.has_marks := factor IS NOT NULL;
    g.rate := g.terrain_rate;
    IF g.has_marks THEN
        g.rate := hexdb._multiply(least(g.rate, hexdb._door_rate(g)), factor);
    END IF;
    RETURN g;
END $$;

-- A graph in which the only open steps cross edges that have a mark of one kind.
CREATE OR REPLACE FUNCTION hexdb._open_network(map text, profile text, scenarios text[], kind text)
RETURNS hexdb._graph
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    g hexdb._graph := hexdb._bare_graph(map);
BEGIN
    g.profile := (hexdb._profile(map, profile)).name;
    g.scenarios := scenarios;
    g.network := kind;
    g.has_marks := true;
    RETURN g;
END $$;

CREATE OR REPLACE FUNCTION hexdb._links(build bigint, block bigint)
RETURNS TABLE (neighbors smallint[], edges smallint[]) LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT s.neighbors, s.edges FROM hexdb.graph_blocks s WHERE (s.build, s.block) = ($1, $2) OFFSET 0
$$;

-- A block with its marks laid over. All its fields are NULL if the map has no such block.
CREATE OR REPLACE FUNCTION hexdb._read_block(g hexdb._graph, block bigint) RETURNS hexdb._block
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_variable
DECLARE
    b hexdb._block;
    flags smallint[];
    heights float8[];
    narrow_costs float8[];
BEGIN
    SELECT s.size, _unpacked(s.ids), _unpacked(l.neighbors), _unpacked(l.edges),
           hexdb._block_xyz(g.map, s.xyz, s.ids),
           coalesce(_unpacked(c.costs),
                    array_fill('Infinity'::float8, ARRAY[coalesce(cardinality(l.edges), 0)])),
           s.flags, s.elevation_m
    INTO b.size, b.ids, b.neighbors, b.edges, b.xyz, b.costs, flags, heights
    FROM hexdb.graph_blocks s
    LEFT JOIN LATERAL hexdb._links(s.build, coalesce(s.links_of, s.block)) l ON true
    LEFT JOIN hexdb.cost_blocks c
        ON (c.build, c.profile, c.slice, c.block) = (g.build, g.profile, g.slice, block)
        AND g.network IS NULL
    WHERE (s.build, s.block) = (g.build, block);
    IF NOT FOUND THEN
        RETURN b;
    END IF;
    IF flags IS NOT NULL AND g.profile IS NOT NULL AND g.network IS NULL THEN
        b.costs := hexdb._built_in_costs(g, b, flags, heights);
    END IF;
    IF cardinality(b.costs) > cardinality(b.edges) THEN
        narrow_costs := b.costs[cardinality(b.edges) + 1:];
        b.costs := b.costs[:cardinality(b.edges)];
    END IF;
    IF g.coast IS NOT NULL THEN
        b := hexdb._with_coast(g, block, b, narrow_costs);
    END IF;
    IF NOT hexdb._is_sound(b) THEN
        PERFORM hexdb._refuse_block(g.map, block);
    END IF;
    IF g.has_marks THEN
        g.has_marks := hexdb._marked_parts(
            g, ARRAY(SELECT hexdb._blocks_of(b.ids[b.size:]))) <> '{}';
    END IF;
    IF g.network IS NOT NULL THEN
        b.costs := hexdb._network_costs(g, b);
    ELSIF g.met_blocks IS NOT NULL THEN
        b.costs := hexdb._met_costs(g, block, b.size);
    ELSIF g.has_marks THEN
        b.costs := hexdb._marked_costs(g, b);
    END IF;
    IF g.has_marks AND b.shores IS NOT NULL THEN
        b.shores := hexdb._opened_shores(g, b);
    END IF;
    RETURN b;
END $$;

CREATE OR REPLACE FUNCTION hexdb._is_sound(b hexdb._block) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT (b.size BETWEEN 1 AND least(pg_catalog.cardinality(b.ids), hexdb._block_cells())
        AND pg_catalog.cardinality(b.xyz) = 3 * pg_catalog.cardinality(b.ids)
        AND 6 * b.size::bigint = ALL (ARRAY[pg_catalog.cardinality(b.neighbors),
                                            pg_catalog.cardinality(b.edges),
                                            pg_catalog.cardinality(b.costs)])
        AND 0 <= ALL (b.neighbors) AND pg_catalog.cardinality(b.ids) >= ALL (b.neighbors)
        AND 0 <= ALL (b.edges) AND 8 * pg_catalog.cardinality(b.ids) + 7 >= ALL (b.edges)
        AND 0 < ALL (b.ids) AND 'Infinity' > ALL (b.xyz) AND 0 <= ALL (b.costs)) IS TRUE
$$;

CREATE OR REPLACE FUNCTION hexdb._refuse_block(map text, block bigint) RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RAISE 'The routing data of map % is damaged in block %.', quote_literal(map), block USING
        ERRCODE = 'data_corrupted',
        HINT = format('Run ''hexdb check %s'', then load the map again with --replace.', map);
END $$;

CREATE OR REPLACE FUNCTION hexdb._refuse_cell(map text, cell bigint) RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM hexdb._check_id(hexdb.grid_of(map), cell, 'cell');
    RAISE 'Cell % lies outside map %.', cell, quote_literal(map) USING
        ERRCODE = 'invalid_parameter_value',
        HINT = 'hexdb.cell_at and hexdb.snap give cells that the map holds.';
END $$;

-- The steps out of some of a block's cells, by default all. The cost of a closed one is NULL.
CREATE OR REPLACE FUNCTION hexdb._block_steps(
    g hexdb._graph, b hexdb._block, row_nos integer[] DEFAULT NULL
) RETURNS TABLE (
    step integer, cell bigint, neighbor bigint, edge bigint,
    distance_m double precision, cost double precision
)
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE ROWS 1536
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN QUERY
    SELECT s.step, b.ids[s.row_no], b.ids[b.neighbors[s.step]],
           b.ids[b.edges[s.step] >> 3] + (b.edges[s.step] & 7),
           hexdb._arc_m(g.is_plane, g.scale_m, s.chord),
           CASE WHEN b.costs[s.step] < 'Infinity' THEN b.costs[s.step] END
    FROM (
        SELECT n.step, n.row_no,
               hexdb._chord(b.xyz, b.neighbors[n.step], b.xyz[3 * n.row_no - 2],
                            b.xyz[3 * n.row_no - 1], b.xyz[3 * n.row_no]) AS chord
        FROM (SELECT row_no, generate_series(6 * row_no - 5, 6 * row_no) AS step
              FROM unnest(coalesce(row_nos, ARRAY(SELECT generate_series(1, b.size)))) row_no) n
        WHERE b.neighbors[n.step] <> 0
        OFFSET 0
    ) s;
END $$;

CREATE OR REPLACE FUNCTION hexdb._steps_from(g hexdb._graph, cells bigint[])
RETURNS TABLE (
    cell bigint, side integer, neighbor bigint, edge bigint,
    distance_m double precision, cost double precision
)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    b hexdb._block;
    some_cells bigint[];
BEGIN
    FOR some_cells IN
        SELECT array_agg(DISTINCT id) FROM unnest(cells) id WHERE id IS NOT NULL
        GROUP BY hexdb._block_of(id)
    LOOP
        b := hexdb._read_block(g, hexdb._block_of(some_cells[1]));
        RETURN QUERY
        SELECT s.cell, (s.step - 1) % 6 + 1, s.neighbor, s.edge, s.distance_m, s.cost
        FROM hexdb._block_steps(
            g, b, ARRAY(SELECT hexdb._row_in(b, id) FROM unnest(some_cells) id)) s;
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION hexdb._block_ids(g hexdb._graph) RETURNS bigint[]
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT ARRAY(SELECT s.block FROM hexdb.graph_blocks s WHERE s.build = g.build ORDER BY 1)
$$;

-- The cells that the map holds in a block.
CREATE OR REPLACE FUNCTION hexdb._block_cell_ids(g hexdb._graph, block bigint) RETURNS bigint[]
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN (SELECT s.ids[:s.size] FROM hexdb.graph_blocks s
            WHERE (s.build, s.block) = (g.build, _block_cell_ids.block));
END $$;

-- Where the largest patches of land and of water lie in each stored cell, in the map's SRID.
CREATE OR REPLACE FUNCTION hexdb._patch_points(g hexdb._graph, cells bigint[])
RETURNS TABLE (
    cell bigint, land_x double precision, land_y double precision,
    water_x double precision, water_y double precision
)
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    grid CONSTANT hexdb.grid := hexdb.grid_of(g.map);
    patches float8[];
    center point;
BEGIN
    FOR cell, patches IN
        SELECT id, s.patches[4 * row_no - 3 : 4 * row_no]
        FROM (SELECT hexdb._block_of(id) AS block, array_agg(DISTINCT id) AS ids
              FROM unnest(cells) id GROUP BY 1) asked,
        LATERAL (SELECT s.ids[:s.size], _unpacked(s.patches) AS patches FROM hexdb.graph_blocks s
                 WHERE (s.build, s.block) = (g.build, asked.block) OFFSET 0) s,
        unnest(asked.ids) id, array_position(s.ids, id) row_no
        WHERE row_no IS NOT NULL
    LOOP
        patches := array_replace(patches, 'NaN', NULL);
        IF 'Infinity' = ANY (patches) THEN
            center := hexdb.center(grid, cell)::point;
        END IF;
        land_x := CASE patches[1] WHEN 'Infinity' THEN center[0] ELSE patches[1] END;
        land_y := CASE patches[2] WHEN 'Infinity' THEN center[1] ELSE patches[2] END;
        water_x := CASE patches[3] WHEN 'Infinity' THEN center[0] ELSE patches[3] END;
        water_y := CASE patches[4] WHEN 'Infinity' THEN center[1] ELSE patches[4] END;
        RETURN NEXT;
    END LOOP;
END $$;
