-- How the places of a query join a search over the ground.
--
-- Place n is the waypoint with the key -n. If the profile can use its cell, it is linked to the
-- centers that it sees and to the roads beside it. If not, it is snapped to whichever is nearer:
-- a road, or the cell that snap.sql chooses. Pieces lead only away from a source and toward a
-- target, so that no place is a short cut between others.

-- The point nearest to a place on each of the nearest roads that it can get on, within a distance.
CREATE OR REPLACE FUNCTION hexdb._roadsides(
    g hexdb._graph, grid hexdb.grid, place hexdb._vector, cell bigint, within_m float8
) RETURNS TABLE (
    piece hexdb._piece, share float8, point hexdb._vector, point_cell bigint, distance_m float8
)
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 4 SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
#variable_conflict use_column
DECLARE
    most CONSTANT integer := 6;
    rings CONSTANT float8 :=
        ceil(within_m / _spacing_m(grid) * coalesce(_max_stretch(grid.shape), 1)) + 1;
    -- A piece is at most half a spacing long.
    reach CONSTANT float8 := least((within_m + _spacing_m(grid)) / g.scale_m, 1e150);
    near CONSTANT _piece[] := _uncut(g, ARRAY(
        SELECT DISTINCT p
        FROM unnest(CASE WHEN rings > 24 OR cell IS NULL THEN _block_ids(g) ELSE ARRAY(
                SELECT DISTINCT _block_of(r.cell)
                FROM disk(grid, _roadsides.cell, rings::integer) r)
            END) AS block,
        _roads_in(g, block) p
        WHERE ((p.a).may_enter OR (p.b).may_enter)
          AND _dot(_plus((p.a).point, place, -1), _plus((p.a).point, place, -1)) <= reach * reach));
    side record;
    found_count integer := 0;
BEGIN
    FOR side IN
        SELECT * FROM (
            SELECT DISTINCT ON (p.road) p, t, nearest,
                _distance_m(grid, place, nearest) AS distance_m
            FROM unnest(near) p, LATERAL (
                SELECT CASE WHEN NOT (p.a).may_enter THEN 1 WHEN NOT (p.b).may_enter THEN 0
                            ELSE _nearest_share(place, (p.a).point, (p.b).point) END AS t) s,
            _point_between(g.is_plane, (p.a).point, (p.b).point, t) AS nearest
            ORDER BY p.road, distance_m, (p.a).key
        ) nearest WHERE distance_m <= within_m ORDER BY distance_m, (p).road
    LOOP
        piece := side.p;
        share := side.t;
        point := side.nearest;
        distance_m := side.distance_m;
        point_cell := _part_under(grid, 'cell', point);
        CONTINUE WHEN NOT _is_stored(g.map, point_cell) OR _is_behind_wall(g, grid, place, point);
        RETURN NEXT;
        found_count := found_count + 1;
        EXIT WHEN found_count = most;
    END LOOP;
END $$;

-- A piece that a source leaves by, or else that a target is reached by.
CREATE OR REPLACE FUNCTION hexdb._approach(
    is_source boolean, road bigint, cost_per_m float8, place hexdb._waypoint, other hexdb._waypoint
) RETURNS hexdb._piece LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN is_source THEN ROW(road, cost_per_m, true, true, place, other)::hexdb._piece
                ELSE ROW(road, cost_per_m, true, true, other, place)::hexdb._piece END
$$;

-- The pieces that join a place to a road at `stop`, which cuts one of the road's own pieces in two.
-- A place that `is_home` gets there over the terrain; any other is snapped.
CREATE OR REPLACE FUNCTION hexdb._road_approach(
    grid hexdb.grid, is_source boolean, is_home boolean, place hexdb._waypoint, road hexdb._piece,
    stop hexdb._waypoint
) RETURNS hexdb._piece[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    snap CONSTANT bigint := 0;
    terrain CONSTANT bigint := -1;
    pieces _piece[] := ARRAY[_cut_short(road, road.a, stop), _cut_short(road, stop, road.b)];
    node _waypoint;
BEGIN
    -- A place at a junction may leave it by any road, whichever it was found beside.
    FOREACH node IN ARRAY ARRAY[stop, road.a, road.b] LOOP
        CONTINUE WHEN _distance_m(grid, node.point, stop.point) > _spacing_m(grid) / 100;
        pieces := array_append(pieces, CASE
            WHEN is_home THEN _approach(is_source, terrain, NULL, place, node)
            ELSE _approach(is_source, snap, road.cost_per_m, place, node) END);
    END LOOP;
    RETURN pieces;
END $$;

-- The pieces between sources and targets that are nearer to each other than to any other node: on
-- the terrain, or on one piece of a road. The last three arrays are those of _join_places.
CREATE OR REPLACE FUNCTION hexdb._direct_pieces(
    grid hexdb.grid, landings hexdb._waypoint[], stops hexdb._piece[], shares float8[],
    stops_source boolean[]
) RETURNS hexdb._piece[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    terrain CONSTANT bigint := -1;
BEGIN
    RETURN ARRAY(
        SELECT _approach(true, terrain, NULL, a, b)
        FROM unnest(landings) a
        CROSS JOIN unnest(a.cell || _cell_cells(grid, a.cell)) AS near (cell)
        JOIN unnest(landings) b ON b.cell = near.cell
        WHERE a.may_leave AND b.may_enter
        UNION ALL
        SELECT CASE WHEN shares[p.ordinality] <= shares[q.ordinality]
                    THEN _cut_short(stops[p.ordinality], p.b, q.b)
                    ELSE _cut_short(stops[p.ordinality], q.b, p.b) END
        FROM unnest(stops) WITH ORDINALITY p
        JOIN unnest(stops) WITH ORDINALITY q ON (q.road, (q.a).key) = (p.road, (p.a).key)
        WHERE stops_source[p.ordinality] AND NOT stops_source[q.ordinality]);
END $$;

-- The graph to snap on: walls close no step there, and stop only the straight way to a cell.
CREATE OR REPLACE FUNCTION hexdb._without_walls(g hexdb._graph) RETURNS hexdb._graph
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    g.wall_cost := NULL;
    RETURN g;
END $$;

-- Where each of some places joins the terrain, whatever the others do: `mains` and `nearbys` as
-- _anchors gives them, and the lowest cell of each one's pond. All are NULL for a NULL place.
CREATE OR REPLACE FUNCTION hexdb._lone_anchors(
    g hexdb._graph, grid hexdb.grid, places geometry[], limit_m float8, are_sources boolean,
    OUT mains hexdb._anchor[], OUT nearbys hexdb._anchor[], OUT ponds bigint[]
)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    g := _without_walls(g);
    SELECT array_agg(a.main), array_agg(a.nearby), array_agg((SELECT min(c) FROM unnest(a.pond) c))
    INTO mains, nearbys, ponds
    FROM unnest(places) AS place LEFT JOIN LATERAL (
        SELECT * FROM _anchors(g, grid, place, limit_m, are_sources, NOT are_sources)
        WHERE place IS NOT NULL OFFSET 0) a ON true;
END $$;

-- The graph with some places in it, of which the first `source_count` are sources. For each, the
-- cell of its waypoint and how far it was moved, which are NULL if it is off the map.
CREATE OR REPLACE FUNCTION hexdb._join_places(
    INOUT g hexdb._graph, grid hexdb.grid, places geometry[], anchors hexdb._anchor[],
    source_count integer, limit_m float8, OUT cells bigint[], OUT snaps_m float8[]
)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    snap CONSTANT bigint := 0;
    count CONSTANT integer := cardinality(places);
    pieces _piece[] := '{}';
    landings _waypoint[] := '{}';  -- those that stand on the terrain
    stops _piece[] := '{}';  -- for each point on a road, its piece, cut to end there
    shares float8[] := '{}';
    stops_source boolean[] := '{}';
    spacing_m CONSTANT float8 := _spacing_m(grid);
    slack_m CONSTANT float8 := spacing_m / 100;  -- points this close count as one
    is_source boolean;
    is_home boolean;
    place _waypoint;
    anchor _anchor;
    origin _vector;
    landing _waypoint;
    stop _waypoint;
    side record;
BEGIN
    cells := array_fill(NULL::bigint, ARRAY[count]);
    snaps_m := array_fill(NULL::float8, ARRAY[count]);
    FOR n IN 1 .. count LOOP
        origin := _vector_of(grid, places[n]);
        anchor := anchors[n];
        is_source := n <= source_count;
        cells[n] := anchor.cell;
        snaps_m[n] := anchor.snap_m;
        CONTINUE WHEN origin IS NULL OR _is_avoided(g, grid, origin);
        landing := ROW(CASE anchor.snap_m WHEN 0 THEN -n ELSE -count - n END, anchor.cell,
                       _vector_of(grid, anchor.point), is_source, NOT is_source);

        is_home := anchor.snap_m = 0;
        IF is_home AND g.has_roads THEN  -- in a cell with no open step, only a road leads anywhere
            is_home := EXISTS (SELECT FROM _steps_from(_without_walls(g), ARRAY[anchor.cell]) s
                               WHERE s.cost IS NOT NULL);
        END IF;
        place := NULL;
        FOR side IN
            SELECT * FROM _roadsides(
                g, grid, origin, coalesce(cell_at(g.map, places[n]), anchor.cell),
                CASE WHEN is_home THEN 1.5 * spacing_m
                    ELSE least(nullif(anchor.snap_m, 0), limit_m) END)
            WHERE g.has_roads
        LOOP
            IF is_home THEN
                place := landing;
            ELSIF place.key IS NULL THEN
                place := ROW(-n, side.point_cell, origin, false, false);
                cells[n] := side.point_cell;
                snaps_m[n] := side.distance_m;
                landing := NULL;
            END IF;
            EXIT WHEN is_home IS NOT TRUE AND side.distance_m > snaps_m[n] + slack_m;

            stop := ROW(-(1::bigint << 40) - cardinality(stops) - 1,
                        side.point_cell, side.point, false, false);
            stops := array_append(stops, _cut_short(side.piece, (side.piece).a, stop));
            shares := array_append(shares, side.share);
            stops_source := array_append(stops_source, is_source);
            pieces := pieces || _road_approach(grid, is_source, is_home, place, side.piece, stop);
        END LOOP;

        CONTINUE WHEN landing.cell IS NULL;
        landings := array_append(landings, landing);
        pieces := array_append(pieces, _approach(
            is_source, snap, NULL, ROW(-n, landing.cell, origin, false, false), landing));
    END LOOP;

    IF source_count BETWEEN 1 AND count - 1 THEN
        pieces := pieces || _direct_pieces(grid, landings, stops, shares, stops_source);
    END IF;
    g.pieces := pieces;
    g.piece_blocks := ARRAY(
        SELECT DISTINCT _block_of(unnest(ARRAY[(p.a).cell, (p.b).cell]))
        FROM unnest(pieces) p ORDER BY 1);
END $$;

-- A piece of the same road, between other waypoints.
CREATE OR REPLACE FUNCTION hexdb._cut_short(p hexdb._piece, a hexdb._waypoint, b hexdb._waypoint)
RETURNS hexdb._piece LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT ROW(p.road, p.cost_per_m, p.is_one_way, p.is_permanent, a, b)::hexdb._piece
$$;
