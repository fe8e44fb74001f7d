-- Which cell holds a point.
--
-- Each public function only calls a kernel, and is inlined. hexdb_native adds kernels of the same
-- name that take built-in types where these take domains, and so are the closer match.
-- Nothing stored ever names a C function, and a dump restores with or without the extension.

CREATE OR REPLACE FUNCTION hexdb._cell_at(
    grid hexdb._any_grid, x hexdb._coordinate, y hexdb._coordinate
) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN coalesce(
        _quick_cell_at(
            _default_frequency(grid.shape, grid.frequency, grid.projection, grid.radius_m), x, y
        ),
        _nearest_cell(grid, _locate(grid, _from_coordinates(_check_computable(grid), x, y)))
    );
END $$;

CREATE OR REPLACE FUNCTION hexdb._cell_at(map text, x hexdb._coordinate, y hexdb._coordinate)
RETURNS bigint
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    is_whole boolean;
    frequency integer;
    cell bigint;
BEGIN
    SELECT m.region IS NULL, _default_frequency(m.shape, m.frequency, m.projection, m.radius_m)
    INTO is_whole, frequency FROM maps m WHERE m.name = map;
    cell := coalesce(_quick_cell_at(frequency, x, y), _careful_cell_at(map, x, y));
    RETURN CASE WHEN is_whole OR _is_stored(map, cell) THEN cell END;
END $$;

-- The cell of any map's grid, stored or not; NULL where there is none to be had.
CREATE OR REPLACE FUNCTION hexdb._careful_cell_at(map text, x float8, y float8) RETURNS bigint
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    grid CONSTANT grid := grid_of(map);
    spot _spot;
BEGIN
    -- A packed map would have to compute the polygons, which takes far longer than locating.
    IF _is_recursive(grid.projection) AND NOT _is_packed(map) THEN
        RETURN _polygon_at(map, grid, x, y);
    END IF;
    spot := _locate(grid, _from_coordinates(grid, x, y));
    IF greatest(abs(spot.x), abs(spot.y)) > 6 * _plane_reach() THEN
        RETURN NULL;
    END IF;
    RETURN _nearest_cell(grid, spot);
END $$;

CREATE OR REPLACE FUNCTION hexdb._cell_at(grid hexdb._any_grid, ewkb hexdb._ewkb) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    point CONSTANT geometry := _in_grid_point(grid, ewkb::geometry);
BEGIN
    RETURN cell_at(grid::grid, ST_X(point), ST_Y(point));
END $$;

CREATE OR REPLACE FUNCTION hexdb._cell_at(map text, ewkb hexdb._ewkb) RETURNS bigint
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    point CONSTANT geometry := _in_grid_point(grid_of(map), ewkb::geometry);
BEGIN
    RETURN cell_at(map, ST_X(point), ST_Y(point));
END $$;

CREATE OR REPLACE FUNCTION hexdb._polygon_at(map text, grid hexdb.grid, lon float8, lat float8)
RETURNS bigint
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    point geometry;
BEGIN
    PERFORM _check_coordinates(grid, lon, lat);
    point := ST_Point(_wrap_degrees(lon), lat, grid.srid);
    -- Not min(id), which the planner would answer by walking the primary key.
    RETURN (
        SELECT c.id FROM _cells_in_box(map, point) c WHERE ST_Intersects(c.geom, point)
        ORDER BY c.id + 0 LIMIT 1
    );
END $$;

CREATE OR REPLACE FUNCTION hexdb.cell_at(map text, lon float8, lat float8) RETURNS bigint
LANGUAGE sql STABLE STRICT PARALLEL SAFE AS $$ SELECT hexdb._cell_at(map, lon, lat) $$;
COMMENT ON FUNCTION hexdb.cell_at(text, float8, float8) IS
    'The cell at a longitude and latitude, or at x and y on a plane. NULL outside the map. '
    'A point on a side or a corner goes to the cell with the lowest ID.';

CREATE OR REPLACE FUNCTION hexdb.cell_at(grid hexdb.grid, lon float8, lat float8) RETURNS bigint
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS $$ SELECT hexdb._cell_at(grid, lon, lat) $$;
COMMENT ON FUNCTION hexdb.cell_at(hexdb.grid, float8, float8) IS
    'The cell of a grid at a longitude and latitude. It reads no table, so it may be indexed.';

CREATE OR REPLACE FUNCTION hexdb.cell_at(map text, geom geometry) RETURNS bigint
LANGUAGE sql STABLE STRICT PARALLEL SAFE AS $$ SELECT hexdb._cell_at(map, geom::bytea) $$;
COMMENT ON FUNCTION hexdb.cell_at(text, geometry) IS
    'The cell at a point in any SRID. NULL outside the map, and for an empty point.';

CREATE OR REPLACE FUNCTION hexdb.cell_at(grid hexdb.grid, geom geometry) RETURNS bigint
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS $$ SELECT hexdb._cell_at(grid, geom::bytea) $$;
COMMENT ON FUNCTION hexdb.cell_at(hexdb.grid, geometry) IS
    'The cell of a grid at a point in any SRID. It needs no map, so it may be indexed.';

COMMENT ON TYPE hexdb.axial_coordinates IS 'The place of a cell on a plane.';
COMMENT ON COLUMN hexdb.axial_coordinates.q IS 'Its column: x = 1.5 * side * q.';
COMMENT ON COLUMN hexdb.axial_coordinates.r IS 'Its place in it: y = sqrt(3) * side * (r + q / 2).';

CREATE OR REPLACE FUNCTION hexdb.cell_from_axial(grid hexdb.grid, q integer, r integer)
RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM _check_plane(_check_grid(grid));
    IF greatest(abs(q::bigint + r), abs(r::bigint)) > _plane_reach() THEN
        RETURN NULL;
    END IF;
    RETURN _encode_plane(6 * (q + r), 6 * r);
END $$;
COMMENT ON FUNCTION hexdb.cell_from_axial(hexdb.grid, integer, integer) IS
    'The cell of a plane at axial coordinates. NULL beyond the reach of its IDs.';

CREATE OR REPLACE FUNCTION hexdb.cell_from_axial(map text, q integer, r integer) RETURNS bigint
LANGUAGE sql STABLE STRICT PARALLEL SAFE AS $$
    SELECT hexdb._if_stored(map, hexdb.cell_from_axial(hexdb.grid_of(map), q, r), 'cell')
$$;
COMMENT ON FUNCTION hexdb.cell_from_axial(text, integer, integer) IS
    'The same on a map. NULL outside it.';

CREATE OR REPLACE FUNCTION hexdb.axial(grid hexdb.grid, cell bigint) RETURNS hexdb.axial_coordinates
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    place CONSTANT _position :=
        _decode(_check_plane(_check_grid(grid)), _check_id(grid, cell, 'cell'));
BEGIN
    RETURN ROW((place.x - place.y) / 6, place.y / 6)::axial_coordinates;
END $$;
COMMENT ON FUNCTION hexdb.axial(hexdb.grid, bigint) IS 'The axial coordinates of a cell of a plane.';

CREATE OR REPLACE FUNCTION hexdb.axial(map text, cell bigint) RETURNS hexdb.axial_coordinates
LANGUAGE sql STABLE STRICT PARALLEL SAFE AS $$ SELECT hexdb.axial(hexdb.grid_of(map), cell) $$;
COMMENT ON FUNCTION hexdb.axial(text, bigint) IS 'The same on a map''s whole grid.';
