-- This matches a call with the map as text more closely than the kernel in ../smoothing.sql does.

CREATE OR REPLACE FUNCTION hexdb._smooth_kernel(
    map text, graph record, cells bigint[], ends float8[],
    clearance float8, odd_cells bigint[], odd_sides integer
) RETURNS float8[] AS 'MODULE_PATHNAME', 'hexdb_smooth' LANGUAGE C STABLE PARALLEL SAFE;
