-- Overloads of the kernels in geometry.sql, relations.sql, neighbors.sql, ranges.sql and
-- packed_geometry.sql.

CREATE FUNCTION hexdb._center(grid record, id bigint) RETURNS bytea
AS 'MODULE_PATHNAME', 'hexdb_center' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 20;

CREATE FUNCTION hexdb._center(map text, id bigint) RETURNS bytea
AS 'MODULE_PATHNAME', 'hexdb_center' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 20;

CREATE FUNCTION hexdb._boundary(grid record, id bigint) RETURNS bytea
AS 'MODULE_PATHNAME', 'hexdb_boundary' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;

CREATE FUNCTION hexdb._boundary(map text, id bigint) RETURNS bytea
AS 'MODULE_PATHNAME', 'hexdb_boundary' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 100;

CREATE FUNCTION hexdb._related(grid record, id bigint, given text, wanted text) RETURNS bigint[]
AS 'MODULE_PATHNAME', 'hexdb_related' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 20;

CREATE FUNCTION hexdb._related(map text, id bigint, given text, wanted text) RETURNS bigint[]
AS 'MODULE_PATHNAME', 'hexdb_related' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 20;

CREATE FUNCTION hexdb._neighbors(grid record, id bigint)
RETURNS TABLE (cell bigint, edge bigint, bearing float8, compass text, distance_m float8)
AS 'MODULE_PATHNAME', 'hexdb_neighbors' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100 ROWS 6;

CREATE FUNCTION hexdb._neighbors(map text, id bigint)
RETURNS TABLE (cell bigint, edge bigint, bearing float8, compass text, distance_m float8)
AS 'MODULE_PATHNAME', 'hexdb_neighbors' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 100 ROWS 6;

CREATE FUNCTION hexdb._rings_around(grid record, id bigint, k integer, filled boolean)
RETURNS TABLE (cell bigint, steps integer) AS 'MODULE_PATHNAME', 'hexdb_rings_around'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100 ROWS 20;

CREATE FUNCTION hexdb._rings_around(map text, id bigint, k integer, filled boolean)
RETURNS TABLE (cell bigint, steps integer) AS 'MODULE_PATHNAME', 'hexdb_rings_around'
LANGUAGE C STABLE STRICT PARALLEL SAFE COST 100 ROWS 20;

CREATE FUNCTION hexdb._centers_kernel(map text, cells bigint[]) RETURNS float8[]
AS 'MODULE_PATHNAME', 'hexdb_centers' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 1000;
