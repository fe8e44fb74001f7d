#include "search.h"

#define MIN_BLOCKS_HELD 128

double
price_forward(Search *search, const GraphBlock *block, int step, GraphBlock *far)
{
    return block->costs[step];
}

double
price_backward(Search *search, const GraphBlock *block, int step, GraphBlock *far)
{
    int row = block_row(graph_hold(search->graph, far), block->ids[block_neighbor(block, step)]);
    int back = block_step(far, row, block->ids[step / CELL_SIDES]);

    return back == NO_STEP ? INFINITY : far->costs[back];
}

double
bound_by_distance(const Search *search, Vector point)
{
    /* A hair less, so that rounding never lifts the bound above a true cost. */
    return search->graph->rate * (1 - 1e-9) * graph_distance_m(search->graph, point, search->goal);
}

void
search_grow(Search *search)
{
    Graph *graph = search->graph;

    RESERVE(graph->host, search->visits, search->visit_capacity, graph->node_count);
    for (; search->visit_count < graph->node_count; search->visit_count++)
        search->visits[search->visit_count] = (Visit){.cost = INFINITY, .parent = NO_NODE};
}

void
search_restart(Search *search)
{
    for (NodeId node = 0; node < search->visit_count; node += BLOCK_CELLS)
        node_home(search->graph, node)->waiting = 0;
    search->heap.count = 0;
    search->visit_count = 0;
    search_grow(search);
}

NodeId
search_named_node(Search *search, int64_t cell)
{
    GraphBlock *block = graph_block(search->graph, block_of(cell));

    host_check_cancel();
    if (block_row(block, cell) == NO_ROW)
        host_fail(search->graph->host, CELL_OFF_MAP, cell);
    return search_node(search, block, cell);
}

void
search_improve(Search *search, NodeId node, double cost, NodeId parent, double key)
{
    Visit *visit = &search->visits[node];

    node_home(search->graph, node)->waiting += visit->is_settled || visit->cost == INFINITY;
    visit->cost = cost;
    visit->parent = parent;
    visit->is_settled = false;
    heap_push(search->graph->host, &search->heap, key, node);
}

/* Let go of the blocks that the frontier has passed, so that only the nodes grow with the area. */
static void
release_passed_blocks(Search *search)
{
    Graph *graph = search->graph;

    for (NodeId node = 0; node < graph->node_count; node += BLOCK_CELLS)
        if (node_home(graph, node)->is_read && node_home(graph, node)->waiting == 0)
            graph_release(graph, node_home(graph, node));
    search->max_blocks_held = graph->blocks_held + graph->blocks_held / 2;
}

/*
 * A wide frontier outgrows the processor's cache, and then waiting for memory is most of the time.
 * So ask for what a node will need while the one before it is worked on.
 */
static ALWAYS_INLINE void
prefetch_node(const Search *search, NodeId node)
{
    const GraphBlock *block = node_home(search->graph, node);
    int row = (uint32_t) node % BLOCK_CELLS;

    __builtin_prefetch(&search->visits[node]);
    if (block->size < BLOCK_CELLS)
        return;
    __builtin_prefetch(&block->ids[row]);
    __builtin_prefetch(&block->neighbors[CELL_SIDES * row]);
    __builtin_prefetch(&block->costs[CELL_SIDES * row]);
    __builtin_prefetch(&block->costs[CELL_SIDES * (row + 1) - 1]);
    __builtin_prefetch(&block->points[row & ~3]);
    __builtin_prefetch(&block->points[row | 3]);
}

NodeId
search_settle(Search *search)
{
    while (search->heap.count > 0)
    {
        NodeId node = heap_pop(&search->heap);

        if (search->heap.count > 0)
            prefetch_node(search, search->heap.items[1].node);
        if (search->visits[node].is_settled)
            continue;
        host_check_cancel();
        if (search->graph->blocks_held > search->max_blocks_held + MIN_BLOCKS_HELD)
            release_passed_blocks(search);
        search->visits[node].is_settled = true;
        graph_hold(search->graph, node_home(search->graph, node))->waiting--;
        return node;
    }
    return NO_NODE;
}

void
search_expand(Search *search, NodeId node)
{
    Graph *graph = search->graph;
    GraphBlock *block = node_home(graph, node);
    int row = block_row(block, node_cell(graph, node));

    if (row == NO_ROW)
        host_fail(graph->host, DAMAGED_BLOCK, block->id);
    for (int step = CELL_SIDES * row; step < CELL_SIDES * (row + 1); step++)
    {
        int far_row = block_neighbor(block, step);
        GraphBlock *far_block = block;
        NodeId far;
        double cost, bound, guided;

        if (far_row == NO_ROW || (!search->is_backward && !(block->costs[step] < INFINITY)))
            continue;
        if (far_row >= block->size)
            far_block = graph_find(graph, block_of(block->ids[far_row]));
        far = search_node(search, far_block, block->ids[far_row]);
        if (search->visits[far].is_settled)
            continue;

        cost = search->price(search, block, step, far_block) + search->visits[node].cost;
        if (!(cost < search->visits[far].cost) || cost > search->max_cost)
            continue;
        bound = search->bound ? search->bound(search, block->points[far_row]) : 0;
        guided = search->guide ? guide_bound(graph, search->guide, far) : 0;
        search_improve(search, far, cost, node, cost + GREATEST(bound, guided));
        search->visits[far].step = step;
    }
}
