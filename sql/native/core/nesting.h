/* How the cells of a grid lie in those of a coarser one. hexdb/grid/nesting.py explains it. */
#ifndef HEXDB_NESTING_H
#define HEXDB_NESTING_H

#include "grid.h"

#define MAX_SHIFTED_FACTOR 16

typedef struct Nesting
{
    Grid fine;
    Grid coarse; /* its lattice alone */
    int factor;

    /* In these diamonds, and short of this i and j, a parent lies in its child's own diamond. */
    unsigned plain_diamonds;
    unsigned plain_size;

    /* By a small power of two, the upper bits of an ID are those of its coarse rhombus. */
    int shift;
    int64_t i_bits;
    int64_t last_i; /* in those bits; 0 for any other factor */
    uint8_t moves[MAX_SHIFTED_FACTOR * MAX_SHIFTED_FACTOR]; /* by the lower bits */
} Nesting;

/* False unless the factor suits the grid. */
extern bool nest(Nesting *nesting, const Grid *fine, int factor);

/* The coarse part at the center of a fine cell. */
extern int64_t coarse_part(const Nesting *nesting, int64_t cell);

/* NO_CELL if the number is no cell of the fine grid. */
extern int64_t find_parent(const Nesting *nesting, int64_t cell);

/* The same, and in most cases without taking the interleaved bits apart. */
static inline int64_t
parent_of(const Nesting *nesting, int64_t cell)
{
    int64_t rhombus = cell >> nesting->shift & ~SLOT_MASK;
    int64_t i = rhombus & nesting->i_bits;
    int64_t j = rhombus >> 1 & nesting->i_bits;

    if (GREATEST(i, j) >= nesting->last_i || kind_of(cell) != KIND_CELL
        || (uint64_t) diamond_in(cell, nesting->fine.bits) >= nesting->plain_diamonds)
        return find_parent(nesting, cell);

    int64_t move = nesting->moves[cell >> SLOT_BITS & ((1 << nesting->shift) - 1)];

    return rhombus + (move & 1) * count_up(rhombus, nesting->i_bits)
           + (move >> 1) * count_up(rhombus, nesting->i_bits << 1);
}

#endif
