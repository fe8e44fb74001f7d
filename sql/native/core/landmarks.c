#include "landmarks.h"
#include "search.h"

#define FARTHEST INT32_MAX

void
guide_read(Graph *graph, Guide *guide, NodeId node)
{
    size_t home = (uint32_t) node / BLOCK_CELLS;
    int32_t distances[MAX_GUIDING_LANDMARKS][BLOCK_CELLS];
    int32_t bounds[BLOCK_CELLS] = {0};

    host_read_distances(graph->host, node_home(graph, node), guide->count, distances[0]);
    for (int n = 0; n < guide->count; n++)
        for (int i = 0; i < BLOCK_CELLS; i++)
        {
            /* Unsigned, so that damaged distances cannot overflow. */
            uint32_t gap = (uint32_t) guide->goals[n] - (uint32_t) distances[n][i];
            int32_t bound = (int32_t) (gap * (uint32_t) guide->signs[n]);

            bounds[i] = GREATEST(bounds[i], bound);
        }

    RESERVE(graph->host, guide->bounds, guide->bound_capacity, home + 1);
    while (guide->bound_count <= home)
        guide->bounds[guide->bound_count++] = NULL;
    guide->bounds[home] = ALLOCATE(graph->host, uint32_t, BLOCK_CELLS);
    memcpy(guide->bounds[home], bounds, sizeof(bounds));
}

typedef struct RoundedSearch
{
    Search search;
    double quantum;
} RoundedSearch;

static double
price_in_quanta(Search *search, const GraphBlock *block, int step, GraphBlock *far)
{
    Pricing *price = search->is_backward ? price_backward : price_forward;

    return floor(price(search, block, step, far) / ((RoundedSearch *) search)->quantum);
}

int32_t *
measure_distances(Graph *graph, const int64_t *sources, int source_count, double quantum,
                  bool is_backward)
{
    RoundedSearch rounded = {
        .search = {.graph = graph,
                   .is_backward = is_backward,
                   .price = price_in_quanta,
                   .max_cost = FARTHEST},
        .quantum = quantum,
    };
    Search *search = &rounded.search;
    int32_t *distances;
    NodeId node;

    for (int i = 0; i < source_count; i++)
        search_improve(search, search_named_node(search, sources[i]), 0, NO_NODE, 0);
    while ((node = search_settle(search)) != NO_NODE)
        search_expand(search, node);

    distances = ALLOCATE(graph->host, int32_t, graph->node_count);
    for (node = 0; node < graph->node_count; node++)
        distances[node] = (is_backward ? -1 : 1) * LEAST(search->visits[node].cost, FARTHEST);
    return distances;
}
