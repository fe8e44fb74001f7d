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

typedef enum Kind
{
    KIND_CELL,
    KIND_EDGE,
    KIND_CORNER,
} Kind;

static inline Kind
kind_of(int64_t part)
{
    return (part & SLOT_MASK) == 0 ? KIND_CELL : (part & SLOT_MASK) < 4 ? KIND_EDGE : KIND_CORNER;
}

/* Up to 32 bits, moved to the even places. */
static inline int64_t
spread(int64_t bits)
{
    bits = (bits | bits << 16) & INT64_C(0x0000FFFF0000FFFF);
    bits = (bits | bits << 8) & INT64_C(0x00FF00FF00FF00FF);
    bits = (bits | bits << 4) & INT64_C(0x0F0F0F0F0F0F0F0F);
    bits = (bits | bits << 2) & INT64_C(0x3333333333333333);
    return (bits | bits << 1) & INT64_C(0x5555555555555555);
}

/* The even bits, moved together. */
static inline int
squeeze(int64_t bits)
{
    bits &= INT64_C(0x5555555555555555);
    bits = (bits | bits >> 1) & INT64_C(0x3333333333333333);
    bits = (bits | bits >> 2) & INT64_C(0x0F0F0F0F0F0F0F0F);
    bits = (bits | bits >> 4) & INT64_C(0x00FF00FF00FF00FF);
    bits = (bits | bits >> 8) & INT64_C(0x0000FFFF0000FFFF);
    return (int) (bits | bits >> 16);
}

/* How many bits hold a rhombus's i or j. */
static inline int
bits_for(int frequency)
{
    return frequency > 1 ? 32 - __builtin_clz(frequency - 1) : 0;
}

/* The cell that owns a solid's rhombus, where so many bits hold its i or j. */
static inline int64_t
rhombus_cell(int bits, int diamond, int i, int j)
{
    return ((int64_t) (diamond + 1) << 2 * bits | spread(i) | spread(j) << 1) << SLOT_BITS;
}

/* What that put together: the diamond, and the interleaved bits of i and j. */
static inline int64_t
diamond_in(int64_t part, int bits)
{
    return (part >> (2 * bits + SLOT_BITS)) - 1;
}

static inline int64_t
curve_in(int64_t part, int bits)
{
    return part >> SLOT_BITS & ((INT64_C(1) << 2 * bits) - 1);
}

/* The bits of an ID that hold its i. Those of j lie one place higher. */
static inline int64_t
i_bits_of(int bits)
{
    return (INT64_C(0x5555555555555555) & ((INT64_C(1) << 2 * bits) - 1)) << SLOT_BITS;
}

/* What to add to an ID for one more, and for one less, in a number that some of its bits hold. */
static inline int64_t
count_up(int64_t id, int64_t mask)
{
    return (((id & mask) - mask) & mask) - (id & mask);
}

static inline int64_t
count_down(int64_t id, int64_t mask)
{
    return (((id & mask) - 1) & mask) - (id & mask);
}

#endif
