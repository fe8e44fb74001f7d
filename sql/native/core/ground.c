#include "ground.h"

/*
 * A search spends most of its time in this file's first functions. They take a copy of the rules,
 * and are inlined once for walkers and once for the rest, so that the compiler can drop the tests.
 */
typedef struct Rules
{
    bool is_walk;
    bool is_backward;
    bool is_shared;
    double scale_m;
    double curvature; /* 1 on a sphere, 0 on a plane */
} Rules;

static ALWAYS_INLINE Rules
rules_of(const Ground *ground, bool is_walk)
{
    return (Rules){is_walk, ground->is_backward, ground->priced_end != PRICED_BY_DIRECTION,
                   ground->graph->scale_m, !ground->graph->is_plane};
}

/* Like graph_distance_m, but quicker for a short way. */
static ALWAYS_INLINE double
short_distance_m(Rules rules, Vector p, Vector q)
{
    double square = dot(minus(p, q), minus(p, q));
    double bent = rules.curvature * square;

    if (bent > 1e-3)
        return rules.scale_m * 2 * asin(LEAST(sqrt(square) / 2, 1));
    return rules.scale_m * sqrt(square) * (1 + bent * (1.0 / 24 + bent * (3.0 / 640)));
}

/* The side of a row that leads to a row of some block, or NO_STEP. It is usually `likely`. */
static ALWAYS_INLINE int
side_toward(const GraphBlock *block, int row, const GraphBlock *far_block, int far_row, int likely)
{
    int step;

    if (block == far_block && block_neighbor(block, CELL_SIDES * row + likely) == far_row)
        return likely;
    step = block_step(block, row, far_block->ids[far_row]);
    return step == NO_STEP ? NO_STEP : step % CELL_SIDES;
}

/* The side between two rows, given its number in each. */
static ALWAYS_INLINE Side
measure(Rules rules, const GraphBlock *block, int row, int number, GraphBlock *far_block,
        int far_row, int back_number)
{
    double there = block->costs[CELL_SIDES * row + number];
    double back = far_block->costs[CELL_SIDES * far_row + back_number];
    double length_m = short_distance_m(rules, block->points[row], far_block->points[far_row]);
    double per_m = 1 / length_m;
    Side side = {far_block, far_row, number, back_number, length_m};

    side.out = rules.is_backward ? back : there;
    side.in = rules.is_backward ? there : back;
    side.out_rate = side.out * per_m;
    side.in_rate = side.in * per_m;
    if (rules.is_walk)
    {
        double rise_m = far_block->heights[far_row] - block->heights[row];

        if (isfinite(rise_m))
            side.rise_m = rules.is_backward ? -rise_m : rise_m;
        side.out_rate = side.out / walking_s(length_m, side.rise_m);
        side.in_rate = side.in / walking_s(length_m, -side.rise_m);
        side.out = side.out_rate;
        side.in = side.in_rate;
    }
    if (rules.is_shared && side.out + side.in < INFINITY)
        side.out = side.in = (side.out + side.in) / 2;
    if (rules.is_walk)
    {
        side.out *= zigzag_s(length_m, side.rise_m);
        side.in *= zigzag_s(length_m, -side.rise_m);
    }
    return side;
}

static ALWAYS_INLINE int
read_sides(Graph *graph, Rules rules, GraphBlock *block, int row, Side *restrict sides)
{
    int count = 0;

#pragma GCC unroll 6
    for (int number = 0; number < CELL_SIDES; number++)
    {
        GraphBlock *far_block = block;
        int far_row = block_neighbor(block, CELL_SIDES * row + number);
        int back;

        if (far_row == NO_ROW)
            continue;
        if (far_row >= block->size)
        {
            far_block = graph_block(graph, block_of(block->ids[far_row]));
            if ((far_row = block_row(far_block, block->ids[far_row])) == NO_ROW)
                host_fail(graph->host, DAMAGED_BLOCK, far_block->id);
        }
        if ((back = side_toward(far_block, far_row, block, row, (number + 3) % CELL_SIDES))
            == NO_STEP)
            host_fail(graph->host, DAMAGED_BLOCK, far_block->id);
        sides[count++] = measure(rules, block, row, number, far_block, far_row, back);
    }
    return count;
}

void
ring_read(const Ground *ground, GraphBlock *block, int row, Ring *ring)
{
    ring->block = block;
    ring->row = row;
    ring->count = ground->is_walk
                      ? read_sides(ground->graph, rules_of(ground, true), block, row, ring->sides)
                      : read_sides(ground->graph, rules_of(ground, false), block, row, ring->sides);
}

Side
side_in_slice(const Ground *ground, const Ring *ring, const Side *side, int slice)
{
    return measure(rules_of(ground, ground->is_walk),
                   graph_slice(ground->graph, ring->block, slice), ring->row, side->number,
                   graph_slice(ground->graph, side->block, slice), side->row, side->back_number);
}

/* The side from one neighbor to the next. False if they are no neighbors of each other. */
static ALWAYS_INLINE bool
measure_base(const Ground *ground, const Side *a, const Side *b, Side *base)
{
    int there = side_toward(a->block, a->row, b->block, b->row,
                            a->back_number > 0 ? a->back_number - 1 : 5);
    int back = side_toward(b->block, b->row, a->block, a->row,
                           b->back_number < 5 ? b->back_number + 1 : 0);

    if (there == NO_STEP || back == NO_STEP)
        return false;
    *base = ground->is_walk
                ? measure(rules_of(ground, true), a->block, a->row, there, b->block, b->row, back)
                : measure(rules_of(ground, false), a->block, a->row, there, b->block, b->row, back);
    return true;
}

double
triangle_rate(const Ground *ground, const Side *a, const Side *b, double *base_m)
{
    double sums[3];
    double rate;
    Side base;

    if (!measure_base(ground, a, b, &base) || side_is_hidden(a) || side_is_hidden(b)
        || side_is_hidden(&base))
        return INFINITY;
    *base_m = base.length_m;
    sums[0] = a->out_rate + a->in_rate;
    sums[1] = b->out_rate + b->in_rate;
    sums[2] = base.out_rate + base.in_rate;
    if (!(sums[0] + sums[1] + sums[2] < INFINITY))
        return INFINITY;
    rate = LEAST((sums[0] + sums[1]) / 4, 0.6 * LEAST(LEAST(sums[0], sums[1]), sums[2]));
    return LEAST(rate, 1.3 * LEAST(a->in_rate, b->in_rate));
}

bool
has_own_rate(const Ground *ground, const Ring *ring)
{
    bool is_two_way = true;

    for (const Side *side = ring->sides; side < ring->sides + ring->count; side++)
        is_two_way &=
            side->out_rate == side->in_rate || (isnan(side->out_rate) && isnan(side->in_rate));
    return !ground->is_walk && (ground->priced_end != PRICED_BY_DIRECTION || is_two_way);
}

/* If each step has the mean rate of its ends, a triangle's sides give those of its corners. */
static double
rate_by_triangles(const Ground *ground, const Ring *ring)
{
    double lowest = INFINITY;

    for (int i = 0; i < ring->count; i++)
    {
        const Side *a = &ring->sides[i];
        const Side *b = &ring->sides[(i + 1) % ring->count];
        Side base;

        if (measure_base(ground, a, b, &base) && a->out_rate + b->out_rate > base.out_rate)
            lowest = LEAST(lowest, a->out_rate + b->out_rate - base.out_rate);
    }
    return lowest;
}

/* The rate within a cell in some direction, which may be none. Infinite if no step is open. */
static double
cell_rate(const Ground *ground, const Ring *ring, Vector direction)
{
    double lowest = INFINITY;
    double sum = 0;
    double weights = 0;

    if (ground->priced_end == PRICED_BY_DIRECTION && has_own_rate(ground, ring)
        && (lowest = rate_by_triangles(ground, ring)) < INFINITY)
        return lowest;
    for (const Side *side = ring->sides; side < ring->sides + ring->count; side++)
    {
        Vector stride = minus(side_center(side), ring_center(ring));
        double rate = ground->priced_end == PRICED_AT_END ? side->in_rate : side->out_rate;
        double lengths, weight;

        if (!(rate < INFINITY))
            continue;
        lowest = LEAST(lowest, rate);
        if (ground->priced_end != PRICED_BY_DIRECTION)
            continue;
        lengths = sqrt(dot(stride, stride) * dot(direction, direction));
        weight = GREATEST(lengths > 0 ? dot(stride, direction) / lengths - 0.5 : 0, 1e-9);
        sum += weight * rate;
        weights += weight;
    }
    return weights > 0 ? sum / weights : lowest;
}

double
level_rate(const Ground *ground, const Ring *ring)
{
    return cell_rate(ground, ring, (Vector){0}) * effort(ground, 1, 0);
}

/* How far a point lies above a cell's center, on the plane that fits its neighbors. */
static double
rise_to(const Ring *ring, Vector point)
{
    double sum = 0;
    double squares = 0;

    for (const Side *side = ring->sides; side < ring->sides + ring->count; side++)
    {
        Vector stride = minus(side_center(side), ring_center(ring));

        sum += side->rise_m * dot(stride, minus(point, ring_center(ring)));
        squares += dot(stride, stride);
    }
    return squares > 0 ? 2 * sum / squares : 0;
}

/* The share of a way that is nearer to one center than to the next. */
static double
share_before(Vector center, Vector next, Vector from, Vector to)
{
    Vector stride = minus(next, center);
    double before = dot(stride, plus(minus(center, from), stride, 0.5));
    double whole = dot(stride, minus(to, from));

    return whole > 0 ? LEAST(GREATEST(before / whole, 0), 1) : 0.5;
}

/* Walls round a coastal cell's center hide its rate, but a way along the shore may pass them. */
static bool
is_walled_coast(const Ring *ring)
{
    bool is_walled = false;

    for (const Side *side = ring->sides; side < ring->sides + ring->count; side++)
        is_walled |= isnan(side->out_rate);
    return is_walled && is_coastal(ring->block, ring->row);
}

double
link_cost(const Ground *ground, const Ring *near, Vector from, const Ring *far, Vector to,
          bool serves_place)
{
    double length_m = graph_distance_m(ground->graph, from, to);
    double rise_m = ground->is_walk ? rise_to(far, to) - rise_to(near, from) : 0;
    double rate = cell_rate(ground, near, minus(to, from));
    double toll = 0;

    if (far->block != near->block || far->row != near->row)
    {
        const Side *side = near->sides;
        const Side *end = near->sides + near->count;
        double far_rate = cell_rate(ground, far, minus(to, from));

        while (side < end && (side->block != far->block || side->row != far->row))
            side++;
        if (side == end || side->out_rate == INFINITY)
            return INFINITY;
        rise_m += side->rise_m;
        if (!(rate + far_rate < INFINITY))
            rate = LEAST(rate, far_rate);
        else
        {
            if (side->out < INFINITY)
                toll = side->out
                       - effort(ground, side->length_m, side->rise_m) * (rate + far_rate) / 2;
            rate =
                far_rate
                + (rate - far_rate) * share_before(ring_center(near), ring_center(far), from, to);
        }
    }
    if (!(rate < INFINITY))
        return serves_place || is_walled_coast(near) ? ground->terrain_rate * length_m : INFINITY;
    return GREATEST(rate * effort(ground, length_m, rise_m) + GREATEST(toll, 0),
                    ground->graph->rate * length_m);
}
