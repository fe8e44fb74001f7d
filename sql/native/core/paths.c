#include "paths.h"

Paths
paths_start(Graph *graph, const int64_t *sources, int source_count, const int64_t *targets,
            int target_count, double max_cost, bool is_backward)
{
    Paths paths = {.source_count = source_count, .last = NO_NODE};
    Search *search = &paths.search;

    search->graph = graph;
    search->is_backward = is_backward;
    search->price = is_backward ? price_backward : price_forward;
    search->max_cost = max_cost;
    for (int i = 0; i < source_count; i++)
    {
        search_improve(search, search_named_node(search, sources[i]), 0, NO_NODE, 0);
        paths.only_source = sources[i];
    }
    for (int i = 0; i < target_count; i++)
    {
        NodeId node = search_named_node(search, targets[i]);
        const GraphBlock *block = node_home(graph, node);

        paths.targets_left += !search->visits[node].is_target;
        search->visits[node].is_target = true;
        search->goal = block->points[block_row(block, targets[i])];
    }
    if (paths.targets_left == 1 && graph->rate > 0)
        search->bound = bound_by_distance;
    return paths;
}

NodeId
paths_next(Paths *paths)
{
    Search *search = &paths->search;
    NodeId node;

    if (paths->last != NO_NODE)
        search_expand(search, paths->last);
    if ((paths->last = node = search_settle(search)) == NO_NODE)
        return NO_NODE;
    paths->targets_left -= search->visits[node].is_target;
    if (paths->source_count > 1)
    {
        NodeId parent = search->visits[node].parent;

        RESERVE(search->graph->host, paths->origins, paths->origin_capacity, search->visit_count);
        paths->origins[node] = parent == NO_NODE ? node : paths->origins[parent];
    }
    return node;
}

int64_t
paths_source(const Paths *paths, NodeId node)
{
    return paths->source_count > 1 ? node_cell(paths->search.graph, paths->origins[node])
                                   : paths->only_source;
}

CellPath
paths_trace(Paths *paths, NodeId last)
{
    Search *search = &paths->search;
    Graph *graph = search->graph;
    CellPath path = {0};
    NodeId *nodes;

    for (NodeId node = last; node != NO_NODE; node = search->visits[node].parent)
        path.count++;
    nodes = ALLOCATE(graph->host, NodeId, path.count);
    path.cells = ALLOCATE(graph->host, int64_t, 2 * path.count);
    path.edges = path.cells + path.count;
    path.costs = ALLOCATE(graph->host, double, 2 * path.count);
    path.agg_costs = path.costs + path.count;
    for (NodeId node = last, n = path.count - 1; n >= 0; node = search->visits[node].parent, n--)
    {
        nodes[n] = node;
        path.cells[n] = node_cell(graph, node);
        path.agg_costs[n] = search->visits[node].cost;
    }

    for (int n = 0; n < path.count - 1; n++)
    {
        const GraphBlock *block = graph_hold(graph, node_home(graph, nodes[n]));
        int step = search->visits[nodes[n + 1]].step;
        int row = step / CELL_SIDES;
        int far_row = row < block->size ? block_neighbor(block, step) : NO_ROW;

        host_check_cancel();
        if (far_row == NO_ROW)
            host_fail(graph->host, DAMAGED_BLOCK, block->id);
        path.length_m += graph_distance_m(graph, block->points[far_row], block->points[row]);
        path.edges[n] = block_edge(block, step);
        path.costs[n] = search->price(search, block, step, node_home(graph, nodes[n + 1]));
    }
    host_free(graph->host, nodes);
    return path;
}

void
path_free(Host *host, CellPath path)
{
    host_free(host, path.cells);
    host_free(host, path.costs);
}
