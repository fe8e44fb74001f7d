/* How the cells of a grid lie in those of a coarser one. hexdb/grid/nesting.py explains it. */
#ifndef HEXDB_NESTING_H
#define HEXDB_NESTING_H

#include "grid.h"

typedef struct Nesting
{
    Grid fine;
    Grid coarse; /* its lattice alone */
    int factor;

    /* In these diamonds, and short of this i and j, a parent lies in its child's own diamond. */
    unsigned plain_diamonds;
    unsigned plain_size;
} Nesting;

/* False unless the factor suits the grid. */
extern bool nest(Nesting *nesting, const Grid *fine, int factor);

/* The coarse part at the center of a fine cell. */
extern int64_t coarse_part(const Nesting *nesting, int64_t cell);

/* NO_CELL if the number is no cell of the fine grid. */
extern int64_t parent_of(const Nesting *nesting, int64_t cell);

#endif
