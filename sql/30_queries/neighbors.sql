-- What lies around a cell: its neighbors, with the direction and distance to each.

COMMENT ON TYPE hexdb.neighbor IS 'A cell next to another, and the way there.';
COMMENT ON COLUMN hexdb.neighbor.cell IS 'The neighboring cell.';
COMMENT ON COLUMN hexdb.neighbor.edge IS 'The edge that the two share.';
COMMENT ON COLUMN hexdb.neighbor.bearing IS 'Degrees clockwise from north; on a plane, from +y.';
COMMENT ON COLUMN hexdb.neighbor.compass IS 'The nearest of N, NE, E, SE, S, SW, W and NW.';
COMMENT ON COLUMN hexdb.neighbor.distance_m IS 'The distance between the two centers.';

-- A row for each of the cells whose center is given. `centers` are the coordinates of `known`.
-- Bearings are rounded, so that due north is never 359.999...
CREATE OR REPLACE FUNCTION hexdb._neighbor_rows(
    grid hexdb.grid, here point, cells bigint[], edges bigint[], known bigint[], centers point[]
) RETURNS hexdb.neighbor[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    is_plane CONSTANT boolean := grid.shape = 'plane';
    is_ellipsoid CONSTANT boolean := grid.radius_m = _earth_radius_m();
    lat CONSTANT float8 := CASE
        WHEN is_ellipsoid
        THEN atan(tan(radians(here[1])) * _to_authalic(sin(radians(here[1])) ^ 2))
        ELSE radians(here[1])
    END;
    sin_lat CONSTANT float8 := sin(lat);
    cos_lat CONSTANT float8 := cos(lat);
    at_pole CONSTANT float8 := CASE WHEN NOT is_plane AND abs(here[1]) = 90 THEN 90 + here[1] END;
    neighbors neighbor[] := '{}';
    there point;
    up float8;
    out float8;
    east float8;
    north float8;
    bearing float8;
    distance_m float8;
BEGIN
    FOR k IN 1 .. cardinality(cells) LOOP
        there := centers[array_position(known, cells[k])];
        CONTINUE WHEN there IS NULL;
        IF is_plane THEN
            east := there[0] - here[0];
            north := there[1] - here[1];
            distance_m := grid.meters_per_unit * (here <-> there);
        ELSE  -- The direction of that center, turned so that this one is straight overhead.
            up := sin(radians(there[1]));
            IF is_ellipsoid THEN
                up := up * _to_authalic(up * up);
            END IF;
            out := cos(radians(there[1]));
            east := out * sin(radians(there[0] - here[0]));
            out := out * cos(radians(there[0] - here[0]));
            north := up * cos_lat - out * sin_lat;
            distance_m := grid.radius_m
                * atan2(sqrt(east * east + north * north), up * sin_lat + out * cos_lat);
        END IF;
        bearing := coalesce(
            at_pole,
            ((degrees(atan2(east, north)) + 360) * 1e9)::bigint % 360000000000 / 1e9::float8
        );
        neighbors := array_append(neighbors, ROW(
            cells[k], edges[k], bearing,
            ('{N, NE, E, SE, S, SW, W, NW, N}'::text[])[floor(bearing / 45 + 1.5)], distance_m
        )::neighbor);
    END LOOP;
    RETURN neighbors;
END $$;

CREATE OR REPLACE FUNCTION hexdb._grid_neighbors(grid hexdb.grid, cell bigint)
RETURNS hexdb.neighbor[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    around CONSTANT bigint[] := cell_cells(grid, cell);
    centers point[];
BEGIN
    FOR k IN 1 .. cardinality(around) LOOP
        centers[k] := _to_coordinates(grid, _part_point(grid, around[k]));
    END LOOP;
    RETURN _neighbor_rows(
        grid, _to_coordinates(grid, _part_point(grid, cell)), around, _cell_edges(grid, cell),
        around, centers
    );
END $$;

CREATE OR REPLACE FUNCTION hexdb._map_neighbors(map text, cell bigint) RETURNS hexdb.neighbor[]
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    grid CONSTANT grid := grid_of(map);
    around bigint[] := _inner_neighbors(grid, cell);
    between_them bigint[] := _inner_edges(cell, around);
    wanted bigint[];
    known bigint[];
    centers point[];
    here point;
BEGIN
    IF around IS NULL THEN
        around := _cell_cells(grid, _check_id(grid, cell, 'cell'));
        between_them := _cell_edges(grid, cell);
    END IF;
    -- Reading the centers is quicker than computing them, and leaves out those not stored.
    wanted := around || cell;
    SELECT array_agg(c.id), array_agg(c.center::point) INTO known, centers
    FROM _stored_centers(map, wanted) c;
    here := coalesce(
        centers[array_position(known, cell)], _to_coordinates(grid, _part_point(grid, cell))
    );
    RETURN _neighbor_rows(grid, here, around, between_them, known, centers);
END $$;

CREATE OR REPLACE FUNCTION hexdb.neighbors(grid hexdb.grid, cell bigint)
RETURNS SETOF hexdb.neighbor LANGUAGE sql IMMUTABLE PARALLEL SAFE ROWS 6 AS $$
    SELECT * FROM unnest(hexdb._grid_neighbors(grid, cell))
$$;
COMMENT ON FUNCTION hexdb.neighbors(hexdb.grid, bigint) IS
    'The neighbors of a cell of a grid, computed from the grid alone.';

CREATE OR REPLACE FUNCTION hexdb.neighbors(map text, cell bigint)
RETURNS SETOF hexdb.neighbor LANGUAGE sql STABLE PARALLEL SAFE ROWS 6 AS $$
    SELECT * FROM unnest(hexdb._map_neighbors(map, cell))
$$;
COMMENT ON FUNCTION hexdb.neighbors(text, bigint) IS
    'The cells of the map that touch a cell, counterclockwise from a fixed first.';
