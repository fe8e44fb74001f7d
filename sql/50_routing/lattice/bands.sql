-- What a search reaches, as areas.

CREATE OR REPLACE FUNCTION hexdb._rising_limits(limits float8[]) RETURNS float8[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    rising CONSTANT float8[] := ARRAY(SELECT DISTINCT unnest(limits) ORDER BY 1);
BEGIN
    IF (rising[1] >= 0 AND rising[cardinality(rising)] <= 'Infinity') IS NOT TRUE THEN
        RAISE '% cannot be the limits of bands.', limits USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'Give one or more costs of 0 or over, such as ARRAY[3600, 7200].';
    END IF;
    RETURN rising;
END $$;

-- The number of the first limit that holds a cost. One that equals a limit belongs below it, where
-- width_bucket would put it above.
CREATE OR REPLACE FUNCTION hexdb._level(cost float8, rising float8[]) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT pg_catalog.width_bucket(cost, rising) + (cost <> ALL (rising))::integer
$$;

CREATE OR REPLACE FUNCTION hexdb.reach_bands(
    map text, sources bigint[], limits float8[],
    profile text DEFAULT 'distance', reverse boolean DEFAULT false, scenarios text[] DEFAULT NULL
) RETURNS SETOF hexdb.cost_band
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 5 SET search_path FROM CURRENT AS $$
DECLARE
    rising CONSTANT float8[] := _rising_limits(limits);
    count CONSTANT integer := cardinality(rising);
BEGIN
    IF map IS NULL OR sources IS NULL OR limits IS NULL THEN
        RETURN;
    END IF;
    RETURN QUERY
    WITH band AS (
        SELECT _level(r.cost, rising) AS number, array_agg(r.cell) AS cells
        FROM reach(
            map, sources, profile => profile, max_cost => rising[count],
            reverse => reach_bands.reverse, scenarios => scenarios
        ) r
        GROUP BY 1
    )
    SELECT coalesce(rising[number - 1], 0), rising[number],
           coalesce(cardinality(band.cells), 0)::bigint,
           ST_Multi(coalesce(
               outline(map, band.cells), ST_SetSRID('MULTIPOLYGON EMPTY'::geometry, m.srid)
           ))
    FROM generate_series(1, count) AS number LEFT JOIN band USING (number), _map(map) m
    ORDER BY number;
END $$;
COMMENT ON FUNCTION hexdb.reach_bands IS
    'For each limit, in rising order, the cells that reach finds at a cost over the '
    'limit before and up to this one, as a multipolygon. The first band holds the sources.';
