/* From a spot on the lattice to its cell's ID. hexdb/grid/lattice.py explains each step. */
#include "arithmetic.h"
#include "grid.h"
#include "ids.h"
#include "tables.h"

#define FIRST_PLANE_ID (1 << 15)
#define NEGATIVE_DIGITS 0xAAAAAA

/* A cell, in whole lattice steps within a diamond. */
typedef struct Position
{
    int diamond;
    int i;
    int j;
} Position;

static inline int64_t
spread(int64_t bits)
{
    bits = (bits | bits << 16) & INT64_C(0x0000FFFF0000FFFF);
    bits = (bits | bits << 8) & INT64_C(0x00FF00FF00FF00FF);
    bits = (bits | bits << 4) & INT64_C(0x0F0F0F0F0F0F0F0F);
    bits = (bits | bits << 2) & INT64_C(0x3333333333333333);
    return (bits | bits << 1) & INT64_C(0x5555555555555555);
}

static inline int64_t
join(int bits, int diamond, int i, int j)
{
    return ((int64_t) (diamond + 1) << 2 * bits | spread(i) | spread(j) << 1) << SLOT_BITS;
}

static int64_t
encode_plane(Position at)
{
    int i = (at.i + NEGATIVE_DIGITS) ^ NEGATIVE_DIGITS;
    int j = (at.j + NEGATIVE_DIGITS) ^ NEGATIVE_DIGITS;

    return FIRST_PLANE_ID + ((spread(i) | spread(j) << 1) << SLOT_BITS);
}

static Position
cross_seam(const Grid *grid, Position at, int side)
{
    const int *seam = grid->solid->seams[at.diamond][side];
    const int (*turn)[2] = TURNS[seam[1]];

    return (Position){
        seam[0],
        turn[0][0] * at.i + turn[0][1] * at.j + grid->frequency * seam[2],
        turn[1][0] * at.i + turn[1][1] * at.j + grid->frequency * seam[3],
    };
}

/* The ID of a cell in its diamond or on the rim, which another diamond may own. */
static int64_t
encode(const Grid *grid, Position at)
{
    const Solid *solid = grid->solid;
    int size = grid->frequency;

    if (!solid)
        return encode_plane(at);
    if ((at.i == 0 || at.i == size) && (at.j == 0 || at.j == size))
    {
        int corner = at.j == 0 ? at.i / size : 3 - at.i / size;
        int rank = solid->vertex_ranks[solid->diamonds[at.diamond][corner]];
        bool is_acute = rank < solid->diamond_count && solid->acute[rank];

        return join(grid->bits, rank, is_acute ? size - 1 : 0, 0);
    }
    if (at.j == size)
        at = cross_seam(grid, at, 2);
    else if (solid->acute[at.diamond] ? at.i == 0 : at.i == size)
        at = cross_seam(grid, at, solid->acute[at.diamond] ? 3 : 1);
    return join(grid->bits, at.diamond, at.i - solid->acute[at.diamond], at.j);
}

static inline int
rhombus(const Grid *grid, double x)
{
    return grid->solid ? LEAST(GREATEST((int) x, 0), grid->frequency - 1) : (int) floor(x);
}

/* Of a triangle's cells, that with the largest weight; in a tie, that with the lowest ID. */
int64_t
nearest_cell(const Grid *grid, Spot spot)
{
    int i = rhombus(grid, spot.x);
    int j = rhombus(grid, spot.y);
    double a = spot.x - i;
    double b = spot.y - j;
    double weights[3] = {1 - GREATEST(a, b), fabs(a - b), LEAST(a, b)};
    double tie_width = grid->solid ? grid->frequency * 1e-12 : 1e-7;
    double enough = GREATEST(GREATEST(weights[0], weights[1]), weights[2]) - tie_width;
    uint32_t nearest =
        (weights[0] >= enough) | (weights[1] >= enough) << 1 | (weights[2] >= enough) << 2;
    int64_t lowest = INT64_MAX;

    for (; nearest != 0; nearest &= nearest - 1)
    {
        int k = __builtin_ctz(nearest);
        int along_x = (k + (a > b)) / 2;
        int64_t id = encode(grid, (Position){spot.diamond, i + along_x, j + k - along_x});

        lowest = LEAST(lowest, id);
    }
    return lowest;
}
