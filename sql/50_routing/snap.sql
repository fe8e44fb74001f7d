-- From a place to a cell that a profile can use.
--
-- A cell is as far away as its patch: its largest piece of water for a ship, of land for a walker.
-- Cells are met ring by ring from the one that holds the place, never through a wall, so a pen
-- is not a pond to step out of. Over the ground, where a wall is its own line and not the edges
-- that it closes, the graph comes without its walls, and the straight way must cross none.

-- Which patch a profile travels on: 'water', 'land', or NULL for the whole cell.
CREATE OR REPLACE FUNCTION hexdb._medium(g hexdb._graph) RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN (
        SELECT CASE WHEN by_water = by_land THEN NULL WHEN by_water THEN 'water' ELSE 'land' END
        FROM (SELECT 'edges.by_water' = ANY (p.inputs) AS by_water,
                     'edges.by_land' = ANY (p.inputs) AS by_land
              FROM profiles p WHERE (p.map, p.name) = (g.map, g.profile)) AS reads
    );
END $$;

-- A place in the grid's SRID, with no coordinate so small or so large that its square would fail.
CREATE OR REPLACE FUNCTION hexdb._grid_point(grid hexdb.grid, geom geometry) RETURNS geometry
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    geom := _in_grid_point(grid, geom);
    IF greatest(abs(ST_X(geom)), abs(ST_Y(geom))) > 1e100 THEN
        PERFORM _check_coordinates(grid, ST_X(geom), ST_Y(geom)), _check_geometry(grid, geom);
    END IF;
    RETURN ST_Point(_flush(ST_X(geom)), _flush(ST_Y(geom)), grid.srid);
END $$;

-- Points in the grid's coordinates, with NULL for those that are NULL or empty.
CREATE OR REPLACE FUNCTION hexdb._grid_points(grid hexdb.grid, points geometry[]) RETURNS geometry[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN ARRAY(SELECT _grid_point(grid, given) FROM unnest(points) AS given);
END $$;

-- False if a place is NULL, and an error if they are too few.
CREATE OR REPLACE FUNCTION hexdb._has_all_places(places geometry[]) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF EXISTS (SELECT FROM unnest(places) AS place WHERE place IS NULL) THEN
        RETURN false;
    ELSIF cardinality(places) < 2 THEN
        RAISE 'A route needs two or more waypoints, not %.', cardinality(places) USING
            ERRCODE = 'invalid_parameter_value', HINT = 'Give the start and the end too.';
    END IF;
    RETURN true;
END $$;

CREATE OR REPLACE FUNCTION hexdb._snap_limit_m(grid hexdb.grid, max_snap_m float8) RETURNS float8
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF max_snap_m < 0 OR max_snap_m = 'NaN' THEN
        RAISE 'max_snap_m cannot be %.', max_snap_m USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'Give 0 or more meters, or NULL for three spacings.';
    END IF;
    RETURN coalesce(max_snap_m, 3 * _spacing_m(grid));
END $$;

CREATE OR REPLACE FUNCTION hexdb._pond_cells() RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT 9 $$;

-- The cells that can be reached from one, or that reach it, if they are fewer than that. Else NULL.
CREATE OR REPLACE FUNCTION hexdb._pond(g hexdb._graph, cell bigint, inward boolean) RETURNS bigint[]
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    enough CONSTANT integer := _pond_cells();
BEGIN
    RETURN (
        SELECT array_agg(s.cell) FROM _search(g, ARRAY[_pond.cell], NULL, NULL, enough, inward) s
        HAVING count(*) < enough
    );
END $$;

-- Where the profile would be in each cell, and how far that is from a point. A cell that lacks
-- the patch, as one on a canal does, is taken by its center.
CREATE OR REPLACE FUNCTION hexdb._cell_landings(
    g hexdb._graph, grid hexdb.grid, medium text, origin hexdb._vector, cells bigint[]
) RETURNS TABLE (
    cell bigint, point geometry, distance_m float8, has_patch boolean, is_whole boolean
) LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    found_cell record;
BEGIN
    FOR found_cell IN
        SELECT p.cell, c.center,
               CASE medium WHEN 'land' THEN ST_Point(p.land_x, p.land_y, grid.srid)
                           WHEN 'water' THEN ST_Point(p.water_x, p.water_y, grid.srid) END AS patch,
               p.land_x IS NULL OR p.water_x IS NULL OR medium IS NULL AS is_plain
        FROM _patch_points(g, cells) p
        JOIN unnest(cells, _centers(g.map, cells)) AS c (cell, center) USING (cell)
    LOOP
        cell := found_cell.cell;
        point := coalesce(found_cell.patch, found_cell.center);
        distance_m := _distance_m(grid, origin, _vector_of(grid, point));
        has_patch := found_cell.patch IS NOT NULL OR medium IS NULL;
        is_whole := found_cell.is_plain;
        RETURN NEXT;
    END LOOP;
END $$;

-- The cells on the map's rim that are nearest to a point outside it, if they may be within reach.
CREATE OR REPLACE FUNCTION hexdb._rim_near(
    map text, grid hexdb.grid, origin hexdb._vector, limit_m float8
) RETURNS bigint[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    most_rings CONSTANT integer := 12;
    rings CONSTANT float8 := 2 * limit_m / _spacing_m(grid) + 2;
    bounds record;
    nearest bigint[];
BEGIN
    IF rings > most_rings OR grid.shape = 'plane' THEN
        SELECT * INTO bounds FROM _bounding_disk(map);
        IF _distance_m(grid, origin, bounds.center) - bounds.radius_m > limit_m THEN
            RETURN '{}';
        END IF;
    END IF;
    FOR k IN 1 .. least(rings, most_rings) LOOP
        nearest := _stored(map, ARRAY(
            SELECT r.cell FROM _rings(grid, _part_under(grid, 'cell', origin), k - 1, k) r
        ));
        EXIT WHEN nearest <> '{}';
    END LOOP;
    IF nearest <> '{}' OR rings <= most_rings THEN
        RETURN nearest;
    END IF;
    RETURN ARRAY(
        SELECT c.id FROM _border_cells(map) c
        ORDER BY _distance_m(grid, origin, _vector_of(grid, c.center)), c.id LIMIT 1
    );
END $$;

-- Where a place joins the graph, to be left (`outward`), come to (`inward`), or both.
--
--   main    the nearest cell that is on no pond; failing that, the place's own if it is of any use
--   nearby  a cell on a pond, if that is nearer still, with `pond`, the cells joined to it
CREATE OR REPLACE FUNCTION hexdb._anchors(
    g hexdb._graph, grid hexdb.grid, place geometry, limit_m float8,
    outward boolean, inward boolean,
    OUT main hexdb._anchor, OUT nearby hexdb._anchor, OUT pond bigint[]
) LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    chosen record;
BEGIN
    IF g.coast IS NULL THEN
        chosen := _cell_anchors(g, grid, place, limit_m, outward, inward);
    ELSE
        chosen := _shore_anchors(g, grid, place, limit_m, outward, inward);
    END IF;
    main := chosen.main;
    nearby := chosen.nearby;
    pond := chosen.pond;
END $$;

-- Each place's anchor. Places on a pond stay there only if all are on the same one.
CREATE OR REPLACE FUNCTION hexdb._anchor_places(
    g hexdb._graph, grid hexdb.grid, places geometry[], limit_m float8
) RETURNS hexdb._anchor[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    count CONSTANT integer := cardinality(places);
    mains _anchor[];
    nearbys _anchor[];
    choice record;
    pond bigint[];
    share_a_pond boolean := true;
BEGIN
    FOR n IN 1 .. count LOOP
        choice := _anchors(g, grid, places[n], limit_m, n < count, n > 1);
        mains[n] := choice.main;
        nearbys[n] := choice.nearby;
        IF n = 1 THEN
            pond := choice.pond;
        END IF;
        share_a_pond := share_a_pond AND CASE WHEN g.coast IS NULL
            THEN (choice.nearby).cell = ANY (pond) ELSE choice.pond && pond END;
    END LOOP;
    RETURN CASE WHEN share_a_pond THEN nearbys ELSE mains END;
END $$;

-- As _anchors, where each cell is its largest patch.
CREATE OR REPLACE FUNCTION hexdb._cell_anchors(
    g hexdb._graph, grid hexdb.grid, place geometry, limit_m float8,
    outward boolean, inward boolean,
    OUT main hexdb._anchor, OUT nearby hexdb._anchor, OUT pond bigint[]
) LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    origin CONSTANT _vector := _vector_of(grid, place);
    own CONSTANT bigint := cell_at(g.map, place);
    medium CONSTANT text := _medium(g);
    cell_reach_m CONSTANT float8 := _spacing_m(grid) * coalesce(_max_stretch(grid.shape), 1);
    ring bigint[] := CASE WHEN own IS NULL THEN _rim_near(g.map, grid, origin, limit_m)
                          ELSE ARRAY[own] END;
    seen bigint[] := ring;
    onward bigint[];
    landing record;
    joined bigint[];
    bound_m float8 := limit_m;
    nearby_m float8 := 'Infinity';
    own_joined bigint[];
    own_is_main boolean := false;
    own_has_patch boolean := false;
    at_home CONSTANT _anchor := ROW(own, 0, place);
BEGIN
    WHILE ring <> '{}' LOOP
        onward := '{}';
        FOR landing IN
            SELECT * FROM _cell_landings(g, grid, medium, origin, ring) l
            ORDER BY l.distance_m, l.cell
        LOOP
            IF landing.distance_m - cell_reach_m <= bound_m OR landing.cell = own THEN
                onward := onward || landing.cell;
            END IF;
            CONTINUE WHEN landing.cell IS DISTINCT FROM own AND (
                landing.distance_m >= bound_m
                OR g.wall_cost IS NULL
                    AND _is_behind_wall(g, grid, origin, _vector_of(grid, landing.point))
            );
            joined := coalesce(
                CASE WHEN outward THEN _pond(g, landing.cell, false) END,
                CASE WHEN inward THEN _pond(g, landing.cell, true) END
            );
            IF landing.cell = own THEN
                own_joined := joined;
                own_is_main := joined IS NULL;
                own_has_patch := landing.has_patch AND NOT _is_marked(g, own, 'blocked');
                IF own_is_main THEN
                    main := at_home;
                    bound_m := least(bound_m, landing.distance_m);
                    IF landing.is_whole THEN
                        RETURN;
                    END IF;
                ELSIF own_has_patch OR cardinality(joined) > 1 THEN
                    nearby := at_home;
                    nearby_m := CASE WHEN landing.is_whole THEN 0 ELSE landing.distance_m END;
                    pond := joined;
                END IF;
            ELSIF joined IS NULL THEN
                main := ROW(landing.cell, landing.distance_m, landing.point);
                bound_m := landing.distance_m;
            ELSIF cardinality(joined) > 1 AND landing.distance_m < nearby_m
                AND (landing.cell = ANY (pond)) IS NOT TRUE
            THEN
                nearby := ROW(landing.cell, landing.distance_m, landing.point);
                nearby_m := landing.distance_m;
                pond := joined;
            END IF;
        END LOOP;
        ring := ARRAY(
            SELECT s.neighbor FROM _steps_from(g, onward) s
            WHERE NOT _is_barred(g, s.cell, s.edge, s.neighbor, s.cost)
            EXCEPT SELECT unnest(seen)
        );
        seen := seen || ring;
    END LOOP;

    IF main.cell IS NULL THEN
        IF cardinality(own_joined) > 1 OR own_has_patch AND (
            cardinality(seen) = 1 OR medium IS NOT NULL
        ) THEN
            main := at_home;
        END IF;
        RETURN;
    ELSIF own_is_main AND main.cell <> own THEN
        -- The nearer patch may be the very same water, and then there is no need to move.
        PERFORM FROM _steps_from(g, ARRAY[own]) s WHERE s.neighbor = main.cell AND s.cost IS NOT NULL;
        IF FOUND THEN
            main := at_home;
        END IF;
    END IF;
    IF nearby_m >= bound_m THEN
        nearby := NULL;
        pond := NULL;
    END IF;
END $$;

-- Whether a mark keeps a place from being moved over an edge. It may still leave a blocked area.
CREATE OR REPLACE FUNCTION hexdb._is_barred(
    g hexdb._graph, cell bigint, edge bigint, neighbor bigint, cost float8
) RETURNS boolean LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT g.has_marks AND (hexdb._is_marked(g, edge, 'one_way') OR cost IS NULL AND (
        g.wall_cost IS NOT NULL AND hexdb._is_marked(g, edge, 'wall')
        OR hexdb._is_marked(g, neighbor, 'blocked') AND NOT hexdb._is_marked(g, cell, 'blocked')
    ))
$$;

CREATE OR REPLACE FUNCTION hexdb.snap(
    map text, geom geometry,
    profile text DEFAULT 'distance', max_snap_m float8 DEFAULT NULL, scenarios text[] DEFAULT NULL
) RETURNS bigint
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    g CONSTANT _graph := _open_graph(map, profile, scenarios);
    grid CONSTANT grid := grid_of(map);
    limit_m CONSTANT float8 := _snap_limit_m(grid, max_snap_m);
    place CONSTANT geometry := _grid_point(grid, geom);
BEGIN
    IF place IS NULL THEN
        RETURN NULL;
    END IF;
    RETURN (_anchors(g, grid, place, limit_m, true, true)).main.cell;
END $$;
COMMENT ON FUNCTION hexdb.snap IS
    'The nearest cell that the profile can use, judged by where its water or land lies, or NULL if '
    'none is within max_snap_m (by default three spacings). It passes over ponds and islets of '
    'under nine cells, and never through a wall.';
