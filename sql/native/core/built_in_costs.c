#include <string.h>

#include "built_in_costs.h"

#define ALL_SIDES ((1 << CELL_SIDES) - 1)

/* Up to this square of a chord, four terms of the series for its arc are exact. */
#define SHORT_SQUARE 4e-4

BuiltIn
built_in_named(const char *profile)
{
    static const char *const names[] = {
        [BY_DISTANCE] = "distance", [BY_STEPS] = "steps", [BY_SHIP] = "ship", [BY_WALK] = "walk"};

    for (BuiltIn known = BY_DISTANCE; known <= BY_WALK; known++)
        if (strcmp(profile, names[known]) == 0)
            return known;
    return NOT_BUILT_IN;
}

static inline double
step_length_m(const Graph *graph, Vector p, Vector q)
{
    double square = dot(minus(p, q), minus(p, q));

    if (graph->is_plane || square > SHORT_SQUARE)
        return graph_distance_m(graph, p, q);
    return graph->scale_m * sqrt(square)
           * (1 + square * (1.0 / 24 + square * (3.0 / 640 + square * (5.0 / 7168))));
}

void
derive_costs(const Graph *graph, GraphBlock *block, BuiltIn profile, const int16_t *flags,
             const float *heights)
{
    for (int row = 0; row < block->size; row++)
    {
        int open_sides = profile == BY_WALK   ? flags[row]
                         : profile == BY_SHIP ? flags[row] >> CELL_SIDES
                                              : ALL_SIDES;

        for (int side = 0; side < CELL_SIDES; side++)
        {
            int step = CELL_SIDES * row + side;
            int far = block_neighbor(block, step);
            double cost = INFINITY;

            /* The block has yet to be checked. */
            if ((open_sides >> side & 1) && far >= 0 && far < block->row_count)
            {
                cost = profile == BY_STEPS
                           ? 1
                           : step_length_m(graph, block->points[row], block->points[far]);
                if (profile == BY_WALK)
                {
                    double rise_m = (double) heights[far] - heights[row];

                    cost = walking_s(cost, isnan(rise_m) ? 0 : rise_m);
                }
            }
            block->costs[step] = cost;
        }
    }
}
