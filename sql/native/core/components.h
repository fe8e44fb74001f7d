/* Which cells hang together. hexdb._components_kernel is the twin. */
#ifndef HEXDB_COMPONENTS_H
#define HEXDB_COMPONENTS_H

#include "graph.h"

/*
 * For each node of these blocks, which are sorted, the lowest node that open steps join it to.
 * NO_NODE for one that is joined to none.
 */
extern NodeId *find_components(Graph *graph, const int64_t *block_ids, int count);

#endif
