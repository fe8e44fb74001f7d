-- Roads as a search reads them: pieces at most half a spacing long, stored by block.
--
-- A piece runs from node a to node b. A node has a key, a cell, a point in the space of the
-- graph's centers, and whether one may get on and off there. A piece between two blocks has a row
-- in each, and one with an end off the map has none.

COMMENT ON TABLE hexdb.road_pieces IS 'Internal: roads, cut up for searches.';

-- Keys are hashes, so that roads join with no look-up, and lie far below every ID.
CREATE OR REPLACE FUNCTION hexdb._node_key(identity bytea) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT -(1::bigint << 41)
        - ('x' || pg_catalog.encode(pg_catalog.sha256(identity), 'hex'))::bit(62)::bigint
$$;

-- The same for points of one cell that round alike. `scale` turns them into the steps of rounding.
CREATE OR REPLACE FUNCTION hexdb._vertex_key(cell bigint, point hexdb._vector, scale float8)
RETURNS bigint LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT hexdb._node_key(int8send(cell) || int8send((point.x * scale)::bigint)
        || int8send((point.y * scale)::bigint) || int8send((point.z * scale)::bigint))
$$;

-- A length that no part of a segment exceeds in proportion, in the units of its coordinates.
CREATE OR REPLACE FUNCTION hexdb._longest_run(is_plane boolean, dx float8, y1 float8, y2 float8)
RETURNS float8 LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT sqrt((y2 - y1) * (y2 - y1) + dx * dx * CASE
        WHEN is_plane OR sign(y1) <> sign(y2) THEN 1 ELSE cosd(least(abs(y1), abs(y2))) ^ 2 END)
$$;

-- The nodes of some roads of one map. Neighbors along a road have consecutive numbers.
-- Unlike _trace, this needs no chain of edges, so it divides segments evenly, all in one query.
CREATE OR REPLACE FUNCTION hexdb._road_nodes(map text, ids bigint[])
RETURNS TABLE (
    road bigint, number bigint, is_vertex boolean, is_end boolean, cell bigint, point hexdb._vector
)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    grid CONSTANT grid := grid_of(map);
    is_plane CONSTANT boolean := grid.shape = 'plane';
    spacing_m CONSTANT float8 := _spacing_m(grid);
    -- A little under half a spacing, since degrees differ in length on the ellipsoid.
    longest CONSTANT float8 := 0.495 * _spacing_in_units(grid);
    chunk CONSTANT integer := 64;
    disk record;
BEGIN
    -- Stretches far from a regional map are skipped a chunk at a time, if they can be many.
    SELECT * INTO disk FROM _bounding_disk(map)
    WHERE (SELECT sum(ST_Length(r.geom)) FROM roads r WHERE r.id = ANY (ids)) > 5000 * longest;
    RETURN QUERY
    WITH vertex AS (
        SELECT r.id, v.place, _flush(ST_X(v.geom)) AS x, _flush(ST_Y(v.geom)) AS y
        FROM roads r, ST_DumpPoints(r.geom) WITH ORDINALITY v (path, geom, place)
        WHERE r.id = ANY (ids)
    ), segment AS (
        SELECT id, place, x, y, lead(x, 1, x) OVER w - x AS dx, lead(y, 1, y) OVER w AS next_y,
               lead(place) OVER w IS NULL AS is_last
        FROM vertex WINDOW w AS (PARTITION BY id ORDER BY place)
    ), counted AS (
        SELECT id, x, y, run, next_y, is_last, pieces,
               sum(pieces) OVER (PARTITION BY id ORDER BY place) - pieces AS first
        FROM segment,
        LATERAL (SELECT CASE WHEN is_plane THEN dx ELSE _wrap_degrees(dx) END AS run) short_way,
        LATERAL (SELECT ceil(_longest_run(is_plane, run, y, next_y) / longest)::integer
                        + is_last::integer AS pieces) cut
    ), node AS (
        SELECT id, first + k AS number, k = 0 AS is_vertex, is_last OR first + k = 0 AS is_end,
               x + run * k / pieces AS x, y + (next_y - y) * k / pieces AS y
        FROM (
            SELECT *, generate_series(start, least(start + chunk, pieces) - 1) AS k
            FROM (SELECT *, generate_series(0, pieces - 1, chunk) AS start FROM counted) chunks
            WHERE disk.radius_m IS NULL OR disk.radius_m + chunk * spacing_m > _distance_m(
                grid, disk.center,
                _from_coordinates(grid, x + run * start / pieces, y + (next_y - y) * start / pieces))
        ) near
    ), located AS MATERIALIZED (
        SELECT node.*, cell_at(map, x, y) AS cell FROM node
    )
    SELECT n.id, n.number, n.is_vertex, n.is_end, n.cell, _from_coordinates(grid, n.x, n.y)
    FROM located n WHERE n.cell IS NOT NULL;
END $$;

CREATE OR REPLACE FUNCTION hexdb._add_pieces(map text, ids bigint[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    -- Vertices join if they agree to a millimeter, or closer on a very fine grid.
    scale CONSTANT float8 := (
        SELECT coalesce(m.radius_m, m.meters_per_unit) / least(1e-3, m.spacing_m / 1e4)
        FROM maps m WHERE m.name = $1);
BEGIN
    INSERT INTO road_pieces
    WITH node AS (
        SELECT n.road, n.number, n.cell, n.point, n.is_end,
               CASE WHEN n.is_vertex THEN _vertex_key(n.cell, n.point, scale)
                    ELSE _node_key(int8send(n.road) || int8send(n.number)) END AS key
        FROM _road_nodes($1, ids) n
    ), piece AS (
        SELECT road, number, lead(number) OVER w AS b_number,
               key AS a_key, cell AS a_cell, point AS a, is_end AS a_is_end,
               lead(key) OVER w AS b_key, lead(cell) OVER w AS b_cell, lead(point) OVER w AS b,
               lead(is_end) OVER w AS b_is_end
        FROM node WINDOW w AS (PARTITION BY road ORDER BY number)
    )
    SELECT road, number, block, r.cost_per_m,
           a_key, a_cell, (a).x, (a).y, (a).z, b_key, b_cell, (b).x, (b).y, (b).z,
           a_is_end OR r.access = 'anywhere', b_is_end OR r.access = 'anywhere',
           r.one_way, r.map, r.profile, r.scenario
    FROM piece JOIN roads r ON r.id = road AND r.id = ANY (ids),
    LATERAL (VALUES (_block_of(a_cell)), (nullif(_block_of(b_cell), _block_of(a_cell))))
        blocks (block)
    WHERE b_number = number + 1 AND a_key <> b_key AND block IS NOT NULL
    ORDER BY block;
END $$;

CREATE OR REPLACE FUNCTION hexdb._cut_roads() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT SET jit = off AS $$
BEGIN
    PERFORM _add_pieces(map, array_agg(id)) FROM new_rows GROUP BY map, id / 1000;
    RETURN NULL;
END $$;

-- Once a map has grown: a road keeps its whole line, but has pieces only where there were cells.
CREATE OR REPLACE FUNCTION hexdb._cut_roads_again(map text) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET jit = off AS $$
BEGIN
    DELETE FROM road_pieces p WHERE p.map = $1;
    PERFORM _add_pieces($1, array_agg(r.id)) FROM roads r WHERE r.map = $1 GROUP BY r.id / 1000;
END $$;

-- A foreign key would do this too, but would check every piece as it is written.
CREATE OR REPLACE FUNCTION hexdb._delete_pieces() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT
SET enable_seqscan = off SET jit = off AS $$
BEGIN
    EXECUTE 'DELETE FROM road_pieces' || CASE TG_OP
        WHEN 'TRUNCATE' THEN '' ELSE ' WHERE road = ANY (ARRAY(SELECT id FROM old_rows))' END;
    RETURN NULL;
END $$;

REVOKE ALL ON FUNCTION hexdb._cut_roads, hexdb._delete_pieces FROM PUBLIC;

-- Triggers fire in the order of their names, so an update clears before it cuts.
CREATE OR REPLACE TRIGGER clear_deleted_roads AFTER DELETE ON hexdb.roads
REFERENCING OLD TABLE AS old_rows FOR EACH STATEMENT EXECUTE FUNCTION hexdb._delete_pieces();
CREATE OR REPLACE TRIGGER clear_updated_roads AFTER UPDATE ON hexdb.roads
REFERENCING OLD TABLE AS old_rows FOR EACH STATEMENT EXECUTE FUNCTION hexdb._delete_pieces();
CREATE OR REPLACE TRIGGER clear_truncated_roads AFTER TRUNCATE ON hexdb.roads
FOR EACH STATEMENT EXECUTE FUNCTION hexdb._delete_pieces();
CREATE OR REPLACE TRIGGER cut_inserted_roads AFTER INSERT ON hexdb.roads
REFERENCING NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION hexdb._cut_roads();
CREATE OR REPLACE TRIGGER cut_updated_roads AFTER UPDATE ON hexdb.roads
REFERENCING NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION hexdb._cut_roads();

-- The pieces in force that have an end in a block. As for marks, callers turn sequential scans off.
CREATE OR REPLACE FUNCTION hexdb._road_pieces(g hexdb._graph, block bigint)
RETURNS TABLE (
    road bigint, cost_per_m float8, is_one_way boolean, is_permanent boolean,
    a_key bigint, a_cell bigint, a_x float8, a_y float8, a_z float8, a_is_access boolean,
    b_key bigint, b_cell bigint, b_x float8, b_y float8, b_z float8, b_is_access boolean
)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT p.road, p.cost_per_m, p.is_one_way, p.scenario IS NULL,
           p.a_key, p.a_cell, p.a_x, p.a_y, p.a_z, p.a_is_access,
           p.b_key, p.b_cell, p.b_x, p.b_y, p.b_z, p.b_is_access
    FROM hexdb.road_pieces p
    WHERE p.map = g.map AND p.profile = g.profile AND p.block = _road_pieces.block
      AND (p.scenario IS NULL OR p.scenario = ANY (g.scenarios))
$$;

-- The same, as a search's pieces.
CREATE OR REPLACE FUNCTION hexdb._roads_in(g hexdb._graph, block bigint) RETURNS SETOF hexdb._piece
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT road, cost_per_m, is_one_way, is_permanent,
           ROW(a_key, a_cell, ROW(a_x, a_y, a_z), a_is_access, a_is_access)::hexdb._waypoint,
           ROW(b_key, b_cell, ROW(b_x, b_y, b_z), b_is_access, b_is_access)::hexdb._waypoint
    FROM hexdb._road_pieces(g, block)
$$;

CREATE OR REPLACE FUNCTION hexdb._has_roads_in(g hexdb._graph, block bigint) RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
    RETURN EXISTS (SELECT FROM _road_pieces(g, block));
END $$;

-- The lowest cost per meter of the roads in force. NULL if there are none.
CREATE OR REPLACE FUNCTION hexdb._road_rate(g hexdb._graph) RETURNS float8
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
    RETURN (
        SELECT min(cheapest.cost_per_m)
        FROM unnest(g.scenarios || ''::text) s, LATERAL (
            SELECT r.cost_per_m FROM roads r
            WHERE r.map = g.map AND r.profile = g.profile AND coalesce(r.scenario, '') = s
            ORDER BY r.cost_per_m LIMIT 1) cheapest);
END $$;
