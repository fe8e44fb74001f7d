/* Union-find, with a set's lowest node as its root. */
#include "components.h"

static NodeId
root_of(NodeId *parents, NodeId node)
{
    if (parents[node] == NO_NODE)
        return node;
    while (parents[node] != node)
    {
        parents[node] = parents[parents[node]];
        node = parents[node];
    }
    return node;
}

static void
join_steps(Graph *graph, NodeId *parents, GraphBlock *block)
{
    for (int step = 0; step < CELL_SIDES * block->size; step++)
    {
        int far_row = block_neighbor(block, step);
        GraphBlock *far_block = block;
        NodeId near, far;

        if (far_row == NO_ROW || !(block->costs[step] < INFINITY))
            continue;
        if (far_row >= block->size)
            far_block = graph_find(graph, block_of(block->ids[far_row]));
        if (far_block->first_node == NO_NODE)
            host_fail(graph->host, DAMAGED_BLOCK, far_block->id);
        near = root_of(parents, graph_node(graph, block, block->ids[step / CELL_SIDES]));
        far = root_of(parents, graph_node(graph, far_block, block->ids[far_row]));
        parents[near] = parents[far] = LEAST(near, far);
    }
}

NodeId *
find_components(Graph *graph, const int64_t *block_ids, int count)
{
    NodeId *parents;

    for (int i = 0; i < count; i++)
        graph_node(graph, graph_find(graph, block_ids[i]), NO_CELL);
    parents = ALLOCATE(graph->host, NodeId, graph->node_count);
    for (NodeId node = 0; node < graph->node_count; node++)
        parents[node] = NO_NODE;
    for (int i = 0; i < count; i++)
    {
        GraphBlock *block = graph_block(graph, block_ids[i]);

        join_steps(graph, parents, block);
        graph_release(graph, block);
    }

    /* A parent is never above its child, so in this order it already points at its root. */
    for (NodeId node = 0; node < graph->node_count; node++)
        if (parents[node] != NO_NODE)
            parents[node] = parents[parents[node]];
    return parents;
}
