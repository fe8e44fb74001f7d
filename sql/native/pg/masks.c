/* hexdb._hidden_kernel. */
#include "postgres.h"

#include "../core/mask.h"
#include "host.h"

PG_FUNCTION_INFO_V1(hexdb_hidden);

/* (map, graph, cells, ends) */
Datum
hexdb_hidden(PG_FUNCTION_ARGS)
{
    Host *host = host_begin(fcinfo);
    Graph *graph = &host->graph;
    int way_count, end_count;
    const int64_t *cells = rows_argument(PG_GETARG_DATUM(2), INT8OID, 2, &way_count);
    const Vector *ends = rows_argument(PG_GETARG_DATUM(3), FLOAT8OID, 6, &end_count);
    int32_t *hidden = ALLOCATE(host, int32_t, way_count);
    int count = 0;
    Datum result;

    require(end_count == way_count, "two cells and two points for each way");
    for (int way = 1; way <= way_count; way++, cells += 2, ends += 2)
    {
        host_check_cancel();
        if (!is_in_sight(graph, graph_mask(graph, cells[0]), ends[0], ends[1])
            || (cells[1] != cells[0]
                && !is_in_sight(graph, graph_mask(graph, cells[1]), ends[0], ends[1])))
            hidden[count++] = way;
    }
    MemoryContextSwitchTo(host->outer);
    result = list_of(hidden, count, INT4OID);
    host_end(host);
    PG_RETURN_DATUM(result);
}
