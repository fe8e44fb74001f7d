/* The cells that lie equally many steps from one. */
#ifndef HEXDB_RINGS_H
#define HEXDB_RINGS_H

#include "grid.h"

/* The cells are in order of ID. */
typedef struct CellRing
{
    int64_t *cells;
    int count;
} CellRing;

extern void sort_ids(int64_t *ids, int count);

/* The largest radius at which a ring is still a plain hexagon: it meets no vertex of the solid. */
extern int last_plain_radius(const Grid *grid, int64_t center);

/* Fill in such a ring. It needs room for 6 × radius cells, or for one. */
extern void plain_ring(const Grid *grid, int64_t center, int radius, CellRing *ring);

/* Fill in any ring from the two inside it. It needs room for 6 times the cells of the last. */
extern void next_ring(const Grid *grid, CellRing before_last, CellRing last, CellRing *ring);

#endif
