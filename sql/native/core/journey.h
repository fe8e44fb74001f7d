/* The line of a journey over the ground. sql/50_routing/ground/journeys.sql is the twin. */
#ifndef HEXDB_JOURNEY_H
#define HEXDB_JOURNEY_H

#include "clearance.h"
#include "front.h"

typedef struct Journey
{
    double cost;
    double length_m;
    Stations bends;
    int64_t *roads; /* the last first */
    int road_count;
    size_t road_capacity;
} Journey;

/* The way to a node that the front has reached. */
extern Journey journey_to(Front *front, Survey *survey, NodeId target);
extern void journey_free(Host *host, Journey journey);

#endif
