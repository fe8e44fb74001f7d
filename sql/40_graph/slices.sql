-- Dropping a slice of a layer. It is here because the profiles that read the layer must follow.

CREATE OR REPLACE FUNCTION hexdb.drop_slice(map text, layer text, slice timestamptz) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM hexdb._lock_map(map);
    IF array_position(hexdb._slices(hexdb._layer(map, layer)), slice) IS NULL THEN
        RAISE EXCEPTION 'The layer % has no slice at %.', quote_literal(layer), quote_nullable(slice)
        USING ERRCODE = 'undefined_object', HINT = 'See its slices with hexdb layers list.';
    END IF;
    PERFORM hexdb._clear_slice(map, layer, slice);
    PERFORM hexdb._refresh_profiles(map, layer);
END
$$;
COMMENT ON FUNCTION hexdb.drop_slice(text, text, timestamptz) IS
'Remove a layer''s values at one time (NULL: the timeless ones), and refresh the profiles that read it.';
