-- What a road may be, and how roads are added. road_pieces.sql prepares them for searches.

COMMENT ON TABLE hexdb.roads IS
'Lines with a cost of their own, for searches over the ground. An INSERT, UPDATE or DELETE here '
'counts in the very next query.';
COMMENT ON COLUMN hexdb.roads.id IS
'From the same sequence as the IDs of marks. Of a road and a wall that cross, the higher ID wins.';
COMMENT ON COLUMN hexdb.roads.map IS 'The name of the map.';
COMMENT ON COLUMN hexdb.roads.profile IS 'The profile that may use it.';
COMMENT ON COLUMN hexdb.roads.geom IS
'One line, kept in the map''s SRID. It is a multiline where 180 degrees cuts it.';
COMMENT ON COLUMN hexdb.roads.speed_kmh IS 'Its speed, if that was given in place of a rate.';
COMMENT ON COLUMN hexdb.roads.cost_per_m IS
'Its rate, in the profile''s unit. It follows from the speed if there is one.';
COMMENT ON COLUMN hexdb.roads.one_way IS 'Whether it leads only from its first point to its last.';
COMMENT ON COLUMN hexdb.roads.access IS 'Where one gets on and off: anywhere, or at its ends.';
COMMENT ON COLUMN hexdb.roads.scenario IS
'It counts only in searches that name this scenario. NULL for always.';
COMMENT ON COLUMN hexdb.roads.label IS 'Any text of yours. A journey lists those of its roads.';

-- A road's cost per meter, from its speed or its rate. Both may be given only if they agree.
CREATE OR REPLACE FUNCTION hexdb._checked_rate(
    p hexdb.profiles, speed_kmh float8, cost_per_m float8
) RETURNS float8
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    rate float8 := cost_per_m;
    problem text;
    remedy text;
BEGIN
    IF speed_kmh BETWEEN 1e-3 AND 1e6 THEN
        rate := CASE p.unit WHEN 's' THEN 3.6 / speed_kmh WHEN 'min' THEN 0.06 / speed_kmh
                            WHEN 'h' THEN 0.001 / speed_kmh WHEN 'm' THEN 1 END;
    END IF;

    IF speed_kmh NOT BETWEEN 1e-3 AND 1e6 THEN
        problem := format('A road cannot have a speed of %s km/h.', speed_kmh);
        remedy := 'Give a speed from 0.001 to 1,000,000, or leave a closed road out.';
    ELSIF speed_kmh IS NULL AND rate IS NULL THEN
        problem := 'A road needs a speed or a rate.';
        remedy := 'Give speed_kmh, or cost_per_m in the unit of the profile.';
    ELSIF rate IS NULL THEN
        problem := format('A road''s speed means nothing to profile %L, which has %s.',
                          p.name, coalesce('the unit ' || quote_literal(p.unit), 'no unit'));
        remedy := 'Give the road a cost_per_m, or the profile one of the units s, min, h or m.';
    ELSIF rate <> cost_per_m THEN
        problem := 'A road takes a speed or a rate, not both.';
        remedy := 'Leave out speed_kmh or cost_per_m.';
    ELSIF rate <> 0 AND rate NOT BETWEEN 1e-12 AND 1e12 THEN
        problem := format('A road cannot cost %s a meter.', rate);
        remedy := 'Give 0, or a rate from 1e-12 to 1e12.';
    ELSE
        RETURN rate;
    END IF;
    RAISE USING MESSAGE = problem, HINT = remedy, ERRCODE = 'invalid_parameter_value';
END $$;

-- Each line of a geometry. One that was cut at 180 degrees is made whole again.
CREATE OR REPLACE FUNCTION hexdb._whole_lines(geom geometry) RETURNS SETOF geometry
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE ROWS 1 SET search_path FROM CURRENT AS $$
DECLARE
    line geometry;
    part geometry;
BEGIN
    IF ST_IsEmpty(geom) IS NOT FALSE THEN
        RAISE 'A road needs a line, and the geometry is NULL or empty.' USING
            ERRCODE = 'invalid_parameter_value', HINT = 'Leave out such rows.';
    ELSIF GeometryType(geom) = 'LINESTRING' THEN
        RETURN NEXT ST_Force2D(geom);
        RETURN;
    END IF;
    FOR part IN
        SELECT d.geom FROM ST_Dump(ST_CurveToLine(ST_Force2D(_whole_lines.geom))) d
        WHERE NOT ST_IsEmpty(d.geom)
    LOOP
        IF GeometryType(part) <> 'LINESTRING' THEN
            RAISE 'A road is a line, not a %.', GeometryType(part) USING
                ERRCODE = 'invalid_parameter_value',
                HINT = 'Pass ST_CollectionExtract(geom, 2), or ST_Boundary(geom) for a ring road.';
        ELSIF abs(ST_X(ST_StartPoint(part))) = 180
            AND ST_X(ST_EndPoint(line)) = -ST_X(ST_StartPoint(part))
            AND ST_Y(ST_EndPoint(line)) = ST_Y(ST_StartPoint(part))
        THEN
            part := ST_MakeLine(line, part);
        ELSIF line IS NOT NULL THEN
            RETURN NEXT line;
        END IF;
        line := part;
    END LOOP;
    RETURN NEXT line;
END $$;

-- A line as the table keeps it: in the grid's SRID and cut at 180 degrees, but in its own order
-- and direction, which no overlay of PostGIS promises.
CREATE OR REPLACE FUNCTION hexdb._road_line(grid hexdb.grid, line geometry) RETURNS geometry
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    is_foreign CONSTANT boolean := ST_SRID(line) NOT IN (0, grid.srid);
    in_degrees CONSTANT boolean :=
        CASE WHEN is_foreign THEN _in_degrees(ST_SRID(line)) ELSE grid.shape <> 'plane' END;
    -- Over this length, straight lines of two projections part by about 0.1% of a spacing.
    step float8 := sqrt(coalesce(grid.radius_m, _earth_radius_m()) * _spacing_m(grid)) / 10;
BEGIN
    line := _check_geometry(grid, line);
    IF in_degrees THEN
        step := degrees(step / coalesce(grid.radius_m, _earth_radius_m()));
        line := CASE WHEN ST_XMax(line) - ST_XMin(line) > 180 THEN _without_jumps(line) ELSE line END;
    END IF;

    IF ST_Length(line) > least(1e6 * step, 1e8 * coalesce(grid.side, 'Infinity')) THEN
        RAISE 'A road is % units long.', ST_Length(line) USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'Check its coordinates and its SRID, or clip it to the map.';
    ELSIF NOT (is_foreign OR in_degrees AND greatest(-ST_XMin(line), ST_XMax(line)) > 180) THEN
        RETURN line;
    END IF;
    RETURN _draw(grid, ARRAY(
        SELECT p.geom FROM ST_DumpPoints(_in_grid_srid(grid, ST_Segmentize(line, step))) p));
END $$;

-- It runs as the owner, so that an editor needs no right to the sequence.
CREATE OR REPLACE FUNCTION hexdb._check_road() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    lines CONSTANT geometry[] := ARRAY(SELECT _whole_lines(NEW.geom));
BEGIN
    PERFORM _lock_map(NEW.map, 'mark');
    IF TG_OP = 'UPDATE' AND NEW.cost_per_m = OLD.cost_per_m AND NEW.speed_kmh IS NOT NULL THEN
        NEW.cost_per_m := NULL;
    ELSIF TG_OP = 'UPDATE' AND NEW.cost_per_m IS NOT NULL AND NEW.speed_kmh = OLD.speed_kmh THEN
        NEW.speed_kmh := NULL;
    END IF;
    NEW.cost_per_m := _checked_rate(_profile(NEW.map, NEW.profile), NEW.speed_kmh, NEW.cost_per_m);
    NEW.access := _check_choice('access', NEW.access, 'anywhere', 'ends');
    NEW.geom := _road_line(grid_of(NEW.map), lines[1]);
    IF cardinality(lines) > 1 THEN
        RAISE 'A road is one line, and the geometry has %.', cardinality(lines) USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'Insert the rows of ST_Dump(geom), or call hexdb.add_road.';
    ELSIF NEW.scenario = '' THEN
        RAISE 'The name of a scenario cannot be empty.' USING
            ERRCODE = 'invalid_parameter_value', HINT = 'Give NULL for a road that always counts.';
    END IF;
    NEW.id := coalesce(NEW.id, nextval('hexdb.marks_id_seq'));
    RETURN NEW;
END $$;

CREATE OR REPLACE TRIGGER check_road BEFORE INSERT OR UPDATE ON hexdb.roads
FOR EACH ROW EXECUTE FUNCTION hexdb._check_road();

CREATE OR REPLACE FUNCTION hexdb._reprice_roads() RETURNS trigger
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    UPDATE roads r SET cost_per_m = NULL
    WHERE (r.map, r.profile) = (NEW.map, NEW.name) AND r.speed_kmh IS NOT NULL;
    IF EXISTS (SELECT FROM roads r
               WHERE (r.map, r.profile) = (NEW.map, NEW.name) AND r.speed_kmh IS NULL) THEN
        RAISE WARNING 'Profile % has a new unit, but roads whose cost_per_m is in the old one.',
            quote_literal(NEW.name) USING
            HINT = 'Set their speed_kmh or cost_per_m in hexdb.roads. For seaways, add them again.';
    END IF;
    RETURN NULL;
END $$;

CREATE OR REPLACE TRIGGER reprice_roads AFTER UPDATE ON hexdb.profiles
FOR EACH ROW WHEN (OLD.unit IS DISTINCT FROM NEW.unit) EXECUTE FUNCTION hexdb._reprice_roads();

-- The arrays have an element for each geometry. A direction is 1 along the line, -1 against it,
-- or 0 for both.
CREATE OR REPLACE FUNCTION hexdb._insert_roads(
    map text, geoms geometry[], profile text, speeds_kmh float8[], costs_per_m float8[],
    directions integer[], access text, scenario text, labels text[]
) RETURNS SETOF bigint
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
BEGIN
    RETURN QUERY
    INSERT INTO roads AS r
        (map, profile, geom, speed_kmh, cost_per_m, one_way, access, scenario, label)
    SELECT map, profile, CASE direction WHEN -1 THEN ST_Reverse(line) ELSE line END,
           speed_kmh, cost_per_m, coalesce(direction <> 0, false), coalesce(access, 'anywhere'),
           scenario, label
    FROM (SELECT *, _whole_lines(geom) AS line
          FROM unnest(geoms, speeds_kmh, costs_per_m, directions, labels)
              AS given (geom, speed_kmh, cost_per_m, direction, label)) lines
    RETURNING r.id;
END $$;

-- Deletes those of some new roads that have no piece on the map, and returns the others.
CREATE OR REPLACE FUNCTION hexdb._keep_roads_on(map text, ids bigint[]) RETURNS SETOF bigint
LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
DECLARE
    strays CONSTANT bigint[] := ARRAY(
        SELECT id FROM unnest(ids) id
        WHERE NOT EXISTS (SELECT FROM road_pieces p WHERE p.road = id OFFSET 0));
BEGIN
    IF strays = ids THEN
        RAISE 'No road runs on the map %.', quote_literal(map) USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'The lines lie off the map, or have no length. Check their coordinate system, '
                   'and that longitude comes first.';
    ELSIF strays <> '{}' THEN
        RAISE WARNING 'Left out % of % roads, which lie off the map or have no length.',
            cardinality(strays), cardinality(ids);
        DELETE FROM roads r WHERE r.id = ANY (strays);
    END IF;
    RETURN QUERY SELECT unnest(ids) EXCEPT SELECT unnest(strays) ORDER BY 1;
END $$;

CREATE OR REPLACE FUNCTION hexdb.add_road(
    map text, geom geometry, profile text,
    speed_kmh float8 DEFAULT NULL, cost_per_m float8 DEFAULT NULL, one_way boolean DEFAULT false,
    access text DEFAULT 'anywhere', scenario text DEFAULT NULL, label text DEFAULT NULL
) RETURNS SETOF bigint LANGUAGE sql AS $$
    SELECT * FROM hexdb._keep_roads_on(map, ARRAY(SELECT * FROM hexdb._insert_roads(
        map, ARRAY[geom], profile, ARRAY[speed_kmh], ARRAY[cost_per_m], ARRAY[one_way::integer],
        access, scenario, ARRAY[label])))
$$;
COMMENT ON FUNCTION hexdb.add_road IS
    'Lays a road along each line of a geometry, and returns their IDs in hexdb.roads. It costs its '
    'length at speed_kmh or at cost_per_m, whatever the terrain. Roads that share a vertex join. '
    'With access => ''ends'' one gets on and off only there, as with a ferry or a tunnel.';

REVOKE ALL ON FUNCTION hexdb._check_road FROM PUBLIC;
