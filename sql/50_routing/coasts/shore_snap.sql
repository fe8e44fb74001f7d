-- From a place to the nearest of the medium that leads somewhere, where a map has coasts.
-- It takes the place of the cells' patches in snap.sql.

-- Whether a road can be got on in one of some patches. The patch 0 is all of its cell.
CREATE OR REPLACE FUNCTION hexdb._has_road_access(g hexdb._graph, cells bigint[], patches smallint[])
RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
    RETURN g.has_roads AND EXISTS (
        SELECT FROM _blocks_of(cells) AS block, _roads_in(g, block) p, unnest(ARRAY[p.a, p.b]) node
        JOIN unnest(cells, patches) AS member (cell, patch) USING (cell),
        _mask(g, node.cell) m
        WHERE node.may_enter AND coalesce(member.patch, 0) IN (
            0, m.patches[_run_at(m, _to_samples(g.is_plane, m.frame, node.point))]));
END $$;

-- As _pond, for a patch or, if that is 0, a whole cell: NULL if it leads to nine cells, or to a road.
-- A patch is named by a hash.
CREATE OR REPLACE FUNCTION hexdb._patch_pond(
    g hexdb._graph, cell bigint, patch smallint, outward boolean, inward boolean
) RETURNS bigint[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    cells bigint[] := ARRAY[cell];
    patches smallint[] := ARRAY[patch];
    count integer := 0;
    pond bigint[];
BEGIN
    WHILE cardinality(cells) > count LOOP
        count := cardinality(cells);
        IF 0 = ANY (patches) OR (SELECT count(DISTINCT c) FROM unnest(cells) c) >= _pond_cells() THEN
            -- The mask leads on, but the profile may not.
            pond := coalesce(CASE WHEN outward THEN _pond(g, cell, false) END,
                             CASE WHEN inward THEN _pond(g, cell, true) END);
            RETURN CASE WHEN pond IS NOT NULL
                AND (cardinality(pond) = 1 OR NOT _has_road_access(g, pond, NULL)) THEN pond END;
        END IF;
        SELECT array_agg(joined.cell), array_agg(joined.patch) INTO cells, patches
        FROM (
            SELECT * FROM unnest(cells, patches)
            UNION
            SELECT far.cell, far.patch
            FROM unnest(cells, patches) AS near (cell, patch), LATERAL (
                SELECT * FROM coast_cells c WHERE (c.build, c.cell) = (g.build, near.cell) OFFSET 0) c,
            unnest(c.near_patches, c.far_cells, c.far_patches) AS far (near_patch, cell, patch)
            WHERE far.near_patch = near.patch
        ) joined (cell, patch);
    END LOOP;
    RETURN CASE WHEN NOT _has_road_access(g, cells, patches) THEN ARRAY(
        SELECT hashint8extended(member.cell, member.patch)
        FROM unnest(cells, patches) AS member (cell, patch)) END;
END $$;

-- The nearest point of each patch in some cells. Where a cell is not coastal, that is its center, or
-- in its own cell the place itself.
CREATE OR REPLACE FUNCTION hexdb._shore_landings(
    g hexdb._graph, grid hexdb.grid, origin hexdb._vector, own bigint, cells bigint[]
) RETURNS TABLE (cell bigint, patch smallint, point hexdb._vector, distance_m float8)
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 5 SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    m coast_cells;
BEGIN
    FOREACH cell IN ARRAY cells LOOP
        m := _mask(g, cell);
        FOR patch, point.x, point.y, point.z IN
            SELECT s.patch, (s.point).* FROM _nearest_samples(g, m, origin) s WHERE m.cell IS NOT NULL
            UNION ALL
            SELECT 0, whole.* FROM unnest(ARRAY[
                CASE cell WHEN own THEN origin ELSE _part_point(grid, cell) END]) whole
            WHERE m.cell IS NULL
        LOOP
            distance_m := _distance_m(grid, origin, point);
            RETURN NEXT;
        END LOOP;
    END LOOP;
END $$;

-- As _anchors, by the masks of coastal cells.
CREATE OR REPLACE FUNCTION hexdb._shore_anchors(
    g hexdb._graph, grid hexdb.grid, place geometry, limit_m float8,
    outward boolean, inward boolean,
    OUT main hexdb._anchor, OUT nearby hexdb._anchor, OUT pond bigint[]
) LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    origin CONSTANT _vector := _vector_of(grid, place);
    own CONSTANT bigint := cell_at(g.map, place);
    cell_reach_m CONSTANT float8 := 0.6 * _spacing_m(grid) * coalesce(_max_stretch(grid.shape), 1);
    ring bigint[] := CASE WHEN own IS NULL THEN _rim_near(g.map, grid, origin, limit_m)
                          ELSE ARRAY[own] END;
    usable bigint[] := ring;
    seen bigint[] := ring;
    in_reach bigint[];
    landing record;
    anchor _anchor;
    joined bigint[];
    bound_m float8 := limit_m;
BEGIN
    WHILE ring <> '{}' LOOP
        FOR landing IN
            SELECT * FROM _shore_landings(g, grid, origin, own, usable) b
            WHERE b.distance_m <= bound_m ORDER BY b.distance_m, b.cell, b.patch
        LOOP
            CONTINUE WHEN landing.distance_m > 0 AND _is_behind_wall(g, grid, origin, landing.point);
            anchor := ROW(landing.cell, landing.distance_m, CASE landing.distance_m
                WHEN 0 THEN place ELSE _to_geometry(grid, landing.point) END);
            joined := _patch_pond(g, landing.cell, landing.patch, outward, inward);
            IF joined IS NULL THEN
                main := anchor;
                bound_m := landing.distance_m;
                EXIT;
            END IF;
            CONTINUE WHEN landing.distance_m >= nearby.snap_m
                OR _is_marked(g, landing.cell, 'blocked')
                OR landing.patch = 0 AND cardinality(joined) = 1
                    AND NOT (SELECT has_patch FROM _cell_landings(g, grid, g.coast, origin, joined));
            nearby := anchor;
            pond := joined;
        END LOOP;
        EXIT WHEN bound_m = 0;

        -- Steps are slow to read, so distance comes first.
        in_reach := ARRAY(
            SELECT next FROM unnest(ring) AS cell, unnest(cell_cells(grid, cell)) AS next
            WHERE next <> ALL (seen)
              AND _distance_m(grid, origin, _part_point(grid, next)) - cell_reach_m <= bound_m);
        EXIT WHEN in_reach = '{}';
        ring := ARRAY(
            SELECT DISTINCT s.neighbor FROM _steps_from(g, ring) s
            WHERE s.neighbor = ANY (in_reach)
              AND NOT _is_barred(g, s.cell, s.edge, s.neighbor, s.cost));

        -- A cell is worth a look if it is coastal, or a step leads out of it.
        usable := ARRAY(SELECT c.cell FROM coast_cells c WHERE c.build = g.build AND c.cell = ANY (ring));
        usable := usable || ARRAY(
            SELECT DISTINCT s.cell
            FROM _steps_from(g, ARRAY(SELECT unnest(ring) EXCEPT SELECT unnest(usable))) s
            WHERE s.cost IS NOT NULL);
        seen := seen || ring;
    END LOOP;

    IF nearby.snap_m >= main.snap_m THEN
        nearby := NULL;
        pond := NULL;
    ELSIF main.cell IS NULL AND nearby.cell = own AND NOT (
        g.has_roads AND EXISTS (SELECT FROM _roadsides(g, grid, origin, own, limit_m))
    ) THEN
        main := nearby;
    END IF;
END $$;
