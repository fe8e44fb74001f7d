/* A journey that has a departure. sql/50_routing/time/timetables.sql is the twin, and explains it.
 */
#ifndef HEXDB_TIMETABLE_H
#define HEXDB_TIMETABLE_H

#include "clearance.h"
#include "front.h"

typedef enum Going
{
    EVEN,
    UNEVEN,
    ON_ROAD, /* or snapped */
} Going;

/* A node that a journey passes, and the going from there to the next. */
typedef struct Passage
{
    Vector point;
    int64_t cell;
    double time;
    Going going;
} Passage;

/* From the target back to the source. */
typedef struct Timetable
{
    Passage *items;
    int count;
    size_t capacity;
} Timetable;

/* Once the front has spread: give each cell the costs of the time at which it was reached. */
extern void keep_costs_as_met(Front *front);

/* Does nothing if the search has no departure. */
extern void timetable_add(Front *front, Timetable *table, NodeId node, Going going);

/* How long the journey takes along its line, whose bends run back from the target too. */
extern double timetable_cost(Front *front, Timetable table, Stations bends);

#endif
