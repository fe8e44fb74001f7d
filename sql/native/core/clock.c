#include "clock.h"

/* A move that ends as its slice does is not held up by rounding. */
#define ROUNDING (1 + 1e-9)

Clock
clock_make(const Ground *ground, const double *starts, int slice_count)
{
    Clock clock = {.ground = *ground, .slice_count = slice_count, .starts = starts};
    Schedule *schedules[] = {&clock.move, &clock.rates, &clock.ways_in[0], &clock.ways_in[1]};

    for (int i = 0; i < 4; i++)
        schedules[i]->costs = ALLOCATE(ground->graph->host, double, slice_count);
    return clock;
}

int
clock_slice(const Clock *clock, double time)
{
    int low = 0;
    int high = clock->slice_count;

    while (high - low > 1)
    {
        int middle = (low + high) / 2;

        if (clock->starts[middle] <= time)
            low = middle;
        else
            high = middle;
    }
    return low;
}

static double
slice_end(const Clock *clock, int slice)
{
    return slice + 1 < clock->slice_count ? clock->starts[slice + 1] : INFINITY;
}

double
clock_finish(const Clock *clock, Schedule schedule, double since, double share)
{
    for (int slice = schedule.first; slice < schedule.last && share > 0; slice++)
    {
        double end = slice_end(clock, slice);

        if (end <= since)
            continue;
        if (since + share * schedule.costs[slice] <= end * ROUNDING)
            return since + share * schedule.costs[slice];
        share -= (end - since) / schedule.costs[slice];
        since = end;
    }
    return share > 0 ? since + share * schedule.costs[schedule.last] : since;
}

double
clock_progress(const Clock *clock, Schedule schedule, double since, double until)
{
    double share = 0;

    for (int slice = schedule.first; slice <= schedule.last; slice++)
    {
        double end = slice < schedule.last ? LEAST(slice_end(clock, slice), until) : until;

        if (end <= since)
            continue;
        share += (end - since) / schedule.costs[slice];
        since = end;
    }
    return share;
}

void
ring_in_slice(const Ground *ground, const Ring *ring, int slice, Ring *sliced)
{
    sliced->block = graph_slice(ground->graph, ring->block, slice);
    sliced->row = ring->row;
    sliced->count = ring->count;
    for (int i = 0; i < ring->count; i++)
        sliced->sides[i] = side_in_slice(ground, ring, &ring->sides[i], slice);
}

double
clock_seed(Clock *clock, const Ring *ring, double length_m, double max_cost)
{
    Schedule *move = &clock->move;

    for (move->first = move->last = 0;; move->last++)
    {
        double finish;
        Ring sliced;

        ring_in_slice(&clock->ground, ring, move->last, &sliced);
        move->costs[move->last] = length_m * level_rate(&clock->ground, &sliced);
        finish = clock_finish(clock, *move, 0, 1);
        if (LEAST(finish, max_cost) <= slice_end(clock, move->last)
            || move->last + 1 == clock->slice_count)
            return finish;
    }
}

/* Leaving a node */

int
clock_leave(Clock *clock, const Ring *ring, double now, int looked, double max_cost)
{
    Schedule *move = &clock->move;
    double shortest = shortest_step(ring);

    move->first = clock_slice(clock, now);
    move->last = clock_slice(clock, shortest < INFINITY ? now + 2 * shortest : now);
    move->last = GREATEST(move->last, LEAST(2 * looked - move->first + 1, clock->slice_count - 1));
    clock->now = now;
    clock->horizon = slice_end(clock, move->last);
    if (clock->horizon > max_cost)
        clock->horizon = INFINITY;
    clock->is_unfinished = false;
    return move->last;
}

static double
duration(Clock *clock, double to_beat)
{
    double finish = clock_finish(clock, clock->move, clock->now, 1);

    if (finish <= clock->horizon * ROUNDING)
        return finish - clock->now;
    clock->is_unfinished |= clock->horizon < to_beat;
    return INFINITY;
}

double
clock_step(Clock *clock, const Ring *ring, const Side *side, double to_beat)
{
    if (!(side->out < INFINITY) || to_beat <= clock->now)
        return INFINITY;
    for (int slice = clock->move.first; slice <= clock->move.last; slice++)
    {
        double cost = side_in_slice(&clock->ground, ring, side, slice).out;

        clock->move.costs[slice] = cost < INFINITY ? cost : INFINITY;
    }
    return duration(clock, to_beat);
}

double
clock_link(Clock *clock, const Ring *near, Vector from, const Ring *far, Vector to, double to_beat)
{
    for (int slice = clock->move.first; slice <= clock->move.last; slice++)
    {
        Ring start, end;

        ring_in_slice(&clock->ground, near, slice, &start);
        ring_in_slice(&clock->ground, far, slice, &end);
        clock->move.costs[slice] = link_cost(&clock->ground, &start, from, &end, to, false);
    }
    return duration(clock, to_beat);
}

/* Crossing a triangle */

bool
clock_enter(Clock *clock, const Ring *ring, const Side *sides[2], const double times[2],
            double to_beat, double efforts[2])
{
    Schedule *rates = &clock->rates;
    int last = clock_slice(clock, to_beat);

    clock->since = LEAST(times[0], times[1]);
    rates->first = clock_slice(clock, clock->since);
    rates->last = -1;
    for (int slice = rates->first; slice <= last; slice++)
    {
        Side a = side_in_slice(&clock->ground, ring, sides[0], slice);
        Side b = side_in_slice(&clock->ground, ring, sides[1], slice);
        double base_m;
        double rate = rates->costs[slice] = triangle_rate(&clock->ground, &a, &b, &base_m);

        if (!(rate > 0))
            return false;
        clock->ways_in[0].costs[slice] = rate < INFINITY ? a.in : INFINITY;
        clock->ways_in[1].costs[slice] = rate < INFINITY ? b.in : INFINITY;
        if (rate < INFINITY)
            rates->last = slice;
    }
    for (int i = 0; i < 2 && rates->last >= 0; i++)
    {
        Schedule way = {rates->first, rates->last, clock->ways_in[i].costs};

        efforts[i] =
            clock_progress(clock, *rates, clock->since, clock_finish(clock, way, times[i], 1));
    }
    return rates->last >= 0;
}

double
clock_cross(const Clock *clock, double effort)
{
    double finish = clock_finish(clock, clock->rates, clock->since, effort);

    return finish <= slice_end(clock, clock->rates.last) * ROUNDING ? finish : INFINITY;
}
