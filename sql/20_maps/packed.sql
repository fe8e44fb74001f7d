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

-- A stored array, decompressed once. Left alone, it would be at every subscript. A slice would do
-- too, but copies element by element.
CREATE OR REPLACE FUNCTION hexdb._unpacked(items anyarray) RETURNS anyarray
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT pg_catalog.array_cat(items, NULL) $$;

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
    LEFT JOIN LATERAL (
        SELECT s.size, CASE WHEN s.size < hexdb._block_cells() THEN s.ids[:s.size] END AS ids,
               hexdb._unpacked(s.flags) AS flags, hexdb._unpacked(s.elevation_m) AS mean,
               hexdb._unpacked(s.elevation_min_m) AS low, hexdb._unpacked(s.elevation_max_m) AS high,
               hexdb._unpacked(s.land_fraction) AS land,
               hexdb._unpacked(s.corner_elevation_m) AS corners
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
