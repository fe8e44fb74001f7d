-- Overloads of the kernels in sql/50_routing/lattice, which take the map as varchar.

CREATE OR REPLACE FUNCTION hexdb._search_kernel(
    map text, graph record, sources bigint[], targets bigint[],
    max_cost double precision, max_cells integer, reverse boolean
) RETURNS TABLE (
    cell bigint, cost double precision, source bigint, previous bigint, length_m double precision,
    cells bigint[], edges bigint[], costs double precision[], agg_costs double precision[]
) AS 'MODULE_PATHNAME', 'hexdb_search' LANGUAGE C STABLE PARALLEL SAFE;

CREATE OR REPLACE FUNCTION hexdb._distances_kernel(
    map text, graph record, sources bigint[], reverse boolean
) RETURNS TABLE (block bigint, distances integer[])
AS 'MODULE_PATHNAME', 'hexdb_distances' LANGUAGE C STABLE STRICT PARALLEL SAFE;

CREATE OR REPLACE FUNCTION hexdb._components_kernel(map text, graph record, block_ids bigint[])
RETURNS TABLE (cell bigint, component bigint)
AS 'MODULE_PATHNAME', 'hexdb_components' LANGUAGE C STABLE STRICT PARALLEL SAFE;
