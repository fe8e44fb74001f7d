-- The parts of a packed map. hexdb/storage/packed_tile.py writes what this reads.
--
-- Such a map has no row for a part. Its geometry is computed when it is asked for, and its terrain
-- is further columns of graph_blocks, whose others sql/40_graph/graph.sql describes:
--
--   flags               for each stored cell: bits 0 to 5 are by_land across its sides, 6 to 11
--                       by_water, and 12 is_border
--   elevation_m         for each of the ids, the halo too. Here and below, NaN is no value.
--   elevation_min_m, elevation_max_m, land_fraction
--                       for each stored cell
--   corner_elevation_m  for the two corners that each stored cell owns, then for rim_corners
--   rim_corners         the corners of its cells whose owners may lie beyond the map
--   box                 holds its cells, in the map's coordinates
--   has_border          whether any of them is_border
--
-- The three functions that take IDs give a row for each, in their order. It is all NULL unless the
-- map has such a part.

CREATE OR REPLACE FUNCTION hexdb._is_packed(map text) RETURNS boolean
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN EXISTS (SELECT FROM maps m WHERE m.name = map AND m.storage = 'packed');
END $$;

CREATE OR REPLACE FUNCTION hexdb._is_land_side(flags smallint, side integer) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT flags >> (side - 1) & 1 = 1 $$;

CREATE OR REPLACE FUNCTION hexdb._is_water_side(flags smallint, side integer) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT flags >> (side + 5) & 1 = 1 $$;

CREATE OR REPLACE FUNCTION hexdb._is_border(flags smallint) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT flags >> 12 = 1 $$;

CREATE OR REPLACE FUNCTION hexdb._packed_cell_rows(map text, ids bigint[])
RETURNS TABLE (
    id bigint, is_border boolean, elevation_m real, elevation_min_m real, elevation_max_m real,
    land_fraction real, flags smallint, corner_4_m real, corner_5_m real
) LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN r.row_no > 0 THEN r.cell END,
           hexdb._is_border(b.flags[r.row_no]), nullif(b.mean[r.row_no], 'NaN'),
           nullif(b.low[r.row_no], 'NaN'), nullif(b.high[r.row_no], 'NaN'),
           nullif(b.land[r.row_no], 'NaN'), b.flags[r.row_no],
           nullif(b.corners[2 * r.row_no - 1], 'NaN'), nullif(b.corners[2 * r.row_no], 'NaN')
    FROM (SELECT hexdb._block_of(a.cell) AS block, pg_catalog.array_agg(a.cell) AS cells,
                 pg_catalog.array_agg(a.place) AS places
          FROM pg_catalog.unnest($2) WITH ORDINALITY a (cell, place) GROUP BY 1) asked
    -- Slicing unpacks each array once. Left alone, it would be unpacked at every subscript.
    LEFT JOIN LATERAL (
        SELECT s.size, CASE WHEN s.size < hexdb._block_cells() THEN s.ids[:s.size] END AS ids,
               s.flags[:], s.elevation_m[:] AS mean,
               s.elevation_min_m[:] AS low, s.elevation_max_m[:] AS high,
               s.land_fraction[:] AS land, s.corner_elevation_m[:] AS corners
        FROM hexdb.graph_blocks s
        WHERE s.build = (SELECT m.build FROM hexdb.maps m WHERE m.name = $1)
          AND s.block = asked.block
        OFFSET 0) b ON true,
    LATERAL (
        SELECT a.*, CASE WHEN b.size = hexdb._block_cells() AND a.cell & 7 = 0
            THEN hexdb._index_in_block(a.cell) + 1
            ELSE pg_catalog.array_position(b.ids, a.cell) END AS row_no
        FROM ROWS FROM (pg_catalog.unnest(asked.cells), pg_catalog.unnest(asked.places))
            a (cell, place) OFFSET 0) r
    ORDER BY r.place
$$;

-- The same with a cached plan. That one is inlined, and so unpacks only the columns that are read.
CREATE OR REPLACE FUNCTION hexdb._packed_cells(map text, ids bigint[])
RETURNS TABLE (
    id bigint, is_border boolean, elevation_m real, elevation_min_m real, elevation_max_m real,
    land_fraction real, flags smallint, corner_4_m real, corner_5_m real
) LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 256
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan SET jit = off AS $$
BEGIN
    RETURN QUERY SELECT * FROM _packed_cell_rows(map, ids);
END $$;

-- Either of an edge's cells tells what may cross it.
CREATE OR REPLACE FUNCTION hexdb._packed_edges(map text, ids bigint[])
RETURNS TABLE (id bigint, by_land boolean, by_water boolean)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 768
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    grid CONSTANT grid := grid_of(map);
BEGIN
    RETURN QUERY
    SELECT DISTINCT ON (s.place) CASE WHEN s.side > 0 THEN ids[s.place] END,
           _is_land_side(s.flags, s.side), _is_water_side(s.flags, s.side)
    FROM (
        SELECT (c.ordinality + 1) / 2 AS place, c.flags,
               array_position(_related(grid, c.id, 'cell', 'edge'), ids[(c.ordinality + 1) / 2]) AS side
        FROM _packed_cells(map, ARRAY(
            SELECT unnest(coalesce(_cells_at(grid, 'edge', edge), '{0, 0}')) FROM unnest(ids) edge
        )) WITH ORDINALITY c OFFSET 0) s
    ORDER BY s.place, s.side;
END $$;

CREATE OR REPLACE FUNCTION hexdb._packed_corners(map text, ids bigint[])
RETURNS TABLE (id bigint, elevation_m real)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 512
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    grid CONSTANT grid := grid_of(map);
    owner record;
    cells bigint[];
    beside bigint;
BEGIN
    FOR owner IN
        SELECT ids[c.ordinality] AS corner, c.*
        FROM _packed_cells(map, ARRAY(SELECT unnest(ids) & ~7)) WITH ORDINALITY c
    LOOP
        cells := _cells_at(grid, 'corner', owner.corner);
        beside := CASE WHEN owner.id = ANY (cells) THEN owner.id ELSE (_stored(map, cells))[1] END;
        id := CASE WHEN beside IS NOT NULL THEN owner.corner END;
        elevation_m := CASE id & 7 WHEN 4 THEN owner.corner_4_m WHEN 5 THEN owner.corner_5_m END;
        IF owner.id IS NULL AND id IS NOT NULL THEN
            SELECT nullif(
                s.corner_elevation_m[2 * s.size + array_position(s.rim_corners, owner.corner)], 'NaN')
            INTO elevation_m FROM maps m JOIN graph_blocks s USING (build)
            WHERE m.name = map AND s.block = _block_of(beside);
        END IF;
        RETURN NEXT;
    END LOOP;
END $$;

-- The columns that follow from the grid. These are inlined, so only those in use are computed.

CREATE OR REPLACE FUNCTION hexdb._cell_shape(grid hexdb.grid, cell bigint)
RETURNS TABLE (sides smallint, area_m2 float8, center geometry, geom geometry)
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT hexdb._sides(grid, cell)::smallint, hexdb._area_m2(grid, cell),
           hexdb.center(grid, cell), hexdb.boundary(grid, cell)
$$;

CREATE OR REPLACE FUNCTION hexdb._edge_shape(grid hexdb.grid, edge bigint)
RETURNS TABLE (
    cell_a bigint, cell_b bigint, corner_a bigint, corner_b bigint, distance_m float8, geom geometry
) LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT (hexdb._related(grid, edge, 'edge', 'cell'))[1],
           (hexdb._related(grid, edge, 'edge', 'cell'))[2],
           (hexdb._related(grid, edge, 'edge', 'corner'))[1],
           (hexdb._related(grid, edge, 'edge', 'corner'))[2],
           hexdb._distance_m(grid, hexdb._part_point(grid, (hexdb._edge_cells(grid, edge))[1]),
                             hexdb._part_point(grid, (hexdb._edge_cells(grid, edge))[2])),
           hexdb.boundary(grid, edge)
$$;

CREATE OR REPLACE FUNCTION hexdb._corner_shape(grid hexdb.grid, corner bigint)
RETURNS TABLE (geom geometry) LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT hexdb.boundary(grid, corner)
$$;

-- All the cells that meet a geometry's box, and some more around it, a block at a time. It is
-- inlined, so a LIMIT spares the blocks that are left.
CREATE OR REPLACE FUNCTION hexdb._packed_cells_near(map text, area box) RETURNS SETOF bigint[]
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT hexdb._cells_near_box(hexdb._grid(m), b.ids[:b.size], b.xyz[:], area)
    FROM hexdb.maps m JOIN hexdb.graph_blocks b USING (build)
    WHERE m.name = map AND m.storage = 'packed' AND b.box && area
$$;

CREATE OR REPLACE FUNCTION hexdb._cells_near_box(
    grid hexdb.grid, cells bigint[], xyz float8[], area box
) RETURNS bigint[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    -- No point of a cell lies farther from its center.
    reach CONSTANT float8 :=
        coalesce(0.6 * _max_stretch(grid.shape) * _spacing_m(grid) / grid.radius_m, 1.01 * grid.side);
    west CONSTANT float8 := (area[1])[0];
    south float8 := (area[1])[1];
    east CONSTANT float8 := (area[0])[0];
    north float8 := (area[0])[1];
BEGIN
    IF grid.shape = 'plane' THEN
        RETURN ARRAY(
            SELECT cells[n] FROM generate_subscripts(cells, 1) n
            WHERE xyz[3 * n - 2] BETWEEN west - reach AND east + reach
              AND xyz[3 * n - 1] BETWEEN south - reach AND north + reach);
    END IF;
    south := sin(greatest(asin((_from_coordinates(grid, 0, greatest(south, -90))).z) - reach, -pi() / 2));
    north := sin(least(asin((_from_coordinates(grid, 0, least(north, 90))).z) + reach, pi() / 2));
    RETURN ARRAY(
        SELECT cells[n] FROM generate_subscripts(cells, 1) n
        WHERE xyz[3 * n] BETWEEN south - 1e-15 AND north + 1e-15
          -- A box up to half a turn wide lies within both its meridians, a wider one within either.
          AND (xyz[3 * n - 1] * cosd(west) - xyz[3 * n - 2] * sind(west) >= -reach)::integer
            + (xyz[3 * n - 1] * cosd(east) - xyz[3 * n - 2] * sind(east) <= reach)::integer
            >= CASE WHEN east - west > 180 THEN 1 ELSE 2 END);
END $$;

CREATE OR REPLACE FUNCTION hexdb._packed_cells_in(map text, area geometry)
RETURNS TABLE (
    id bigint, is_border boolean, elevation_m real, elevation_min_m real, elevation_max_m real,
    land_fraction real
) LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 20
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan SET jit = off AS $$
BEGIN
    IF _is_packed(map) THEN
        RETURN QUERY
        SELECT c.id, c.is_border, c.elevation_m, c.elevation_min_m, c.elevation_max_m, c.land_fraction
        FROM _packed_cells(map, ARRAY(SELECT unnest(near) FROM _packed_cells_near(map, area::box) near)) c;
    END IF;
END $$;

CREATE OR REPLACE FUNCTION hexdb._packed_centers(map text, ids bigint[])
RETURNS TABLE (id bigint, center geometry)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    grid CONSTANT grid := grid_of(map);
BEGIN
    RETURN QUERY
    SELECT cell, s.center FROM unnest(_stored(map, _each_once(ids))) cell, _cell_shape(grid, cell) s
    WHERE cell & 7 = 0 AND cell = _nearest_id(grid, cell);
END $$;

CREATE OR REPLACE FUNCTION hexdb._packed_border(map text) RETURNS SETOF bigint
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT c.id
    FROM hexdb.graph_blocks b,
        ROWS FROM (pg_catalog.unnest(b.ids), pg_catalog.unnest(b.flags)) c (id, flags)
    WHERE b.build = (SELECT m.build FROM hexdb.maps m WHERE m.name = map) AND b.has_border
      AND hexdb._is_border(c.flags)
$$;

CREATE OR REPLACE FUNCTION hexdb._each_once(ids bigint[]) RETURNS bigint[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT ARRAY(SELECT DISTINCT pg_catalog.unnest(ids) ORDER BY 1)
$$;

-- The parts of one kind that some cells have, in order.
CREATE OR REPLACE FUNCTION hexdb._parts_of(grid hexdb.grid, kind text, cells bigint[])
RETURNS bigint[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN ARRAY(
        SELECT DISTINCT unnest(CASE kind WHEN 'cell' THEN ARRAY[cell]
                               ELSE _related(grid, cell, 'cell', kind) END)
        FROM unnest(cells) cell ORDER BY 1);
END $$;

-- For views: a block's cells, or the parts whose lowest stored cell is among those.
CREATE OR REPLACE FUNCTION hexdb._block_parts(map text, kind text, block bigint) RETURNS bigint[]
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    grid CONSTANT grid := grid_of(map);
    cells CONSTANT bigint[] := (
        SELECT s.ids[:s.size] FROM maps m JOIN graph_blocks s USING (build)
        WHERE m.name = map AND s.block = $3);
BEGIN
    IF kind = 'cell' THEN
        RETURN cells;
    END IF;
    RETURN ARRAY(
        WITH pair AS (
            SELECT part, cell
            FROM unnest(_parts_of(grid, kind, cells)) part, unnest(_related(grid, part, kind, 'cell')) cell
        )
        SELECT part FROM pair GROUP BY part
        HAVING NOT array_agg(cell) && (SELECT _stored(map, ARRAY(
            SELECT DISTINCT cell FROM pair WHERE cell < _block_start(block) ORDER BY 1)))
        ORDER BY part);
END $$;

-- No condition on a view reaches the blocks, so each query of it reads them all.
CREATE OR REPLACE FUNCTION hexdb._blocks_to_view(map text) RETURNS SETOF bigint
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    most_cells CONSTANT integer := 1000000;
    stored CONSTANT maps := _map(map);
BEGIN
    IF stored.cell_count > most_cells THEN
        RAISE 'The packed map % has % cells, and its views show at most %.',
            quote_literal(map), stored.cell_count, most_cells USING
            ERRCODE = 'program_limit_exceeded',
            HINT = format('Ask hexdb.cells_touching and hexdb.layer_value, or copy a region of it: '
                          'hexdb copy %s NAME --region W,S,E,N --storage tables.', map);
    END IF;
    RETURN QUERY SELECT s.block FROM graph_blocks s WHERE s.build = stored.build ORDER BY 1;
END $$;

-- A query for parts, with the columns of their table and the latest values of some layers.
-- `batches_sql` is a query whose rows are each an array of their IDs.
CREATE OR REPLACE FUNCTION hexdb._packed_parts_sql(
    map text, kind text, layers text[], batches_sql text
) RETURNS text LANGUAGE sql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
    SELECT format(
        'SELECT %s, shape.geom %s '
        'FROM (%s OFFSET 0) batch (ids), LATERAL (SELECT %s OFFSET 0) layers, '
        'hexdb._packed_%5$ss(%6$L, batch.ids) WITH ORDINALITY part, '
        'hexdb._%5$s_shape(hexdb.grid_of(%6$L), part.id) shape WHERE part.id IS NOT NULL',
        array_to_string(_view_columns(kind), ', '),
        string_agg(format(', layers.layer_%s[part.ordinality] AS %I', place, name), ''),
        batches_sql,
        string_agg(format(
            'hexdb._values_of(%1$L, %2$L, hexdb._latest_time(%1$L, %2$L), batch.ids) AS layer_%3$s',
            map, name, place), ', '),
        kind, map)
    FROM unnest(layers) WITH ORDINALITY AS l (name, place)
$$;
