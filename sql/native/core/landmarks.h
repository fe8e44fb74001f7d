/* A profile's index. sql/50_routing/lattice/landmarks.sql is the twin, and explains it. */
#ifndef HEXDB_LANDMARKS_H
#define HEXDB_LANDMARKS_H

#include "graph.h"

#define MAX_GUIDING_LANDMARKS 16

/* The landmarks that steer one search. Set the fields above the gap, and leave the rest zero. */
typedef struct Guide
{
    double quantum;
    int count;
    const int32_t *signs; /* by landmark */
    const int32_t *goals;

    uint32_t **bounds; /* in quanta, for each BLOCK_CELLS nodes; NULL until they are needed */
    size_t bound_count;
    size_t bound_capacity;
} Guide;

extern void guide_read(Graph *graph, Guide *guide, NodeId node);

/* At most what remains to be paid from a cell. */
static inline double
guide_bound(Graph *graph, Guide *guide, NodeId node)
{
    size_t home = (uint32_t) node / BLOCK_CELLS;

    if (home >= guide->bound_count || guide->bounds[home] == NULL)
        guide_read(graph, guide, node);

    /* A hair more, so that of equal ways the one that is farthest along is followed. */
    return guide->quantum * (1 + 2e-10) * guide->bounds[home][(uint32_t) node % BLOCK_CELLS];
}

/* By node, the distance from the nearest source or, negated, to it. */
extern int32_t *measure_distances(Graph *graph, const int64_t *sources, int source_count,
                                  double quantum, bool is_backward);

#endif
