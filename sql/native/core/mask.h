/* The land and water in a coastal cell. sql/50_routing/coasts/masks.sql is the twin, and explains
 * it. */
#ifndef HEXDB_MASK_H
#define HEXDB_MASK_H

#include "graph.h"

/* As it is stored. */
typedef struct Frame
{
    Vector center;
    Vector origin;
    Vector along;
    Vector down;
    double radius;
    double stride;
    double is_angular;
} Frame;

/* The host fills this in. A cell that is not coastal has no runs. */
typedef struct Mask
{
    Frame frame;
    int count;
    int16_t *rows; /* rising */
    int16_t *starts;
    int16_t *ends;
    int16_t *patches;
} Mask;

/* Read once, and kept. */
extern const Mask *graph_mask(Graph *graph, int64_t cell);

/* Whether the short way between two points touches nothing in a cell but the graph's medium. */
extern bool is_in_sight(const Graph *graph, const Mask *mask, Vector from, Vector to);

#endif
