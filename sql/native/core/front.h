/* The search over the ground. sql/50_routing/ground/front.sql is the twin, and explains it. */
#ifndef HEXDB_FRONT_H
#define HEXDB_FRONT_H

#include "clock.h"
#include "search.h"
#include "waypoints.h"

/* A node where the front begins: a place, or a node near a line or in a polygon. */
typedef struct Seed
{
    int64_t key; /* a center's is its cell */
    int64_t cell;
    Vector source; /* the nearest point of the place. The search fills it in for a point. */
    double radius_m;
    int32_t label; /* fronts with different labels do not mix */
} Seed;

/* How the front came to a node, beyond what its Visit says. */
typedef struct Arrival
{
    float radius_m; /* the length traveled since the front last spread from a point */
    float share;    /* of the way from the parent to `other`, where it passed between them */
    union
    {
        NodeId other; /* a center's second parent, or NO_NODE */
        int32_t link; /* of its parent's that led to a waypoint, or NO_LINK */
    };
    int32_t origin; /* the seed */
} Arrival;

/* Where a node is. `waypoint` is NO_WAYPOINT for a center. */
typedef struct Location
{
    GraphBlock *block;
    int row;
    int waypoint;
    int64_t key;
    Vector point;
} Location;

/* Set the fields above the gap, and leave the rest zero. */
typedef struct Front
{
    Ground ground;
    Clock clock;
    Search search; /* a node is expanded if its cost and its bound are within max_cost */
    Seed *seeds;
    int seed_count;

    Arrival *arrivals; /* by node */
    size_t arrival_capacity;
    int32_t *looked; /* by node, with a departure: the last slice that it was left with */
    size_t looked_capacity;
    Heap reviews; /* a node to be woken is there as its complement */
    bool is_on_lattice;
} Front;

/* The node of a center or a waypoint, or NO_NODE if there is none such. */
extern NodeId front_node(Front *front, int64_t cell, int64_t key);

/* With the node's block read. */
extern Location front_locate(Front *front, NodeId node);

/* Spread until the targets are reached or, with none, as far as may be. They may be NO_NODE. */
extern void front_spread(Front *front, const NodeId *targets, int target_count);

#endif
