-- How a map's parts are stored.

-- Those of the IDs that a map stores, in their order.
CREATE OR REPLACE FUNCTION hexdb._stored(map text, ids bigint[]) RETURNS bigint[]
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM FROM maps m WHERE m.name = map AND m.region IS NULL;
    IF FOUND THEN
        RETURN ids;
    END IF;
    RETURN ARRAY(
        SELECT part.id FROM unnest(ids) WITH ORDINALITY AS part (id, place)
        WHERE _is_stored(map, part.id) ORDER BY part.place
    );
END $$;

-- Replanning for the map at hand would cost several times as much as the probe.
CREATE OR REPLACE FUNCTION hexdb._is_stored(map text, id bigint) RETURNS boolean
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    CASE _kind(id)
        WHEN 'cell' THEN
            PERFORM FROM cells c WHERE c.map = _is_stored.map AND c.id = _is_stored.id;
        WHEN 'edge' THEN
            PERFORM FROM edges e WHERE e.map = _is_stored.map AND e.id = _is_stored.id;
        ELSE
            PERFORM FROM corners c WHERE c.map = _is_stored.map AND c.id = _is_stored.id;
    END CASE;
    RETURN FOUND;
END $$;

CREATE OR REPLACE FUNCTION hexdb._partition(parts text, number integer) RETURNS regclass
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT pg_catalog.to_regclass(pg_catalog.format('hexdb.%I', $1 || '_' || $2))
$$;
