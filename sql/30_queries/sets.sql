-- From sets of cells to their outline, and from cells to edges and back. Rows come by ID.

CREATE OR REPLACE FUNCTION hexdb._as_outline(grid hexdb.grid, area geometry) RETURNS geometry
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN coalesce(
        ST_ForcePolygonCCW(ST_Multi(area)), ST_GeomFromText('MULTIPOLYGON EMPTY', grid.srid)
    );
END $$;

CREATE OR REPLACE FUNCTION hexdb.outline(grid hexdb.grid, cells bigint[]) RETURNS geometry
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    ids CONSTANT bigint[] := _check_ids(_check_grid(grid), cells, 'cell');
BEGIN
    RETURN _as_outline(grid, (SELECT ST_Union(boundary(grid, id)) FROM unnest(ids) AS id));
END $$;
COMMENT ON FUNCTION hexdb.outline(hexdb.grid, bigint[]) IS
    'The area of cells as one multipolygon, cut at 180 degrees and closed over the poles.';

-- From the stored polygons, so that it matches them to the last bit.
CREATE OR REPLACE FUNCTION hexdb.outline(map text, cells bigint[]) RETURNS geometry
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    grid CONSTANT grid := grid_of(map);
    ids CONSTANT bigint[] := _check_ids(grid, cells, 'cell');
BEGIN
    RETURN _as_outline(grid, (SELECT ST_Union(c.geom) FROM _cells_by_id(map, ids) c));
END $$;
COMMENT ON FUNCTION hexdb.outline(text, bigint[]) IS 'The same, of those that are in a map.';

CREATE OR REPLACE FUNCTION hexdb.edges_of(
    grid hexdb.grid, cells bigint[], rule text DEFAULT 'either'
) RETURNS SETOF bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM _check_choice('rule', rule, 'either', 'both', 'one');
    RETURN QUERY
    SELECT edge
    FROM (SELECT DISTINCT unnest(cells)) AS given (cell),
        unnest(cell_edges(grid, given.cell)) AS edge
    GROUP BY edge
    HAVING CASE rule WHEN 'both' THEN count(*) = 2 WHEN 'one' THEN count(*) = 1 ELSE true END
    ORDER BY edge;
END $$;
COMMENT ON FUNCTION hexdb.edges_of(hexdb.grid, bigint[], text) IS
    'The edges with either of their cells in a set, with both (its inside), or with exactly one '
    '(its rim).';

CREATE OR REPLACE FUNCTION hexdb.edges_of(map text, cells bigint[], rule text DEFAULT 'either')
RETURNS SETOF bigint LANGUAGE sql STABLE STRICT PARALLEL SAFE AS $$
    SELECT hexdb.edges_of(grid, hexdb._stored(map, hexdb._check_ids(grid, cells, 'cell')), rule)
    FROM hexdb.grid_of(map) AS grid
$$;
COMMENT ON FUNCTION hexdb.edges_of(text, bigint[], text) IS
    'The same, for those of the cells that are in a map.';

CREATE OR REPLACE FUNCTION hexdb.cells_of(grid hexdb.grid, edges bigint[], rule text DEFAULT 'any')
RETURNS SETOF bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM _check_choice('rule', rule, 'any', 'all');
    RETURN QUERY
    SELECT cell
    FROM (SELECT DISTINCT unnest(edges)) AS given (edge),
        unnest(edge_cells(grid, given.edge)) AS cell
    GROUP BY cell
    HAVING rule = 'any' OR count(*) = _sides(grid, cell)
    ORDER BY cell;
END $$;
COMMENT ON FUNCTION hexdb.cells_of(hexdb.grid, bigint[], text) IS
    'The cells with any of their edges in a set, or with all.';

CREATE OR REPLACE FUNCTION hexdb.cells_of(map text, edges bigint[], rule text DEFAULT 'any')
RETURNS SETOF bigint LANGUAGE sql STABLE STRICT PARALLEL SAFE AS $$
    SELECT unnest(hexdb._stored(map, ARRAY(SELECT hexdb.cells_of(hexdb.grid_of(map), edges, rule))))
$$;
COMMENT ON FUNCTION hexdb.cells_of(text, bigint[], text) IS 'Those of them that are in a map.';
