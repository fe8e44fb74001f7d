/* IDs, positions and the relations between parts. hexdb/grid/lattice.py explains each step. */
#include <stdlib.h>

#include "grid.h"
#include "tables.h"

#define FIRST_PLANE_ID (1 << 15)
#define LAST_ID ((INT64_C(1) << 53) - 1)
#define NEGATIVE_DIGITS 0xAAAAAA
#define SLOT_COUNT 6

/* Seams */

/* The same point in the diamond beyond a side: 0 to 3 are y = 0, x = 1, y = 1 and x = 0. */
static Spot
cross_seam(const Grid *grid, Spot at, int side)
{
    const int *seam = grid->solid->seams[at.diamond][side];
    const int (*turn)[2] = TURNS[seam[1]];

    return (Spot){
        seam[0],
        turn[0][0] * at.x + turn[0][1] * at.y + 6 * grid->frequency * seam[2],
        turn[1][0] * at.x + turn[1][1] * at.y + 6 * grid->frequency * seam[3],
    };
}

Spot
fold_spot(const Grid *grid, Spot at)
{
    int size = 6 * grid->frequency;
    int side = at.y < 0 ? 0 : at.x > size ? 1 : at.y > size ? 2 : at.x < 0 ? 3 : -1;

    return side < 0 ? at : cross_seam(grid, at, side);
}

/* The solid's vertex at a position within its diamond, or -1. */
static inline int
vertex_at(const Grid *grid, Position at)
{
    int size = 6 * grid->frequency;

    if (!grid->solid || (at.x != 0 && at.x != size) || (at.y != 0 && at.y != size))
        return -1;
    return grid->solid->diamonds[at.diamond][at.y == 0 ? at.x / size : 3 - at.x / size];
}

/* IDs to positions and back */

static inline Position
decode_plane(int64_t part)
{
    const int *offset = SLOT_OFFSETS[part & SLOT_MASK];
    int64_t curve = (part - FIRST_PLANE_ID) >> SLOT_BITS;

    return (Position){
        0,
        offset[0] + 6 * ((squeeze(curve) ^ NEGATIVE_DIGITS) - NEGATIVE_DIGITS),
        offset[1] + 6 * ((squeeze(curve >> 1) ^ NEGATIVE_DIGITS) - NEGATIVE_DIGITS),
    };
}

bool
is_part(const Grid *grid, int64_t id)
{
    if (id < 0 || id > LAST_ID || (id & SLOT_MASK) >= SLOT_COUNT)
        return false;
    if (!grid->solid)
    {
        Position at = decode_plane(id);

        return id >= FIRST_PLANE_ID && GREATEST(abs(at.x), abs(at.y)) < 6 * (PLANE_REACH - 1);
    }

    int64_t diamond = diamond_in(id, grid->bits);
    int64_t curve = curve_in(id, grid->bits);

    if (diamond >= grid->solid->diamond_count)
        return diamond < grid->solid->diamond_count + 2 && curve == 0 && kind_of(id) == KIND_CELL;
    return diamond >= 0 && GREATEST(squeeze(curve), squeeze(curve >> 1)) < grid->frequency;
}

Position
decode_part(const Grid *grid, int64_t part)
{
    const Solid *solid = grid->solid;

    if (!solid)
        return decode_plane(part);

    const int *offset = SLOT_OFFSETS[part & SLOT_MASK];
    int diamond = diamond_in(part, grid->bits);
    int64_t curve = curve_in(part, grid->bits);

    if (diamond >= solid->diamond_count) /* one of the two vertices with no rhombus */
    {
        const int *wedge = solid->fans[solid->ranked_vertices[diamond]][0];

        return (Position){wedge[0], 6 * grid->frequency * wedge[1], 6 * grid->frequency * wedge[2]};
    }
    return (Position){
        diamond,
        6 * squeeze(curve) + (offset[0] == 0 ? 6 * solid->acute[diamond] : offset[0]),
        6 * squeeze(curve >> 1) + offset[1],
    };
}

static int64_t
encode_plane(Position at)
{
    unsigned x = at.x + 6 * NEGATIVE_DIGITS;
    unsigned y = at.y + 6 * NEGATIVE_DIGITS;
    int64_t curve = spread(x / 6 ^ NEGATIVE_DIGITS) | spread(y / 6 ^ NEGATIVE_DIGITS) << 1;

    return FIRST_PLANE_ID + (curve << SLOT_BITS) + SLOTS[x % 6][y % 6];
}

static inline int64_t
encode_owned(const Grid *grid, Position at)
{
    unsigned x = at.x;
    unsigned y = at.y;

    return rhombus_cell(grid->bits, at.diamond, (x - grid->solid->acute[at.diamond]) / 6, y / 6)
           | SLOTS[x % 6][y % 6];
}

/* A position on the rim of its diamond or beyond, which another diamond may own. */
static int64_t
encode_rim(const Grid *grid, Position at)
{
    const Solid *solid = grid->solid;
    int size = 6 * grid->frequency;
    Spot owner = fold_spot(grid, (Spot){at.diamond, at.x, at.y});
    int vertex = vertex_at(grid, (Position){owner.diamond, owner.x, owner.y});

    if (vertex >= 0)
    {
        int rank = solid->vertex_ranks[vertex];
        bool is_acute = rank < solid->diamond_count && solid->acute[rank];

        return rhombus_cell(grid->bits, rank, is_acute ? grid->frequency - 1 : 0, 0);
    }
    if (owner.y == size)
        owner = cross_seam(grid, owner, 2);
    else if (solid->acute[owner.diamond] ? owner.x == 0 : owner.x == size)
        owner = cross_seam(grid, owner, solid->acute[owner.diamond] ? 3 : 1);
    return encode_owned(grid, (Position){owner.diamond, owner.x, owner.y});
}

int64_t
encode_position(const Grid *grid, Position at)
{
    if (!grid->solid)
        return encode_plane(at);
    if (LEAST(at.x, at.y) <= 0 || GREATEST(at.x, at.y) >= 6 * grid->frequency)
        return encode_rim(grid, at);
    return encode_owned(grid, at);
}

/* Relations. Directions are twelfths of a turn: even ones lead to neighbors, odd ones to corners.
 */

static inline int64_t
toward(const Grid *grid, Position at, int steps, int direction)
{
    const int *step = SHORTEST_STEPS[direction % 12];

    return encode_position(grid,
                           (Position){at.diamond, at.x + steps * step[0], at.y + steps * step[1]});
}

/* One part for each side of a cell, counterclockwise. An odd cell's lie in several diamonds. */
static int
around_cell(const Grid *grid, Position at, int steps, int turn, int64_t parts[MAX_SIDES])
{
    int vertex = vertex_at(grid, at);
    int size = 6 * grid->frequency;

    if (vertex < 0)
    {
        for (int k = 0; k < MAX_SIDES; k++)
            parts[k] = toward(grid, at, steps, 2 * k + turn);
        return MAX_SIDES;
    }
    for (int k = 0; k < grid->solid->odd_sides; k++)
    {
        const int *wedge = grid->solid->fans[vertex][k];

        at = (Position){wedge[0], size * wedge[1], size * wedge[2]};
        parts[k] = toward(grid, at, steps, 2 * wedge[3] + turn);
    }
    return grid->solid->odd_sides;
}

/* The same for a cell well inside a diamond, by counting up and down in the interleaved bits. */
static inline bool
around_inner_cell(const Grid *grid, int64_t cell, Kind kind, int64_t parts[MAX_SIDES])
{
    /* For each side, which neighbor owns the part there, or 6 for the cell itself; and its slot. */
    static const uint8_t OWNERS[][MAX_SIDES] = {
        {0, 1, 2, 3, 4, 5}, {6, 6, 6, 3, 4, 5}, {6, 6, 3, 4, 4, 5}};
    static const uint8_t OWNED[][MAX_SIDES] = {{0}, {1, 2, 3, 1, 2, 3}, {4, 5, 4, 5, 4, 5}};
    int64_t diamond = diamond_in(cell, grid->bits);
    int64_t i_bits = i_bits_of(grid->bits);
    int64_t last = spread(grid->frequency - 1) << SLOT_BITS;
    int64_t i = cell & i_bits;
    int64_t j = cell >> 1 & i_bits;

    if (LEAST(i, j) == 0 || GREATEST(i, j) >= last || grid->solid->acute[diamond])
        return false;

    int64_t next_i = count_up(cell, i_bits);
    int64_t next_j = count_up(cell, i_bits << 1);
    int64_t prior_i = count_down(cell, i_bits);
    int64_t prior_j = count_down(cell, i_bits << 1);
    int64_t moves[] = {next_i, next_i + next_j, next_j, prior_i, prior_i + prior_j, prior_j, 0};

    for (int k = 0; k < MAX_SIDES; k++)
        parts[k] = cell + moves[OWNERS[kind][k]] + OWNED[kind][k];
    return true;
}

/* An edge's cells or corners, if its owner is such a cell: that is then the first of its cells. */
static inline bool
around_inner_edge(const Grid *grid, int64_t edge, Kind kind, int64_t parts[MAX_SIDES])
{
    int64_t owner = edge & ~SLOT_MASK, around[MAX_SIDES];
    int side = (edge & SLOT_MASK) - 1;

    if (kind == KIND_EDGE || !around_inner_cell(grid, owner, kind, around))
        return false;
    parts[0] = kind == KIND_CELL ? owner : around[(side + MAX_SIDES - 1) % MAX_SIDES];
    parts[1] = around[side];
    return true;
}

int
heading_of(const Grid *grid, int64_t edge)
{
    Position at = decode_part(grid, edge);
    int ahead = 2 * (edge & SLOT_MASK) - 2;

    return ahead + 6 * (toward(grid, at, 3, ahead + 6) > toward(grid, at, 3, ahead));
}

/* Some parts that lie equally far from one, in directions that count from its first. */
typedef struct Pattern
{
    int steps;
    int count;
    int turns[4];
} Pattern;

int
related_parts(const Grid *grid, int64_t part, Kind kind, int64_t parts[MAX_SIDES])
{
    static const int CELL_STEPS[] = {[KIND_CELL] = 6, [KIND_EDGE] = 3, [KIND_CORNER] = 2};
    static const Pattern AROUND_EDGE[] = {[KIND_CELL] = {3, 2, {6, 0}},
                                          [KIND_EDGE] = {3, 4, {8, 10, 2, 4}},
                                          [KIND_CORNER] = {1, 2, {9, 3}}};
    static const Pattern AROUND_CORNER[] = {[KIND_CELL] = {-2, 3, {0, 4, 8}},
                                            [KIND_EDGE] = {1, 3, {0, 4, 8}},
                                            [KIND_CORNER] = {2, 3, {0, 4, 8}}};

    if (kind_of(part) == KIND_CELL && grid->solid && around_inner_cell(grid, part, kind, parts))
        return MAX_SIDES;
    if (kind_of(part) == KIND_EDGE && grid->solid && around_inner_edge(grid, part, kind, parts))
        return 2;

    Position at = decode_part(grid, part);

    if (kind_of(part) == KIND_CELL)
        return around_cell(grid, at, CELL_STEPS[kind], kind == KIND_CORNER, parts);

    const Pattern *pattern = kind_of(part) == KIND_EDGE ? &AROUND_EDGE[kind] : &AROUND_CORNER[kind];
    int first = kind_of(part) == KIND_EDGE ? heading_of(grid, part) : 2 * (part & SLOT_MASK) - 7;

    for (int k = 0; k < pattern->count; k++)
        parts[k] = toward(grid, at, pattern->steps, first + pattern->turns[k]);
    return pattern->count;
}

/* Look-up */

static inline int
rhombus(const Grid *grid, double x)
{
    return grid->solid ? LEAST(GREATEST((int) x, 0), grid->frequency - 1) : (int) floor(x);
}

/* The cell so many whole steps into a diamond. */
static inline int64_t
encode_cell(const Grid *grid, int diamond, int i, int j)
{
    if (LEAST(i, j) > 0 && GREATEST(i, j) < grid->frequency)
        return rhombus_cell(grid->bits, diamond, i - grid->solid->acute[diamond], j);
    return encode_position(grid, (Position){diamond, 6 * i, 6 * j});
}

/* Of a triangle's cells, that with the largest weight; in a tie, that with the lowest ID. */
int64_t
nearest_cell(const Grid *grid, Spot spot)
{
    double x = spot.x * (1.0 / 6);
    double y = spot.y * (1.0 / 6);
    int i = rhombus(grid, x);
    int j = rhombus(grid, y);
    double a = x - i;
    double b = y - j;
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
        int64_t id = encode_cell(grid, spot.diamond, i + along_x, j + k - along_x);

        lowest = LEAST(lowest, id);
    }
    return lowest;
}
