/* hexdb._search_kernel, hexdb._distances_kernel and hexdb._components_kernel. */
#include "postgres.h"

#include "funcapi.h"
#include "utils/tuplestore.h"

#include "../core/components.h"
#include "../core/paths.h"
#include "host.h"

PG_FUNCTION_INFO_V1(hexdb_search);
PG_FUNCTION_INFO_V1(hexdb_distances);
PG_FUNCTION_INFO_V1(hexdb_components);

enum
{
    CELL,
    COST,
    SOURCE,
    PREVIOUS,
    LENGTH_M,
    CELLS,
    EDGES,
    COSTS,
    AGG_COSTS,
    COLUMN_COUNT
};

static void
add_row(ReturnSetInfo *result, Paths *paths, NodeId node, bool with_path)
{
    Graph *graph = paths->search.graph;
    Visit visit = paths->search.visits[node];
    Datum row[COLUMN_COUNT] = {0};
    bool is_null[COLUMN_COUNT] = {0};

    row[CELL] = Int64GetDatum(node_cell(graph, node));
    row[COST] = Float8GetDatum(visit.cost);
    row[SOURCE] = Int64GetDatum(paths_source(paths, node));
    if (!(is_null[PREVIOUS] = visit.parent == NO_NODE))
        row[PREVIOUS] = Int64GetDatum(node_cell(graph, visit.parent));
    memset(&is_null[LENGTH_M], !with_path, COLUMN_COUNT - LENGTH_M);
    if (with_path)
    {
        CellPath path = paths_trace(paths, node);

        row[LENGTH_M] = Float8GetDatum(path.length_m);
        row[CELLS] = list_of(path.cells, path.count, INT8OID);
        row[EDGES] = list_of(path.edges, path.count - 1, INT8OID);
        row[COSTS] = list_of(path.costs, path.count - 1, FLOAT8OID);
        row[AGG_COSTS] = list_of(path.agg_costs, path.count, FLOAT8OID);
        path_free(graph->host, path);
    }
    tuplestore_putvalues(result->setResult, result->setDesc, row, is_null);
    for (int column = CELLS; with_path && column < COLUMN_COUNT; column++)
        pfree(DatumGetPointer(row[column]));
}

/* (map, graph, sources, targets, max_cost, max_cells, reverse), of which targets may be NULL */
Datum
hexdb_search(PG_FUNCTION_ARGS)
{
    bool has_targets = !PG_ARGISNULL(3);
    const int64_t *sources, *targets = NULL;
    int source_count, target_count = 0;
    Host *host;
    Paths paths;

    InitMaterializedSRF(fcinfo, 0);
    if (lacks_argument(fcinfo, 3))
        return (Datum) 0;
    host = host_begin(fcinfo);
    sources = list_argument(PG_GETARG_DATUM(2), INT8OID, &source_count);
    if (has_targets)
        targets = list_argument(PG_GETARG_DATUM(3), INT8OID, &target_count);
    paths = paths_start(&host->graph, sources, source_count, targets, target_count,
                        PG_GETARG_FLOAT8(4), PG_GETARG_BOOL(6));
    paths.search.guide = host_read_guide(host);

    for (int32 left = PG_GETARG_INT32(5); left > 0 && (!has_targets || paths.targets_left); left--)
    {
        NodeId node = paths_next(&paths);

        if (node == NO_NODE)
            break;
        if (!has_targets || paths.search.visits[node].is_target)
            add_row((ReturnSetInfo *) fcinfo->resultinfo, &paths, node, has_targets);
    }
    host_end(host);
    return (Datum) 0;
}

/* (map, graph, sources, reverse) */
Datum
hexdb_distances(PG_FUNCTION_ARGS)
{
    ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
    const int64_t *sources;
    int count;
    double quantum;
    Host *host;
    int32_t *distances;

    InitMaterializedSRF(fcinfo, 0);
    host = host_begin(fcinfo);
    sources = list_argument(PG_GETARG_DATUM(2), INT8OID, &count);
    quantum = DatumGetFloat8(row_value(&host->record, "quantum", FLOAT8OID));
    require(quantum > 0, "a quantum above 0");
    distances = measure_distances(&host->graph, sources, count, quantum, PG_GETARG_BOOL(3));
    for (NodeId node = 0; node < host->graph.node_count; node += BLOCK_CELLS)
    {
        Datum row[] = {Int64GetDatum(node_home(&host->graph, node)->id),
                       list_of(distances + node, BLOCK_CELLS, INT4OID)};

        host_check_cancel();
        tuplestore_putvalues(result->setResult, result->setDesc, row, (bool[2]){false});
        pfree(DatumGetPointer(row[1]));
    }
    host_end(host);
    return (Datum) 0;
}

/* (map, graph, block_ids) */
Datum
hexdb_components(PG_FUNCTION_ARGS)
{
    ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
    const int64_t *block_ids;
    int count;
    Host *host;
    NodeId *roots;

    InitMaterializedSRF(fcinfo, 0);
    host = host_begin(fcinfo);
    block_ids = list_argument(PG_GETARG_DATUM(2), INT8OID, &count);
    roots = find_components(&host->graph, block_ids, count);
    for (NodeId node = 0; node < host->graph.node_count; node++)
    {
        host_check_cancel();
        if (roots[node] != NO_NODE)
            tuplestore_putvalues(result->setResult, result->setDesc,
                                 (Datum[]){Int64GetDatum(node_cell(&host->graph, node)),
                                           Int64GetDatum(node_cell(&host->graph, roots[node]))},
                                 (bool[2]){false});
    }
    host_end(host);
    return (Datum) 0;
}
