-- The geometry of a packed map, which is computed, and finding its cells by a box.

-- The centers of some cells, three numbers each. A number that is no cell spoils the answer.
CREATE OR REPLACE FUNCTION hexdb._centers_kernel(map varchar, cells bigint[]) RETURNS float8[]
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    grid CONSTANT grid := grid_of(map);
    frequency CONSTANT integer :=
        _default_frequency(grid.shape, grid.frequency, grid.projection, grid.radius_m);
    cell bigint;
    point _vector;
    xyz float8[] := '{}';
BEGIN
    FOREACH cell IN ARRAY cells LOOP
        point := coalesce(_quick_point(frequency, cell), CASE
            WHEN grid.shape = 'plane' OR cell = _nearest_id(grid, cell) THEN _part_point(grid, cell) END);
        xyz := array_append(xyz, point.x);
        xyz := array_append(xyz, point.y);
        xyz := array_append(xyz, point.z);
    END LOOP;
    RETURN xyz;
END $$;

-- The `xyz` of a row of graph_blocks, unpacked. A packed map stores none, unless its projection is
-- recursive, and so slow. It passes `map` as text, which picks the C kernel if that is installed.
CREATE OR REPLACE FUNCTION hexdb._block_xyz(map text, xyz float8[], ids bigint[]) RETURNS float8[]
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT coalesce(hexdb._unpacked(xyz), hexdb._centers_kernel(map, ids))
$$;

-- The columns that follow from the grid. These three are inlined, so only those in use are computed.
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

-- All the cells that meet a geometry's box, and some more around it, a block at a time. It is
-- inlined, so a LIMIT spares the blocks that are left.
CREATE OR REPLACE FUNCTION hexdb._packed_cells_near(map text, area box) RETURNS SETOF bigint[]
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT hexdb._cells_near_box(hexdb._grid(m), b.ids[:b.size], hexdb._block_xyz(map, b.xyz, b.ids), area)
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
