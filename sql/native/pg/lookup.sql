-- Overloads of the kernels in sql/30_queries/lookup.sql and sql/20_maps/maps.sql.

CREATE FUNCTION hexdb._cell_at(map text, x float8, y float8) RETURNS bigint
AS 'MODULE_PATHNAME', 'hexdb_cell_at' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 20;

CREATE FUNCTION hexdb._cell_at(map text, ewkb bytea) RETURNS bigint
AS 'MODULE_PATHNAME', 'hexdb_cell_at' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 20;

CREATE FUNCTION hexdb._cell_at(grid record, x float8, y float8) RETURNS bigint
AS 'MODULE_PATHNAME', 'hexdb_cell_at' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 20;

CREATE FUNCTION hexdb._cell_at(grid record, ewkb bytea) RETURNS bigint
AS 'MODULE_PATHNAME', 'hexdb_cell_at' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 20;

CREATE FUNCTION hexdb._grid_of(map text, any_grid anyelement) RETURNS anyelement
AS 'MODULE_PATHNAME', 'hexdb_grid_of' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 5;
