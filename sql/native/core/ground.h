/*
 * What it costs to cross the ground near a cell. sql/50_routing/ground/ground.sql is the twin, and
 * explains it. "Out" and "in" are in the direction of the search, which may be against that of
 * travel.
 */
#ifndef HEXDB_GROUND_H
#define HEXDB_GROUND_H

#include "built_in_costs.h"
#include "graph.h"

typedef enum PricedEnd
{
    PRICED_BY_DIRECTION,
    PRICED_AT_START,
    PRICED_AT_END,
} PricedEnd;

typedef struct Ground
{
    Graph *graph;
    bool is_backward;
    bool is_walk;
    bool needs_review;
    PricedEnd priced_end;
    double terrain_rate;
} Ground;

/* The step to a neighbor and the step back. Rates are infinite, or NaN at a wall, if closed. */
typedef struct Side
{
    GraphBlock *block; /* the neighbor's */
    int row;
    int number; /* among the cell's sides */
    int back_number;
    double length_m;
    double rise_m;
    double out_rate;
    double in_rate;
    double out;
    double in;
} Side;

/* A cell, with those of its neighbors that the map holds, counterclockwise. */
typedef struct Ring
{
    GraphBlock *block;
    int row;
    int count;
    Side sides[CELL_SIDES];
} Ring;

/* The block must have been read. The ring is good until blocks are next released. */
extern void ring_read(const Ground *ground, GraphBlock *block, int row, Ring *ring);

/* One of a ring's sides, with the costs of a slice of time. */
extern Side side_in_slice(const Ground *ground, const Ring *ring, const Side *side, int slice);

/* The rate within the triangle of a cell and two neighbors; infinite unless all of it is open. */
extern double triangle_rate(const Ground *ground, const Side *a, const Side *b, double *base_m);

/* The cost of a short way that begins in one cell, and ends in it or in a neighbor. */
extern double link_cost(const Ground *ground, const Ring *near, Vector from, const Ring *far,
                        Vector to, bool serves_place);

/* Whether a meter in a cell costs the same in every direction. */
extern bool has_own_rate(const Ground *ground, const Ring *ring);

/* What a meter costs in a cell, on the level. */
extern double level_rate(const Ground *ground, const Ring *ring);

/* A walker's time, by zigzags where it is steep. */
static inline double
zigzag_s(double length_m, double rise_m)
{
    return length_m > 0 ? walking_s(GREATEST(length_m, 3.5 * fabs(rise_m)), rise_m) : 0;
}

/* What a rate multiplies. */
static inline double
effort(const Ground *ground, double length_m, double rise_m)
{
    return ground->is_walk ? zigzag_s(length_m, rise_m) : length_m;
}

/* The cost of the cheapest step out. Infinite if all are closed. */
static inline double
shortest_step(const Ring *ring)
{
    double shortest = INFINITY;

    for (int i = 0; i < ring->count; i++)
        if (ring->sides[i].out < shortest)
            shortest = ring->sides[i].out;
    return shortest;
}

/* Whether the shore stands between the two centers. */
static inline bool
side_is_hidden(const Side *side)
{
    return is_hidden(side->block, side->row, side->back_number);
}

static inline Vector
ring_center(const Ring *ring)
{
    return ring->block->points[ring->row];
}

static inline Vector
side_center(const Side *side)
{
    return side->block->points[side->row];
}

#endif
