-- An overload of the kernel in sql/50_routing/coasts/masks.sql, which takes the map as varchar.

CREATE OR REPLACE FUNCTION hexdb._hidden_kernel(map text, graph record, cells bigint[], ends float8[])
RETURNS integer[] AS 'MODULE_PATHNAME', 'hexdb_hidden' LANGUAGE C STABLE STRICT PARALLEL SAFE;
