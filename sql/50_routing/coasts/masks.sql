-- Reading a coastal cell's mask. sql/native/core/mask.c is the twin of the lines of sight.
--
-- Its frame is 15 numbers: the cell's center; the origin of its samples, and the steps to the next
-- one in a row and in a column, three numbers each; the radius that holds the cell; the length of a
-- line that is straight among the samples too; and 1 if they are placed by longitude and latitude.
-- If not, a globe's lie on a plane that touches it, and a plane's have 1 for their third number.

CREATE OR REPLACE FUNCTION hexdb._mask(g hexdb._graph, cell bigint) RETURNS hexdb.coast_cells
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    m coast_cells;
BEGIN
    SELECT c.build, c.cell, _unpacked(c.frame), c.center_run, _unpacked(c.rows), _unpacked(c.starts),
           _unpacked(c.ends), _unpacked(c.patches), _unpacked(c.parents),
           c.near_patches, c.far_cells, c.far_patches
    INTO m FROM coast_cells c WHERE (c.build, c.cell) = (g.build, _mask.cell);
    RETURN m;
END $$;

-- The sign of the medium's patches.
CREATE OR REPLACE FUNCTION hexdb._medium_sign(g hexdb._graph) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT CASE g.coast WHEN 'water' THEN 1 ELSE -1 END $$;

CREATE OR REPLACE FUNCTION hexdb._to_samples(is_plane boolean, frame float8[], p hexdb._vector)
RETURNS point LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    origin CONSTANT _vector := _xyz(frame, 2);
    along _vector := _xyz(frame, 3);
    down _vector := _xyz(frame, 4);
    normal CONSTANT _vector := _cross_product(along, down);
    turn float8;
BEGIN
    IF frame[15] = 1 THEN
        -- A pole has no longitude but what rounding gives it, so it takes the origin's.
        turn := CASE WHEN abs(p.x) + abs(p.y) < 1e-12 THEN 0 ELSE atan2(p.y, p.x) - origin.x END;
        RETURN point((turn - 2 * pi() * round(turn / (2 * pi()))) / along.x,
                     (atan2(p.z, sqrt(p.x * p.x + p.y * p.y)) - origin.y) / down.y);
    ELSIF is_plane THEN
        p.z := 1;
    END IF;
    p := _plus(_plus('(0, 0, 0)', p, _dot(origin, normal) / _dot(p, normal)), origin, -1);
    along := _cross_product(along, p);
    down := _cross_product(p, down);
    RETURN point(_dot(down, normal) / _dot(normal, normal), _dot(along, normal) / _dot(normal, normal));
END $$;

CREATE OR REPLACE FUNCTION hexdb._from_samples(is_plane boolean, frame float8[], at point)
RETURNS hexdb._vector LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    p CONSTANT _vector := ROW(frame[4] + at[0] * frame[7] + at[1] * frame[10],
                              frame[5] + at[0] * frame[8] + at[1] * frame[11],
                              frame[6] + at[0] * frame[9] + at[1] * frame[12]);
BEGIN
    RETURN CASE WHEN frame[15] = 1 THEN ROW(cos(p.y) * cos(p.x), cos(p.y) * sin(p.x), sin(p.y))::_vector
                WHEN is_plane THEN ROW(p.x, p.y, 0)::_vector ELSE _unit(p) END;
END $$;

-- The run that holds a point of the cell. On its rim that sample may be a neighbor's, and then it is
-- a run beside the point.
CREATE OR REPLACE FUNCTION hexdb._run_at(m hexdb.coast_cells, at point) RETURNS integer
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    run integer;
    reach integer;
BEGIN
    FOREACH reach IN ARRAY CASE WHEN abs(at[1]) < 32000 THEN '{0, 1}' ELSE '{}'::integer[] END LOOP
        FOR row_no IN floor(at[1]) - reach .. floor(at[1]) + reach LOOP
            FOREACH run IN ARRAY array_positions(m.rows, row_no::smallint) LOOP
                CONTINUE WHEN at[0] < m.starts[run] - reach OR at[0] >= m.ends[run] + reach;
                RETURN run;
            END LOOP;
        END LOOP;
    END LOOP;
    RETURN NULL;
END $$;

-- For each patch of the medium, its run that is nearest to a place, and the nearest point that is
-- well inside that. In its own patch, the place is its own nearest point.
CREATE OR REPLACE FUNCTION hexdb._nearest_samples(
    g hexdb._graph, m hexdb.coast_cells, place hexdb._vector
) RETURNS TABLE (patch smallint, run integer, point hexdb._vector)
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE ROWS 3 SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_column
DECLARE
    at CONSTANT pg_catalog.point := _to_samples(g.is_plane, m.frame, place);
    own CONSTANT integer := _run_at(m, at);
    medium CONSTANT integer := _medium_sign(g);
    -- A sample's width over its height, squared.
    aspect CONSTANT float8 := CASE m.frame[15] WHEN 1 THEN 1 - place.z ^ 2 ELSE 1 END
        * _dot(_xyz(m.frame, 3), _xyz(m.frame, 3)) / _dot(_xyz(m.frame, 4), _xyz(m.frame, 4));
    inset CONSTANT float8 := 0.1;
BEGIN
    RETURN QUERY
    SELECT patch, run, CASE run WHEN own THEN place
                       ELSE _from_samples(g.is_plane, m.frame, pg_catalog.point(x, y)) END
    FROM (
        SELECT DISTINCT ON (patch) patch, run::integer, x, y
        FROM unnest(m.patches, m.rows, m.starts, m.ends)
                 WITH ORDINALITY AS r (patch, row_no, first, after, run),
             LATERAL (SELECT least(greatest(at[0], first + inset), after - inset) AS x,
                             least(greatest(at[1], row_no + inset), row_no + 1 - inset) AS y) sample
        WHERE patch * medium > 0
        ORDER BY patch, run <> own, aspect * (x - at[0]) * (x - at[0]) + (y - at[1]) * (y - at[1]), run
    ) nearest;
END $$;

-- The part of the short way from p to q that may lie in a cell, among its samples, as points so close
-- that it is straight between them. NULL if no part does.
CREATE OR REPLACE FUNCTION hexdb._line_in_samples(
    is_plane boolean, frame float8[], p hexdb._vector, q hexdb._vector
) RETURNS point[] LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    center CONSTANT _vector := _xyz(frame, 1);
    across _vector := _cross_product(CASE WHEN is_plane THEN '(0, 0, 1)' ELSE p END, _plus(q, p, -1));
    foot _vector;  -- the line's nearest point to the center
    ahead _vector;
    first float8;  -- from the foot, as lengths or angles
    last float8;
    count integer;
    at float8;
    points point[];
BEGIN
    IF _dot(across, across) < 1e-40 THEN
        RETURN NULL;
    END IF;
    across := _unit(across);
    foot := _plus(center, across, -_dot(across, _plus(center, p, -1)));
    IF is_plane THEN
        ahead := ROW(across.y, -across.x, 0);
        first := _dot(ahead, _plus(p, foot, -1));
        last := _dot(ahead, _plus(q, foot, -1));
    ELSE
        foot := _unit(foot);
        ahead := _cross_product(across, foot);
        first := atan2(_dot(ahead, p), _dot(foot, p));
        last := atan2(_dot(ahead, q), _dot(foot, q));
        IF last < first - 1 THEN  -- it passes the far side of the globe
            first := CASE WHEN first < frame[13] THEN first ELSE -pi() END;
            last := CASE WHEN first > -pi() THEN pi() ELSE last END;
        END IF;
    END IF;
    first := greatest(first, -frame[13]);
    last := least(last, frame[13]);
    IF first > last THEN
        RETURN NULL;
    END IF;
    count := floor((last - first) / frame[14]) + 1;
    FOR n IN 0 .. count LOOP
        at := first + (last - first) * n / count;
        points := points || _to_samples(is_plane, frame, CASE WHEN is_plane THEN _plus(foot, ahead, at)
            ELSE _plus(foot, ahead, tan(at)) END);
    END LOOP;
    RETURN points;
END $$;

-- Whether the short way between two points touches nothing in a cell but the medium.
CREATE OR REPLACE FUNCTION hexdb._is_in_sight(
    g hexdb._graph, m hexdb.coast_cells, p hexdb._vector, q hexdb._vector
) RETURNS boolean LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    hair CONSTANT float8 := 1e-4;  -- of a sample, so that no line slips between two at a corner
    medium CONSTANT integer := _medium_sign(g);
    points point[];
    a point;
    b point;
    rise float8;
    first integer;
    last integer;
BEGIN
    IF m.cell IS NOT NULL THEN
        points := _line_in_samples(g.is_plane, m.frame, p, q);
    END IF;
    FOR n IN 2 .. coalesce(cardinality(points), 0) LOOP
        a := points[n - 1];
        b := points[n];
        IF m.frame[15] * abs((b[0] - a[0]) * m.frame[7]) > pi() THEN  -- where rows close round a pole
            a := b;
        ELSIF a[1] > b[1] THEN
            a := b;
            b := points[n - 1];
        END IF;
        rise := greatest(b[1] - a[1], hair * hair);
        first := width_bucket(a[1] - hair - 1, m.rows::float8[]) + 1;
        last := width_bucket(b[1] + hair, m.rows::float8[]);
        IF EXISTS (
            SELECT FROM (
                SELECT unnest(m.patches[first:last]) AS patch, unnest(m.rows[first:last]) AS row_no,
                       unnest(m.starts[first:last]) AS start, unnest(m.ends[first:last]) AS after
            ) run, LATERAL (
                SELECT a[0] + (b[0] - a[0]) * least(greatest((row_no - hair - a[1]) / rise, 0), 1),
                       a[0] + (b[0] - a[0]) * least(greatest((row_no + 1 + hair - a[1]) / rise, 0), 1)
            ) crossing (top, bottom)
            WHERE patch * medium <= 0
              AND greatest(top, bottom) + hair >= start AND least(top, bottom) - hair < after
        ) THEN
            RETURN false;
        END IF;
    END LOOP;
    RETURN true;
END $$;

-- Which of some short ways leave the medium, by subscript. Each is a row of two cells, and one of six
-- numbers. Bare numbers are several times as quick to gather as pieces are.
CREATE OR REPLACE FUNCTION hexdb._hidden_kernel(
    map varchar, graph record, cells bigint[], ends float8[]
) RETURNS integer[]
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    g CONSTANT _graph := graph;
    xyz CONSTANT float8[] := ARRAY(SELECT unnest(ends));
    m coast_cells;
    ways integer[];
    way integer;
    hidden integer[] := '{}';
BEGIN
    FOR m.cell, ways IN
        SELECT c.cell, array_agg(DISTINCT (c.n + 1) / 2) FROM unnest(cells) WITH ORDINALITY c (cell, n)
        GROUP BY c.cell
    LOOP
        m := _mask(g, m.cell);
        FOREACH way IN ARRAY ways LOOP
            CONTINUE WHEN _is_in_sight(g, m, _xyz(xyz, 2 * way - 1), _xyz(xyz, 2 * way));
            hidden := hidden || way;
        END LOOP;
    END LOOP;
    RETURN ARRAY(SELECT DISTINCT unnest(hidden) ORDER BY 1);
END $$;

-- The way into the kernel: it passes `map` as text, which picks C if that is installed.
CREATE OR REPLACE FUNCTION hexdb._hidden_ways(g hexdb._graph, cells bigint[], ends float8[])
RETURNS integer[]
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN _hidden_kernel(g.map, g, cells, ends);
END $$;
