/* The bits of an ID, as hexdb/grid/ids.py has them. docs/formats.md gives the format. */
#ifndef HEXDB_IDS_H
#define HEXDB_IDS_H

#include <stdint.h>

#define NO_CELL 0
#define SLOT_BITS 3
#define SLOT_MASK ((1 << SLOT_BITS) - 1)

/* A block is the 16 × 16 cells whose IDs agree above these bits. */
#define BLOCK_BITS 11
#define BLOCK_CELLS (1 << (BLOCK_BITS - SLOT_BITS))

static inline int64_t
block_of(int64_t part)
{
    return part >> BLOCK_BITS;
}

/* Which of its block's BLOCK_CELLS a cell is, whether or not the others are stored. */
static inline int
index_in_block(int64_t cell)
{
    return (cell >> SLOT_BITS) & (BLOCK_CELLS - 1);
}

static inline int64_t
cell_in_block(int64_t block, int index)
{
    return (int64_t) ((uint64_t) block << BLOCK_BITS | (uint64_t) index << SLOT_BITS);
}

#endif
