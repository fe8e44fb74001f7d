-- Steps, lines, rings and disks.

CREATE OR REPLACE FUNCTION hexdb.steps(grid hexdb.grid, a bigint, b bigint) RETURNS integer
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN (_straightest(
        _check_grid(grid),
        _decode(grid, _check_id(grid, a, 'cell')), _decode(grid, _check_id(grid, b, 'cell'))
    )).steps;
END $$;
COMMENT ON FUNCTION hexdb.steps(hexdb.grid, bigint, bigint) IS
    'The fewest moves from one cell to another.';

CREATE OR REPLACE FUNCTION hexdb.steps(map text, a bigint, b bigint) RETURNS integer
LANGUAGE sql STABLE STRICT PARALLEL SAFE AS $$ SELECT hexdb.steps(hexdb.grid_of(map), a, b) $$;
COMMENT ON FUNCTION hexdb.steps(text, bigint, bigint) IS
    'The same on a map''s whole grid, whatever the terrain and the region.';

CREATE OR REPLACE FUNCTION hexdb.line(grid hexdb.grid, a bigint, b bigint) RETURNS SETOF bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE ROWS 50 AS $$
    SELECT hexdb._line(
        hexdb._check_grid(grid), hexdb._check_id(grid, a, 'cell'), hexdb._check_id(grid, b, 'cell')
    )
$$;
COMMENT ON FUNCTION hexdb.line(hexdb.grid, bigint, bigint) IS
    'The cells from a to b, in order and both included: the straightest of the paths with the '
    'fewest steps.';

CREATE OR REPLACE FUNCTION hexdb.line(map text, a bigint, b bigint) RETURNS SETOF bigint
LANGUAGE sql STABLE STRICT PARALLEL SAFE ROWS 50 AS $$
    SELECT hexdb.line(hexdb.grid_of(map), a, b)
$$;
COMMENT ON FUNCTION hexdb.line(text, bigint, bigint) IS
    'The same on a map''s whole grid, so it may leave a regional map.';

-- The cells of a ring, or of a disk if it is filled.
CREATE OR REPLACE FUNCTION hexdb._rings_around(
    grid hexdb._any_grid, id hexdb._id, k integer, filled boolean
) RETURNS SETOF hexdb.disk_cell
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE ROWS 20 SET search_path FROM CURRENT AS $$
DECLARE
    middle CONSTANT bigint := _check_id(_check_grid(grid), id, 'cell');
    most_k CONSTANT integer := _check_radius(grid, k);
    least_k CONSTANT integer := CASE WHEN filled THEN 0 ELSE most_k END;
BEGIN
    RETURN QUERY SELECT * FROM _rings(grid, middle, least_k, most_k);
END $$;

CREATE OR REPLACE FUNCTION hexdb._rings_around(map text, id hexdb._id, k integer, filled boolean)
RETURNS SETOF hexdb.disk_cell
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 20 SET search_path FROM CURRENT AS $$
DECLARE
    grid CONSTANT grid := grid_of(map);
    middle CONSTANT bigint := _check_id(grid, id, 'cell');
    most_k CONSTANT integer := _check_radius(grid, k);
    least_k CONSTANT integer := CASE WHEN filled THEN 0 ELSE most_k END;
    region_size CONSTANT bigint :=
        (SELECT m.cell_count FROM maps m WHERE m.name = map AND m.region IS NOT NULL);
BEGIN
    IF region_size IS NULL THEN
        RETURN QUERY SELECT * FROM _rings(grid, middle, least_k, most_k);
    ELSIF _rings_size(grid, least_k, most_k) <= 2 * region_size THEN
        RETURN QUERY
            SELECT * FROM _rings(grid, middle, least_k, most_k) r WHERE _is_stored(map, r.cell);
    ELSE  -- the map is smaller than the range, so measure to each of its cells
        RETURN QUERY
            SELECT cell, way.steps
            FROM _cell_ids(map) AS cell,
                _straightest(grid, _decode(grid, middle), _decode(grid, cell)) AS way
            WHERE way.steps BETWEEN least_k AND most_k
            ORDER BY 2, 1;
    END IF;
END $$;

CREATE OR REPLACE FUNCTION hexdb.ring(grid hexdb.grid, cell bigint, k integer) RETURNS SETOF bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE ROWS 20 AS $$
    SELECT r.cell FROM hexdb._rings_around(grid, cell, k, false) r
$$;
COMMENT ON FUNCTION hexdb.ring(hexdb.grid, bigint, integer) IS
    'The cells exactly k steps from a cell, by ID. A cell''s rings hold every cell once.';

CREATE OR REPLACE FUNCTION hexdb.ring(map text, cell bigint, k integer) RETURNS SETOF bigint
LANGUAGE sql STABLE PARALLEL SAFE ROWS 20 AS $$
    SELECT r.cell FROM hexdb._rings_around(map, cell, k, false) r
$$;
COMMENT ON FUNCTION hexdb.ring(text, bigint, integer) IS 'Those of them that are in a map.';

COMMENT ON TYPE hexdb.disk_cell IS 'A cell of a disk.';
COMMENT ON COLUMN hexdb.disk_cell.cell IS 'The cell.';
COMMENT ON COLUMN hexdb.disk_cell.steps IS 'The fewest moves to it from the disk''s center.';

CREATE OR REPLACE FUNCTION hexdb.disk(grid hexdb.grid, cell bigint, k integer)
RETURNS SETOF hexdb.disk_cell LANGUAGE sql IMMUTABLE PARALLEL SAFE ROWS 20 AS $$
    SELECT * FROM hexdb._rings_around(grid, cell, k, true)
$$;
COMMENT ON FUNCTION hexdb.disk(hexdb.grid, bigint, integer) IS
    'The cells within k steps of a cell, itself included, by steps and then ID.';

CREATE OR REPLACE FUNCTION hexdb.disk(map text, cell bigint, k integer)
RETURNS SETOF hexdb.disk_cell LANGUAGE sql STABLE PARALLEL SAFE ROWS 20 AS $$
    SELECT * FROM hexdb._rings_around(map, cell, k, true)
$$;
COMMENT ON FUNCTION hexdb.disk(text, bigint, integer) IS 'Those of them that are in a map.';
