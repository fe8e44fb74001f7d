/* Whether a straight line keeps clear of closed and dear steps. clearance.sql is the twin. */
#ifndef HEXDB_CLEARANCE_H
#define HEXDB_CLEARANCE_H

#include "graph.h"

#define FIXED (-1.0) /* the ceiling of a stretch that may not be redrawn */

/* A point on a line, and a cell that it touches. */
typedef struct Station
{
    Vector point;
    int64_t cell;
    double ceiling; /* the highest rate at which the stretch that ends here may be redrawn */
} Station;

typedef struct Stations
{
    Station *items;
    int count;
    size_t capacity;
} Stations;

/* What every line along one path is judged by. */
typedef struct Survey
{
    Graph *graph;
    bool per_step;    /* whether ceilings are on a step's cost, not on its cost per meter */
    bool is_strict;   /* whether all the steps round a triangle that a line enters count */
    double clearance; /* how near a line may come to a closed side, in lengths of a step */
    const int64_t *odd_cells;
    int odd_count;
    int odd_sides;

    /* Private to clearance.c; zero at first */
    uint64_t line_number;
    uint64_t *seen; /* by node */
    NodeId seen_count;
    size_t seen_capacity;
    int64_t *queue;
    int queued;
    size_t queue_capacity;
    int64_t *walled; /* the cells passed that have a wall in one of their triangles */
    int walled_count;
    size_t walled_capacity;
} Survey;

extern void stations_add(Host *host, Stations *stations, Station station);

/* The station a share of the way from a to b. */
extern Station station_between(const Graph *graph, Vector a, Vector b, double share, int64_t cell,
                               double ceiling);

/* Whether the line from a to b is clear. If so, `crossings` holds where it crosses sides. */
extern bool line_is_clear(Survey *survey, const Station *a, const Station *b, double ceiling,
                          Stations *crossings);

#endif
