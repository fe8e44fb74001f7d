-- Logical replication carries rows, but not the partitions and views that come with a map. These
-- triggers fire only on a subscriber, and make them there as the map's row arrives.

CREATE OR REPLACE FUNCTION hexdb._follow_published_map() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    statement text;
BEGIN
    IF NEW.srid IS DISTINCT FROM OLD.srid AND TG_OP <> 'INSERT' THEN
        PERFORM hexdb._drop_views(OLD.name);
    END IF;
    IF TG_OP = 'DELETE' THEN
        RETURN NULL;  -- its partitions stay, for the deletions that follow
    END IF;
    FOR statement IN
        SELECT format('DROP TABLE %s', c.oid::regclass) FROM pg_class c
        WHERE c.relnamespace = 'hexdb'::regnamespace AND c.relname !~ ('_' || NEW.partition || '$')
          AND pg_get_expr(c.relpartbound, c.oid) = format('FOR VALUES IN (%L)', NEW.name)
    LOOP
        EXECUTE statement;  -- a partition of a former map of that name
    END LOOP;
    IF NEW.storage = 'tables' THEN
        PERFORM hexdb._create_partitions(NEW.name, NEW.partition);
        FOR statement IN SELECT hexdb._missing_indexes(NEW.partition, NEW.srid) LOOP
            EXECUTE statement;
        END LOOP;
    END IF;
    PERFORM hexdb._watch_parts(NEW), hexdb._create_views(NEW.name);
    RETURN NULL;
END $$;

CREATE OR REPLACE FUNCTION hexdb._follow_published_layer() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM hexdb._lock_map(coalesce(NEW.map, OLD.map));  -- a first copy may bring the map meanwhile
    PERFORM hexdb._create_views(m.name) FROM hexdb.maps m WHERE m.name IN (OLD.map, NEW.map);
    RETURN NULL;
END $$;

REVOKE ALL ON FUNCTION hexdb._follow_published_map, hexdb._follow_published_layer FROM PUBLIC;

CREATE OR REPLACE TRIGGER follow_publisher AFTER INSERT OR DELETE OR UPDATE OF srid ON hexdb.maps
FOR EACH ROW EXECUTE FUNCTION hexdb._follow_published_map();
CREATE OR REPLACE TRIGGER follow_publisher AFTER INSERT OR DELETE OR UPDATE OF kind ON hexdb.layers
FOR EACH ROW EXECUTE FUNCTION hexdb._follow_published_layer();

ALTER TABLE hexdb.maps ENABLE REPLICA TRIGGER follow_publisher;
ALTER TABLE hexdb.layers ENABLE REPLICA TRIGGER follow_publisher;
