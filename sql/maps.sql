-- Finding a map by its name, and what may be a name.

CREATE OR REPLACE FUNCTION hexdb._map(map text) RETURNS hexdb.maps
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    stored hexdb.maps;
BEGIN
    SELECT * INTO stored FROM hexdb.maps m WHERE m.name = map;
    IF NOT FOUND THEN
        RAISE 'There is no map named %.', quote_literal(map) USING
            ERRCODE = 'undefined_object',
            HINT = coalesce(
                (SELECT 'The maps are: ' || string_agg(m.name, ', ' ORDER BY m.name) || '.'
                 FROM hexdb.maps m),
                'Load one with ''hexdb load'' or ''hexdb demo''.');
    END IF;
    RETURN stored;
END $$;

-- Names also name views and columns. hexdb.db.names is the same rule in Python.
CREATE OR REPLACE FUNCTION hexdb._check_name(kind text, name text) RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    suggestion text := coalesce(name, '');
BEGIN
    IF name COLLATE "C" ~ '^[a-z][a-z0-9_]{0,39}$' THEN
        RETURN name;
    END IF;
    IF getdatabaseencoding() = 'UTF8' THEN
        suggestion := regexp_replace(normalize(suggestion, NFKD), '[\u0300-\u036f]', '', 'g');
    END IF;
    suggestion := lower(btrim(regexp_replace(suggestion COLLATE "C", '[^A-Za-z0-9]+', '_', 'g'), '_')
                        COLLATE "C");
    IF suggestion !~ '^[a-z]' THEN
        suggestion := kind || '_' || suggestion;
    END IF;
    RAISE '% cannot name a %.', quote_nullable(name), kind USING
        ERRCODE = 'invalid_parameter_value',
        HINT = format('Use up to 40 lowercase letters, digits and underscores, '
                      'starting with a letter, such as %L.', rtrim(left(suggestion, 40), '_'));
END $$;
