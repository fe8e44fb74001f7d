#include "waypoints.h"

void
waypoints_index(Graph *graph, GraphBlock *block)
{
    Waypoints *waypoints = block->waypoints;

    waypoints->first_node = graph_add_nodes(graph, block, waypoints->count);
    waypoints->first_links = ALLOCATE(graph->host, int32_t, waypoints->count);
    waypoints->next_links = ALLOCATE(graph->host, int32_t, waypoints->link_count);
    waypoints->next_in_cell = ALLOCATE(graph->host, int32_t, waypoints->count);
    for (int i = 0; i < BLOCK_CELLS; i++)
        waypoints->first_in_cell[i] = NO_WAYPOINT;
    for (int i = 0; i < waypoints->count; i++)
    {
        int32_t *first = &waypoints->first_in_cell[index_in_block(waypoints->cells[i])];

        if (block_row(block, waypoints->cells[i]) == NO_ROW)
            host_fail(graph->host, DAMAGED_BLOCK, block->id);
        waypoints->next_in_cell[i] = *first;
        *first = i;
        waypoints->first_links[i] = NO_LINK;
    }
    for (int link = waypoints->link_count - 1; link >= 0; link--)
    {
        uint32_t tail = (uint32_t) waypoints->tails[link] - 1;

        if (tail >= (uint32_t) waypoints->count)
            host_fail(graph->host, DAMAGED_BLOCK, block->id);
        waypoints->next_links[link] = waypoints->first_links[tail];
        waypoints->first_links[tail] = link;
    }
}

int
waypoints_find(const Waypoints *waypoints, int64_t key)
{
    return waypoints ? find_sorted(waypoints->keys, waypoints->count, key) : NO_WAYPOINT;
}
