-- The costs of the built-in profiles on a packed map. Stored, they would outweigh all else, so they
-- are derived from a block's terrain as it is read. hexdb/storage/built_in_profiles.py defines them.

CREATE OR REPLACE FUNCTION hexdb._is_derived(p hexdb.profiles) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE AS $$ SELECT p.is_built_in AND hexdb._is_packed(p.map) $$;

-- Tobler's time for a straight walk, as the profile `walk` has it.
CREATE OR REPLACE FUNCTION hexdb._walking_s(length_m float8, rise_m float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT 0.6 * length_m
        * pg_catalog.exp(3.5 * least(pg_catalog.abs(0.05 + rise_m / length_m), 100))
$$;

-- Any other profile's are left as the block has them. NULL if the terrain is malformed.
CREATE OR REPLACE FUNCTION hexdb._built_in_costs(
    g hexdb._graph, b hexdb._block, flags smallint[], heights float8[]
) RETURNS float8[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    is_plane CONSTANT boolean := g.is_plane;
    scale_m CONSTANT float8 := g.scale_m;
    is_walk CONSTANT boolean := g.profile = 'walk';
    is_count CONSTANT boolean := g.profile = 'steps';
    neighbors CONSTANT smallint[] := b.neighbors;
    xyz CONSTANT float8[] := b.xyz;
    costs float8[] := b.costs;
    open_sides integer;
    x float8;
    y float8;
    z float8;
    far integer;
    chord float8;
    length_m float8;
BEGIN
    IF g.profile NOT IN ('distance', 'steps', 'ship', 'walk') THEN
        RETURN costs;
    ELSIF cardinality(flags) <> b.size OR cardinality(heights) IS DISTINCT FROM cardinality(b.ids) THEN
        RETURN NULL;
    END IF;
    FOR row_no IN 1 .. b.size LOOP
        open_sides := 63 & CASE g.profile
            WHEN 'walk' THEN flags[row_no] WHEN 'ship' THEN flags[row_no] >> 6 ELSE 63 END;
        CONTINUE WHEN open_sides = 0;
        x := xyz[3 * row_no - 2];
        y := xyz[3 * row_no - 1];
        z := xyz[3 * row_no];
        FOR step IN 6 * row_no - 5 .. 6 * row_no LOOP
            far := neighbors[step] * (open_sides >> (step - 1) % 6 & 1);
            CONTINUE WHEN far = 0;
            chord := _chord(xyz, far, x, y, z);
            IF is_walk THEN
                length_m := _arc_m(is_plane, scale_m, chord);
                costs[step] :=
                    _walking_s(length_m, coalesce(nullif(heights[far] - heights[row_no], 'NaN'), 0));
            ELSE
                costs[step] := CASE WHEN is_count THEN 1 ELSE _arc_m(is_plane, scale_m, chord) END;
            END IF;
        END LOOP;
    END LOOP;
    RETURN costs;
END $$;

-- A derived profile's lowest cost per meter, from every block. A load knows it without this.
CREATE OR REPLACE FUNCTION hexdb._derived_rate(p hexdb.profiles) RETURNS float8
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    g _graph := _bare_graph(p.map);
BEGIN
    g.profile := p.name;
    RETURN (SELECT min(s.cost / s.distance_m)
            FROM unnest(_block_ids(g)) block, _block_steps(g, _read_block(g, block)) s);
END $$;
