-- Giving a copy of a map its source's profiles, marks, roads and indexes. Its layers come first.

CREATE OR REPLACE FUNCTION hexdb._copy_routing(source text, target text) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    profile profiles;
    olds bigint[];
    news bigint[];
BEGIN
    -- A load takes any closed step that patches touch across for a narrow, which the ground opens.
    -- But one that is no narrow in the source was closed by its user.
    UPDATE coast_blocks c SET (narrows, narrow_edges, narrow_costs) = (
        SELECT coalesce(array_agg(n.step), '{}'), coalesce(array_agg(n.edge), '{}'),
               coalesce(array_agg(n.cost), '{}')
        FROM unnest(c.narrows, c.narrow_edges, c.narrow_costs) n (step, edge, cost)
        WHERE n.edge = ANY (original.narrow_edges))
    FROM coast_blocks original
    WHERE (c.build, original.build) = ((SELECT (_map(target)).build), (SELECT (_map(source)).build))
      AND (c.medium, c.block) = (original.medium, original.block)
      AND NOT c.narrow_edges <@ original.narrow_edges;

    FOR profile IN
        SELECT * FROM profiles p WHERE p.map = source AND NOT p.is_built_in
        ORDER BY p.base NULLS FIRST, p.name
    LOOP
        profile.map := target;
        profile.min_rate := NULL;
        PERFORM _store_profile(profile);
    END LOOP;

    -- Of a wall and a door or a road, the later wins. So the new IDs keep the order of the old.
    olds := ARRAY(
        SELECT m.id FROM marks m WHERE m.map = source AND _is_stored(target, m.part)
        UNION
        SELECT r.road FROM road_pieces r
        WHERE r.map = source AND (_is_stored(target, r.a_cell) OR _is_stored(target, r.b_cell))
        ORDER BY 1);
    news := ARRAY(SELECT nextval('hexdb.marks_id_seq') FROM unnest(olds) ORDER BY 1);

    INSERT INTO wall_lines
    SELECT ids.new, l.segments FROM unnest(olds, news) ids (old, new) JOIN wall_lines l ON l.mark = ids.old;
    INSERT INTO marks (id, map, part, kind, value, profile, scenario, label)
    SELECT ids.new, target, m.part, m.kind, m.value, m.profile, m.scenario, m.label
    FROM unnest(olds, news) ids (old, new) JOIN marks m ON (m.id, m.map) = (ids.old, source);
    INSERT INTO roads (id, map, profile, geom, speed_kmh, cost_per_m, one_way, access, scenario, label)
    SELECT ids.new, target, r.profile, r.geom, r.speed_kmh, r.cost_per_m, r.one_way, r.access,
           r.scenario, r.label
    FROM unnest(olds, news) ids (old, new) JOIN roads r ON (r.id, r.map) = (ids.old, source);

    -- An index that could not be made on the source must not stop the copy.
    PERFORM index_profile(target, i.profile, i.landmarks)
    FROM profile_indexes i WHERE i.map = source AND i.quantum IS NOT NULL ORDER BY i.profile;
END $$;
