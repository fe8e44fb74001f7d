-- For the ORM's Cell.layer, which learns its map only from each row: every map that has a layer,
-- with the time of the slice to read there. It is an error if none has.
CREATE OR REPLACE FUNCTION hexdb._slices_by_map(
    layer text, kind text, as_of timestamptz, needs_classes boolean
) RETURNS jsonb
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    slices jsonb;
    has_rows boolean;
    has_classes boolean;
    is_in_force boolean;
    first_time timestamptz;
BEGIN
    SELECT jsonb_object_agg(l.map, due.time), bool_or(m.storage = 'tables'),
           bool_or(l.classes IS NOT NULL), bool_or(due.time IS NOT NULL OR times[1] IS NULL),
           min(times[1])
    INTO slices, has_rows, has_classes, is_in_force, first_time
    FROM layers l JOIN maps m ON m.name = l.map, _slices(l) AS times,
         LATERAL (SELECT max(t) AS time FROM unnest(times) t
                  WHERE t <= coalesce(as_of, 'infinity')) due
    WHERE l.name = layer AND l.kind = kind;
    IF slices IS NULL THEN
        RAISE 'No map has a layer % of %s.', quote_nullable(layer), kind USING
            ERRCODE = 'undefined_object', HINT = coalesce(
                (SELECT 'There are: ' || string_agg(DISTINCT format('%s (%ss)', l.name, l.kind), ', ')
                 FROM layers l) || '.',
                'Add one with hexdb ingest.');
    ELSIF NOT has_rows THEN
        RAISE 'The layer % is on a packed map, which has no rows in %s.',
            quote_literal(layer), kind USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'Read it with layer_value or layer_values, or copy the map with storage tables.';
    ELSIF needs_classes AND NOT has_classes THEN
        RAISE 'The layer % holds numbers, not classes of text.', quote_literal(layer) USING
            ERRCODE = 'invalid_parameter_value', HINT = 'Leave out as_text.';
    ELSIF NOT is_in_force THEN
        RAISE 'The layer % has no slice as early as %.', quote_literal(layer), as_of USING
            ERRCODE = 'undefined_object', HINT = format('Its first is at %s.', first_time);
    END IF;
    RETURN slices;
END $$;
