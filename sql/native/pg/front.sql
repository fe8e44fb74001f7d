-- Overloads of the kernels in sql/50_routing/ground, which take the map as varchar.

CREATE OR REPLACE FUNCTION hexdb._surface_kernel(
    map text, graph record, seed_keys bigint[], seed_cells bigint[], sources float8[],
    radii_m float8[], seed_labels integer[], max_cost float8, goal float8[]
) RETURNS TABLE (cells bigint[], costs float8[], labels integer[], keys bigint[])
AS 'MODULE_PATHNAME', 'hexdb_surface' LANGUAGE C STABLE PARALLEL SAFE ROWS 100;

CREATE OR REPLACE FUNCTION hexdb._journeys_kernel(
    map text, graph record, keys bigint[], cells bigint[],
    clearance float8, odd_cells bigint[], odd_sides integer
) RETURNS TABLE (target integer, cost float8, length_m float8, xyz float8[], roads bigint[])
AS 'MODULE_PATHNAME', 'hexdb_journeys' LANGUAGE C STABLE STRICT PARALLEL SAFE ROWS 10;
