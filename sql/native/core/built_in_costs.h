/* The costs of the built-in profiles on a packed map: see sql/40_graph/built_in_costs.sql. */
#ifndef HEXDB_BUILT_IN_COSTS_H
#define HEXDB_BUILT_IN_COSTS_H

#include "graph.h"

typedef enum BuiltIn
{
    NOT_BUILT_IN,
    BY_DISTANCE,
    BY_STEPS,
    BY_SHIP,
    BY_WALK,
} BuiltIn;

extern BuiltIn built_in_named(const char *profile);

/* Fill in a block's costs. There are flags for its own cells, and heights for all its rows. */
extern void derive_costs(const Graph *graph, GraphBlock *block, BuiltIn profile,
                         const int16_t *flags, const float *heights);

/* Tobler's time for a straight walk, as the profile `walk` has it. */
static inline double
walking_s(double length_m, double rise_m)
{
    return 0.6 * length_m * exp(3.5 * LEAST(fabs(0.05 + rise_m / length_m), 100));
}

#endif
