/* Searches on the lattice, from center to center. hexdb._search_kernel is the twin. */
#ifndef HEXDB_PATHS_H
#define HEXDB_PATHS_H

#include "search.h"

typedef struct Paths
{
    Search search;
    int source_count;
    int64_t only_source;
    int targets_left;
    NodeId last;     /* settled, and not yet expanded */
    NodeId *origins; /* by node, once settled; unused if there is one source */
    size_t origin_capacity;
} Paths;

/* A path from its source on. It has one edge and one cost fewer than cells. */
typedef struct CellPath
{
    int count;
    double length_m;
    int64_t *cells;
    int64_t *edges;
    double *costs;
    double *agg_costs;
} CellPath;

/* Dijkstra's search, or A* if there is one target. */
extern Paths paths_start(Graph *graph, const int64_t *sources, int source_count,
                         const int64_t *targets, int target_count, double max_cost,
                         bool is_backward);

/* The next cell to be settled, or NO_NODE. */
extern NodeId paths_next(Paths *paths);

/* The nearest source of a settled cell, and the way from there. */
extern int64_t paths_source(const Paths *paths, NodeId node);
extern CellPath paths_trace(Paths *paths, NodeId last);
extern void path_free(Host *host, CellPath path);

#endif
