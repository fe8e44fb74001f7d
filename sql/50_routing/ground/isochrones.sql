-- What a search over the ground reaches, as areas.

CREATE OR REPLACE FUNCTION hexdb._circle(grid hexdb.grid, center geometry, radius_m float8)
RETURNS geometry
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    middle CONSTANT _vector := _vector_of(grid, center);
    across _vector;
    up _vector;
BEGIN
    IF grid.shape = 'plane' THEN
        RETURN ST_Buffer(center, radius_m / grid.meters_per_unit);
    END IF;
    across := _unit(_normal(middle, CASE WHEN abs(middle.z) < 0.9 THEN ROW(0, 0, 1)::_vector
                                         ELSE ROW(1, 0, 0)::_vector END));
    up := _normal(middle, across);
    RETURN _area_within(grid, _draw(grid, ARRAY(
        SELECT _contour_point(
            grid, middle, _plus(_plus(middle, across, cosd(turn)), up, sind(turn)),
            tan(least(radius_m / grid.radius_m, 1)))
        FROM generate_series(0, 360, 10) turn)), center);
END $$;

-- Contours cannot show less than a cell or two. For such limits, these are circles of up to one
-- spacing about a point of each place, each by the usual rate of its cell's steps. With a departure,
-- that is the mean of the first few slices, as far as the limit.
CREATE OR REPLACE FUNCTION hexdb._first_circles(g hexdb._graph, places geometry, limits float8[])
RETURNS TABLE (number integer, area geometry, step_cost float8)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    grid CONSTANT grid := grid_of(g.map);
    spacing_m CONSTANT float8 := _spacing_m(grid);
    starts CONSTANT float8[] := coalesce(g.slice_starts, '{0}');
    last CONSTANT integer := least(width_bucket(limits[cardinality(limits)], starts), 16);
BEGIN
    RETURN QUERY
    WITH point AS (
        SELECT DISTINCT geom, cell_at(g.map, geom) AS cell
        FROM (SELECT _in_grid_srid(grid, ST_PointOnSurface(p.geom)) AS geom
              FROM ST_Dump(_check_geometry(grid, places)) p WHERE NOT ST_IsEmpty(p.geom)) given
    ), usual AS (
        SELECT cell, array_agg(coalesce(rate, 'Infinity') ORDER BY slice) AS rates
        FROM (SELECT s.cell, slice,
                     percentile_disc(0.5) WITHIN GROUP (ORDER BY s.cost / s.distance_m) AS rate
              FROM generate_series(1, last) slice, _steps_from(
                  _in_slice(g, slice), ARRAY(SELECT cell FROM point WHERE cell IS NOT NULL)) s
              GROUP BY s.cell, slice) sliced
        GROUP BY cell
    )
    SELECT l.place::integer, ST_Union(_circle(grid, geom, least(radius_m, spacing_m))),
           max(l.cost / radius_m) * spacing_m
    FROM point JOIN usual USING (cell), unnest(limits) WITH ORDINALITY l (cost, place),
        _progress(starts, rates, 0, least(l.cost, 1e150)) AS radius_m
    WHERE radius_m BETWEEN 1e-4 * spacing_m AND 2 * spacing_m AND width_bucket(l.cost, starts) <= last
    GROUP BY l.place;
END $$;

CREATE OR REPLACE FUNCTION hexdb.isochrones(
    map text, places geometry, limits float8[], profile text DEFAULT 'distance',
    reverse boolean DEFAULT false, scenarios text[] DEFAULT NULL, max_snap_m float8 DEFAULT NULL,
    avoid geometry DEFAULT NULL, depart_at timestamptz DEFAULT NULL
) RETURNS SETOF hexdb.cost_band
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 5 SET search_path FROM CURRENT AS $$
DECLARE
    g _graph;
    cells bigint[];
    costs float8[];
    circles geometry;
    below geometry;
    band record;
BEGIN
    IF map IS NULL OR places IS NULL OR limits IS NULL THEN
        RETURN;
    END IF;
    limits := _rising_limits(limits);
    g := _open_ground(map, profile, scenarios, avoid, isochrones.reverse, depart_at);
    SELECT array_agg(s.cell), array_agg(s.cost) INTO cells, costs
    FROM _surface(g, places, limits[cardinality(limits)], max_snap_m) s;

    below := ST_GeomFromText('POLYGON EMPTY', (grid_of(map)).srid);
    circles := below;
    FOR band IN
        SELECT number, coalesce(counted.centers, 0) AS cell_count,
               coalesce(contour.area, below) AS area, small.area AS circles, small.step_cost
        FROM generate_subscripts(limits, 1) number
        LEFT JOIN (SELECT _level(cost, limits) AS number, count(*) AS centers
                   FROM unnest(costs) cost GROUP BY 1) counted USING (number)
        LEFT JOIN _contours(g, cells, costs, limits) contour USING (number)
        LEFT JOIN _first_circles(g, places, limits) small USING (number)
        ORDER BY number
    LOOP
        IF band.circles IS NOT NULL THEN
            -- Only where the first steps lead, so that they stay on their side of a wall.
            SELECT ST_CollectionExtract(ST_Intersection(band.circles, c.area), 3) INTO band.circles
            FROM (SELECT array_agg(cell) AS near_cells, array_agg(cost) AS near_costs
                  FROM unnest(cells, costs) s (cell, cost) WHERE cost <= 2.2 * band.step_cost) near
            CROSS JOIN _contours(g, near_cells, near_costs, '{Infinity}') c;
            circles := coalesce(ST_Union(circles, band.circles), circles);
        END IF;
        band.area := ST_Union(band.area, circles);
        RETURN NEXT ROW(
            coalesce(limits[band.number - 1], 0), limits[band.number], band.cell_count,
            ST_ForcePolygonCCW(ST_Multi(ST_CollectionExtract(ST_Difference(band.area, below), 3)))
        )::cost_band;
        below := band.area;
    END LOOP;
END $$;
COMMENT ON FUNCTION hexdb.isochrones IS
    'For each limit, in rising order, the ground that is reached from the nearest of the places at '
    'a cost over the limit before and up to this one, as a multipolygon, with the number of centers '
    'in it. With reverse, the cost is that of getting to the places. With depart_at, all of them are '
    'left then.';
