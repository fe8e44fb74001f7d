-- Overloads of the kernels in sql/30_queries/nesting.sql.

CREATE FUNCTION hexdb._parent(grid record, id bigint, factor integer) RETURNS bigint
AS 'MODULE_PATHNAME', 'hexdb_parent' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 2;

CREATE FUNCTION hexdb._parents(grid record, id bigint, factor integer) RETURNS bigint[]
AS 'MODULE_PATHNAME', 'hexdb_parents' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10;
