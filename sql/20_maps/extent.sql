-- Which parts a map has. That is asked very often, so it comes from graph_blocks: one table, which
-- has every map's cells however they are stored, and which a cached plan can read.

-- A map stores its cells, and all their edges and corners. Any number may be asked about.
CREATE OR REPLACE FUNCTION hexdb._is_stored(map text, id bigint) RETURNS boolean
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF _kind(id) = 'cell' THEN
        PERFORM FROM graph_blocks b
        WHERE b.build = (SELECT m.build FROM maps m WHERE m.name = map) AND b.block = _block_of(id)
            AND (b.size = _block_cells() OR id = ANY (b.ids[:b.size]));
        RETURN FOUND;
    END IF;
    RETURN (_stored(map, _cells_at(grid_of(map), _kind(id), id)) <> '{}') IS TRUE;
END $$;

-- The grid's cells that have an edge or a corner. NULL if the number is no part of that kind.
CREATE OR REPLACE FUNCTION hexdb._cells_at(grid hexdb.grid, kind text, id bigint) RETURNS bigint[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN CASE WHEN _kind(id) = kind AND _nearest_id(grid, id) = id
        THEN _related(grid, id, kind, 'cell') END;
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
    owns_beside boolean;  -- on the tetrahedron, a part may take its ID from a cell that lacks it
BEGIN
    SELECT m.build, m.shape <> 'tetrahedron' INTO own_build, owns_beside
    FROM maps m WHERE m.name = map AND m.region IS NOT NULL;
    IF NOT FOUND THEN  -- the whole globe
        RETURN ids;
    END IF;
    FOREACH id IN ARRAY ids LOOP
        IF _block_of(id) IS DISTINCT FROM last_block THEN
            last_block := _block_of(id);
            SELECT b.ids[:b.size] INTO cells FROM graph_blocks b
            WHERE b.build = own_build AND b.block = last_block;
        END IF;
        IF (CASE WHEN owns_beside THEN id & ~7 ELSE id END) = ANY (cells)
            OR _kind(id) <> 'cell' AND _is_stored(map, id)
        THEN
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
        SELECT ROW(p[1], p[2], p[3])::_vector AS point, _grid(m) AS grid, m.spacing_m
        FROM maps m JOIN graph_blocks b USING (build),
            LATERAL (SELECT _block_xyz(map, b.xyz[:3], b.ids[:1]) OFFSET 0) first (p)
        WHERE m.name = map AND m.region IS NOT NULL
    )
    SELECT first.point, max(_distance_m(b.grid, first.point, b.point) + 200 * b.spacing_m)
    FROM (SELECT point FROM block LIMIT 1) first, block b
    GROUP BY first.point
$$;
