/*
 * Lines of sight over the packed graph. sql/smoothing.sql explains them, and is the twin of this
 * code: both do the same arithmetic in the same order, and so give the same bits.
 */
#ifndef HEXDB_SIGHT_H
#define HEXDB_SIGHT_H

#include "graph.h"

typedef struct Triple
{
	double		x,
				y,
				z;
} Triple;

typedef struct Station
{
	Triple		point;
	int64		cell;
	double		ceiling;		/* of the stretch between the station before and this one */
} Station;

typedef struct Stations
{
	Station    *items;
	int			count;
	int			capacity;
} Stations;

/* What every line of sight along one path is judged by. */
typedef struct Lookout
{
	Graph	   *graph;
	bool		per_step;
	double		clearance;
	const int64 *odd_cells;
	int			odd_count;
	int			odd_sides;

	/* Private to sight.c; zero at first */
	uint64		sight_number;
	int64	   *queue;
	int			queued;
	int			queue_capacity;
} Lookout;

extern void stations_add(Stations *stations, Station station);

/* The station a share of the way from a to b. */
extern Station station_between(const Graph *graph, Triple a, Triple b, double share,
							   int64 cell, double ceiling);

/* Whether the line from a to b is clear. If so, `crossings` holds where it crosses sides. */
extern bool sight_is_clear(Lookout *lookout, const Station *a, const Station *b, double ceiling,
						   Stations *crossings);

static inline Triple
triple_at(const double *xyz)
{
	return (Triple) {xyz[0], xyz[1], xyz[2]};
}

#endif
