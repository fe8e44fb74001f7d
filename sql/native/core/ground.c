#include "ground.h"

/* Like graph_distance_m, but for short ways quicker. */
static inline double
short_distance_m(const Graph *graph, Vector p, Vector q)
{
    double square = dot(minus(p, q), minus(p, q));

    if (graph->is_plane)
        return graph->scale_m * sqrt(square);
    if (square > 1e-3)
        return graph_distance_m(graph, p, q);
    return graph->scale_m * sqrt(square) * (1 + square * (1.0 / 24 + square * (3.0 / 640)));
}

/* The side of a row that leads to a cell, or NO_STEP. Away from seams, it is the `likely` one. */
static inline int
side_toward(const GraphBlock *block, int row, int64_t cell, int likely)
{
    int far = block_neighbor(block, CELL_SIDES * row + likely);
    int step;

    if (far != NO_ROW && block->ids[far] == cell)
        return likely;
    step = block_step(block, row, cell);
    return step == NO_STEP ? NO_STEP : step % CELL_SIDES;
}

/* Fill in the length, rise and rates of a side, given the cell that it leads from. */
static inline void
measure(const Ground *ground, const GraphBlock *block, int row, Side *side)
{
    double there = block->costs[CELL_SIDES * row + side->number];
    double back = side->block->costs[CELL_SIDES * side->row + side->back_number];
    double out = ground->is_backward ? back : there;
    double in = ground->is_backward ? there : back;

    side->length_m = short_distance_m(ground->graph, block->points[row], side_center(side));
    side->rise_m = 0;
    if (ground->is_walk)
    {
        double rise_m = side->block->heights[side->row] - block->heights[row];

        if (isfinite(rise_m))
            side->rise_m = ground->is_backward ? -rise_m : rise_m;
        side->out_rate = out / walking_s(side->length_m, side->rise_m);
        side->in_rate = in / walking_s(side->length_m, -side->rise_m);
    }
    else
    {
        side->out_rate = out / side->length_m;
        side->in_rate = in / side->length_m;
    }
}

void
ring_read(const Ground *ground, GraphBlock *block, int row, Ring *ring)
{
    Graph *graph = ground->graph;

    ring->block = block;
    ring->row = row;
    ring->count = 0;
    for (int number = 0; number < CELL_SIDES; number++)
    {
        Side *side = &ring->sides[ring->count];
        double mean;
        bool is_shared;

        side->row = block_neighbor(block, CELL_SIDES * row + number);
        if (side->row == NO_ROW)
            continue;
        side->block = block;
        if (side->row >= block->size)
        {
            int64_t cell = block->ids[side->row];

            side->block = graph_block(graph, block_of(cell));
            if ((side->row = block_row(side->block, cell)) == NO_ROW)
                host_fail(graph->host, DAMAGED_BLOCK, side->block->id);
        }
        side->number = number;
        side->back_number =
            side_toward(side->block, side->row, block->ids[row], (number + 3) % CELL_SIDES);
        if (side->back_number == NO_STEP)
            host_fail(graph->host, DAMAGED_BLOCK, side->block->id);
        measure(ground, block, row, side);

        mean = (side->out_rate + side->in_rate) / 2;
        is_shared = ground->priced_end != PRICED_BY_DIRECTION && mean < INFINITY;
        side->out =
            (is_shared ? mean : side->out_rate) * effort(ground, side->length_m, side->rise_m);
        side->in =
            (is_shared ? mean : side->in_rate) * effort(ground, side->length_m, -side->rise_m);
        ring->count++;
    }
}

double
triangle_rate(const Ground *ground, const Side *a, const Side *b, double *base_m)
{
    Side base = {.block = b->block, .row = b->row};
    double sums[3];
    double rate;

    base.number = side_toward(a->block, a->row, b->block->ids[b->row],
                              (a->back_number + CELL_SIDES - 1) % CELL_SIDES);
    base.back_number =
        side_toward(b->block, b->row, a->block->ids[a->row], (b->back_number + 1) % CELL_SIDES);
    if (base.number == NO_STEP || base.back_number == NO_STEP)
        return INFINITY;
    measure(ground, a->block, a->row, &base);
    *base_m = base.length_m;
    sums[0] = a->out_rate + a->in_rate;
    sums[1] = b->out_rate + b->in_rate;
    sums[2] = base.out_rate + base.in_rate;
    if (!(sums[0] + sums[1] + sums[2] < INFINITY))
        return INFINITY;
    rate = LEAST((sums[0] + sums[1]) / 4, 0.6 * LEAST(LEAST(sums[0], sums[1]), sums[2]));
    return LEAST(rate, 1.3 * LEAST(a->in_rate, b->in_rate));
}

/* The rate within a cell in some direction, which may be none. Infinite if no step is open. */
static double
cell_rate(const Ground *ground, const Ring *ring, Vector direction)
{
    double lowest = INFINITY;
    double sum = 0;
    double weights = 0;

    for (const Side *side = ring->sides; side < ring->sides + ring->count; side++)
    {
        Vector stride = minus(side_center(side), ring_center(ring));
        double rate = ground->priced_end == PRICED_AT_END ? side->in_rate : side->out_rate;
        double lengths = sqrt(dot(stride, stride) * dot(direction, direction));
        double weight = lengths > 0 ? dot(stride, direction) / lengths - 0.5 : 0;

        if (!(rate < INFINITY))
            continue;
        weight = GREATEST(weight, 1e-9);
        lowest = LEAST(lowest, rate);
        sum += weight * rate;
        weights += weight;
    }
    return ground->priced_end == PRICED_BY_DIRECTION && weights > 0 ? sum / weights : lowest;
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

double
link_cost(const Ground *ground, const Ring *near, Vector from, const Ring *far, Vector to,
          bool serves_place)
{
    double length_m = graph_distance_m(ground->graph, from, to);
    double rise_m = rise_to(far, to) - rise_to(near, from);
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
        return serves_place ? ground->terrain_rate * length_m : INFINITY;
    return GREATEST(rate * effort(ground, length_m, rise_m) + GREATEST(toll, 0),
                    ground->graph->rate * length_m);
}
