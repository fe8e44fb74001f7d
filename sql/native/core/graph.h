/*
 * The graph, whose format sql/40_graph/graph.sql describes.
 *
 * A block is checked as it is read, so every row that it names is safe to use as a subscript.
 * Rows and steps count from 0 here.
 */
#ifndef HEXDB_GRAPH_H
#define HEXDB_GRAPH_H

#include "arithmetic.h"
#include "host.h"
#include "ids.h"

#define CELL_SIDES 6
#define NO_ROW (-1)
#define NO_STEP (-1)
#define NO_NODE (-1)

/* A cell's number within one call, so that what is known of cells fits in flat arrays. */
typedef int32_t NodeId;

typedef struct GraphBlock
{
    int64_t id;
    NodeId first_node; /* NO_NODE until one of its cells is given a number */
    int waiting;       /* how many of its nodes a search has reached but not settled */
    bool is_read;
    bool was_read;
    bool has_marks;   /* whether one may touch its steps */
    void *host_state; /* the host's own; NULL at first */

    /* Over the ground only, and kept when the block is released. Any may be NULL. */
    double *heights; /* by row; NaN where unknown */
    struct Waypoints *waypoints;
    struct Coast *coast;
    int32_t *shores;     /* by row: see is_coastal() and the like */
    struct Mask **masks; /* see graph_mask() */

    /* Valid while is_read. A block that the map lacks has no rows. */
    int size;      /* its own cells, which come first */
    int row_count; /* with the halo */
    int64_t *ids;
    Vector *points;
    double *costs;              /* with marks laid over; a step is open if cost < INFINITY */
    int16_t *neighbors;         /* as stored: use block_neighbor() */
    int16_t *edges;             /* as stored: use block_edge() */
    struct GraphBlock **slices; /* see graph_slice() */
    size_t slice_count;
} GraphBlock;

/* Set the fields above the gap, and leave the rest zero. */
typedef struct Graph
{
    Host *host;
    bool is_plane;
    double scale_m;
    double rate;    /* no way costs less a meter */
    int medium;     /* the sign of the patches that a way keeps to; 0 if coasts do not count */
    bool is_ground; /* whether blocks come with their heights and waypoints */
    void (*after_read)(void *context, GraphBlock *block); /* may be NULL */
    void *context;

    GraphBlock **table; /* by a hash of the ID, and never over half full */
    size_t table_size;
    size_t block_count;
    int blocks_held;

    GraphBlock **homes; /* of each BLOCK_CELLS nodes */
    size_t homes_capacity;
    NodeId node_count;
} Graph;

/* The one GraphBlock for an ID, read or not. */
extern GraphBlock *graph_find(Graph *graph, int64_t id);

extern void graph_read(Graph *graph, GraphBlock *block);

/* A block that has been read, with the costs of one slice of time. It is released with that block.
 */
extern GraphBlock *graph_slice(Graph *graph, GraphBlock *block, int slice);

/* Free a block's arrays. The GraphBlock stays, and can be read again. */
extern void graph_release(Graph *graph, GraphBlock *block);

/* Give a block `count` more nodes, and return the first. */
extern NodeId graph_add_nodes(Graph *graph, GraphBlock *block, int count);

/* For the host: make room in a block for so many rows. */
extern void block_allocate(Host *host, GraphBlock *block, int size, int row_count);

/* The index of an ID among some that rise, or -1. */
extern int find_sorted(const int64_t *ids, int count, int64_t id);

static inline GraphBlock *
graph_hold(Graph *graph, GraphBlock *block)
{
    if (!block->is_read)
        graph_read(graph, block);
    return block;
}

static inline GraphBlock *
graph_block(Graph *graph, int64_t id)
{
    return graph_hold(graph, graph_find(graph, id));
}

static inline NodeId
graph_node(Graph *graph, GraphBlock *block, int64_t cell)
{
    if (block->first_node == NO_NODE)
        block->first_node = graph_add_nodes(graph, block, BLOCK_CELLS);
    return block->first_node + index_in_block(cell);
}

static inline GraphBlock *
node_home(const Graph *graph, NodeId node)
{
    return graph->homes[(uint32_t) node / BLOCK_CELLS];
}

static inline int64_t
node_cell(const Graph *graph, NodeId node)
{
    return cell_in_block(node_home(graph, node)->id, (uint32_t) node % BLOCK_CELLS);
}

/* The row of one of the block's own cells, or NO_ROW. */
static inline int
block_row(const GraphBlock *block, int64_t cell)
{
    if (block->size < BLOCK_CELLS)
        return find_sorted(block->ids, block->size, cell);
    return block->ids[index_in_block(cell)] == cell ? index_in_block(cell) : NO_ROW;
}

/* The row that step (CELL_SIDES * row + side) enters, or NO_ROW. */
static inline int
block_neighbor(const GraphBlock *block, int step)
{
    return block->neighbors[step] - 1;
}

/* The step from one of a block's own rows to a cell, or NO_STEP. */
static inline int
block_step(const GraphBlock *block, int row, int64_t neighbor)
{
    for (int step = CELL_SIDES * row; step < CELL_SIDES * (row + 1) && row != NO_ROW; step++)
    {
        int far = block_neighbor(block, step);

        if (far != NO_ROW && block->ids[far] == neighbor)
            return step;
    }
    return NO_STEP;
}

/* The edge that a step crosses. The step must enter a row. */
static inline int64_t
block_edge(const GraphBlock *block, int step)
{
    return block->ids[(block->edges[step] >> SLOT_BITS) - 1] | (block->edges[step] & SLOT_MASK);
}

/* sql/40_graph/coasts.sql explains these. */

static inline bool
is_coastal(const GraphBlock *block, int row)
{
    return block->shores && block->shores[row] & 1 << CELL_SIDES;
}

/* Whether a cell or a neighbor is coastal. */
static inline bool
is_by_coast(const GraphBlock *block, int row)
{
    return block->shores && block->shores[row] & ((2 << CELL_SIDES) - 1);
}

static inline bool
is_sealed(const GraphBlock *block, int row, int side)
{
    return is_coastal(block, row) && !(block->shores[row] >> (8 + side) & 1);
}

static inline bool
is_hidden(const GraphBlock *block, int row, int side)
{
    return block->shores && block->shores[row] >> (16 + side) & 1;
}

static inline double
graph_distance_m(const Graph *graph, Vector p, Vector q)
{
    double chord = sqrt(dot(minus(p, q), minus(p, q)));

    return graph->scale_m * (graph->is_plane ? chord : 2 * asin(LEAST(chord / 2, 1)));
}

static inline Vector
graph_point_between(const Graph *graph, Vector a, Vector b, double share)
{
    Vector point = plus(a, minus(b, a), share);

    return graph->is_plane ? point : unit(point);
}

#endif
