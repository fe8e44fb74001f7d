/* A block's nodes that are no centers. sql/50_routing/ground/waypoints.sql describes the format. */
#ifndef HEXDB_WAYPOINTS_H
#define HEXDB_WAYPOINTS_H

#include "graph.h"

#define NO_WAYPOINT (-1)
#define NO_LINK (-1)
#define OWN_CENTER CELL_SIDES /* its bit, after those of the sides */

/* What a link follows, if it is no road. */
#define OVER_TERRAIN (-1)
#define SNAP 0

typedef struct Waypoints
{
    /* The host fills these in. */
    int count;
    int64_t *keys; /* rising */
    int64_t *cells;
    Vector *points;
    int32_t *exits;
    int32_t *entries;

    int link_count;
    int32_t *tails; /* from 1 */
    int64_t *heads;
    int64_t *head_cells;
    int64_t *roads;
    double *rates; /* NaN for that of the terrain */

    /* waypoints_index fills these in. */
    int32_t *first_links; /* of each waypoint, or NO_LINK */
    int32_t *next_links;  /* that leave the same one */
    int32_t first_in_cell[BLOCK_CELLS];
    int32_t *next_in_cell;
    NodeId first_node;
} Waypoints;

extern void waypoints_index(Graph *graph, GraphBlock *block);

/* The index of a waypoint, or NO_WAYPOINT. `waypoints` may be NULL. */
extern int waypoints_find(const Waypoints *waypoints, int64_t key);

static inline bool
is_place(int64_t key)
{
    return key < 0 && key > -(INT64_C(1) << 32);
}

static inline bool
is_on_road(int64_t key)
{
    return key < -(INT64_C(1) << 40) && key >= -(INT64_C(3) << 61); /* below are those of coasts */
}

#endif
