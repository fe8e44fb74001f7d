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
    int cell_count, number_count;
    const int64_t *cells = list_argument(PG_GETARG_DATUM(2), INT8OID, &cell_count);
    const Vector *ends = list_argument(PG_GETARG_DATUM(3), FLOAT8OID, &number_count);
    int32_t *hidden = ALLOCATE(host, int32_t, cell_count / 2);
    int count = 0;
    Datum result;

    require(cell_count % 2 == 0 && number_count == 3 * cell_count,
            "two cells and two points for each way");
    for (int a = 0, b = 1; b < cell_count; a += 2, b += 2)
    {
        host_check_cancel();
        if (!is_in_sight(graph, graph_mask(graph, cells[a]), ends[a], ends[b])
            || (cells[b] != cells[a]
                && !is_in_sight(graph, graph_mask(graph, cells[b]), ends[a], ends[b])))
            hidden[count++] = a / 2 + 1;
    }
    MemoryContextSwitchTo(host->outer);
    result = list_of(hidden, count, INT4OID);
    host_end(host);
    PG_RETURN_DATUM(result);
}
