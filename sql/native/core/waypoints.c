#include "waypoints.h"

void
waypoints_index(Graph *graph, GraphBlock *block)
{
    Waypoints *waypoints = block->waypoints;
    int link = 0;

    waypoints->first_node = graph_add_nodes(graph, block, waypoints->count);
    waypoints->first_links = ALLOCATE(graph->host, int32_t, waypoints->count + 1);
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
        waypoints->first_links[i] = link;
        while (link < waypoints->link_count && waypoints->tails[link] == i + 1)
            link++;
    }
    waypoints->first_links[waypoints->count] = link;
}

int
waypoints_find(const Waypoints *waypoints, int64_t key)
{
    return waypoints ? find_sorted(waypoints->keys, waypoints->count, key) : NO_WAYPOINT;
}
