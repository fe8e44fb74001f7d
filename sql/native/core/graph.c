#include <string.h>

#include "graph.h"
#include "waypoints.h"

/* Where a block is in the table, or else the free spot where it belongs. */
static GraphBlock **
spot_of(const Graph *graph, int64_t id)
{
    size_t spot = (uint64_t) id * UINT64_C(0x9E3779B97F4A7C15) >> 32;

    for (;; spot++)
    {
        GraphBlock **entry = &graph->table[spot & (graph->table_size - 1)];

        if (*entry == NULL || (*entry)->id == id)
            return entry;
    }
}

static void
grow_table(Graph *graph)
{
    GraphBlock **old = graph->table;
    size_t old_size = graph->table_size;

    graph->table_size = old ? 4 * old_size : 64;
    graph->table = ALLOCATE(graph->host, GraphBlock *, graph->table_size);
    memset(graph->table, 0, graph->table_size * sizeof(GraphBlock *));
    for (size_t spot = 0; spot < old_size; spot++)
        if (old[spot])
            *spot_of(graph, old[spot]->id) = old[spot];
    host_free(graph->host, old);
}

GraphBlock *
graph_find(Graph *graph, int64_t id)
{
    GraphBlock **entry;

    if (2 * graph->block_count >= graph->table_size)
        grow_table(graph);
    if (*(entry = spot_of(graph, id)) == NULL)
    {
        *entry = ALLOCATE(graph->host, GraphBlock, 1);
        **entry = (GraphBlock){.id = id, .first_node = NO_NODE};
        graph->block_count++;
    }
    return *entry;
}

NodeId
graph_add_nodes(Graph *graph, GraphBlock *block, int count)
{
    NodeId first = graph->node_count;

    if (count > INT32_MAX - BLOCK_CELLS - first)
        host_fail(graph->host, TOO_MANY_CELLS, 0);
    for (; graph->node_count < first + count; graph->node_count += BLOCK_CELLS)
    {
        int home = graph->node_count / BLOCK_CELLS;

        RESERVE(graph->host, graph->homes, graph->homes_capacity, home + 1);
        graph->homes[home] = block;
    }
    return first;
}

/* The arrays share one allocation, which starts at `ids`. */
void
block_allocate(Host *host, GraphBlock *block, int size, int row_count)
{
    int steps;

    if (size < 1 || size > BLOCK_CELLS || row_count < size || row_count > INT16_MAX >> SLOT_BITS)
        host_fail(host, DAMAGED_BLOCK, block->id);
    steps = CELL_SIDES * size;
    block->size = size;
    block->row_count = row_count;
    block->ids = host_resize(host, NULL,
                             row_count * (sizeof(int64_t) + sizeof(Vector))
                                 + steps * (sizeof(double) + 2 * sizeof(int16_t)));
    block->points = (Vector *) (block->ids + row_count);
    block->costs = (double *) (block->points + row_count);
    block->neighbors = (int16_t *) (block->costs + steps);
    block->edges = block->neighbors + steps;
}

static bool
is_sound(const GraphBlock *block)
{
    const int16_t *neighbors = block->neighbors;
    const int16_t *edges = block->edges;
    const double *costs = block->costs;
    int steps = CELL_SIDES * block->size;
    uint16_t count = block->row_count;
    uint16_t strays = 0;
    double negatives = 0;
    bool is_wrong = false;

    for (int row = 0; row < block->row_count; row++)
        is_wrong |= block->ids[row] <= 0 || (block->ids[row] & SLOT_MASK) != 0
                    || !isfinite(dot(block->points[row], block->points[row]));
    for (int row = 0; row < block->size; row++)
        is_wrong |= block_of(block->ids[row]) != block->id
                    || (row > 0 && block->ids[row] <= block->ids[row - 1]);

    /* These two loops are in a form that compilers vectorize. */
    for (int step = 0; step < steps; step++)
    {
        uint16_t neighbor = neighbors[step];
        uint16_t owner = (edges[step] >> SLOT_BITS) - 1;

        strays |= (neighbor > count) | ((neighbor != 0) & (owner >= count));
    }
    for (int step = 0; step < steps; step++)
        negatives += costs[step] < 0 ? 1.0 : 0.0;
    return !is_wrong && strays == 0 && negatives == 0;
}

void
graph_read(Graph *graph, GraphBlock *block)
{
    host_check_cancel();
    host_read_block(graph->host, block);
    if (!is_sound(block))
        host_fail(graph->host, DAMAGED_BLOCK, block->id);
    if (block->waypoints && !block->was_read)
        waypoints_index(graph, block);
    block->is_read = block->was_read = true;
    graph->blocks_held++;
    if (graph->after_read)
        graph->after_read(graph->context, block);
}

GraphBlock *
graph_slice(Graph *graph, GraphBlock *block, int slice)
{
    size_t known = block->slice_count;
    GraphBlock *sliced;

    RESERVE(graph->host, block->slices, block->slice_count, slice + 1);
    for (; known < block->slice_count; known++)
        block->slices[known] = NULL;
    if (block->slices[slice])
        return block->slices[slice];

    host_check_cancel();
    sliced = host_resize(graph->host, NULL,
                         sizeof(GraphBlock) + CELL_SIDES * block->size * sizeof(double));
    *sliced = *block;
    sliced->costs = (double *) (sliced + 1);
    host_read_slice(graph->host, sliced, slice);
    if (!is_sound(sliced))
        host_fail(graph->host, DAMAGED_BLOCK, block->id);
    graph->blocks_held++;
    return block->slices[slice] = sliced;
}

void
graph_release(Graph *graph, GraphBlock *block)
{
    for (size_t slice = 0; slice < block->slice_count; slice++)
    {
        graph->blocks_held -= block->slices[slice] != NULL;
        host_free(graph->host, block->slices[slice]);
    }
    host_free(graph->host, block->slices);
    block->slices = NULL;
    block->slice_count = 0;
    host_free(graph->host, block->ids);
    block->ids = NULL;
    block->size = block->row_count = 0;
    block->is_read = false;
    graph->blocks_held--;
}

int
find_sorted(const int64_t *ids, int count, int64_t id)
{
    int low = 0;
    int high = count;

    while (low < high)
    {
        int middle = (low + high) / 2;

        if (ids[middle] < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count && ids[low] == id ? low : -1;
}
