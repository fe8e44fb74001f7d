#include <stdlib.h>

#include "nesting.h"
#include "tables.h"

static bool
has_acute_diamond(const Grid *grid)
{
    return grid->solid && grid->solid->acute[grid->solid->diamond_count - 1];
}

/*
 * From a coarse rhombus's own cell to the parent of its fine cell (a, b): 1 for a step along x,
 * plus 2 for one along y. Away from the far seams, a tie goes to the first of the triangle's
 * nearest vertices.
 */
static inline int
move_to_parent(int a, int b, int factor)
{
    bool moves = GREATEST(GREATEST(2 * a - b, 2 * b - a), a + b) > factor;

    return moves * ((2 * a > b) + 2 * (2 * b > a));
}

bool
nest(Nesting *nesting, const Grid *fine, int factor)
{
    if (factor < 1 || factor > MAX_FREQUENCY || fine->frequency % factor != 0)
        return false;
    *nesting = (Nesting){.fine = *fine, .coarse = *fine, .factor = factor};
    nesting->coarse.frequency /= factor;
    nesting->coarse.bits = bits_for(nesting->coarse.frequency);
    if (fine->solid && !has_acute_diamond(fine))
    {
        nesting->plain_diamonds = fine->solid->diamond_count;
        nesting->plain_size = fine->frequency - factor;
    }
    if (fine->solid && factor <= MAX_SHIFTED_FACTOR && factor == 1 << bits_for(factor))
    {
        nesting->shift = 2 * bits_for(factor);
        nesting->i_bits = i_bits_of(nesting->coarse.bits);
        nesting->last_i = spread(nesting->coarse.frequency - 1) << SLOT_BITS;
        for (int k = 0; k < factor * factor; k++)
            nesting->moves[k] = move_to_parent(squeeze(k), squeeze(k >> 1), factor);
    }
    return true;
}

/* The mean of the nearest vertices of its triangle. */
int64_t
coarse_part(const Nesting *nesting, int64_t cell)
{
    Position at = decode_part(&nesting->fine, cell);
    int factor = nesting->factor;
    int a = (at.x / 6 % factor + factor) % factor;
    int b = (at.y / 6 % factor + factor) % factor;
    int weights[3] = {factor - GREATEST(a, b), abs(a - b), LEAST(a, b)};
    int most = GREATEST(GREATEST(weights[0], weights[1]), weights[2]);
    bool middle = weights[1] == most;
    bool last = weights[2] == most;
    int sixths = 6 / ((weights[0] == most) + middle + last);

    at.x = (at.x - 6 * a) / factor + sixths * (last + (middle && a > b));
    at.y = (at.y - 6 * b) / factor + sixths * (last + (middle && a <= b));
    return encode_position(&nesting->coarse, at);
}

static __attribute__((noinline)) int64_t
parent_anywhere(const Nesting *nesting, int64_t cell)
{
    if (kind_of(cell) != KIND_CELL || !is_part(&nesting->fine, cell))
        return NO_CELL;

    int64_t part = coarse_part(nesting, cell);
    int slot = part & SLOT_MASK;

    if (!has_acute_diamond(&nesting->coarse))
        return part - slot;

    /* On the tetrahedron, a part may take its ID from a cell that it does not touch. */
    Position at = decode_part(&nesting->coarse, part);

    at.x = 6 * (at.x / 6 + (slot == 1 || slot == 4));
    at.y = 6 * (at.y / 6);
    return encode_position(&nesting->coarse, at);
}

int64_t
find_parent(const Nesting *nesting, int64_t cell)
{
    uint64_t diamond = diamond_in(cell, nesting->fine.bits);
    int64_t curve = curve_in(cell, nesting->fine.bits);
    unsigned i = squeeze(curve);
    unsigned j = squeeze(curve >> 1);

    if (diamond >= nesting->plain_diamonds || GREATEST(i, j) >= nesting->plain_size
        || kind_of(cell) != KIND_CELL)
        return parent_anywhere(nesting, cell);

    unsigned factor = nesting->factor;
    int move = move_to_parent(i % factor, j % factor, factor);

    return rhombus_cell(nesting->coarse.bits, diamond, i / factor + move % 2,
                        j / factor + move / 2);
}
