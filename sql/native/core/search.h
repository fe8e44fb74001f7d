/*
 * Best-first search. The caller drives it, and says what a step costs and what remains:
 *
 *     while ((node = search_settle(search)) != NO_NODE)
 *         search_expand(search, node);
 */
#ifndef HEXDB_SEARCH_H
#define HEXDB_SEARCH_H

#include "graph.h"
#include "heap.h"
#include "landmarks.h"

typedef struct Search Search;

/* What it costs to take one of a block's steps, to a cell in the `far` block. May be infinite. */
typedef double Pricing(Search *search, const GraphBlock *block, int step, GraphBlock *far);

/* At most what remains to be paid from a point. */
typedef double Bound(const Search *search, Vector point);

typedef struct Visit
{
    double cost;
    NodeId parent;
    int16_t step; /* in the parent's block */
    bool is_settled;
    bool is_target;
} Visit;

/* Set the fields above the gap, and leave the rest zero. */
struct Search
{
    Graph *graph;
    bool is_backward; /* whether it follows steps against their direction */
    Pricing *price;
    Bound *bound; /* NULL for Dijkstra's search */
    Vector goal;  /* for the bound */
    Guide *guide; /* a second bound, or NULL */
    double max_cost;

    Visit *visits; /* by node. They move as they grow, so keep no pointer to one. */
    NodeId visit_count;
    size_t visit_capacity;
    Heap heap;
    int max_blocks_held;
};

/* The stored cost of the step, and that of the step back. */
extern Pricing price_forward;
extern Pricing price_backward;

/* The great circle to the goal, at the graph's lowest rate. */
extern Bound bound_by_distance;

/* Forget every visit. Nodes keep their numbers. */
extern void search_restart(Search *search);

/* Make a Visit for every node that has a number. */
extern void search_grow(Search *search);

/* The node of a cell that the user named, with its block read. */
extern NodeId search_named_node(Search *search, int64_t cell);

/* Note a cheaper way to a node, and queue it by `key`. */
extern void search_improve(Search *search, NodeId node, double cost, NodeId parent, double key);

/* Settle the first node in the queue, with its block read. NO_NODE if none is left. */
extern NodeId search_settle(Search *search);

/* Improve the neighbors of a cell that has just been settled. */
extern void search_expand(Search *search, NodeId node);

static inline NodeId
search_node(Search *search, GraphBlock *block, int64_t cell)
{
    NodeId node = graph_node(search->graph, block, cell);

    if (node >= search->visit_count)
        search_grow(search);
    return node;
}

#endif
