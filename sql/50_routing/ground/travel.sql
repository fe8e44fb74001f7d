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

-- The map's cells along a line, each once for each time that it is entered.
CREATE OR REPLACE FUNCTION hexdb._cells_passed(map text, grid hexdb.grid, line geometry)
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
                  FROM ST_DumpPoints(ST_Segmentize(line, stride)) p OFFSET 0) sample
            WHERE cell IS NOT NULL
        ) passed WHERE cell IS DISTINCT FROM last);
END $$;

-- The journey between two places that _join_places has put in the graph, with the `cells` and
-- `snaps_m` that it gave. The lines are those of each snap and of the way between. All is NULL if
-- there is no way.
CREATE OR REPLACE FUNCTION hexdb._leg(
    g hexdb._graph, grid hexdb.grid, places geometry[], cells bigint[], snaps_m float8[],
    OUT cost float8, OUT length_m float8, OUT roads bigint[], OUT passed bigint[],
    OUT lines geometry[]
)
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    way record;
    points geometry[];
    first integer;
    last integer;
BEGIN
    SELECT * INTO way FROM _journeys(g, grid, cells, 1, '{2}');
    IF NOT FOUND THEN
        RETURN;
    END IF;
    cost := way.cost;
    length_m := way.length_m;
    roads := ARRAY(SELECT way.roads[i] FROM generate_series(cardinality(way.roads), 1, -1) i);
    points := places[1] || ARRAY(
        SELECT _to_geometry(grid, _xyz(way.xyz, i))
        FROM generate_series(cardinality(way.xyz) / 3 - 1, 2, -1) i) || places[2];
    IF _is_skewed(grid.shape) THEN
        points := _with_detours(g, grid, points, ARRAY(
            SELECT CASE WHEN _distance_m(grid, _part_point(grid, cell), point) < 1e-6 * _spacing_m(grid)
                        THEN cell END
            FROM unnest(points) AS given, _vector_of(grid, given) AS point,
                _part_under(grid, 'cell', point) AS cell));
        length_m := _length_m(grid, ARRAY(SELECT _vector_of(grid, unnest(points))));
    END IF;

    first := 1 + (snaps_m[1] > 0)::integer;
    last := greatest(cardinality(points) - (snaps_m[2] > 0)::integer, first);
    lines := ARRAY[
        _draw(grid, points[:first]), _draw(grid, points[first:last]), _draw(grid, points[last:])];
    passed := _cells_passed(g.map, grid, lines[2]);
END $$;

-- What _draw would give for the points of some lines that it drew, end to end.
CREATE OR REPLACE FUNCTION hexdb._end_to_end(lines geometry[]) RETURNS geometry
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    piece geometry;
    pieces geometry[] := '{}';
    last integer := 0;
BEGIN
    FOR piece IN SELECT d.geom FROM unnest(lines) line, ST_Dump(line) d WHERE ST_Dimension(line) = 1 LOOP
        IF ST_EndPoint(pieces[last]) = ST_StartPoint(piece) THEN
            pieces[last] := ST_MakeLine(pieces[last], piece);
        ELSE
            last := last + 1;
            pieces[last] := piece;
        END IF;
    END LOOP;
    RETURN CASE last WHEN 0 THEN lines[1] WHEN 1 THEN pieces[1] ELSE ST_Collect(pieces) END;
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
    lines geometry[];
    road_ids bigint[];
    whole journey := ROW('ok', 0, (_profile(map, profile)).unit, 0, 0, NULL, NULL, '{}', NULL);
BEGIN
    IF waypoints IS NULL OR NOT _has_all_places(places) THEN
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
        leg := _leg(ends.g, grid, places[n : n + 1], ends.cells, ends.snaps_m);
        IF leg.cost IS NULL THEN
            whole.status := 'unreachable';
            CONTINUE;
        END IF;
        whole.cells := whole.cells || CASE leg.passed[1]
            WHEN whole.cells[cardinality(whole.cells)] THEN leg.passed[2:] ELSE leg.passed END;
        whole.cost := whole.cost + leg.cost;
        whole.length_m := whole.length_m + leg.length_m;
        lines := lines || leg.lines;
        road_ids := road_ids || leg.roads;
    END LOOP;

    IF whole.status <> 'ok' THEN
        RETURN ROW(
            whole.status, NULL, whole.unit, NULL, whole.snap_m, NULL, NULL, NULL, NULL)::journey;
    END IF;
    whole.arrive_at := _arrival(depart_at, whole.cost, whole.unit);
    whole.geom := _end_to_end(lines);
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
