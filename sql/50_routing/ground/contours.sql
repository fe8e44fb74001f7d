-- The areas within some costs, drawn from the costs at the centers.
--
-- A contour crosses each step that leads from a cell within its limit to one beyond. Each triangle
-- of three centers has two such steps or none, and joining their crossings makes rings.
-- A cell's "level" is the number of the first limit that holds it.

CREATE OR REPLACE FUNCTION hexdb._middle(a hexdb._vector, b hexdb._vector) RETURNS hexdb._vector
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT ROW((a.x + b.x) / 2, (a.y + b.y) / 2, (a.z + b.z) / 2)::hexdb._vector
$$;

-- The steps out of a block's cells that lead to a higher level. `costs` and `levels` go with the
-- block's ids, but start at 0 with an entry for what is off the map. NaN is the cost of no way.
--
-- Along a step the cost grows by `rise`, until a wall or a closed side stops it at the share `stop`.
-- `third` is the next neighbor counterclockwise.
CREATE OR REPLACE FUNCTION hexdb._rising_steps(
    g hexdb._graph, grid hexdb.grid, b hexdb._block, costs float8[], levels integer[]
) RETURNS TABLE (
    cell bigint, neighbor bigint, third bigint,
    level integer, neighbor_level integer, third_level integer,
    cost float8, rise float8, stop float8, is_side boolean, start hexdb._vector, finish hexdb._vector
)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    around bigint[];
    step integer;
    far integer;
    wall float8;
    is_met boolean := g.slices IS NULL;
BEGIN
    FOR place IN 1 .. b.size LOOP
        step := 6 * place;
        CONTINUE WHEN levels[place] >= greatest(
            levels[b.neighbors[step - 5]], levels[b.neighbors[step - 4]],
            levels[b.neighbors[step - 3]], levels[b.neighbors[step - 2]],
            levels[b.neighbors[step - 1]], levels[b.neighbors[step]]);
        IF NOT is_met THEN  -- so that no contour is drawn across a wait
            b.costs := _costs_as_met(g, b, costs[1:]);
            is_met := true;
        END IF;
        cell := b.ids[place];
        level := levels[place];
        cost := costs[place];
        start := _xyz(b.xyz, place);
        around := _cell_cells(grid, cell);
        FOR side IN 1 .. cardinality(around) LOOP
            step := 6 * (place - 1) + side;
            far := b.neighbors[step];
            neighbor_level := levels[far];
            CONTINUE WHEN neighbor_level <= level;
            neighbor := around[side];
            third := around[side % cardinality(around) + 1];
            third_level := levels[b.neighbors[step - side + side % cardinality(around) + 1]];
            finish := CASE far WHEN 0 THEN _part_point(grid, neighbor) ELSE _xyz(b.xyz, far) END;
            IF b.costs[step] < 'Infinity' AND costs[far] < 'Infinity' THEN
                rise := costs[far] - cost;
                stop := 1;
                is_side := false;
            ELSE
                -- The cost beyond says nothing of this bank, so go on as by the cell's open steps.
                step := 6 * place;
                rise := coalesce(nullif(least(
                    b.costs[step - 5], b.costs[step - 4], b.costs[step - 3],
                    b.costs[step - 2], b.costs[step - 1], b.costs[step]), 'Infinity'), 0);
                step := step - 6 + side;
                wall := CASE WHEN b.costs[step] = 'NaN' THEN _wall_share(
                    g, cell, b.ids[b.edges[step] >> 3] + (b.edges[step] & 7), neighbor) END;
                stop := coalesce(wall, 0.5);
                is_side := wall IS NULL;
            END IF;
            RETURN NEXT;
        END LOOP;
    END LOOP;
END $$;

-- A blend of two points as flat geometry. It is moved a hair in one fixed direction, since sides
-- and corners often lie right on a pole or on 180 degrees, where rings could not be closed.
CREATE OR REPLACE FUNCTION hexdb._contour_point(
    grid hexdb.grid, a hexdb._vector, b hexdb._vector, share float8
) RETURNS geometry
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    point CONSTANT _vector := _plus(a, _plus(b, a, -1), share);
BEGIN
    RETURN _to_geometry(grid, CASE grid.shape WHEN 'plane' THEN point
        ELSE _unit(_plus(point, ROW(0.53, 0.41, 0.74)::_vector, 1e-5 / grid.frequency)) END);
END $$;

-- The area that rings enclose, given as lines in any order. They part the globe in two, and the
-- point `inside` says which part is meant.
CREATE OR REPLACE FUNCTION hexdb._area_within(grid hexdb.grid, rings geometry, inside geometry)
RETURNS geometry
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    world CONSTANT geometry := ST_MakeEnvelope(-180, -90, 180, 90, grid.srid);
    lines geometry[] := ARRAY(SELECT (ST_Dump(ST_LineMerge(ST_CollectionExtract(rings, 2)))).geom);
    cuts float8[];
    area geometry;
BEGIN
    IF grid.shape <> 'plane' THEN
        -- Close the rings along 180 degrees from cut to cut, and from an odd one over the pole.
        cuts := ARRAY(
            SELECT ST_Y(point)
            FROM unnest(lines) line, unnest(ARRAY[ST_StartPoint(line), ST_EndPoint(line)]) point
            WHERE ST_X(point) = 180 ORDER BY 1);
        lines := lines || ARRAY(
            SELECT ST_MakeLine(ST_Point(x, cuts[i], grid.srid),
                               ST_Point(x, coalesce(cuts[i + 1], 90), grid.srid))
            FROM generate_series(1, cardinality(cuts), 2) i, unnest('{-180,180}'::float8[]) x
            UNION ALL
            SELECT ST_MakeLine(ST_Point(-180, 90, grid.srid), ST_Point(180, 90, grid.srid))
            WHERE cardinality(cuts) % 2 = 1);
    END IF;
    area := coalesce(ST_BuildArea(ST_UnaryUnion(ST_Collect(lines))),
                     ST_GeomFromText('POLYGON EMPTY', grid.srid));
    RETURN CASE WHEN grid.shape = 'plane' OR ST_Intersects(area, inside) THEN area
                ELSE ST_Difference(world, area) END;
END $$;

-- For each of some rising limits, the area within it. A limit that holds no center has no row.
CREATE OR REPLACE FUNCTION hexdb._contours(
    g hexdb._graph, cells bigint[], costs float8[], limits float8[]
) RETURNS TABLE (number integer, area geometry)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT
SET jit = off AS $$
#variable_conflict use_column
DECLARE
    grid CONSTANT grid := grid_of(g.map);
    beyond CONSTANT integer := cardinality(limits) + 1;
    cheapest record;
BEGIN
    SELECT s.cell, s.cost INTO cheapest FROM unnest(cells, costs) s (cell, cost)
    ORDER BY s.cost LIMIT 1;
    RETURN QUERY
    WITH block AS MATERIALIZED (
        SELECT id, _read_block(g, id) AS b
        FROM (SELECT DISTINCT _block_of(cell) AS id FROM unnest(cells, costs) s (cell, cost)
              WHERE cost <= limits[beyond - 1]) reached
    ), valued AS (
        SELECT id,
               '[0:0]={NaN}' || array_agg(coalesce(cost, 'NaN') ORDER BY place) AS block_costs,
               array_fill(beyond, '{1}', '{0}')
                   || array_agg(coalesce(_level(cost, limits), beyond) ORDER BY place) AS levels
        FROM (SELECT id, unnest((b).ids) AS cell, generate_subscripts((b).ids, 1) AS place
              FROM block) named
        LEFT JOIN unnest(cells, costs) s (cell, cost) USING (cell)
        GROUP BY id
    ), crossing AS MATERIALIZED (
        -- No contour touches a center, so that rings never touch one another.
        SELECT s.*, number, share, _contour_point(grid, start, finish, share) AS point
        FROM valued JOIN block USING (id), _rising_steps(g, grid, b, block_costs, levels) s,
            generate_series(level, neighbor_level - 1) number,
            greatest(0.001, least(0.999, stop, (limits[number] - cost) / nullif(rise, 0))) share
    ), line AS (
        -- Between two closed sides, the contour goes round by their corner.
        SELECT x.number, _draw(grid, CASE
            WHEN NOT (x.is_side AND y.is_side) THEN ARRAY[x.point, y.point]
            WHEN x.cell = y.cell THEN ARRAY[x.point, _contour_point(
                grid, x.start, _middle(x.finish, y.finish), (x.share + y.share) * 2 / 3), y.point]
            ELSE ARRAY[x.point, _contour_point(
                grid, _middle(x.start, y.start), x.finish, (x.share + y.share) / 3), y.point]
        END) AS geom
        FROM crossing x JOIN crossing y
            ON y.number = x.number
            AND y.cell = CASE WHEN x.third_level <= x.number THEN x.third ELSE x.cell END
            AND y.neighbor = CASE WHEN x.third_level <= x.number THEN x.neighbor ELSE x.third END
    )
    SELECT number, _area_within(grid, rings, _to_geometry(grid, _part_point(grid, cheapest.cell)))
    FROM generate_series(_level(cheapest.cost, limits), beyond - 1) number
    LEFT JOIN (SELECT number, ST_Collect(geom) AS rings FROM line GROUP BY number) drawn USING (number);
END $$;
