-- Journeys over the ground, from place to place.

COMMENT ON TYPE hexdb.journey IS
    'A journey. Its status is ok; unreachable, if no way is open; or off_map, if a place has no '
    'usable cell or road near enough. cost is in the profile''s unit. snap_m is the farthest that a '
    'place was moved. arrive_at is NULL with no depart_at. '
    'roads are the labels of those used, and cells those passed, both in order. '
    'geom is a line, a multiline if 180° cuts it, or a point if it has no length. All but status, '
    'unit and snap_m are NULL unless it is ok.';
COMMENT ON TYPE hexdb.travel_entry IS
    'A source and a target by their places in the arrays, from 1, and the journey between them.';

-- The map's cells along a line through some points, each once for each time that it is entered.
CREATE OR REPLACE FUNCTION hexdb._cells_passed(map text, grid hexdb.grid, points geometry[])
RETURNS bigint[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    stride CONSTANT float8 := _spacing_in_units(grid) / 6;
BEGIN
    RETURN ARRAY(
        SELECT cell FROM (
            SELECT cell, lag(cell) OVER () AS last
            FROM (SELECT cell_at(map, ST_X(p.geom), ST_Y(p.geom)) AS cell
                  FROM ST_DumpPoints(ST_Segmentize(_draw(grid, points), stride)) p OFFSET 0) sample
            WHERE cell IS NOT NULL
        ) passed WHERE cell IS DISTINCT FROM last);
END $$;

CREATE OR REPLACE FUNCTION hexdb.travel_via(
    map text, waypoints geometry[], profile text DEFAULT 'distance', scenarios text[] DEFAULT NULL,
    max_snap_m float8 DEFAULT NULL, avoid geometry DEFAULT NULL, depart_at timestamptz DEFAULT NULL
) RETURNS hexdb.journey
LANGUAGE plpgsql STABLE PARALLEL SAFE COST 100000
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    g _graph := _open_ground(map, profile, scenarios, avoid, false, depart_at);
    grid CONSTANT grid := grid_of(map);
    limit_m CONSTANT float8 := _snap_limit_m(grid, max_snap_m);
    places CONSTANT geometry[] := _grid_points(grid, waypoints);
    anchors _anchor[];
    ends record;
    leg record;
    points geometry[];
    line geometry[];
    road_ids bigint[];
    passed bigint[];
    whole journey := ROW('ok', 0, (_profile(map, profile)).unit, 0, 0, NULL, NULL, '{}', NULL);
BEGIN
    IF waypoints IS NULL OR NOT _make_a_route(places) THEN
        RETURN NULL;
    END IF;
    anchors := _anchor_places(_without_walls(g), grid, places, limit_m);
    FOR n IN 1 .. cardinality(places) - 1 LOOP
        IF depart_at IS NOT NULL AND n > 1 THEN
            g := _departing(g, _profile(map, profile),
                            coalesce(_arrival(depart_at, whole.cost, whole.unit), '9999-12-31Z'));
        END IF;
        ends := _join_places(g, grid, places[n : n + 1], anchors[n : n + 1], 1, limit_m);
        IF ends.cells[1] IS NULL OR ends.cells[2] IS NULL THEN
            RETURN ROW('off_map', NULL, whole.unit, NULL, NULL, NULL, NULL, NULL, NULL)::journey;
        END IF;
        whole.snap_m := greatest(whole.snap_m, ends.snaps_m[1], ends.snaps_m[2]);
        CONTINUE WHEN whole.status <> 'ok';
        SELECT * INTO leg FROM _journeys(ends.g, grid, ends.cells, 1, '{2}');
        IF NOT FOUND THEN
            whole.status := 'unreachable';
            CONTINUE;
        END IF;

        points := places[n] || ARRAY(
            SELECT _to_geometry(grid, _xyz(leg.xyz, i))
            FROM generate_series(cardinality(leg.xyz) / 3 - 1, 2, -1) i) || places[n + 1];
        IF _is_skewed(grid.shape) THEN
            points := _with_detours(g, grid, points, ARRAY(
                SELECT CASE WHEN _distance_m(grid, _part_point(grid, cell), point)
                    < 1e-6 * _spacing_m(grid)
                            THEN cell END
                FROM unnest(points) AS given, _vector_of(grid, given) AS point,
                    _part_under(grid, 'cell', point) AS cell));
            leg.length_m := _length_m(grid, ARRAY(SELECT _vector_of(grid, unnest(points))));
        END IF;
        passed := _cells_passed(map, grid, trim_array(  -- without the snaps
            points[1 + (ends.snaps_m[1] > 0)::integer:], (ends.snaps_m[2] > 0)::integer));
        whole.cells := whole.cells || CASE passed[1]
            WHEN whole.cells[cardinality(whole.cells)] THEN passed[2:] ELSE passed END;
        whole.cost := whole.cost + leg.cost;
        whole.length_m := whole.length_m + leg.length_m;
        line := line || points;
        road_ids := road_ids || ARRAY(
            SELECT leg.roads[i] FROM generate_series(cardinality(leg.roads), 1, -1) i);
    END LOOP;

    IF whole.status <> 'ok' THEN
        RETURN ROW(
            whole.status, NULL, whole.unit, NULL, whole.snap_m, NULL, NULL, NULL, NULL)::journey;
    END IF;
    whole.arrive_at := _arrival(depart_at, whole.cost, whole.unit);
    whole.geom := _draw(grid, line);
    whole.roads := ARRAY(
        SELECT label FROM unnest(road_ids) WITH ORDINALITY AS used (id, place),
            LATERAL (SELECT r.label FROM roads r WHERE r.id = used.id OFFSET 0) r
        WHERE label IS NOT NULL GROUP BY label ORDER BY min(used.place));
    RETURN whole;
END $$;
COMMENT ON FUNCTION hexdb.travel_via IS
    'One journey through two or more points in their order. It is ok only if every leg is.';

CREATE OR REPLACE FUNCTION hexdb.travel(
    map text, from_geom geometry, to_geom geometry, profile text DEFAULT 'distance',
    scenarios text[] DEFAULT NULL, max_snap_m float8 DEFAULT NULL, avoid geometry DEFAULT NULL,
    depart_at timestamptz DEFAULT NULL
) RETURNS hexdb.journey LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT hexdb.travel_via(
        map, ARRAY[from_geom, to_geom], profile, scenarios, max_snap_m, avoid, depart_at)
$$;
COMMENT ON FUNCTION hexdb.travel IS
    'The cheapest way between two points, at any angle and by any road. A point where the profile '
    'cannot go is snapped within max_snap_m (by default three spacings), never across a wall. The '
    'way does not touch avoid: a line there is a wall, and a polygon is closed. With depart_at, '
    'a timed profile travels through its slices, and waits where that is sooner. A NULL point gives '
    'NULL.';

CREATE OR REPLACE FUNCTION hexdb.travel_matrix(
    map text, from_geoms geometry[], to_geoms geometry[], profile text DEFAULT 'distance',
    scenarios text[] DEFAULT NULL, max_snap_m float8 DEFAULT NULL, avoid geometry DEFAULT NULL,
    depart_at timestamptz DEFAULT NULL
) RETURNS SETOF hexdb.travel_entry
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    g _graph := _open_ground(map, profile, scenarios, avoid, false, depart_at);
    grid CONSTANT grid := grid_of(map);
    limit_m CONSTANT float8 := _snap_limit_m(grid, max_snap_m);
    sources CONSTANT geometry[] := _grid_points(grid, from_geoms);
    targets CONSTANT geometry[] := _grid_points(grid, to_geoms);
    count CONSTANT integer := cardinality(sources);
    numbers CONSTANT integer[] :=
        ARRAY(SELECT generate_series(count + 1, count + cardinality(targets)));
    starts record;
    ends record;
    joined record;
    cells bigint[];
BEGIN
    IF count = 0 OR numbers = '{}' THEN
        RETURN;
    END IF;
    starts := _lone_anchors(g, grid, sources, limit_m, true);
    ends := _lone_anchors(g, grid, targets, limit_m, false);
    joined := _join_places(g, grid, sources || targets, starts.mains || ends.mains, count, limit_m);
    g := joined.g;
    cells := joined.cells;
    FOR source IN 1 .. count LOOP
        RETURN QUERY
        SELECT source, n - count, CASE
            WHEN j.cost IS NOT NULL THEN 'ok'
            WHEN sources[source] IS NULL OR targets[n - count] IS NULL THEN NULL
            WHEN cells[source] IS NULL OR cells[n] IS NULL THEN 'off_map' ELSE 'unreachable'
        END, j.cost, j.length_m
        FROM unnest(numbers) AS n
        FULL JOIN _journeys(g, grid, cells, source, numbers) j ON j.target = n
        WHERE (starts.ponds[source] = ends.ponds[n - count]) IS NOT TRUE
        UNION ALL  -- Two places on one pond stay on it.
        SELECT source, n, t.status, t.cost, t.length_m
        FROM unnest(array_positions(ends.ponds, starts.ponds[source])) AS n,
            travel(map, sources[source], targets[n], profile, scenarios, max_snap_m, avoid,
                   depart_at) t
        WHERE starts.ponds[source] IS NOT NULL
        ORDER BY 2;
    END LOOP;
END $$;
COMMENT ON FUNCTION hexdb.travel_matrix IS
    'The status, cost and length of the journey from each of some points to each of others, by one '
    'search a source. All three are NULL for a NULL point.';
