-- Reading a map's parts. Queries go through these functions, and name no table of parts.
--
-- cells, edges and corners have a partition for each map, and a plan that is made for any map locks
-- them all. So they are read with plan_cache_mode = force_custom_plan, at 30 µs a call. Whether a
-- part is stored is asked far more often, so that comes from graph_blocks, which is one table.

-- A map stores its cells, and all their edges and corners. Any number may be asked about.
CREATE OR REPLACE FUNCTION hexdb._is_stored(map text, id bigint) RETURNS boolean
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    grid grid;
BEGIN
    IF _kind(id) = 'cell' THEN
        PERFORM FROM graph_blocks b
        WHERE b.build = (SELECT m.build FROM maps m WHERE m.name = map) AND b.block = _block_of(id)
            AND (b.size = _block_cells() OR id = ANY (b.ids[:b.size]));
        RETURN FOUND;
    END IF;
    grid := grid_of(map);
    IF _nearest_id(grid, id) <> id THEN
        RETURN false;
    ELSIF _is_stored(map, id & ~7) THEN  -- the cell that owns it, which is one of those beside it
        RETURN true;
    END IF;
    RETURN _stored(
        map, CASE _kind(id) WHEN 'edge' THEN _edge_cells(grid, id) ELSE _corner_cells(grid, id) END
    ) <> '{}';
END $$;

-- Those of a grid's parts that a map stores, in their order.
CREATE OR REPLACE FUNCTION hexdb._stored(map text, ids bigint[]) RETURNS bigint[]
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    own_build bigint;
    last_block bigint;
    cells bigint[];
    id bigint;
    stored bigint[] := '{}';
BEGIN
    SELECT m.build INTO own_build FROM maps m WHERE m.name = map AND m.region IS NOT NULL;
    IF NOT FOUND THEN  -- the whole globe
        RETURN ids;
    END IF;
    FOREACH id IN ARRAY ids LOOP
        IF _block_of(id) IS DISTINCT FROM last_block THEN
            last_block := _block_of(id);
            SELECT b.ids[:b.size] INTO cells FROM graph_blocks b
            WHERE b.build = own_build AND b.block = last_block;
        END IF;
        IF id & ~7 = ANY (cells) OR _kind(id) <> 'cell' AND _is_stored(map, id) THEN
            stored := array_append(stored, id);
        END IF;
    END LOOP;
    RETURN stored;
END $$;

-- Every cell of a map, in no order.
CREATE OR REPLACE FUNCTION hexdb._cell_ids(map text) RETURNS SETOF bigint
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT pg_catalog.unnest(b.ids[:b.size])
    FROM hexdb.maps m JOIN hexdb.graph_blocks b USING (build) WHERE m.name = map
$$;

-- For the C kernel: a bit for each stored cell of the 64 whose id >> 9 is this patch.
CREATE OR REPLACE FUNCTION hexdb._stored_patch(map text, patch bigint) RETURNS bigint
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN (
        SELECT bit_or(1::bigint << (_index_in_block(id) & 63))
        FROM graph_blocks b, unnest(b.ids[:b.size]) AS id
        WHERE b.build = (SELECT m.build FROM maps m WHERE m.name = map)
            AND b.block = _block_of(patch << 9) AND id >> 9 = patch
    );
END $$;

-- A disk that holds all of a regional map, with room to spare. NULL for the whole globe.
CREATE OR REPLACE FUNCTION hexdb._bounding_disk(
    map text, OUT center hexdb._vector, OUT radius_m float8
) LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
    WITH block AS (
        SELECT ROW(b.xyz[1], b.xyz[2], b.xyz[3])::_vector AS point, _grid(m) AS grid, m.spacing_m
        FROM maps m JOIN graph_blocks b USING (build)
        WHERE m.name = map AND m.region IS NOT NULL
    )
    SELECT first.point, max(_distance_m(b.grid, first.point, b.point) + 200 * b.spacing_m)
    FROM (SELECT point FROM block LIMIT 1) first, block b
    GROUP BY first.point
$$;

-- The next three are inlined, so their callers set plan_cache_mode.

CREATE OR REPLACE FUNCTION hexdb._cells_of_map(map text) RETURNS SETOF hexdb.cells
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT * FROM hexdb.cells c WHERE c.map = $1
$$;

CREATE OR REPLACE FUNCTION hexdb._cells_by_id(map text, ids bigint[]) RETURNS SETOF hexdb.cells
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT * FROM hexdb.cells c WHERE c.map = $1 AND c.id = ANY (ids)
$$;

-- The cells whose boxes meet a geometry's. This form of body finds PostGIS when it is installed.
CREATE OR REPLACE FUNCTION hexdb._cells_in_box(map text, box geometry) RETURNS SETOF hexdb.cells
LANGUAGE sql STABLE PARALLEL SAFE BEGIN ATOMIC
    SELECT * FROM hexdb.cells c WHERE c.map = $1 AND c.geom && box;
END;

-- The centers of many cells, in their order. A full join cannot be a nested loop, which is slow here.
CREATE OR REPLACE FUNCTION hexdb._centers(map text, ids bigint[]) RETURNS geometry[]
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN ARRAY(
        SELECT stored.center
        FROM unnest(ids) WITH ORDINALITY AS asked (id, place)
        FULL JOIN _stored_centers(map, ids) AS stored USING (id)
        ORDER BY asked.place
    );
END $$;

CREATE OR REPLACE FUNCTION hexdb._stored_centers(map text, ids bigint[])
RETURNS TABLE (id bigint, center geometry)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_custom_plan SET enable_bitmapscan = off AS $$
BEGIN
    RETURN QUERY SELECT c.id, c.center FROM cells c WHERE c.map = $1 AND c.id = ANY (ids);
END $$;

-- The heights of some cells, in their order; NaN where there is none.
CREATE OR REPLACE FUNCTION hexdb._heights(map text, ids bigint[]) RETURNS float8[]
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_custom_plan SET jit = off AS $$
DECLARE
    heights float8[];
BEGIN
    SELECT array_agg(coalesce(c.elevation_m, 'NaN') ORDER BY asked.place) INTO heights
    FROM unnest(ids) WITH ORDINALITY AS asked (id, place) FULL JOIN _cells_by_id(map, ids) c USING (id);
    RETURN heights;
END $$;

CREATE OR REPLACE FUNCTION hexdb._border_cells(map text) RETURNS TABLE (id bigint, center geometry)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_custom_plan AS $$
BEGIN
    RETURN QUERY SELECT c.id, c.center FROM cells c WHERE c.map = _border_cells.map AND c.is_border;
END $$;

-- A query with a row for each edge between two stored cells, in each direction. `more` is further
-- columns, each after a comma, which may read edge, from_cell and to_cell.
CREATE OR REPLACE FUNCTION hexdb._stored_steps_sql(map text, more text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT pg_catalog.format($query$
        SELECT edge.id AS edge, from_cell.id AS cell, to_cell.id AS neighbor, edge.distance_m %2$s
        FROM hexdb.edges edge
        CROSS JOIN LATERAL (VALUES (edge.cell_a, edge.cell_b), (edge.cell_b, edge.cell_a))
            way (a, b)
        JOIN hexdb.cells from_cell ON from_cell.map = %1$L AND from_cell.id = way.a
        JOIN hexdb.cells to_cell ON to_cell.map = %1$L AND to_cell.id = way.b
        WHERE edge.map = %1$L
    $query$, map, more)
$$;

CREATE OR REPLACE FUNCTION hexdb._stored_steps(map text)
RETURNS TABLE (edge bigint, cell bigint, neighbor bigint, distance_m float8)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 1000000 SET search_path FROM CURRENT AS $$
BEGIN
    RETURN QUERY EXECUTE _stored_steps_sql(map, '');
END $$;

-- The least of many numbers that is no part of a map, or NULL.
CREATE OR REPLACE FUNCTION hexdb._first_missing(map text, ids bigint[]) RETURNS bigint
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_custom_plan SET jit = off AS $$
BEGIN
    RETURN (
        SELECT min(part) FROM unnest(ids) AS part
        WHERE NOT EXISTS (SELECT FROM cells p WHERE p.map = $1 AND p.id = part)
            AND NOT EXISTS (SELECT FROM edges p WHERE p.map = $1 AND p.id = part)
            AND NOT EXISTS (SELECT FROM corners p WHERE p.map = $1 AND p.id = part)
    );
END $$;

CREATE OR REPLACE FUNCTION hexdb._stored_geometry(map text, part bigint) RETURNS geometry
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_custom_plan AS $$
BEGIN
    CASE _kind(part)
        WHEN 'cell' THEN
            RETURN (SELECT p.geom FROM cells p WHERE p.map = _stored_geometry.map AND p.id = part);
        WHEN 'edge' THEN
            RETURN (SELECT p.geom FROM edges p WHERE p.map = _stored_geometry.map AND p.id = part);
        ELSE
            RETURN (SELECT p.geom FROM corners p WHERE p.map = _stored_geometry.map AND p.id = part);
    END CASE;
END $$;

CREATE OR REPLACE FUNCTION hexdb._partition(parts text, number integer) RETURNS regclass
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT pg_catalog.to_regclass(pg_catalog.format('hexdb.%I', $1 || '_' || $2))
$$;
