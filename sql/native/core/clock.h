/* Travel through slices of time. sql/50_routing/time/clock.sql is the twin, and explains it. */
#ifndef HEXDB_CLOCK_H
#define HEXDB_CLOCK_H

#include "ground.h"

/* A move's costs in a run of slices, of which the last goes on for ever. */
typedef struct Schedule
{
    int first;
    int last;
    double *costs; /* by slice */
} Schedule;

/* Times are costs: they count from the departure, in the profile's unit. */
typedef struct Clock
{
    Ground ground;
    int slice_count; /* 0 if the search has no departure */
    const double *starts;

    /* Of the node that is being left */
    double now;
    double horizon; /* a move that ends later must be looked at again then */
    bool is_unfinished;
    Schedule move;

    /* Of the triangle that is being crossed */
    double since;
    Schedule rates;
    Schedule ways_in[2];
} Clock;

extern Clock clock_make(const Ground *ground, const double *starts, int slice_count);

/* The slice that holds at a time. */
extern int clock_slice(const Clock *clock, double time);

/* When so much of a move is done. */
extern double clock_finish(const Clock *clock, Schedule schedule, double since, double share);

/* How much of a move is done between two times. */
extern double clock_progress(const Clock *clock, Schedule schedule, double since, double until);

/* A ring with the costs of one slice. */
extern void ring_in_slice(const Ground *ground, const Ring *ring, int slice, Ring *sliced);

/* When a way of some length within a cell ends, if it begins at the departure. */
extern double clock_seed(Clock *clock, const Ring *ring, double length_m, double max_cost);

/*
 * Begin to leave a node, looking past the slice `looked`, which is -1 the first time. Returns the
 * last slice that is looked at now.
 */
extern int clock_leave(Clock *clock, const Ring *ring, double now, int looked, double max_cost);

/* How long a move from that node takes. Infinite if it is not done by the horizon. */
extern double clock_step(Clock *clock, const Ring *ring, const Side *side, double to_beat);
extern double clock_link(Clock *clock, const Ring *near, Vector from, const Ring *far, Vector to,
                         double to_beat);

/*
 * Begin to cross a triangle, whose corners across `sides` were reached at `times`. Gives the cost
 * by way of each corner as an effort. False if it is not open before `to_beat`.
 */
extern bool clock_enter(Clock *clock, const Ring *ring, const Side *sides[2], const double times[2],
                        double to_beat, double efforts[2]);

/* When such an effort is done. Infinite if the triangle has closed by then. */
extern double clock_cross(const Clock *clock, double effort);

#endif
