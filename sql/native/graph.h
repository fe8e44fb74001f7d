/*
 * Reading the packed graph, whose format sql/graph.sql describes.
 *
 * A block is checked as it is read, so every place that it holds is safe to use as a subscript.
 * Places and steps count from 0 here. All memory belongs to the context in which the graph
 * was opened.
 */
#ifndef HEXDB_GRAPH_H
#define HEXDB_GRAPH_H

#include <math.h>

#include "access/htup.h"
#include "fmgr.h"
#include "utils/array.h"

#define BLOCK_CELLS 256
#define CELL_SIDES 6
#define NO_PLACE (-1)

typedef struct GraphBlock
{
	int64		id;
	void	   *state;			/* the caller's own; NULL at first */
	bool		is_read;
	bool		marks_known;
	uint64		marked[BLOCK_CELLS / 64];	/* a bit for each marked part's cell_code() */

	/* Valid while is_read. A block that the map lacks has no cells. */
	int			size;
	int			id_count;
	int64	   *ids;
	double	   *xyz;
	double	   *costs;			/* with marks laid over; a step is open if cost < INFINITY */
	int16	   *neighbors;		/* as stored: use block_neighbor() */
	int16	   *edges;			/* as stored: use block_edge() */
} GraphBlock;

typedef struct Graph
{
	bool		is_plane;
	double		scale_m;
	double		rate;

	/* Private to graph.c */
	MemoryContext memory;
	Datum		record;
	Oid			record_type;
	Datum		map;
	Datum		build;
	Datum		profile;
	bool		has_costs;
	bool		has_marks;
	struct blocks_hash *blocks;
} Graph;

/* `record` must be a hexdb._graph. */
extern Graph *graph_open(HeapTupleHeader record);

/* The one GraphBlock for an ID. graph_find() does not read it; graph_block() does if need be. */
extern GraphBlock *graph_find(Graph *graph, int64 id);
extern GraphBlock *graph_block(Graph *graph, int64 id);
extern void graph_read(Graph *graph, GraphBlock *block);

/* Free a block's arrays. The GraphBlock stays, and can be read again. */
extern void graph_release(GraphBlock *block);

/* These raise the errors of their namesakes in SQL. */
extern void graph_refuse_cell(Graph *graph, int64 cell);
extern void graph_refuse_block(Graph *graph, int64 id);

/* The place of one of the block's own cells, or NO_PLACE. */
extern int	block_place(const GraphBlock *block, int64 cell);

/* The elements of a bigint[] argument, which may hold no NULL. */
extern const int64 *graph_id_list(ArrayType *array, int *count);

static inline int64
cell_block(int64 cell)
{
	return cell >> 11;
}

/* Which of its block's BLOCK_CELLS a cell is, whether or not the others are stored. */
static inline int
cell_code(int64 cell)
{
	return (cell >> 3) & (BLOCK_CELLS - 1);
}

static inline int64
cell_from_code(int64 block, int code)
{
	return (int64) ((uint64) block << 11 | (uint64) code << 3);
}

/* The place that step (CELL_SIDES * place + side) enters, or NO_PLACE. */
static inline int
block_neighbor(const GraphBlock *block, int step)
{
	return block->neighbors[step] - 1;
}

/* The edge that a step crosses. The step must enter a place. */
static inline int64
block_edge(const GraphBlock *block, int step)
{
	return block->ids[(block->edges[step] >> 3) - 1] | (block->edges[step] & 7);
}

static inline const double *
block_point(const GraphBlock *block, int place)
{
	return &block->xyz[3 * place];
}

/* The same operations in the same order as hexdb._chord and hexdb._arc_m. */
static inline double
graph_distance_m(const Graph *graph, const double *p, const double *q)
{
	double		x = p[0] - q[0];
	double		y = p[1] - q[1];
	double		z = p[2] - q[2];
	double		chord = sqrt(x * x + y * y + z * z);

	return graph->scale_m * (graph->is_plane ? chord : 2 * asin(Min(chord / 2, 1)));
}

#endif
