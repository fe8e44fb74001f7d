-- A cell's true area. It mirrors Surface.area_m2 in hexdb/grid/surfaces.py.

CREATE OR REPLACE FUNCTION hexdb._area_m2(grid hexdb.grid, cell bigint) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    center _vector;
    middle _vector;
    tip _vector;
    edge bigint;
    corner bigint;
    excess float8 := 0;
BEGIN
    IF grid.shape = 'plane' OR grid.projection IN ('equal_area', 'kinked') THEN
        RETURN _sides(grid, cell) * sqrt(3) / 12 * _spacing_m(grid) ^ 2;
    END IF;
    -- The other projections join a side's middle to its corners by great circles.
    center := _part_point(grid, cell);
    FOREACH edge IN ARRAY _cell_edges(grid, cell) LOOP
        middle := _part_point(grid, edge);
        FOREACH corner IN ARRAY _edge_corners(grid, edge) LOOP
            tip := _part_point(grid, corner);
            excess := excess + 2 * abs(atan2(
                _dot(center, _cross_product(_plus(middle, center, -1), _plus(tip, center, -1))),
                1 + _dot(center, middle) + _dot(middle, tip) + _dot(tip, center)));
        END LOOP;
    END LOOP;
    RETURN grid.radius_m ^ 2 * excess;
END $$;
