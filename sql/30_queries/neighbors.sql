-- What lies around a cell: its neighbors, with the direction and distance to each.

COMMENT ON TYPE hexdb.neighbor IS 'A cell next to another, and the way there.';
COMMENT ON COLUMN hexdb.neighbor.cell IS 'The neighboring cell.';
COMMENT ON COLUMN hexdb.neighbor.edge IS 'The edge that the two share.';
COMMENT ON COLUMN hexdb.neighbor.bearing IS 'Degrees clockwise from north; on a plane, from +y.';
COMMENT ON COLUMN hexdb.neighbor.compass IS 'The nearest of N, NE, E, SE, S, SW, W and NW.';
COMMENT ON COLUMN hexdb.neighbor.distance_m IS 'The distance between the two centers.';

-- It is rounded, so that due north is never 359.999...
CREATE OR REPLACE FUNCTION hexdb._bearing_between(
    is_plane boolean, here hexdb._vector, there hexdb._vector
) RETURNS float8
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    across CONSTANT float8 := _snap_to_zero(here.x) ^ 2 + _snap_to_zero(here.y) ^ 2;
    x CONSTANT float8 := there.x - here.x;
    y CONSTANT float8 := there.y - here.y;
    z CONSTANT float8 := there.z - here.z;
BEGIN
    RETURN ((360 + degrees(CASE
        WHEN is_plane THEN atan2(x, y)
        WHEN across = 0 THEN acos(-sign(here.z))  -- from the north pole, every way is south
        ELSE atan2(here.x * y - here.y * x, across * z - here.z * (here.x * x + here.y * y))
    END)) * 1e9)::bigint % 360000000000 / 1e9::float8;
END $$;

-- A row for each of the `kept` neighbors of a cell. `centers` are its own and then theirs; any that
-- is missing is computed.
CREATE OR REPLACE FUNCTION hexdb._neighbor_rows(
    grid hexdb.grid, cell bigint, kept bigint[], centers geometry[]
) RETURNS hexdb.neighbor[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    is_plane CONSTANT boolean := grid.shape = 'plane';
    around bigint[] := _inner_neighbors(grid, cell);
    edges bigint[] := _inner_edges(cell, around);
    here CONSTANT _vector := coalesce(_vector_of(grid, centers[1]), _checked_point(grid, cell));
    neighbors neighbor[];
    there _vector;
    x float8; y float8; z float8;
    bearing float8;
BEGIN
    IF around IS NULL THEN
        around := _cell_cells(grid, cell);
        edges := _cell_edges(grid, cell);
    END IF;
    FOR k IN 1 .. cardinality(kept) LOOP
        there := coalesce(_vector_of(grid, centers[k + 1]), _checked_point(grid, kept[k]));
        x := there.x - here.x;
        y := there.y - here.y;
        z := there.z - here.z;
        bearing := _bearing_between(is_plane, here, there);
        neighbors := array_append(neighbors, ROW(
            kept[k], edges[array_position(around, kept[k])], bearing,
            ('{N, NE, E, SE, S, SW, W, NW, N}'::text[])[floor(bearing / 45 + 1.5)],
            CASE
                WHEN is_plane THEN grid.meters_per_unit * sqrt(x * x + y * y)
                ELSE 2 * grid.radius_m * asin(sqrt(x * x + y * y + z * z) / 2)
            END
        )::neighbor);
    END LOOP;
    RETURN neighbors;
END $$;

CREATE OR REPLACE FUNCTION hexdb._neighbors(grid hexdb._any_grid, id hexdb._id)
RETURNS SETOF hexdb.neighbor
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE ROWS 6 SET search_path FROM CURRENT AS $$
DECLARE
    neighbors CONSTANT neighbor[] := _neighbor_rows(grid, id, cell_cells(grid, id), NULL);
BEGIN
    FOR k IN 1 .. cardinality(neighbors) LOOP
        RETURN NEXT neighbors[k];
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION hexdb._neighbors(map text, id hexdb._id) RETURNS SETOF hexdb.neighbor
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 6 SET search_path FROM CURRENT AS $$
DECLARE
    grid CONSTANT grid := grid_of(map);
    kept CONSTANT bigint[] :=
        _stored(map, coalesce(_inner_neighbors(grid, id), cell_cells(grid, id)));
    neighbors CONSTANT neighbor[] := _neighbor_rows(
        grid, id, kept,
        CASE WHEN _is_recursive(grid.projection) THEN _centers(map, id::bigint || kept) END
    );
BEGIN
    FOR k IN 1 .. cardinality(kept) LOOP
        RETURN NEXT neighbors[k];
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION hexdb.neighbors(grid hexdb.grid, cell bigint)
RETURNS SETOF hexdb.neighbor LANGUAGE sql IMMUTABLE PARALLEL SAFE ROWS 6 AS $$
    SELECT * FROM hexdb._neighbors(grid, cell)
$$;
COMMENT ON FUNCTION hexdb.neighbors(hexdb.grid, bigint) IS
    'The neighbors of a cell of a grid, computed from the grid alone.';

CREATE OR REPLACE FUNCTION hexdb.neighbors(map text, cell bigint)
RETURNS SETOF hexdb.neighbor LANGUAGE sql STABLE PARALLEL SAFE ROWS 6 AS $$
    SELECT * FROM hexdb._neighbors(map, cell)
$$;
COMMENT ON FUNCTION hexdb.neighbors(text, bigint) IS
    'The cells of the map that touch a cell, counterclockwise from a fixed first.';
