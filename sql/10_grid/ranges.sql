-- Steps, lines, rings and disks. This mirrors hexdb/grid/ranges.py.
--
-- On a flat lattice the steps between two cells are the largest difference in x, y or x - y. On a
-- solid they are the least such count over the images of a face (see hexdb/grid/unfolding.py), so
-- nothing is searched. Coordinates here count whole lattice steps, not sixths.

CREATE OR REPLACE FUNCTION hexdb._flat_steps(x integer, y integer) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT greatest(abs(x), abs(y), abs(x - y)) $$;

CREATE OR REPLACE FUNCTION hexdb._turned_x(turn integer, x integer, y integer) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT x * (hexdb._turns())[turn][0][0] + y * (hexdb._turns())[turn][0][1]
$$;

CREATE OR REPLACE FUNCTION hexdb._turned_y(turn integer, x integer, y integer) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT x * (hexdb._turns())[turn][1][0] + y * (hexdb._turns())[turn][1][1]
$$;

CREATE OR REPLACE FUNCTION hexdb._face_of(place hexdb._position) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT 2 * place.diamond + (place.x < place.y)::integer
$$;

-- The steps from a face to a point in its diamond's frame: 0 or less if the face holds the point.
CREATE OR REPLACE FUNCTION hexdb._steps_from_face(face integer, size integer, x integer, y integer)
RETURNS integer LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT greatest(-x, -y, x - size, y - size,
                    y - x - size * (face & 1), x - y - size * (1 - (face & 1)))
$$;

-- Steps and lines

-- The image of the target at the fewest steps and then the least length, and the offset to it.
CREATE OR REPLACE FUNCTION hexdb._straightest(
    grid hexdb.grid, origin hexdb._position, target hexdb._position,
    OUT steps integer, OUT image integer, OUT x integer, OUT y integer
) LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    start CONSTANT integer := _face_of(origin);
    face CONSTANT integer := _face_of(target);
    images integer[];
    back integer;
    moved_x integer;
    moved_y integer;
    dx integer;
    dy integer;
    rank bigint[];
    best bigint[];
BEGIN
    IF grid.shape = 'plane' OR start = face THEN
        image := 0;
        x := (target.x - origin.x) / 6;
        y := (target.y - origin.y) / 6;
    ELSE
        images := _unfoldings(grid.shape);
        FOR other IN 1 .. array_upper(images, 2) LOOP
            CONTINUE WHEN images[start][other][0] <> face;
            back := (6 - images[start][other][2]) % 6;
            moved_x := target.x / 6 - grid.frequency * images[start][other][3];
            moved_y := target.y / 6 - grid.frequency * images[start][other][4];
            dx := _turned_x(back, moved_x, moved_y) - origin.x / 6;
            dy := _turned_y(back, moved_x, moved_y) - origin.y / 6;
            rank := ARRAY[_flat_steps(dx, dy), dx::bigint * (dx - dy) + dy::bigint * dy];
            CONTINUE WHEN rank >= best;
            best := rank;
            image := other;
            x := dx;
            y := dy;
        END LOOP;
    END IF;
    steps := _flat_steps(x, y);
END $$;

-- The cell at a point that lies somewhere on the strip from a face to one of its images.
CREATE OR REPLACE FUNCTION hexdb._cell_on_strip(
    grid hexdb.grid, images integer[], start integer, image integer, x integer, y integer
) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    carried_x integer;
    carried_y integer;
BEGIN
    WHILE image > 0 LOOP
        carried_x := _turned_x(images[start][image][2], x, y)
            + grid.frequency * images[start][image][3];
        carried_y := _turned_y(images[start][image][2], x, y)
            + grid.frequency * images[start][image][4];
        IF _steps_from_face(images[start][image][0], grid.frequency, carried_x, carried_y) <= 0 THEN
            RETURN _encode(grid, images[start][image][0] / 2, 6 * carried_x, 6 * carried_y);
        END IF;
        image := images[start][image][1];
    END LOOP;
    RETURN _encode(grid, start / 2, 6 * x, 6 * y);
END $$;

-- total * done / whole, to the nearest whole number. Halves go up.
-- Division truncates toward zero, so the quotient is first raised by abs(total).
CREATE OR REPLACE FUNCTION hexdb._share(total integer, done integer, whole integer) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT (2 * total::bigint * done + whole * (2 * abs(total)::bigint + 1)) / (2 * whole)
        - abs(total)
$$;

CREATE OR REPLACE FUNCTION hexdb._line(grid hexdb.grid, a bigint, b bigint) RETURNS SETOF bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    -- Drawn from the lower ID, a line holds the same cells in both directions.
    origin CONSTANT _position := _decode(grid, least(a, b));
    way CONSTANT record := _straightest(grid, origin, _decode(grid, greatest(a, b)));
    images CONSTANT integer[] := _unfoldings(grid.shape);
    done integer;
BEGIN
    RETURN NEXT a;
    FOR place IN 1 .. way.steps LOOP
        done := CASE WHEN a > b THEN way.steps - place ELSE place END;
        RETURN NEXT _cell_on_strip(
            grid, images, _face_of(origin), way.image,
            origin.x / 6 + _share(way.x, done, way.steps),
            origin.y / 6 + _share(way.y, done, way.steps)
        );
    END LOOP;
END $$;

-- Rings and disks

CREATE OR REPLACE FUNCTION hexdb._check_radius(grid hexdb.grid, k integer) RETURNS integer
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF k < 0 THEN
        RAISE 'The radius % is negative.', k USING
            ERRCODE = 'invalid_parameter_value', HINT = 'The least is 0: the cell itself.';
    END IF;
    RETURN least(k, 3 * grid.frequency + 1);  -- no two cells of a solid are farther apart
END $$;

-- The most cells that the rings from one radius to another can hold.
CREATE OR REPLACE FUNCTION hexdb._rings_size(grid hexdb.grid, least_k integer, most_k integer)
RETURNS numeric LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT least(
        3 * (most_k::numeric + least_k) * (most_k::numeric - least_k + 1) + (least_k = 0)::integer,
        hexdb._diamond_count(grid.shape)::bigint * grid.frequency * grid.frequency + 2
    )
$$;

-- The range of t for which first + slope * t is from 0 to size. The slope is -1, 0 or 1.
CREATE OR REPLACE FUNCTION hexdb._stretch(first integer, slope integer, size integer)
RETURNS int4range LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE
        WHEN slope > 0 THEN int4range(-first, size - first + 1)
        WHEN slope < 0 THEN int4range(first - size, first + 1)
        WHEN first BETWEEN 0 AND size THEN '(,)'::int4range
        ELSE 'empty'::int4range
    END
$$;

-- The range of steps for which a straight run of cells is inside a face or a hexagon. Either is
-- where x, y and x - y each span `size`. The arguments give the first cell, from those spans' starts.
CREATE OR REPLACE FUNCTION hexdb._stretch_within(
    x integer, y integer, difference integer, direction integer, size integer
) RETURNS int4range LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT hexdb._stretch(x, hexdb._step_x(direction), size)
        * hexdb._stretch(y, hexdb._step_y(direction), size)
        * hexdb._stretch(difference, hexdb._step_x(direction) - hexdb._step_y(direction), size)
$$;

-- Rings as straight runs of cells: in each image of each face the flat ring, less what another
-- image brings nearer. Runs share the cells on a face's rim.
CREATE OR REPLACE FUNCTION hexdb._bent_runs(
    grid hexdb.grid, origin hexdb._position, least_k integer, most_k integer
) RETURNS TABLE (k integer, diamond integer, x integer, y integer, direction integer, run int4range)
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    size CONSTANT integer := grid.frequency;
    start CONSTANT integer := _face_of(origin);
    images CONSTANT integer[] := _unfoldings(grid.shape);
    faces integer[];
    center_x integer[];
    center_y integer[];
    nearest integer;
    rivals integer[];
    rival integer;
    kept int4multirange;
BEGIN
    FOR image IN 0 .. array_upper(images, 2) LOOP
        faces[image] := images[start][image][0];
        center_x[image] := _turned_x(images[start][image][2], origin.x / 6, origin.y / 6)
            + size * images[start][image][3];
        center_y[image] := _turned_y(images[start][image][2], origin.x / 6, origin.y / 6)
            + size * images[start][image][4];
    END LOOP;

    FOR image IN 0 .. array_upper(images, 2) LOOP
        nearest := _steps_from_face(faces[image], size, center_x[image], center_y[image]);
        CONTINUE WHEN nearest > most_k;
        diamond := faces[image] / 2;
        rivals := array_remove(array_positions(faces, faces[image]), image);
        FOR radius IN greatest(least_k, nearest) .. least(most_k, nearest + size) LOOP
            k := radius;
            FOR side IN 0 .. 5 LOOP
                x := center_x[image] + k * _step_x(2 * side);
                y := center_y[image] + k * _step_y(2 * side);
                direction := 2 * side + 4;
                run := int4range(0, k)
                    * _stretch_within(x, y, x - y + size * (faces[image] & 1), direction, size);
                CONTINUE WHEN isempty(run);
                kept := multirange(run);
                FOREACH rival IN ARRAY rivals LOOP
                    kept := kept - multirange(_stretch_within(
                        x - center_x[rival] + k - 1, y - center_y[rival] + k - 1,
                        x - y - center_x[rival] + center_y[rival] + k - 1, direction, 2 * k - 2
                    ));
                END LOOP;
                RETURN QUERY SELECT k, diamond, x, y, direction, unnest(kept);
            END LOOP;
        END LOOP;
    END LOOP;
END $$;

-- The rings from one radius to another, by steps and ID. The planner overestimates these series, so
-- without the settings it would plan and JIT-compile each small disk anew.
CREATE OR REPLACE FUNCTION hexdb._rings(
    grid hexdb.grid, cell bigint, least_k integer, most_k integer
) RETURNS SETOF hexdb.disk_cell
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE ROWS 20
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    origin CONSTANT _position := _decode(grid, cell);
    x CONSTANT integer := origin.x / 6;
    y CONSTANT integer := origin.y / 6;
    -- Until it reaches a vertex of the solid, a ring is a plain hexagon, at most one seam away.
    first_bent CONSTANT integer := greatest(
        1, least(greatest(x, y), grid.frequency - least(x, y), grid.frequency - abs(x - y))
    );
    last_plain CONSTANT integer :=
        CASE grid.shape WHEN 'plane' THEN most_k ELSE least(most_k, first_bent - 1) END;
    max_size CONSTANT integer := 50000000;
    size numeric := _rings_size(grid, least_k, most_k);
BEGIN
    IF size > max_size AND least_k > last_plain THEN  -- a wide ring shrinks again on the far side
        SELECT coalesce(sum(upper(r.run) - lower(r.run)), 0) INTO size
        FROM _bent_runs(grid, origin, least_k, most_k) r;
    END IF;
    IF size > max_size THEN
        RAISE 'The answer could hold % cells; the most is %.',
            to_char(size, 'FM99,999,999,999,999,999,999'), to_char(max_size, 'FM999,999,999') USING
            ERRCODE = 'invalid_parameter_value', HINT = 'Use a smaller radius or a coarser grid.';
    END IF;

    IF least_k = 0 THEN
        RETURN NEXT ROW(cell, 0)::disk_cell;
    END IF;
    RETURN QUERY
        SELECT _encode(
            grid, origin.diamond,
            6 * (x + k * _step_x(direction) + place * _step_x(direction + 4)),
            6 * (y + k * _step_y(direction) + place * _step_y(direction + 4))
        ), k
        FROM generate_series(greatest(least_k, 1), last_plain) k,
            generate_series(0, k - 1) place, generate_series(0, 10, 2) direction
        ORDER BY 2, 1;
    IF most_k > last_plain THEN
        RETURN QUERY
            SELECT DISTINCT _encode(
                grid, r.diamond,
                6 * (r.x + place * _step_x(r.direction)), 6 * (r.y + place * _step_y(r.direction))
            ), r.k
            FROM _bent_runs(grid, origin, greatest(least_k, first_bent), most_k) r,
                generate_series(lower(r.run), upper(r.run) - 1) place
            ORDER BY 2, 1;
    END IF;
END $$;
