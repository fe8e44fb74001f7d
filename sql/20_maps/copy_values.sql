-- Giving a copy of a map its source's values, however either of the two is stored.

-- Profiles may read the columns that users have added. Only maps of tables have any values there.
CREATE OR REPLACE FUNCTION hexdb._copy_added_columns(source text, target text, kind text)
RETURNS void LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    assignments CONSTANT text := (
        SELECT string_agg(format('%1$I = original.%1$I', name), ', ')
        FROM _added_columns(kind) WHERE NOT is_generated);
BEGIN
    IF assignments IS NOT NULL THEN
        EXECUTE format(
            'UPDATE hexdb.%1$ss copied SET %2$s FROM hexdb.%1$ss original '
            'WHERE (copied.map, original.map, original.id) = ($2, $1, copied.id)', kind, assignments)
        USING source, target;
    END IF;
END $$;

-- `blocks` are those of 64 × 64 cells in which the copy has parts of that kind.
CREATE OR REPLACE FUNCTION hexdb._copy_layers(source text, target text, kind text, blocks bigint[])
RETURNS void LANGUAGE plpgsql SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    layer layers;
    time timestamptz;
    notes jsonb;
BEGIN
    FOR layer IN SELECT * FROM layers l WHERE (l.map, l.kind) = ($1, $3) LOOP
        INSERT INTO layers SELECT (jsonb_populate_record(layer, jsonb_build_object('map', target))).*;
        -- A packed map knows of slices from the catalog alone, which lacks those made by INSERT.
        notes := '[]';
        FOREACH time IN ARRAY _slices(layer) LOOP
            notes := notes || (coalesce(
                (SELECT note FROM jsonb_array_elements(layer.sources) note
                 WHERE (note ->> 'time')::timestamptz IS NOT DISTINCT FROM time),
                jsonb_build_object(
                    'time', time, 'files', jsonb_build_array(jsonb_build_object('source', source)),
                    'options', '{}'::jsonb, 'ingested_at', now())
            ) || jsonb_build_object('values', _copy_slice(layer, target, time, blocks)));
        END LOOP;
        UPDATE layers l SET sources = notes, latest_time = _latest_time(source, layer.name)
        WHERE (l.map, l.name) = (target, layer.name);
    END LOOP;
    PERFORM _create_views(target);
END $$;

-- Returns how many values the copy has.
CREATE OR REPLACE FUNCTION hexdb._copy_slice(
    layer hexdb.layers, target text, slice timestamptz, blocks bigint[]
) RETURNS bigint LANGUAGE plpgsql SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    is_packed CONSTANT boolean := _is_packed(target);
    block bigint;
    parts bigint[];
    found_values float8[];
    numbers float8[];
    total bigint := 0;
BEGIN
    FOREACH block IN ARRAY blocks LOOP
        SELECT array_agg(v.part ORDER BY v.part), array_agg(v.value ORDER BY v.part)
        INTO parts, found_values FROM _layer_block(layer, slice, block) v;
        SELECT array_agg(v.part ORDER BY v.part), array_agg(v.value ORDER BY v.part)
        INTO parts, found_values FROM unnest(parts, found_values) v (part, value)
        WHERE v.part IN (SELECT unnest(_stored(target, parts)));
        CONTINUE WHEN parts IS NULL;
        total := total + cardinality(parts);
        IF is_packed THEN
            numbers := array_fill(
                'NaN'::float8, ARRAY[_place_in_layer_block(layer.kind, parts[cardinality(parts)])]);
            FOR n IN 1 .. cardinality(parts) LOOP
                numbers[_place_in_layer_block(layer.kind, parts[n])] := found_values[n];
            END LOOP;
            INSERT INTO layer_blocks
            VALUES (target, layer.name, coalesce(slice, '-infinity'), block, numbers);
        ELSE
            INSERT INTO layer_values (map, layer, time, part, value)
            SELECT target, layer.name, slice, * FROM unnest(parts, found_values);
        END IF;
    END LOOP;
    RETURN total;
END $$;

-- The values of one slice among 64 × 64 cells.
CREATE OR REPLACE FUNCTION hexdb._layer_block(layer hexdb.layers, slice timestamptz, block bigint)
RETURNS TABLE (part bigint, value float8)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT SET jit = off AS $$
BEGIN
    IF _is_packed(layer.map) THEN
        RETURN QUERY SELECT v.* FROM layer_blocks b, _block_values($1.kind, $3, b.numbers) v
        WHERE (b.map, b.layer, b.slice, b.block) = ($1.map, $1.name, coalesce($2, '-infinity'), $3);
    ELSE
        RETURN QUERY SELECT v.* FROM _slice_values($1.map, $1.name, slice) v
        WHERE v.part >= block << 15 AND v.part < block + 1 << 15;
    END IF;
END $$;
