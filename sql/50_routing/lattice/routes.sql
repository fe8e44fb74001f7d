-- Routes from place to place: snap the ends, search, and draw.

COMMENT ON TYPE hexdb.route_result IS
    'A route. Its status is ok; unreachable, if no way is open; or off_map, if a place has no '
    'usable cell near enough. cost, length_m, cells and geom are NULL unless it is ok. snap_m is '
    'the farthest that a place was moved, 0 if each lay in its cell. geom is a line, a multiline '
    'if 180° cuts it, or a point if it has no length.';
COMMENT ON TYPE hexdb.route_leg IS 'A route_result, numbered from 1.';
COMMENT ON TYPE hexdb.cost_band IS
    'The cells that cost over min_cost and at most max_cost, as a multipolygon.';

-- Each leg's row, and the points to draw it through.
CREATE OR REPLACE FUNCTION hexdb._legs(
    map text, waypoints geometry[], profile text, smooth boolean, max_snap_m float8, scenarios text[]
) RETURNS TABLE (
    leg integer, status text, cost float8, length_m float8, snap_m float8, cells bigint[],
    points geometry[]
) LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    g CONSTANT _graph := _open_lattice(map, profile, scenarios);
    grid CONSTANT grid := grid_of(map);
    limit_m CONSTANT float8 := _snap_limit_m(grid, max_snap_m);
    places CONSTANT geometry[] := _grid_points(grid, waypoints);
    anchors _anchor[];
    first _anchor;
    last _anchor;
    bends _vector[];
BEGIN
    IF waypoints IS NULL OR NOT _has_all_places(places) THEN
        RETURN;
    END IF;
    anchors := _anchor_places(g, grid, places, limit_m);

    FOR n IN 1 .. cardinality(places) - 1 LOOP
        leg := n;
        first := anchors[n];
        last := anchors[n + 1];
        SELECT p.cost, p.length_m, p.cells INTO cost, length_m, cells
        FROM _path(g, first.cell, last.cell) p;
        status := CASE WHEN FOUND THEN 'ok'
                       WHEN first.cell IS NULL OR last.cell IS NULL THEN 'off_map'
                       ELSE 'unreachable' END;
        snap_m := CASE WHEN status <> 'off_map' THEN greatest(first.snap_m, last.snap_m) END;

        IF status <> 'ok' THEN
            points := NULL;
        ELSIF smooth THEN
            bends := _smooth(
                g, grid, cells, _vector_of(grid, first.point), _vector_of(grid, last.point)
            );
            length_m := first.snap_m + _length_m(grid, bends) + last.snap_m;
            points := ARRAY[places[n], first.point] || ARRAY(
                SELECT _to_geometry(grid, bends[i]) FROM generate_series(2, cardinality(bends) - 1) i
            ) || ARRAY[last.point, places[n + 1]];
        ELSE
            points := _with_detours(g, grid, _centers(map, cells), cells);
        END IF;
        RETURN NEXT;
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION hexdb.route_via(
    map text, waypoints geometry[], profile text DEFAULT 'distance', smooth boolean DEFAULT false,
    max_snap_m float8 DEFAULT NULL, scenarios text[] DEFAULT NULL
) RETURNS hexdb.route_result
LANGUAGE plpgsql STABLE PARALLEL SAFE COST 100000
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    leg record;
    whole route_result;
    points geometry[];
BEGIN
    FOR leg IN SELECT * FROM _legs(map, waypoints, profile, smooth, max_snap_m, scenarios) LOOP
        IF leg.leg = 1 THEN
            whole := ROW(leg.status, leg.cost, leg.length_m, leg.snap_m, leg.cells, NULL);
        ELSE
            IF whole.status = 'ok' OR leg.status = 'off_map' THEN
                whole.status := leg.status;
            END IF;
            whole.cost := whole.cost + leg.cost;
            whole.length_m := whole.length_m + leg.length_m;
            whole.snap_m := greatest(whole.snap_m, leg.snap_m);
            whole.cells := whole.cells || leg.cells[2:];
        END IF;
        points := points || leg.points;
    END LOOP;
    IF whole.status = 'ok' THEN
        whole.geom := _draw(grid_of(map), points);
    ELSIF whole.status IS NOT NULL THEN
        whole.cells := NULL;
        whole.snap_m := CASE WHEN whole.status = 'unreachable' THEN whole.snap_m END;
    END IF;
    RETURN whole;
END $$;
COMMENT ON FUNCTION hexdb.route_via IS
    'One route through two or more points in their order. It is ok only if every leg is; '
    'route_legs tells which is not.';

CREATE OR REPLACE FUNCTION hexdb.route_legs(
    map text, waypoints geometry[], profile text DEFAULT 'distance', smooth boolean DEFAULT false,
    max_snap_m float8 DEFAULT NULL, scenarios text[] DEFAULT NULL
) RETURNS SETOF hexdb.route_leg LANGUAGE sql STABLE PARALLEL SAFE ROWS 5 AS $$
    SELECT l.leg, l.status, l.cost, l.length_m, l.snap_m, l.cells,
           hexdb._draw(hexdb.grid_of(map), l.points)
    FROM hexdb._legs(map, waypoints, profile, smooth, max_snap_m, scenarios) l
$$;
COMMENT ON FUNCTION hexdb.route_legs IS 'A route from each of two or more points to the next.';

CREATE OR REPLACE FUNCTION hexdb.route(
    map text, from_geom geometry, to_geom geometry,
    profile text DEFAULT 'distance', smooth boolean DEFAULT false,
    max_snap_m float8 DEFAULT NULL, scenarios text[] DEFAULT NULL
) RETURNS hexdb.route_result LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT hexdb.route_via(map, ARRAY[from_geom, to_geom], profile, smooth, max_snap_m, scenarios)
$$;
COMMENT ON FUNCTION hexdb.route IS
    'The cheapest way between two points, each snapped to a cell within max_snap_m (by default '
    'three spacings). The line joins the cells'' centers; with smooth, it runs at any angle '
    'between the points themselves, and length_m is its length. A NULL point gives NULL.';
