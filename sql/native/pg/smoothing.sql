-- An overload of the kernel in sql/50_routing/lines/smoothing.sql, which takes the map as varchar.

CREATE OR REPLACE FUNCTION hexdb._smooth_kernel(
    map text, graph record, cells bigint[], ends float8[],
    clearance float8, odd_cells bigint[], odd_sides integer
) RETURNS float8[] AS 'MODULE_PATHNAME', 'hexdb_smooth' LANGUAGE C STABLE PARALLEL SAFE;
