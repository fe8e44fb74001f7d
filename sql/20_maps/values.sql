-- Reading the values of a layer, however its map stores them.
--
-- A map of tables has them in layer_values. A packed one has them in layer_blocks, a row for each
-- slice and each 64 × 64 cells that have any: `numbers` has a place for every ID there of the
-- layer's kind, in order, up to the last that has a value. NaN is no value, and the slice -infinity
-- is the timeless one.

COMMENT ON TABLE hexdb.layer_blocks IS 'Internal: the values of the layers of packed maps.';

CREATE OR REPLACE FUNCTION hexdb._layer_block_of(part bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT part >> 15 $$;

CREATE OR REPLACE FUNCTION hexdb._slot_count(kind text) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE kind WHEN 'cell' THEN 1 WHEN 'edge' THEN 3 ELSE 2 END
$$;

CREATE OR REPLACE FUNCTION hexdb._first_slot(kind text) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE kind WHEN 'cell' THEN 0 WHEN 'edge' THEN 1 ELSE 4 END
$$;

CREATE OR REPLACE FUNCTION hexdb._place_in_layer_block(kind text, part bigint) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT ((part >> 3 & 4095) * hexdb._slot_count(kind) + (part & 7) - hexdb._first_slot(kind) + 1)::integer
$$;

-- What one row of layer_blocks holds.
CREATE OR REPLACE FUNCTION hexdb._block_values(kind text, block bigint, numbers float8[])
RETURNS TABLE (part bigint, value float8) LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT (block << 15) + ((n.place - 1) / hexdb._slot_count(kind) << 3)
           + (n.place - 1) % hexdb._slot_count(kind) + hexdb._first_slot(kind), n.value
    FROM pg_catalog.unnest(numbers) WITH ORDINALITY AS n (value, place) WHERE n.value <> 'NaN'
$$;

-- The slice in force at a time: the last one at or before it, or else the timeless one, which is
-- NULL. With no time, the latest.
CREATE OR REPLACE FUNCTION hexdb._slice_at(map text, layer text, at timestamptz) RETURNS timestamptz
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    times CONSTANT timestamptz[] := _slices(_layer(map, layer));
    slice CONSTANT timestamptz := (
        SELECT max(t) FROM unnest(times) t WHERE t <= coalesce(at, 'infinity'));
BEGIN
    IF slice IS NULL AND times[1] IS NOT NULL THEN
        RAISE 'The layer % has no slice as early as %.', quote_literal(layer), at
        USING ERRCODE = 'undefined_object', HINT = format('Its first is at %s.', times[1]);
    END IF;
    RETURN slice;
END $$;

-- The values of some parts in one slice, in their order; NULL where there is none.
CREATE OR REPLACE FUNCTION hexdb._values_of(map text, layer text, slice timestamptz, ids bigint[])
RETURNS float8[]
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    kind text;
BEGIN
    IF _is_packed(map) IS NOT TRUE THEN
        -- Two branches, because no index serves IS NOT DISTINCT FROM.
        RETURN ARRAY(
            SELECT CASE WHEN slice IS NULL
                THEN (SELECT v.value FROM layer_values v
                      WHERE (v.map, v.layer, v.part) = ($1, $2, id) AND v.time IS NULL)
                ELSE (SELECT v.value FROM layer_values v
                      WHERE (v.map, v.layer, v.part, v.time) = ($1, $2, id, slice)) END
            FROM unnest(ids) id);
    END IF;
    SELECT l.kind INTO kind FROM layers l WHERE (l.map, l.name) = ($1, $2);
    RETURN ARRAY(
        SELECT CASE WHEN _kind(a.id) = kind
            THEN nullif(b.numbers[_place_in_layer_block(kind, a.id)], 'NaN') END
        FROM (SELECT _layer_block_of(id) AS block, array_agg(id) AS ids, array_agg(place) AS places
              FROM unnest(ids) WITH ORDINALITY a (id, place) GROUP BY 1) asked
        LEFT JOIN LATERAL (
            SELECT _unpacked(b.numbers) AS numbers FROM layer_blocks b
            WHERE (b.map, b.layer, b.slice, b.block) = ($1, $2, coalesce($3, '-infinity'), asked.block)
            OFFSET 0) b ON true,
        unnest(asked.ids, asked.places) a (id, place)
        ORDER BY a.place);
END $$;

-- All the values of one slice, in no order.
CREATE OR REPLACE FUNCTION hexdb._slice_values(map text, layer text, slice timestamptz)
RETURNS TABLE (part bigint, value float8) LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT v.part, v.value FROM hexdb.layer_values v
    WHERE (v.map, v.layer, v.time) = ($1, $2, $3) AND v.value IS NOT NULL
    UNION ALL
    SELECT v.part, v.value FROM hexdb.layer_values v
    WHERE (v.map, v.layer) = ($1, $2) AND v.time IS NULL AND $3 IS NULL AND v.value IS NOT NULL
    UNION ALL
    SELECT v.part, v.value
    FROM hexdb.layers l JOIN hexdb.layer_blocks b ON (b.map, b.layer) = (l.map, l.name),
        hexdb._block_values(l.kind, b.block, b.numbers) v
    WHERE (l.map, l.name, b.slice) = ($1, $2, coalesce($3, '-infinity'))
$$;

CREATE OR REPLACE FUNCTION hexdb._delete_slice(map text, layer text, slice timestamptz) RETURNS void
LANGUAGE sql AS $$
    DELETE FROM hexdb.layer_values v WHERE v.map = $1 AND v.layer = $2 AND v.time = $3;
    DELETE FROM hexdb.layer_values v
    WHERE v.map = $1 AND v.layer = $2 AND v.time IS NULL AND $3 IS NULL;
    DELETE FROM hexdb.layer_blocks b
    WHERE (b.map, b.layer, b.slice) = ($1, $2, coalesce($3, '-infinity'));
$$;

CREATE OR REPLACE FUNCTION hexdb.layer_values(map text, layer text, as_of timestamptz DEFAULT NULL)
RETURNS SETOF hexdb.layer_values
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    slice CONSTANT timestamptz := _slice_at(map, layer, as_of);
BEGIN
    RETURN QUERY
    SELECT map, layer, v.part, slice, v.value FROM _slice_values(map, layer, slice) v ORDER BY v.part;
END $$;
COMMENT ON FUNCTION hexdb.layer_values(text, text, timestamptz) IS
'A layer''s values in the slice in force at a time: the last one at or before it, or else the timeless one. With no time, the latest.';

CREATE OR REPLACE FUNCTION hexdb.layer_value(
    map text, layer text, part bigint, at timestamptz DEFAULT NULL
) RETURNS float8
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    kind CONSTANT text := (_layer(map, layer)).kind;
    value CONSTANT float8 := (_values_of(
        map, layer, CASE WHEN at IS NULL THEN _latest_time(map, layer) ELSE _slice_at(map, layer, at) END,
        ARRAY[part]))[1];
BEGIN
    IF value IS NULL AND part IS NOT NULL THEN
        PERFORM _check_id(grid_of(map), part, kind);
    END IF;
    RETURN value;
END $$;
COMMENT ON FUNCTION hexdb.layer_value IS
'One part''s value in a layer, in the slice in force at a time, or else in the latest. NULL if it has none.';
